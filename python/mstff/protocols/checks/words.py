"""Sync words as a catalogue spells them."""

import re
from typing import NamedTuple

import numpy as np

from mstff.dsp.types import Integers
from mstff.protocols.checks.evidence import require

DIBITS = {"11": "0", "10": "1", "00": "2", "01": "3"}  # -3, -1, +1 and +3, as in P25, DMR and TETRA
MIN_SYMBOLS, MAX_SYMBOLS = 6, 2048


class Word(NamedTuple):
    places: Integers  # in symbols from its start
    levels: Integers  # from 0, for the lowest frequency, amplitude or phase step


def spelled(text: str, levels: int) -> str:
    """A digit for each symbol. Parts are digits, `0x` or `0b` bits, or dots, each with any `*n`."""
    digits = ""
    for part in text.split():
        part, _, times = part.partition("*")
        require(not times or (times.isdecimal() and len(times) < 5), f"{times!r} is no count")
        if part[:2] in ("0x", "0b"):
            require(levels in (2, 4), "bits stand for 2 or 4 levels: write a digit for each symbol")
            spelling = "0x[0-9A-Fa-f]+|0b[01]+"
            require(re.fullmatch(spelling, part), f"{part!r} is not hexadecimal or binary")
            part = f"{int(part, 0):0{(len(part) - 2) * (4 if part[1] == 'x' else 1)}b}"
            if levels == 4:
                require(len(part) % 2 == 0, f"{text!r} ends in half a symbol")
                part = "".join(DIBITS[part[k : k + 2]] for k in range(0, len(part), 2))
        digits += part * int(times or 1)
        require(len(digits) <= MAX_SYMBOLS, f"a word may have {MAX_SYMBOLS} symbols at most")
    allowed = "." + "01234567"[:levels]
    require(set(digits) <= set(allowed), f"{text!r} may hold only {allowed}, or start with 0x")
    return digits


def word_of(digits: str) -> Word:
    """The known symbols of what `spelled` gave."""
    places = [k for k, digit in enumerate(digits.strip(".")) if digit != "."]
    levels = [int(digit) for digit in digits.replace(".", "")]
    varied = len(levels) >= MIN_SYMBOLS and len(set(levels)) > 1
    require(varied, f"a word needs {MIN_SYMBOLS} symbols or more, not all alike")
    return Word(np.array(places), np.array(levels))

"""AX.25, whose flags alone are too like a hum to make a name."""

import re
from dataclasses import dataclass

import numpy as np

from mstff.protocols.checks.evidence import Keyed, Match, require
from mstff.protocols.probe import Probe, two_level

CALL_SIGN = "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789 "
FLAG = "01111110"
_LETTER = "|".join(f"{ord(letter) << 1:08b}"[::-1] for letter in CALL_SIGN)
# The byte between two call signs may hold a stuffed zero.
ADDRESSES = re.compile(f"{FLAG}((?:{_LETTER}){{6}})0[01]{{7,8}}?((?:{_LETTER}){{6}})".encode())
ADDRESS_BITS = len(FLAG) + 12 * np.log2(256 / len(CALL_SIGN))
MIN_KINDS = 4  # of letters in the two call signs: a pattern that repeats has fewer


@dataclass(frozen=True, kw_only=True)
class CallSigns(Keyed):
    """HDLC's flag in NRZI, then the shape of two call signs. `scrambler` gives its delays."""

    scrambler: tuple[int, ...] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        require(all(0 < delay < 64 for delay in self.scrambler), "scrambler takes 1 to 63")

    def __call__(self, probe: Probe, symbol_rate_hz: float) -> Match | None:
        if not (keyed := self.inner(probe, symbol_rate_hz)):
            return None
        levels = keyed.measure(two_level, symbol_rate_hz).T > 0
        bits = levels == np.roll(levels, 1, axis=1)
        if self.scrambler:
            bits = np.logical_xor.reduce([np.roll(~bits, k, axis=1) for k in (0, *self.scrambler)])
            bits = ~bits
        text = (bits.astype(np.uint8) + ord("0")).tobytes()
        for found in ADDRESSES.finditer(text):
            calls = found[1] + found[2]
            if len({calls[k : k + 8] for k in range(0, len(calls), 8)}) >= MIN_KINDS:
                flags = text[: found.start()].endswith(FLAG.encode())
                return Match(ADDRESS_BITS + len(FLAG) * flags - np.log2(len(text)))
        return None

"""Take the class names and the quantities out of a question, so that no model must copy them."""

import re
import unicodedata
from collections.abc import Mapping
from decimal import Decimal
from string import ascii_uppercase
from typing import NamedTuple

from mstff.classes import NOISE
from mstff.errors import InputError

MAX_QUESTION_LEN = 300
NAME = "FM"  # stands for any class
NICKNAMES = {"SSB": "AM-SSB", "DSB": "AM-DSB", "MSK": "CPFSK", "π/4-DQPSK": "PI4DQPSK"}
UNITS = {
    "hz|hertz": ("Hz", 0),
    "khz|kilohertz|k": ("Hz", 3),
    "mhz|megahertz|(?-i:M)": ("Hz", 6),
    "ghz|gigahertz|(?-i:G)": ("Hz", 9),
    "seconds?|secs?|s": ("s", 0),
    "milliseconds?|msecs?|ms": ("s", -3),
    "microseconds?|[uμ]s": ("s", -6),
}
_NUMBER = (
    r"(?:(?<![\w.])[-+])?(?<![\d.,])(?:\d{1,3}(?:,\d{3})+|\d*\.?\d+)(?:\.\d+)?(?:e[-+]?\d\d?)?"
)
_QUANTITY = (
    rf"(?:(?P<first>{_NUMBER})(?P<link>\s*(?:-|–|\.\.\.?|to|and|or|through|until|up to)\s*))?"
    rf"(?P<number>{_NUMBER})[ -]?(?P<unit>{'|'.join(UNITS)})\b"
)
_PLAIN_WORDS = r"(?-i:ask|Ask)\b|i am\b|am i\b|carrier freq"


class Quantity(NamedTuple):
    """A time or a frequency that a question gives."""

    value: float
    unit: str  # Hz or s
    rounding: float  # half of its last digit


class Masked(NamedTuple):
    """`Any 8PSK in 1-2 ms?` has the text `any FM in A s to B s?`."""

    text: str
    names: list[str]
    quantities: list[Quantity]


def check_question(question: str) -> None:
    """Refuse a question that is empty or too long."""
    if not 0 < (length := len(question.strip())) <= MAX_QUESTION_LEN:
        raise InputError(f"a question of {length} characters: give 1 to {MAX_QUESTION_LEN}")


def mask(question: str, classes: Mapping[str, str]) -> Masked:
    """Replace a question's class names and quantities by placeholders.

    `classes` gives each label's family.
    """
    check_question(question)
    known = {name: name for name in (*classes, *classes.values()) if name.lower() != NOISE}
    known |= {nickname: name for nickname, name in NICKNAMES.items() if name in known}
    ways = sorted(known, key=len, reverse=True)
    any_name = "|".join(f"(?P<name{k}>{_spellings(way)})" for k, way in enumerate(ways))
    pattern = rf"\b(?:{_PLAIN_WORDS})|(?<![\w.])(?:{any_name})s?\b|{_QUANTITY}|(?-i:[A-Z])"
    names: list[str] = []
    quantities: list[Quantity] = []

    def slot(number: str, unit: str) -> str:
        base, power = next(v for k, v in UNITS.items() if re.fullmatch(k, unit, re.IGNORECASE))
        exact = Decimal(number.replace(",", "")).scaleb(power)
        quantities.append(Quantity(float(exact), base, 10 ** int(exact.as_tuple().exponent) / 2))
        return f"{ascii_uppercase[min(len(quantities), 26) - 1]} {base}"

    def stand_in(found: re.Match[str]) -> str:
        if found["unit"] and found["first"]:
            link = found["link"].strip().lower()
            ends = (slot(found[end], found["unit"]) for end in ("first", "number"))
            return f" {link if link[0].isalpha() else 'to'} ".join(ends)
        if found["unit"]:
            return slot(found["number"], found["unit"])
        if found.lastgroup:
            names.append(known[ways[int(found.lastgroup.removeprefix("name"))]])
            return NAME
        return found[0].lower()

    text = " ".join(unicodedata.normalize("NFKC", question).replace("−", "-").split())
    try:
        return Masked(re.sub(pattern, stand_in, text, flags=re.IGNORECASE), names, quantities)
    except ArithmeticError as error:
        raise InputError("cannot read a number in this question: write it as 433.92 MHz") from error


def _spellings(name: str) -> str:
    """As in QAM16, QAM-16 and 16 QAM."""
    runs = re.findall(r"\d+|[^\W\d_]+", name) or [name]
    swaps = len(runs) == 2 and any(run.isdigit() for run in runs)
    return "|".join("[-/ _]?".join(map(re.escape, way)) for way in [runs, runs[::-1]][: 1 + swaps])

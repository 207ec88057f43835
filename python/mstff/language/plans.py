"""A plan is the model's reading of a masked question, as in `find A after B below longest`."""

import math
import re
from collections.abc import Mapping
from dataclasses import replace
from string import ascii_uppercase
from typing import Any, NamedTuple

from mstff.language.slots import Masked
from mstff.query import RANK_NAMES, Job, Query

NAME, FIND, REFUSE = "name", "find", "no"
ROLES = {"after": "s", "before": "s", "last": "s", "above": "Hz", "below": "Hz", "at": None}
_PLAN = re.compile(
    rf"{FIND}(?P<roles>(?: [A-Z] (?:{'|'.join(ROLES)}))*)"
    rf"(?: overlap (?P<overlap>time|frequency))?(?: (?P<rank>{'|'.join(RANK_NAMES)}))?"
)
_BEYOND = re.compile(
    r"\d|\b(not|non|except|excluding|without|outside|other than)\b|n't\b"
    r"|\b(wider|narrower|longer|shorter|stronger|weaker) than|\b(Hz wide|s long)\b"
    r"|\b(lasting|(band)?width|duration)( (of|is|above|below|over|under|between))+ [A-Z] "
)
"""A number without a unit, a negation, or a limit on size: a guess would give the wrong signals."""


class Request(NamedTuple):
    """What a question asks: its job, and the query that chooses its signals."""

    job: Job
    query: Query = Query()
    last_s: float | None = None  # only this much of the stream's end

    def until(self, end_s: float) -> Query:
        """The query, for a stream that ends at `end_s` seconds."""
        if self.last_s is None:
            return self.query
        return replace(self.query, time_s=(end_s - self.last_s, math.inf))


def next_words(words: list[str], question: Masked) -> list[str]:
    """What may follow these words of a plan. An empty word ends it."""
    if not words:
        return [FIND, NAME, REFUSE]
    if words[0] != FIND or words[-1] in RANK_NAMES:
        return [""]
    place, has_letter = divmod(len(words) - 1, 2)
    if place < len(question.quantities):
        fitting = [
            r for r, unit in ROLES.items() if unit in (None, question.quantities[place].unit)
        ]
        return fitting if has_letter else [ascii_uppercase[place]]
    if words[-1] == "overlap":
        return ["time", "frequency"]
    return ["", *RANK_NAMES] + ["overlap"] * ("overlap" not in words)


def request_from(plan: str, question: Masked, classes: Mapping[str, str]) -> Request | None:
    """What a plan asks, or None unless it gives each quantity one role that fits it.

    `classes` gives each label's family.
    """
    if _BEYOND.search(question.text):
        return None
    if plan == NAME and not question.quantities and not question.names:
        return Request("recognition")
    if not (found := _PLAN.fullmatch(plan)):
        return None
    words = found["roles"].split()
    if words[::2] != list(ascii_uppercase[: len(question.quantities)]):
        return None
    lows: dict[str, float] = {}
    highs: dict[str, float] = {}
    last_s = None
    for role, (value, unit, rounding) in zip(words[1::2], question.quantities, strict=False):
        ends = {"after": [lows], "above": [lows], "before": [highs], "below": [highs]}
        sides = ends.get(role, [lows, highs])
        if ROLES[role] not in (unit, None) or any(unit in side for side in sides):
            return None
        for side in sides:
            side[unit] = value + (role == "at") * (rounding if side is highs else -rounding)
        last_s = value if role == "last" else last_s
    band_hz, time_s = ((lows.get(u, -math.inf), highs.get(u, math.inf)) for u in ("Hz", "s"))
    terms: dict[str, Any] = {"overlap": found["overlap"], "rank": found["rank"]}
    query = Query(*named(question.names, classes), band_hz, time_s, **terms)
    return Request("detection" if query == Query() else "grounding", query, last_s)


def named(names: list[str], classes: Mapping[str, str]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The labels and the families of a query for any of these names."""
    names = list(dict.fromkeys(names))
    if all(name in classes.values() for name in names):
        return (), tuple(names)
    return tuple(label for label, family in classes.items() if {label, family} & {*names}), ()

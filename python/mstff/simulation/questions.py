"""Draw an exact query about a scene, and then put it into words."""

import math
import re
import sys
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mstff.language.boxes import Frame
from mstff.query import Query, band_of, time_of
from mstff.records import Record
from mstff.simulation.distributions import pick

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

TERMS = {
    "class": ["class"],
    "time": ["time"],
    "frequency": ["frequency"],
    "combined": ["class time", "class frequency", "time frequency", "class time frequency"],
    "relational": ["rank", "rank", "rank", "rank class", "rank time", "rank frequency"],
    "overlap": ["overlap", "overlap", "overlap", "overlap class", "overlap rank"],
}
"""For each type of grounding question, the terms that it may have."""
ROLES = {
    "time": {"after before": 6, "before after": 0.5, "after": 4, "before": 4, "at": 2, "last": 2},
    "frequency": {"above below": 6, "below above": 0.5, "above": 4, "below": 4, "at": 2},
}
UNITS = {
    "time": {" ms": 1e-3, "ms": 1e-3, " s": 1.0, " seconds": 1.0},
    "frequency": {" MHz": 1e6, "MHz": 1e6, " kHz": 1e3},
}


class Bound(NamedTuple):
    axis: str
    roles: str
    numbers: list[str]
    unit: str


class Exact(NamedTuple):
    query: Query
    names: Sequence[str] = ()
    bounds: Sequence[Bound] = ()


def draw_query(
    kind: str,
    frame: Frame,
    truth: Sequence[Record],
    classes: Mapping[str, str],
    rng: np.random.Generator,
) -> Exact:
    """Its terms mostly fit one of the signals, so that about two in three have a match."""
    terms, fields = _any(TERMS[kind], rng).split(), dict[str, Any]()
    aim = truth[rng.integers(len(truth))] if truth else None
    names, bounds = [], []
    if "class" in terms:
        pairs = [(aim.label, aim.family)] if aim and rng.random() < 0.7 else list(classes.items())
        pairs = [_any(pairs, rng), _any(list(classes.items()), rng)][: 1 + (rng.random() < 0.15)]
        side = int(rng.random() < 0.4)
        names = [pair[side] if pair[1] != "UNKNOWN" else pair[0] for pair in pairs]
        fields["labels"], fields["families"] = _named(names, classes)
    for axis, field, whole in (("time", "time_s", frame[:2]), ("frequency", "band_hz", frame[2:])):
        if axis in terms:
            own = (time_of if axis == "time" else band_of)(aim) if aim else whole
            bound, fields[field] = _bound(axis, whole, own if rng.random() < 0.6 else whole, rng)
            bounds.append(bound)
    if "overlap" in terms:
        fields["overlap"] = _any(["time", "frequency"], rng)
    if "rank" in terms:
        fields["rank"] = _any([*_phrases()["rank"], "longest", "widest", "strongest"], rng)
    return Exact(Query(**fields), names, [bounds[k] for k in rng.permutation(len(bounds))])


def _named(names: list[str], classes: Mapping[str, str]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The labels and the families of a query for any of these names."""
    names = list(dict.fromkeys(names))
    if all(name in classes.values() for name in names):
        return (), tuple(names)
    return tuple(label for label, family in classes.items() if {label, family} & {*names}), ()


def _bound(
    axis: str, whole: Sequence[float], near: Sequence[float], rng: np.random.Generator
) -> tuple[Bound, tuple[float, float]]:
    roles = pick(rng, ROLES[axis])
    unit, scale = _any(list(UNITS[axis].items()), rng)
    size = whole[1] - whole[0]
    decimals = max(math.ceil(-math.log10(size / 100 / scale)), 0)
    middle, reach = rng.uniform(near[0], near[1]), size * rng.uniform(0.02, 0.15)
    values = {"last": [2 * reach], "at": [middle]}.get(roles, [middle - reach, middle + reach])
    if roles in ("after", "before", "above", "below"):
        values = [middle]
    least = 0 if axis == "time" else -math.inf
    numbers = [f"{max(value, least) / scale:.{decimals}f}" for value in values]
    low, high = (float(numbers[k]) * scale for k in (0, -1))
    slack = scale * 10**-decimals / 2
    spans = {"at": (low - slack, low + slack), "last": (whole[1] - low, math.inf)}
    spans |= dict.fromkeys(["after", "above"], (low, math.inf))
    spans |= dict.fromkeys(["before", "below"], (-math.inf, low))
    ordered = numbers[::-1] if roles.startswith(("before", "below")) else numbers
    return Bound(axis, roles, ordered, unit), spans.get(roles, (low, high))


def _any(choices: Sequence[Any], rng: np.random.Generator) -> Any:
    return choices[rng.integers(len(choices))]


@cache
def _phrases() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("phrases.toml").read_text("utf-8"))


class Writer:
    """With `held_out`, each question has a phrasing that no question without it has."""

    def __init__(self, held_out: bool, rng: np.random.Generator):
        self._held_out, self._rng = held_out, rng
        self._fresh = False

    def write(self, exact: Exact | str) -> str:
        """The question for a query, or for `recognition`."""
        while True:
            self._fresh = False
            question = self._worded(exact)
            if self._fresh == self._held_out:
                break
        question = " ".join(question.split()).replace(" ,", ",")
        question = question[0].upper() + question[1:] if self._rng.random() < 0.7 else question
        return question.rstrip("?.") if self._rng.random() < 0.3 else question

    def _worded(self, exact: Exact | str) -> str:
        if isinstance(exact, str):
            return self._line(exact)
        query, names, bounds = exact
        if query == Query() and self._rng.random() < 0.6:
            return self._line("detection")
        terms = [self._term(bound) for bound in bounds]
        if query.overlap:
            terms.append(self._line("overlap", query.overlap))
        parts = {}
        if query.rank:
            words = self._line("rank", query.rank).split("; ")
            parts = dict(zip(("adjective", "predicate", "feature"), words, strict=True))
            rules = ["singular", "singular", "ranked"]
        else:
            rules = ["plural", "plural", "bare"] + ["unnamed"] * bool(terms and not names)
        lead = f"{terms.pop(0)}, " if bounds and self._rng.random() < 0.15 else ""
        question = self._sentence(self._line(_any(rules, self._rng)), names, terms, parts)
        return lead + question

    def _sentence(
        self, frame: str, names: Sequence[str], terms: list[str], parts: dict[str, str]
    ) -> str:
        def part(found: re.Match[str]) -> str:
            rule = found[1]
            if rule in ("kind", "kinds"):
                return self._kind(names, "s" * (rule == "kinds"))
            if rule == "terms":
                joints = [self._line("joint") for _ in terms]
                if joints and (joints[0] in (" and", " ,") or "{many}" not in frame):
                    joints[0] = ""
                return "".join(f"{joint} {term}" for joint, term in zip(joints, terms, strict=True))
            return parts.get(rule) or re.sub(r"\{(\w+)\}", part, self._line(rule))

        return re.sub(r"\{(\w+)\}", part, frame)

    def _kind(self, names: Sequence[str], ending: str) -> str:
        noun = self._line("noun") + ending
        if not names:
            return noun
        spelt = (
            name.lower() if name != "ASK" and self._rng.random() < 0.2 else name for name in names
        )
        listed = re.sub(r"\$", lambda _: next(spelt), self._line("either") if names[1:] else "$")
        return self._line("classed").replace("#", noun).replace("$", listed)

    def _term(self, bound: Bound) -> str:
        line, (*firsts, last) = self._line(bound.axis, bound.roles), bound.numbers
        if "@-@" in line and last.startswith("-"):
            line = line.replace("@-@", "@ to @")
        shared = re.search("@(-| to | and )@", line) and self._rng.random() < 0.6
        for number in firsts:
            line = line.replace("@", number + ("" if shared else bound.unit), 1)
        return line.replace("@", last + bound.unit)

    def _line(self, *rule: str) -> str:
        text = _phrases()[rule[0]] if len(rule) == 1 else _phrases()[rule[0]][rule[1]]
        lines = [line for line in text.splitlines() if self._held_out or not line.startswith("*")]
        line = _any(lines, self._rng)
        self._fresh |= line.startswith("*")
        return re.sub(r"%(\w+)", lambda found: self._line(found[1]), line.removeprefix("*"))

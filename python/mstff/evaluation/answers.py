"""Score answers with the paper's metrics (its section S2)."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import groupby
from typing import TYPE_CHECKING, Any, NamedTuple

from sklearn.metrics import f1_score
from tqdm import tqdm

from mstff.classes import UNKNOWN
from mstff.errors import InputError
from mstff.evaluation import detection
from mstff.evaluation.scores import share
from mstff.formats.instructions import NO_MATCH, Instructions, Item
from mstff.formats.sigmf_files import Annotation
from mstff.inference.asker import Asker
from mstff.inference.observation import Observation
from mstff.language import boxes
from mstff.language.boxes import Written
from mstff.query import band_of, time_of

if TYPE_CHECKING:
    from mstff.evaluation.item_prompts import ItemPrompts

BATCH = 16


class Outcome(NamedTuple):
    """A question, and the answer that it got."""

    item: Item
    given: Written | None  # None: refused, or malformed

    @property
    def wanted(self) -> Written:
        """The right answer."""
        return boxes.wanted(self.item.job, self.item.answer)


class Examiner:
    """Puts the questions of an instruction set to `asker`. Scores are shares, from 0 to 1."""

    def __init__(self, asker: Asker, data: Instructions) -> None:
        self._asker, self._data = asker, data

    @cached_property
    def _prompts(self) -> "ItemPrompts":
        from mstff.evaluation.item_prompts import ItemPrompts  # only the direct way needs torch

        return ItemPrompts(self._asker.direct.network, self._data)

    def measured(self, items: Sequence[Item]) -> dict[str, Any]:
        """The `summary` of the measured way."""
        outcomes = []
        for recording, alike in groupby(items, lambda item: item.recording):
            observation = Observation.read(self._data.folder / recording)
            scene = self._asker.scan([observation.samples], observation.tuning)
            for item in (item for item in alike if item.answer):
                given = None
                with suppress(InputError):
                    records = self._asker.answer(item.question, scene).records
                    places = [observation.frame.box(time_of(r), band_of(r)) for r in records]
                    given = Written([one.label for one in records], places)
                outcomes.append(Outcome(item, given))
        return summary(outcomes)

    def direct(self, items: Sequence[Item]) -> dict[str, Any]:
        """The `summary` of the direct way, in all and by modality."""
        only = self._asker.direct.modality
        asked = [replace(item, modality=only or item.modality) for item in items if item.answer]
        outcomes = self._written(asked)
        return {**summary(outcomes), "by_modality": _by(outcomes, "modality", summary)}

    def _written(self, items: Sequence[Item]) -> list[Outcome]:
        outcomes: list[Outcome] = []
        ordered = sorted(items, key=lambda item: (item.job, item.modality))
        for (job, _), alike in groupby(ordered, lambda item: (item.job, item.modality)):
            for batch in _batches(list(alike)):
                replies = self._asker.direct.write([*map(self._prompts.for_answer, batch)], job)
                outcomes += map(Outcome, batch, [boxes.read(job, one.text) for one in replies])
        return outcomes

    def signal_tokens(self, items: Sequence[Item]) -> dict[str, Any]:
        """Recognition from I/Q alone; with the signals swapped; and by BATok's own head."""
        alone = [replace(item, modality="signal") for item in items if item.job == "recognition"]
        others = alone[1:] + alone[:1]
        swapped = [replace(a, recording=b.recording) for a, b in zip(alone, others, strict=True)]
        classifier, heads = self._asker.classifier, []
        for item in alone:
            samples = self._prompts.observation(item.recording).strongest.samples
            label = list(classifier.classes)[classifier.probabilities(samples).argmax()]
            heads.append(Outcome(item, Written([label], [])))
        runs = {"tokens": self._written(alone), "shuffled": self._written(swapped), "head": heads}
        return {name: _recognition(outcomes) for name, outcomes in runs.items() if alone}


def _batches(items: Sequence[Item]) -> Iterator[Sequence[Item]]:
    for first in tqdm(range(0, len(items), BATCH), unit="batch", disable=None, leave=False):
        yield items[first : first + BATCH]


def summary(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    """Grounding is scored on the questions that have a match, and the empty set on the others."""
    kinds = _by(outcomes, "kind", list)
    scores = {name: score(kinds.pop(name)) for name, score in _OWN_SCORES.items() if name in kinds}
    if grounded := [outcome for group in kinds.values() for outcome in group]:
        scores["grounding"] = _places(grounded)
    return {**scores, "by_type": _by(grounded, "kind", _places)}


def _by(outcomes: Sequence[Outcome], field: str, score: Callable[..., Any]) -> dict[str, Any]:
    names = sorted({getattr(one.item, field) for one in outcomes})
    return {name: score([o for o in outcomes if getattr(o.item, field) == name]) for name in names}


def _parsed(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    return {"questions": len(outcomes), "parsed": share([bool(o.given) for o in outcomes])}


def _recognition(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    wanted = [one.wanted.labels[0] for one in outcomes]
    given = [",".join(one.given.labels if one.given else []) or UNKNOWN for one in outcomes]
    macro = f1_score(wanted, given, labels=sorted({*wanted}), average="macro", zero_division=0)
    return {
        **_parsed(outcomes),
        "accuracy": share([a == b for a, b in zip(wanted, given, strict=True)]),
        "unknown": share([label == UNKNOWN for label in given]),
        "macro_f1": float(macro),
    }


def _places(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    def notes(answer: Written | None) -> list[Annotation]:
        labels, places = answer or ([], [])
        pairs = zip(places, labels or [""] * len(places), strict=True)
        return [Annotation(x1, x2 - x1, y1, y2, label) for (x1, y1, x2, y2), label in pairs]

    scenes = [
        detection.Scene(notes(one.wanted), [note.record() for note in notes(one.given)])
        for one in outcomes
    ]
    report = detection.report(scenes)
    scores = {**_parsed(outcomes), "f1": report["any"]["f1"], "mean_iou": report["mean_iou"]}
    named = outcomes[0].item.job == "detection"
    return {**scores, "class_f1": report["class"]["f1"]} if named else scores


def _empty(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    empty = [one.given is not None and not one.given.boxes for one in outcomes]
    return {**_parsed(outcomes), "accuracy": share(empty)}


_OWN_SCORES = {"recognition": _recognition, "detection": _places, NO_MATCH: _empty}

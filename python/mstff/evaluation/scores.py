"""Accuracy, recall and calibration error of verdicts."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from mstff.classes import FAMILIES, UNKNOWN
from mstff.classification.decision import Verdict
from mstff.dsp.types import Flags


def share(flags: Flags | Sequence[bool]) -> float | None:
    """The share that is true, from 0 to 1, or None of nothing."""
    return round(float(np.mean(flags)), 4) if len(flags) else None


def calibration_error(confidence: np.ndarray, right: np.ndarray, bins: int = 15) -> float:
    """The mean gap between confidence and accuracy, over equal bins of confidence."""
    places = np.minimum((confidence * bins).astype(int), bins - 1)
    return float(np.abs(np.bincount(places, confidence - right)).sum() / max(len(right), 1))


def summarise(
    labels: Sequence[str],
    verdicts: Sequence[Verdict],
    families: Mapping[str, str] = FAMILIES,
    near: Sequence[str] = (),
) -> dict[str, Any]:
    """Shares of right and withheld answers, each family's recall, and the calibration error.

    `near` has, for each signal, the family of which it is a near miss, or "". That family is as
    right for an outlier as none is.
    """
    recall = defaultdict(list)
    answered = []
    for label, verdict, nearest in zip(labels, verdicts, near or [""] * len(labels), strict=True):
        family_right = verdict.family in (families[label], nearest or None)
        recall[families[label]].append(family_right)
        if verdict.label != UNKNOWN:
            answered.append((verdict.confidence, verdict.label == label))
        elif verdict.family != FAMILIES[UNKNOWN]:
            answered.append((verdict.confidence, family_right))

    return {
        "signals": len(labels),
        "class_right": share([v.label == label for label, v in zip(labels, verdicts, strict=True)]),
        "family_right": share([hit for hits in recall.values() for hit in hits]),
        "class_unknown": share([v.label == UNKNOWN for v in verdicts]),
        "family_unknown": share([v.family == FAMILIES[UNKNOWN] for v in verdicts]),
        "calibration_error": round(calibration_error(*np.reshape(answered, (-1, 2)).T), 4),
        "family_recall": {family: share(hits) for family, hits in sorted(recall.items())},
    }

"""Score detections against annotations."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mstff.classes import family_of, spelling
from mstff.classification.classifier import SignalClassifier
from mstff.formats import sigmf_files
from mstff.formats.sigmf_files import Annotation
from mstff.formats.sources import open_source
from mstff.inference.scanner import Scanner
from mstff.inference.stage import play_segments
from mstff.query import whole_signals
from mstff.records import Record

MIN_IOU = 0.5
SNR_STEP_DB = 5


class Scene(NamedTuple):
    """A recording's annotations, and what a scan found in it."""

    truth: list[Annotation]
    found: list[Record]  # one for each signal


def scan_recording(path: Path, classifier: SignalClassifier) -> Scene:
    """Scan an annotated SigMF recording."""
    segments = open_source(str(path), "sigmf")
    rate_hz, center_hz, _ = segments[0]
    batches = play_segments(Scanner(rate_hz, model=classifier), segments)
    found = whole_signals([record for batch in batches for record in batch])
    return Scene(sigmf_files.annotations(path, rate_hz, center_hz), found)


def iou(truth: Annotation, found: Record) -> float:
    """The intersection over union of two boxes in time and frequency, from 0 to 1."""
    ends = truth.start_s + truth.duration_s, found.start_s + found.duration_s
    time = max(min(ends) - max(truth.start_s, found.start_s), 0)
    low, high = (found.center_hz + side * found.bandwidth_hz / 2 for side in (-1, 1))
    shared = time * max(min(truth.high_hz, high) - max(truth.low_hz, low), 0)
    areas = (
        truth.duration_s * (truth.high_hz - truth.low_hz) + found.duration_s * found.bandwidth_hz
    )
    return shared / (areas - shared) if shared else 0.0


def match(scene: Scene, agree: Callable[[Annotation, Record], bool]) -> dict[int, Record]:
    """Pair annotations, by their index, with detections: one to one, best overlap first."""
    found = sorted(scene.found, key=lambda one: one.start_s)
    starts = [one.start_s for one in found]

    def near(truth: Annotation) -> range:
        reach_s = truth.duration_s / MIN_IOU  # no box that starts farther off can overlap enough
        return range(*(bisect(starts, truth.start_s + side * reach_s) for side in (-1, 1)))

    pairs = [
        (overlap, row, column)
        for row, truth in enumerate(scene.truth)
        for column in near(truth)
        if (overlap := iou(truth, found[column])) >= MIN_IOU and agree(truth, found[column])
    ]
    matched: dict[int, Record] = {}
    taken: set[int] = set()
    for _, row, column in sorted(pairs, reverse=True):
        if row not in matched and column not in taken:
            matched[row] = found[column]
            taken.add(column)
    return matched


AGREEMENTS: dict[str, Callable[[Annotation, Record], bool]] = {
    "any": lambda truth, found: True,
    "family": lambda truth, found: family_of(truth.label) == found.family,
    "class": lambda truth, found: spelling(truth.label) == spelling(found.label),
}


def report(scenes: Sequence[Scene]) -> dict[str, Any]:
    """Precision, recall and F1 for each of `AGREEMENTS`, and recall by SNR and by family.

    `family_right` is a share of the signals that were found, not of all.
    """
    truths, founds = sum(len(s.truth) for s in scenes), sum(len(s.found) for s in scenes)
    scores: dict[str, Any] = {"annotations": truths, "detections": founds}
    for name, agree in AGREEMENTS.items():
        hits = sum(len(match(scene, agree)) for scene in scenes)
        shares = hits / max(founds, 1), hits / max(truths, 1), 2 * hits / max(truths + founds, 1)
        scores[name] = dict(zip(("precision", "recall", "f1"), shares, strict=True))

    outcomes = [
        (truth, matched.get(row))
        for scene in scenes
        for matched in [match(scene, AGREEMENTS["any"])]
        for row, truth in enumerate(scene.truth)
    ]
    overlaps = [iou(truth, found) for truth, found in outcomes if found]
    by_snr, by_family = defaultdict(list), defaultdict(list)
    for truth, found in outcomes:
        by_family[family_of(truth.label) or "other"].append((truth, found))
        if truth.snr_db is not None:
            by_snr[int(truth.snr_db // SNR_STEP_DB) * SNR_STEP_DB].append((truth, found))
    return {
        **scores,
        "mean_iou": float(np.mean(overlaps or [0])),
        "family_right": _tally(outcomes)["family_right"],
        "by_snr_db": {f"{db} to {db + SNR_STEP_DB}": _tally(by_snr[db]) for db in sorted(by_snr)},
        "by_family": {family: _tally(by_family[family]) for family in sorted(by_family)},
    }


def _tally(outcomes: Sequence[tuple[Annotation, Record | None]]) -> dict[str, float]:
    right = [AGREEMENTS["family"](truth, found) for truth, found in outcomes if found]
    found, named = len(right) / max(len(outcomes), 1), sum(right) / max(len(right), 1)
    return {"signals": len(outcomes), "found": found, "family_right": named}

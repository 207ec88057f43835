"""Make a model's probabilities honest, and measure its answers."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import optimize, special

from mstff.classes import FAMILIES, UNKNOWN
from mstff.dsp.arrays import share
from mstff.dsp.windows import WINDOW_LEN, loud_windows
from mstff.inference.classifier import Scorer
from mstff.inference.verdict import Verdict, calibrated
from mstff.models.file import Calibration, Model
from mstff.train.examples import Example


def calibrate(model: Model, examples: Sequence[Example]) -> Model:
    """Fit the temperatures to whole examples, and to one window of each."""
    scorer, labels = Scorer(model), list(model.card.classes)
    shortest = model.card.config.get("window_len", WINDOW_LEN)
    signals = [example.samples for example in examples]
    signals += [loud_windows(samples, shortest, 3)[-1] for samples in signals]
    pooled, lengths = zip(*map(scorer.pooled, signals), strict=True)
    logits = np.concatenate(pooled).astype(float)
    truth = np.arange(len(signals)), 2 * [labels.index(example.label) for example in examples]

    def with_temperatures(logs: np.ndarray) -> Calibration:
        return replace(model.card.calibration, temperatures=tuple(np.exp(logs).round(4).tolist()))

    def surprise(logs: np.ndarray) -> float:
        scaled = calibrated(logits, np.array(lengths), with_temperatures(logs))
        return float(-special.log_softmax(scaled, axis=1)[truth].mean() + 1e-4 * logs @ logs)

    start = np.zeros(len(model.card.calibration.samples))
    best = optimize.minimize(surprise, start, method="Powell").x
    return replace(model, card=replace(model.card, calibration=with_temperatures(best)))


def calibration_error(confidence: np.ndarray, right: np.ndarray, bins: int = 15) -> float:
    """The mean gap between confidence and accuracy, over equal bins of confidence."""
    places = np.minimum((confidence * bins).astype(int), bins - 1)
    return float(np.abs(np.bincount(places, confidence - right)).sum() / max(len(right), 1))


def summarise(
    labels: Sequence[str], verdicts: Sequence[Verdict], families: Mapping[str, str] = FAMILIES
) -> dict[str, Any]:
    """Shares of right and withheld answers, each family's recall, and the calibration error."""
    recall = defaultdict(list)
    answered = []
    for label, verdict in zip(labels, verdicts, strict=True):
        recall[families[label]].append(verdict.family == families[label])
        if verdict.label != UNKNOWN:
            answered.append((verdict.confidence, verdict.label == label))
        elif verdict.family != FAMILIES[UNKNOWN]:
            answered.append((verdict.confidence, verdict.family == families[label]))

    return {
        "signals": len(labels),
        "class_right": share([v.label == label for label, v in zip(labels, verdicts, strict=True)]),
        "family_right": share([hit for hits in recall.values() for hit in hits]),
        "class_unknown": share([v.label == UNKNOWN for v in verdicts]),
        "family_unknown": share([v.family == FAMILIES[UNKNOWN] for v in verdicts]),
        "calibration_error": round(calibration_error(*np.reshape(answered, (-1, 2)).T), 4),
        "family_recall": {family: share(hits) for family, hits in sorted(recall.items())},
    }

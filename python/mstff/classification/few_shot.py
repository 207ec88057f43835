"""Recognise a user's own classes: a small network proposes one, and measurements confirm it."""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from mstff.classes import NOISE
from mstff.classification.decision import Verdict
from mstff.classification.rhythm import CURVES, in_seconds
from mstff.classification.timing import Timing, confirms, unpacked
from mstff.dsp.types import Reals
from mstff.models.file import Model

THRESHOLD = 0.7  # the head's probability from which it proposes a class
ANSWER_WEIGHT = 0.5  # of the network's probabilities, beside the rhythm's curves
TIMINGS, TIMING_CLASSES = "timing.values", "timing.classes"  # among a model's taught arrays


class Features(NamedTuple):
    """What is known of one signal."""

    row: Reals  # the head's input
    timing: Timing


def features(curves: Reals, rate_hz: float, probabilities: Reals) -> Features:
    """From a signal's `rhythm`, the rate of its samples, and the network's class probabilities."""
    row = [in_seconds(curves[:CURVES], rate_hz), ANSWER_WEIGHT * probabilities.ravel()]
    return Features(np.concatenate(row), unpacked(curves[CURVES]).at(rate_hz))


class FewShotHead:
    """The classes that `model` was taught.

    The head has one hidden layer, and its first output stands for every other signal. A class
    for which the model holds no timing is given on the head's word alone.
    """

    def __init__(self, model: Model) -> None:
        self.classes, self._layers = model.card.taught, model.taught
        self._timings: list[list[Timing]] = [[] for _ in self.classes]
        stored = (model.taught.get(name, np.empty(0)) for name in (TIMING_CLASSES, TIMINGS))
        for place, values in zip(*stored, strict=True):
            self._timings[place].append(unpacked(values))

    def probabilities(self, rows: Reals) -> Reals:
        """Of no class of the user's, and then of each."""
        hidden = np.maximum(rows @ self._layers["hidden.weight"] + self._layers["hidden.bias"], 0)
        return softmax(hidden @ self._layers["out.weight"] + self._layers["out.bias"], axis=-1)

    def revise(self, verdict: Verdict, signal: Features) -> Verdict:
        """A user's class if the signal is of one, and else the network's `verdict`."""
        own = self.probabilities(signal.row)[1:]
        if own.max() < THRESHOLD or verdict.label == NOISE:
            return verdict
        timings = self._timings[own.argmax()]
        if timings and not any(confirms(signal.timing, taught) for taught in timings):
            return verdict
        name = list(self.classes)[own.argmax()]
        return Verdict(name, self.classes[name], round(float(own.max()), 4))

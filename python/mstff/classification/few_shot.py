"""Recognise a user's own classes, from a signal's rhythm and from what the network made of it."""

import numpy as np
from scipy.special import softmax

from mstff.classes import NOISE
from mstff.classification.decision import Verdict
from mstff.classification.rhythm import in_seconds
from mstff.dsp.types import Reals
from mstff.models.file import Model

THRESHOLD = 0.7


def features(curves: Reals, rate_hz: float, probabilities: Reals) -> Reals:
    return np.concatenate([in_seconds(curves, rate_hz), 0.5 * probabilities.ravel()])


class FewShotHead:
    """A network of one hidden layer. Its first output stands for every other signal."""

    def __init__(self, model: Model) -> None:
        self.classes, self._layers = model.card.taught, model.taught

    def probabilities(self, rows: Reals) -> Reals:
        hidden = np.maximum(rows @ self._layers["hidden.weight"] + self._layers["hidden.bias"], 0)
        return softmax(hidden @ self._layers["out.weight"] + self._layers["out.bias"], axis=-1)

    def revise(self, verdict: Verdict, row: Reals) -> Verdict:
        own = self.probabilities(row)[1:]
        if own.max() < THRESHOLD or verdict.label == NOISE:
            return verdict
        name = list(self.classes)[own.argmax()]
        return Verdict(name, self.classes[name], round(float(own.max()), 4))

"""Make a model's probabilities honest, by temperature scaling."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import optimize, special

from mstff.classification.classifier import Scorer
from mstff.classification.decision import calibrated
from mstff.dsp.windows import WINDOW_LEN, loud_windows
from mstff.models.file import Calibration, Model
from mstff.simulation.examples import Example

THRESHOLD = 0.5
"""A class or a family is given when it is more likely than not. At 0.55, `air-batok` withholds 4%
of the right families instead of 2.4%, and catches one more synthetic outlier in a hundred."""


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
        temperatures = tuple(np.exp(logs).round(4).tolist())
        return Calibration(model.card.calibration.samples, temperatures, THRESHOLD, THRESHOLD)

    def nll(logs: np.ndarray) -> float:
        scaled = calibrated(logits, np.array(lengths), with_temperatures(logs))
        return float(-special.log_softmax(scaled, axis=1)[truth].mean() + 1e-4 * logs @ logs)

    start = np.zeros(len(model.card.calibration.samples))
    best = optimize.minimize(nll, start, method="Powell").x
    return replace(model, card=replace(model.card, calibration=with_temperatures(best)))

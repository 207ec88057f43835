"""Make a model's probabilities honest, by temperature scaling, and set its thresholds."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import optimize, special

from mstff.classes import NOISE, UNKNOWN
from mstff.classification.classifier import Scorer
from mstff.classification.decision import OUTLIER_ODDS, calibrated, share_of
from mstff.dsp.types import Reals
from mstff.dsp.windows import WINDOW_LEN, loud_windows
from mstff.models.file import Calibration, Model
from mstff.simulation.examples import Example

THRESHOLD = 0.5  # a class or a family is given when it is more likely than not
MAX_WITHHELD = 0.025  # of the right classes; thousands of examples fix it to within about 0.003
MIN_SNR_DB = 10  # of the signals for which that holds
CLASS_THRESHOLD = 0.35
"""Of the known classes' probability. A lower one guesses at faint signals, and a higher one leaves
little of the allowance to outliers."""
OUTLIER_THRESHOLDS = (0.02, 0.8)
"""Label smoothing alone gives `unknown` nearly 0.001. A weak model overspends its allowance,
and does not name what is four times as likely an outlier."""


def calibrate(model: Model, examples: Sequence[Example]) -> Model:
    """Fit the temperatures to whole examples, and to one window of each.

    If there are synthetic outliers among the examples, fit the thresholds too.
    """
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

    has_outliers = any(example.min_len for example in examples)
    prior = np.log(OUTLIER_ODDS) * (np.array(labels) == UNKNOWN) * has_outliers

    def nll(logs: np.ndarray) -> float:
        scaled = calibrated(logits, np.array(lengths), with_temperatures(logs))
        return float(
            -special.log_softmax(scaled + prior, axis=1)[truth].mean() + 1e-4 * logs @ logs
        )

    start = np.zeros(len(model.card.calibration.samples))
    best = optimize.minimize(nll, start, method="Powell").x
    calibration = with_temperatures(best)
    if has_outliers:
        whole = slice(len(examples))
        scaled = calibrated(logits[whole], np.array(lengths[whole]), calibration)
        calibration = with_thresholds(calibration, special.softmax(scaled, 1), examples, labels)
    return replace(model, card=replace(model.card, calibration=calibration))


def with_thresholds(
    calibration: Calibration, probabilities: Reals, examples: Sequence[Example], labels: list[str]
) -> Calibration:
    """Refuse as many outliers as withholding `MAX_WITHHELD` of the right classes allows.

    For a given cost, a test on the ratio of the two probabilities refuses the most (Neyman and
    Pearson). Outliers do not enter into the thresholds, since real ones differ from ours.
    """
    outlier_p = probabilities[:, labels.index(UNKNOWN)]
    by_class = probabilities * (np.array(labels) != UNKNOWN)
    right = [
        labels[best] == one.label != NOISE and one.band_snr_db >= MIN_SNR_DB
        for best, one in zip(by_class.argmax(axis=1), examples, strict=True)
    ]
    if not any(right):
        return replace(calibration, outlier_threshold=THRESHOLD)
    class_p = by_class.max(axis=1)[right]
    doubt = share_of(outlier_p[right], class_p)
    doubt[share_of(class_p, by_class.sum(axis=1)[right] - class_p) < CLASS_THRESHOLD] = 1
    threshold = np.clip(np.quantile(doubt, 1 - MAX_WITHHELD), *OUTLIER_THRESHOLDS)
    return replace(
        calibration, class_threshold=CLASS_THRESHOLD, outlier_threshold=round(float(threshold), 4)
    )

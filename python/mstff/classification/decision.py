"""From logits to calibrated probabilities, and from those to an answer that may be "unknown"."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from mstff.classes import FAMILIES, NOISE, UNKNOWN
from mstff.dsp.types import Reals
from mstff.models.file import Calibration

MIN_RESEMBLANCE = 0.75
"""An outlier is given a family that has this share of the known classes' probability. It is over a
half, since an outlier of no family leans to one by chance."""
NEAR_MISS_SHARE = 0.7  # of the synthetic outliers that so resemble a family, those that are of it
EVEN_ODDS = 0.5
OUTLIER_ODDS = 0.25  # on the air, against in training: one signal in ten, and not three
TINY = 1e-30  # keeps a row of zeros from being divided by zero


class Verdict(NamedTuple):
    """A class or `unknown`, its family, and the probability that the more specific is right."""

    label: str
    family: str
    confidence: float


def calibrated(logits: Reals, samples: int | np.ndarray, calibration: Calibration) -> Reals:
    """Logits, (rows, classes), on the scale that is true for evidence from so many samples."""
    temperature = np.interp(np.log(samples), np.log(calibration.samples), calibration.temperatures)
    return logits / np.reshape(temperature, (-1, 1)).astype(np.float32)


def share_of(part_p: Reals, rest_p: Reals) -> Reals:
    """The probability of one thing, given that a signal is either that or one of the rest."""
    return part_p / (part_p + rest_p + TINY)


def decide(
    probabilities: Reals, classes: Mapping[str, str], calibration: Calibration
) -> list[Verdict]:
    """For each row: the class if it is likely enough, else the family, else nothing.

    "Nothing" is given the probability that the likeliest family would have been wrong. A row of
    zeros, which stands for no usable samples, is certainly unknown.
    """
    families = [name for name in dict.fromkeys(classes.values()) if name != FAMILIES[UNKNOWN]]
    members = np.array(list(classes.values()))[:, None] == np.array(families)
    is_known = members.any(axis=1)
    by_class = probabilities * is_known
    by_family = np.einsum("rc,cf->rf", probabilities, members.astype(probabilities.dtype))
    best, class_p = by_class.argmax(axis=1), by_class.max(axis=1)
    likely = class_p >= calibration.class_threshold
    if calibration.outlier_threshold is not None:
        # Noise that is withheld would be reported as a signal, and no outlier is a kind of noise.
        is_noise = np.array(families) == FAMILIES[NOISE]
        outlier_p, others_p = (
            probabilities[:, ~is_known].sum(axis=1),
            by_class.sum(axis=1) - class_p,
        )
        says_noise = members[best][:, is_noise].any(axis=1)
        most_doubt = np.where(says_noise, EVEN_ODDS, calibration.outlier_threshold)
        likely = share_of(class_p, others_p) >= calibration.class_threshold
        likely &= share_of(outlier_p, class_p) <= most_doubt
        class_p = share_of(class_p, others_p + OUTLIER_ODDS * outlier_p)
        resemblance = by_family / (by_family.sum(axis=1, keepdims=True) + TINY)
        near = (resemblance >= MIN_RESEMBLANCE) & ~is_noise
        by_family = by_family + near * NEAR_MISS_SHARE * resemblance * outlier_p[:, None]
    family_p = by_family.max(axis=1).clip(0, 1)
    sure = [likely, family_p >= calibration.family_threshold]
    answers = [*classes.items(), *((UNKNOWN, name) for name in [*families, FAMILIES[UNKNOWN]])]
    chosen = np.select(sure, [best, len(classes) + by_family.argmax(axis=1)], -1)
    confidence = np.select(sure, [class_p, family_p], 1 - family_p).astype(float).round(4)
    return [
        Verdict(answers[k][0], answers[k][1], p)
        for k, p in zip(chosen.tolist(), confidence.tolist(), strict=True)
    ]

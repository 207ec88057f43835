"""From logits to calibrated probabilities, and from those to an answer that may be "unknown"."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from mstff.classes import FAMILIES, UNKNOWN
from mstff.dsp.types import Reals
from mstff.models.file import Calibration


class Verdict(NamedTuple):
    """A class or `unknown`, its family, and the probability that the more specific is right."""

    label: str
    family: str
    confidence: float


def calibrated(logits: Reals, samples: int | np.ndarray, calibration: Calibration) -> Reals:
    """Logits, (rows, classes), on the scale that is true for evidence from so many samples."""
    temperature = np.interp(np.log(samples), np.log(calibration.samples), calibration.temperatures)
    return logits / np.reshape(temperature, (-1, 1)).astype(np.float32)


def decide(
    probabilities: Reals, classes: Mapping[str, str], calibration: Calibration
) -> list[Verdict]:
    """For each row: the class if it is likely enough, else the family, else nothing.

    "Nothing" is given the probability that the likeliest family would have been wrong. A row of
    zeros, which stands for no usable samples, is certainly unknown.
    """
    families = [name for name in dict.fromkeys(classes.values()) if name != FAMILIES[UNKNOWN]]
    members = np.array(list(classes.values()))[:, None] == np.array(families)
    by_class = probabilities * members.any(axis=1)
    by_family = np.einsum("rc,cf->rf", probabilities, members.astype(probabilities.dtype))
    class_p, family_p = by_class.max(axis=1), by_family.max(axis=1).clip(0, 1)
    sure = [class_p >= calibration.class_threshold, family_p >= calibration.family_threshold]
    answers = [*classes.items(), *((UNKNOWN, name) for name in [*families, FAMILIES[UNKNOWN]])]
    chosen = np.select(sure, [by_class.argmax(axis=1), len(classes) + by_family.argmax(axis=1)], -1)
    confidence = np.select(sure, [class_p, family_p], 1 - family_p).astype(float).round(4)
    return [
        Verdict(answers[k][0], answers[k][1], p)
        for k, p in zip(chosen.tolist(), confidence.tolist(), strict=True)
    ]

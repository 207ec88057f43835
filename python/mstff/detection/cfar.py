"""Constant false-alarm rate (CFAR) thresholds, for means of spectrogram cells."""

from functools import lru_cache

import numpy as np
from scipy import special

from mstff.dsp.types import Flags, Reals

FALSE_ALARM_RATE = 1e-11  # for each tile tested: at 20 MS/s, under one in an hour
EXTENT_RATE = 1e-4  # a looser test says how far a signal reaches, once the strict one has found it
HANN_SPREAD = 0.444, 0.028
FLOOR_ERROR = 1.2  # the floor is an estimate, and real noise breathes


@lru_cache(maxsize=4096)
def cfar_threshold(cells: float, false_alarm_rate: float) -> float:
    """The multiple of the floor that a mean of `cells` independent noise cells tops that seldom.

    Such a mean has a gamma distribution. `FLOOR_ERROR` is added as a margin.
    """
    return FLOOR_ERROR * float(special.gammainccinv(cells, false_alarm_rate)) / cells


@lru_cache(maxsize=4096)
def independent_cells(frames: float, bins: int, spread: tuple[float, ...] = HANN_SPREAD) -> float:
    """How many independent cells would give a mean with the variance of a tile's.

    `spread` is the correlation that the window gives the powers of bins 1, 2, 3 apart.
    """
    shared = sum(max(1 - lag / bins, 0) * share for lag, share in enumerate(spread, 1))
    return round(frames * bins / (1 + 2 * shared), 1)


def runs(flags: Flags) -> np.ndarray:
    """(runs, 2): where each run of true flags starts, and where it stops."""
    padded = np.zeros(len(flags) + 2, bool)
    padded[1:-1] = flags
    return (padded[1:] != padded[:-1]).nonzero()[0].reshape(-1, 2)


def moving_mean(values: Reals, count: int) -> Reals:
    """Over an odd `count` of values, with the first and the last held at the ends."""
    if count <= 1:
        return values
    total = np.empty(len(values) + count)
    total[: count // 2 + 1], total[-(count // 2) :] = values[0], values[-1]
    total[count // 2 + 1 : -(count // 2)] = values
    np.cumsum(total, out=total)
    return (total[count:] - total[:-count]) / count

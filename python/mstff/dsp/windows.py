"""Remove gain, and cut a stream into windows."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from mstff.dsp.types import Samples

WINDOW_LEN = 128
MIN_POWER = 1e-75  # of a weaker row, the gain would not fit a float32
MIN_LOUDNESS = 0.2  # of the power that a tenth of the windows reach; a weaker one is a pause


def mean_power(samples: Samples) -> np.ndarray:
    """The mean of |x|² along the last axis, as float64."""
    parts = np.ascontiguousarray(samples, np.complex64).view(np.float32)
    # Squares of float32 overflow or vanish long before the samples themselves do.
    return 2 * np.einsum("...i,...i", parts, parts, dtype=np.float64) / parts.shape[-1]


def unit_power(samples: Samples) -> Samples:
    """Scale each row to unit mean power. A row that is silent, or not finite, becomes zeros."""
    samples = np.ascontiguousarray(samples, np.complex64)
    power = mean_power(samples)
    if samples.ndim == 1 and MIN_POWER < power < np.inf:
        return (samples.view(np.float32) * np.float32(power**-0.5)).view(np.complex64)
    usable = np.isfinite(power) & (power > MIN_POWER)
    gain = np.where(usable, power, 1) ** -0.5
    scaled = samples.view(np.float32) * gain.astype(np.float32)[..., None]
    scaled[~usable] = 0
    return scaled.view(np.complex64)


def unit_power_windows(samples: Samples, length: int, hop: int) -> Samples:
    """Every whole window, (count, length), starting `hop` samples apart."""
    if len(samples) < length:
        return np.empty((0, length), np.complex64)
    return unit_power(sliding_window_view(samples, length)[::hop])


def as_planes(samples: Samples) -> np.ndarray:
    """Complex (..., length) as the networks' float32 (..., 2, length)."""
    return np.stack([samples.real, samples.imag], axis=-2)


def _spread(last: int, count: int) -> np.ndarray:
    return np.arange(count) * last // max(count - 1, 1)


def loud_windows(samples: Samples, length: int = WINDOW_LEN, max_count: int = 128) -> Samples:
    """Up to `max_count` unit-power windows, spread over a signal and leaving out its silences.

    The last window ends at the last sample. A signal shorter than one window is repeated.
    """
    if len(samples) < length:
        samples = np.resize(samples, length)
    if len(samples) == length:
        return unit_power(samples)[None]
    count = -(-len(samples) // length)
    starts = _spread(len(samples) - length, count)
    windows = samples[starts[:, None] + np.arange(length)]
    power = mean_power(windows)
    loud = np.flatnonzero(power >= MIN_LOUDNESS * np.sort(power)[-1 - count // 10])
    return unit_power(windows[loud[_spread(len(loud) - 1, min(max_count, len(loud)))]])

"""A signal's timing, which tells apart transmitters that share a modulation.

The networks see every signal at one width, so they cannot tell a slow remote from a fast one.
"""

import numpy as np
import scipy.fft
from scipy import ndimage

from mstff.classification.timing import Timing, measure_timing
from mstff.dsp.types import Flags, Reals, Samples

STEPS = 8  # in an octave
IN_SAMPLES = np.arange(16 * STEPS + 1) / STEPS  # log2 of a duration
IN_SECONDS = np.arange(-24 * STEPS, STEPS + 1) / STEPS
CURVES = 5
ROWS = CURVES + 1
MAX_LEN = 1 << 16  # samples


def rhythm(samples: Samples, timed: bool = True) -> Reals:
    """(ROWS, durations in samples), of a down-converted signal.

    The first `CURVES` say how long its pulses, gaps and tones last, and the periods of its
    envelope and of its frequency. The last row starts with its packed `Timing`, which is
    measured only if `timed`.
    """
    samples = np.resize(samples[:MAX_LEN], max(min(len(samples), MAX_LEN), 16))
    envelope = ndimage.uniform_filter1d(np.abs(samples), 3)
    on = envelope > 0.5 * np.quantile(envelope, 0.97)
    turn = samples * np.roll(samples, 1).conj()
    frequency = ndimage.uniform_filter1d(turn.imag, 3) * on
    high = frequency > frequency.sum() / max(on.sum(), 1)
    curves = _runs(on), _runs(~on), _runs(on & high) + _runs(on & ~high)
    shares = np.array([*curves, _periods(envelope), _periods(frequency)])
    timing = np.resize(
        (measure_timing(samples) if timed else Timing(1.0)).packed(), len(IN_SAMPLES)
    )
    smooth = np.sqrt(ndimage.gaussian_filter1d(shares, 0.7).clip(0))
    return np.vstack([smooth, timing]).astype(np.float32)


def in_seconds(curves: Reals, rate_hz: float) -> Reals:
    """The curves on a scale that does not depend on the rate, then the rate itself, end to end."""
    places = IN_SAMPLES - np.log2(rate_hz)
    moved = [np.interp(IN_SECONDS, places, curve, 0, 0) for curve in curves]
    own_rate = 0.3 * np.exp(-((IN_SECONDS[::4] - places[0]) ** 2))
    return np.concatenate([*moved, own_rate]).astype(np.float32)


def _histogram(durations: np.ndarray, weights: np.ndarray) -> Reals:
    places = np.rint(np.log2(durations) * STEPS).astype(int).clip(0, len(IN_SAMPLES) - 1)
    return np.bincount(places, weights, len(IN_SAMPLES)).astype(float)


def _runs(flags: Flags) -> Reals:
    """The share of the time spent in runs of each length. The first and last may be cut short."""
    edges = np.flatnonzero(np.diff(flags))
    lengths = np.diff(edges)[flags[edges[:-1] + 1]]
    return _histogram(lengths, lengths / len(flags))


def _periods(values: Reals) -> Reals:
    """The power at each period, up to a total of 1. A steady signal has little."""
    size = scipy.fft.next_fast_len(len(values), real=True)
    power = np.abs(scipy.fft.rfft(values - values.mean(), size)[1:]) ** 2 * 2 / size / len(values)
    return _histogram(size / np.arange(1, len(power) + 1), power / (power.sum() + 0.02))

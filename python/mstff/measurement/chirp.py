"""The bandwidth and spreading factor of chirp spread spectrum, such as LoRa."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view

from mstff.dsp.types import Reals, Samples
from mstff.measurement.lines import vertex
from mstff.measurement.series import TINY, block_means, loudest, power_of

MAX_LEN = 1 << 17  # samples
SPREADING_FACTORS = range(6, 13)
LAGS = 24, 96, 384, 1536  # samples: each suits symbols of about 8 to 32 times its length
MIN_LINE = 4.0  # of the lag product's line over its mean spectrum
SWEPT_BINS = 10  # a window is so long that a chirp crosses this many of its bins
MIN_WINDOWS = 12
MIN_FOCUS = 0.4  # the share of a dechirped window's power in one tone. Undechirped, it is 0.15
PERIOD_TOLERANCE = 0.001  # of a symbol
MIN_REPEAT = 0.5  # correlation of a symbol with the next
MIN_AGREEMENT = 0.3  # of neighbouring windows, in which the tone moves on as the slope says


class Chirp(NamedTuple):
    bandwidth_hz: float
    spreading_factor: int
    jumps: int  # of different sizes, between cyclic shifts: a sweeper has one at most
    repeats: bool  # after exactly one symbol, as a preamble does

    @property
    def symbol_rate_hz(self) -> float:
        """Whole chirps a second."""
        return self.bandwidth_hz / 2**self.spreading_factor

    @property
    def parameters(self) -> dict[str, float]:
        """As a record gives them."""
        return {"chirp_bandwidth_hz": self.bandwidth_hz, "spreading_factor": self.spreading_factor}


def chirp(samples: Samples, rate_hz: float) -> Chirp | None:
    """Found if the frequency climbs or falls at one slope, so that dechirping leaves tones."""
    samples = loudest(samples, MAX_LEN)
    for rough in _slopes(samples):
        length = round((SWEPT_BINS / abs(rough)) ** 0.5)
        hop = length // 2
        if len(samples) < length + MIN_WINDOWS * hop:
            continue
        frequency, focus = _dechirped(sliding_window_view(samples, length)[::hop], rough)
        clear = focus >= MIN_FOCUS
        steps = np.diff(frequency)[clear[1:] & clear[:-1]]
        along = np.abs(steps - rough * hop) < 0.5 / length
        if along.sum() < max(MIN_AGREEMENT * len(focus), MIN_WINDOWS):
            continue
        slope = float(np.median(steps[along])) / hop
        # The slope is the bandwidth squared over the chips, and the bandwidth is all that is swept.
        swept = np.sort(frequency[1:][clear[1:] & clear[:-1]][along])
        stray = len(swept) // 100
        span = swept[-1 - stray] - swept[stray] + abs(slope) * hop
        factor = round(float(np.log2(span**2 / abs(slope))) + 0.2)
        if factor in SPREADING_FACTORS:
            bandwidth = (abs(slope) * 2**factor) ** 0.5
            shifts = np.diff((frequency - slope * hop * np.arange(len(focus)))[clear]) / bandwidth
            shifts = np.sort(shifts - np.rint(shifts))
            resolution = 1.5 / length / bandwidth
            shifts = shifts[np.abs(shifts) > resolution]
            jumps = np.count_nonzero(np.diff(shifts, prepend=-1) > resolution)
            repeats = _repeats(samples, 2**factor / bandwidth)
            return Chirp(bandwidth * rate_hz, factor, int(jumps), repeats)
    return None


def _repeats(samples: Samples, symbol_len: float) -> bool:
    reach = max(PERIOD_TOLERANCE * symbol_len, 1)
    samples = samples[: round(5 * symbol_len)]
    if len(samples) < 3 * symbol_len:
        return False
    lags = range(round(symbol_len - reach), round(symbol_len + reach) + 1)
    # The phase may jump from one symbol to the next, so each half of one is summed by itself.
    halves = (block_means(samples[lag:] * samples[:-lag].conj(), lag // 2) for lag in lags)
    likeness = max(np.abs(means).mean() for means in halves)
    return bool(likeness > MIN_REPEAT * power_of(samples).mean())


def _slopes(samples: Samples) -> Iterator[float]:
    """In cycles a sample a sample: a chirp times its delayed self is a tone at slope times lag."""
    for lag in LAGS:
        if len(samples) < 12 * lag:
            return
        products = (samples[lag:] * samples[:-lag].conj())[: 256 * lag]
        # Data turns the tone's phase at each symbol, so few symbols at a time are summed.
        length = min(16 * lag, len(products))
        rows = products[: len(products) // length * length].reshape(-1, length)
        size = scipy.fft.next_fast_len(2 * length)
        power = scipy.fft.fftshift(power_of(scipy.fft.fft(rows, size)).sum(axis=0))
        peak = int(power[1:-1].argmax()) + 1
        if abs(peak - size // 2) > 3 and power[peak] > 2 * MIN_LINE * power.mean():
            yield (peak - size // 2 + vertex(*power[peak - 1 : peak + 2].tolist())) / size / lag


def _dechirped(windows: Samples, slope: float) -> tuple[Reals, Reals]:
    """The frequency in the middle of each window, and the share of its power at that frequency."""
    length = windows.shape[1]
    sweep = np.exp(-1j * np.pi * slope * (np.arange(length) - (length - 1) / 2) ** 2)
    size = scipy.fft.next_fast_len(3 * length)
    power = power_of(scipy.fft.fft(windows * sweep.astype(np.complex64), size))
    peaks = power.argmax(axis=1)
    left, top, right = (power[np.arange(len(power)), (peaks + k) % size] for k in (-1, 0, 1))
    frequency = (peaks + vertex(left, top, right)) / size
    return (frequency + 0.5) % 1 - 0.5, top / (power.sum(axis=1) + TINY) * size / length

"""Measure one signal, then centre, filter and resample it, all in one pair of FFTs."""

import math
from dataclasses import dataclass

import numpy as np
import scipy.fft

from mstff.dsp.types import Reals, Samples
from mstff.dsp.windows import WINDOW_LEN, unit_power

OVERSAMPLING = 3.0  # output samples for each 1/width
PASSBAND, STOPBAND = 0.62, 0.8  # in widths from the centre
MIN_BINS = WINDOW_LEN  # the view is widened until it gives three windows
SNR_RANGE_DB = (-20.0, 90.0)


@dataclass(frozen=True)
class Snippet:
    """Source samples that hold a signal, and roughly where in frequency it lies."""

    samples: Samples
    low: float
    high: float
    noise: float | None  # power per unit of frequency; None if the signal may be all there is
    slack: tuple[int, int] = (0, 0)  # the signal starts, and ends, this close to either end
    distortion: float = 0.0  # the share of their power that the receiver's clipping made


@dataclass(frozen=True)
class Channel:
    samples: Samples  # unit power, centred
    rate: float  # output samples for each source sample
    center: float
    width: float  # holds 99% of the power
    snr_db: float  # within that width
    power: float  # above the noise
    trimmed: tuple[int, int]  # source samples found empty at either end


def down_convert(snippet: Snippet, width_error: float = 1.0, center_error: float = 0.0) -> Channel:
    """The errors are for training: a factor on the width, and a shift in widths."""
    count = len(snippet.samples)
    size = scipy.fft.next_fast_len(max(count, WINDOW_LEN))
    spectrum = scipy.fft.fft(snippet.samples, size)
    first = math.floor(snippet.low * size)
    band = _bins(spectrum, first, max(int(snippet.high * size), first + 1))
    power = (band.real**2 + band.imag**2).astype(float) / max(count, 1)

    if snippet.noise is None:
        noise = float(np.quantile(_grouped(power, max(len(power) // 32, 1)), 0.05)) + 1e-30
        low, high, view = 0, len(power), float(len(power))
    else:
        noise = snippet.noise
        # Tuned near 0 Hz, a clipped signal has its harmonics around it, and they are not its own.
        total = float(np.vdot(snippet.samples, snippet.samples).real) * size / max(count, 1)
        spurious = (snippet.distortion - 1) * total / (power.sum() + 1e-30) + 1
        low, high, view = _occupied(power / noise - 1, spurious)
    middle = first + (low + high) // 2
    view = max(view, MIN_BINS * size / max(count, 1)) * width_error
    samples, gain = _extract(spectrum, middle + round(center_error * view), min(view, size))
    rate = len(samples) / size
    samples = samples[: max(round(count * rate), 1)]

    head, tail = _empty_ends(samples, noise * gain, *(int(n * rate) for n in snippet.slack))
    kept = 1 - (head + tail) / len(samples)
    snr = max(float(power[low:high].sum()) / (high - low) / noise - 1, 1e-9) / kept
    return Channel(
        samples=unit_power(samples[head : len(samples) - tail]),
        rate=rate,
        center=middle / size,
        width=(high - low) / size,
        snr_db=min(max(10 * math.log10(snr), SNR_RANGE_DB[0]), SNR_RANGE_DB[1]),
        power=snr * noise * (high - low) / size,
        trimmed=(round(head / rate), round(tail / rate)),
    )


def cut_out(samples: Samples, channel: Channel) -> tuple[Samples, float]:
    """A channel's band from other source samples, at their own gain, and its rate.

    The rate just spans the filter, so that the result looks like a receiver's own recording.
    """
    size = scipy.fft.next_fast_len(max(len(samples), WINDOW_LEN))
    view = min(max(channel.rate / OVERSAMPLING * size, MIN_BINS), size)
    narrow, _ = _extract(
        scipy.fft.fft(samples, size), round(channel.center * size), view, 2 * STOPBAND
    )
    return narrow[: max(len(narrow) * len(samples) // size, 1)], len(narrow) / size


def distortion(samples: Samples) -> float:
    """The share of power in harmonics, if these samples are a tone that hit the rails."""
    parts = np.abs(samples[:: len(samples) // 4096 | 1].copy().view(np.float32))
    peak = parts.max(initial=0)
    railed = (parts >= 0.98 * peak).sum() / max((parts >= 0.7 * peak).sum(), 1)
    # A sine that is clipped from this phase on, by its Fourier series.
    knee = np.pi / 2 * max(1 - railed, 1e-3)
    fundamental = 2 / np.pi**2 * (knee + np.sin(2 * knee) / 2) ** 2
    whole = (knee - np.sin(2 * knee) / 2) / np.pi + railed * np.sin(knee) ** 2
    return float(1 - fundamental / whole)


def _bins(spectrum: Samples, first: int, stop: int) -> Samples:
    """Consecutive bins, which may wrap around."""
    if (count := stop - first) > (size := len(spectrum)):
        return spectrum.take(np.arange(first, stop), mode="wrap")
    head = spectrum[first % size :][:count]
    return head if len(head) == count else np.concatenate([head, spectrum[: count - len(head)]])


def _grouped(values: Reals, group: int) -> Reals:
    means = np.add.reduceat(values, np.arange(0, len(values), group)) / group
    means[-1] *= group / ((len(values) - 1) % group + 1)
    return means


def _occupied(excess: Reals, spurious: float) -> tuple[int, int, float]:
    """The bins that hold 99% of the power, and how many bins the classifier should see.

    A carrier can hold 99% by itself, so the view also takes in what stands beside a clipped peak.
    A `spurious` share of the power, at the edges, is left out.
    """
    group = max(len(excess) // 128, min(8, len(excess) // 16), 1)
    coarse = _grouped(excess, group)
    real = coarse > 0.15 + 3.5 / group**0.5
    if not real.any():
        return 0, len(excess), len(excess)
    signal = real.repeat(group)[: len(excess)] * excess
    low, high = occupied_bins(signal, 0.99)
    if spurious > 0.01:
        low, high = undistorted_bins(signal, spurious)
        return low, high, high - low
    strong = np.sort(coarse[real])
    if len(strong) <= 4:
        return low, high, high - low
    view_low, view_high = occupied_bins(np.minimum(coarse * real, strong[-4]), 0.9)
    middle = (low + high) / 2
    reach = min(middle - view_low * group, view_high * group - middle)
    return low, high, max(high - low, 2 * reach)


def occupied_bins(power: Reals, share: float) -> tuple[int, int]:
    """The bins between which the middle `share` of the power lies."""
    total = np.maximum.accumulate(power.cumsum())
    half = float(total[-1]) / 2
    low, high = total.searchsorted((half * (1 - share), half * (1 + share))).tolist()
    return low, high + 1


def undistorted_bins(power: Reals, spurious: float) -> tuple[int, int]:
    """The bins of the 99% bandwidth, less a `spurious` share of the power that clipping made."""
    low, high = occupied_bins(power, 0.99)
    if spurious <= 0.01:
        return low, high
    own_low, own_high = occupied_bins(power, 0.99 - spurious)
    width = int(min(max(1.4 * (own_high - own_low), (high - low) / 3 + 1), high - low))
    low = min(max((own_low + own_high - width) // 2, low), high - width)
    return low, low + width


def _extract(
    spectrum: Samples, middle: int, view: float, oversampling: float = OVERSAMPLING
) -> tuple[Samples, float]:
    """The band around a bin as samples, and the power that unit white noise would have there."""
    size = len(spectrum)
    reach = int(STOPBAND * view)
    below, above = min(reach, size // 2), min(reach, (size - 1) // 2) + 1
    offsets = np.arange(-below, above)
    slope = np.minimum((STOPBAND * view - np.abs(offsets)) / ((STOPBAND - PASSBAND) * view), 1)
    taper = np.sin(np.pi / 2 * slope.astype(np.float32)) ** 2
    narrow = np.zeros(scipy.fft.next_fast_len(int(oversampling * view) + 1), np.complex64)
    band = _bins(spectrum, middle - below, middle + above) * taper
    narrow[len(narrow) - below :], narrow[:above] = band[:below], band[below:]
    samples = scipy.fft.ifft(narrow, norm="forward", overwrite_x=True)
    samples *= np.float32(1) / np.float32(size)
    return samples, float(taper @ taper) / size


def _emptiest(sums: Reals) -> int:
    place = int(sums.argmin()) if len(sums) else -1
    return place + 1 if place >= 0 > sums[place] else 0


def _empty_ends(samples: Samples, noise: float, head: int, tail: int) -> tuple[int, int]:
    """How many of the first `head` and last `tail` samples hold noise alone, by CUSUM."""
    if not (head or tail):
        return 0, 0
    power = samples.real**2 + samples.imag**2
    evidence = power - (noise + 0.3 * max(float(power.sum()) / len(power) - noise, 0))
    head, tail = (_emptiest(end.cumsum()) for end in (evidence[:head], evidence[::-1][:tail]))
    return (head, tail) if head + tail + 16 <= len(samples) else (0, 0)

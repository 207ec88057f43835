"""The series that estimates start from: frequency, envelope, and their means over symbols."""

import numpy as np
import scipy.fft

from mstff.dsp.types import Reals, Samples

TINY = 1e-20  # keeps a ratio finite on silence
FULL_WEIGHT = 0.4  # of the level while on: a weaker sample's phase is trusted less
STEPS = 4  # timing phases tried in each symbol


def power_of(samples: Samples) -> Reals:
    """The squared magnitude of each sample."""
    return samples.real**2 + samples.imag**2


def level_of(power: Reals) -> float:
    """The power while the signal is on, whatever its duty: the mean, weighted by itself."""
    return float(power @ power) / (float(power.sum()) + TINY) + TINY


def discriminator(samples: Samples) -> Reals:
    """Instantaneous frequency in radians a sample, drawn towards 0 in gaps and fades."""
    steps = samples[1:] * samples[:-1].conj()
    weight = np.abs(steps)
    weight *= 1 / (FULL_WEIGHT * level_of(weight))
    return np.arctan2(steps.imag, steps.real) * np.minimum(weight, 1)


def running_sum(series: np.ndarray) -> np.ndarray:
    """Element n is the sum of the first n elements, in double precision."""
    total = np.zeros(len(series) + 1, complex if series.dtype.kind == "c" else float)
    series.cumsum(out=total[1:], dtype=total.dtype)
    return total


def smoothed(series: np.ndarray, length: int) -> np.ndarray:
    """The means of `length` consecutive elements: `length - 1` fewer than there were."""
    total = running_sum(series)
    return (total[length:] - total[:-length]) / length


def block_means(series: np.ndarray, length: int) -> np.ndarray:
    """The mean of each whole block of `length` elements."""
    blocks = series[: len(series) // length * length].reshape(-1, length)
    return np.einsum("ij->i", blocks) / length


def symbol_means(series: np.ndarray, symbol_len: float, span: int) -> np.ndarray:
    """Integrate and dump at STEPS timing phases: (symbols, STEPS).

    `symbol_len` is in samples, and each mean covers `span` / STEPS of a symbol.
    """
    step = symbol_len / STEPS
    count = max((int(len(series) / step) + 1 - span) // STEPS, 0) * STEPS
    total = running_sum(series)
    total = np.interp(np.arange(count + span) * step, np.arange(len(total)), total)
    return ((total[span:] - total[:-span]) / (span * step)).reshape(-1, STEPS)


def loudest(samples: Samples, length: int) -> Samples:
    """The `length` consecutive samples with about the most power, or all if there are no more."""
    if len(samples) <= length:
        return samples
    stride = max(length // 64, 1)
    total = running_sum(power_of(samples[::stride]))
    count = -(-length // stride)
    first = int((total[count:] - total[:-count]).argmax()) * stride
    return samples[min(first, len(samples) - length) :][:length]


def correlation_len(series: np.ndarray) -> float:
    """The lag, in samples, at which the autocorrelation first falls to a half."""
    half = np.vdot(series, series).real / 2
    lag, before, last = 1, 0, 2 * half
    while lag < len(series) // 4:
        value = np.vdot(series[:-lag], series[lag:])
        value = abs(value) if series.dtype.kind == "c" else value
        if value < half:
            return before + (lag - before) * float((last - half) / (last - value))
        lag, before, last = lag + 1 + lag // 3, lag, value
    return lag


def subcarrier(audio: Reals, rate_hz: float, hz: float, width_hz: float) -> tuple[Samples, float]:
    """The band of real `audio` that is `width_hz` wide about `hz`, centred, and its rate."""
    size = scipy.fft.next_fast_len(len(audio), real=True)
    spectrum = scipy.fft.rfft((audio - audio.mean()).astype(np.float32), size)
    middle, reach = round(hz / rate_hz * size), int(width_hz / 2 / rate_hz * size)
    bins = np.arange(max(middle - reach, 1), min(middle + reach + 1, len(spectrum)))
    narrow = np.zeros(scipy.fft.next_fast_len(6 * reach + 6), np.complex64)
    narrow[bins - middle] = spectrum[bins] / size
    return scipy.fft.ifft(narrow, norm="forward"), rate_hz * len(narrow) / size

"""The symbol rate of PSK, QAM and FSK, from the spectral line that their transitions make."""

from collections.abc import Callable, Iterator

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view

from mstff.dsp.types import Reals, Samples
from mstff.measurement.lines import Line, Periodogram, vertex
from mstff.measurement.series import (
    TINY,
    correlation_len,
    discriminator,
    loudest,
    power_of,
    running_sum,
)

MIN_SAMPLES = 96  # about 24 symbols
FIRST_LEN, MAX_LEN = 3072, 49152  # samples: most signals show their line in the first look
MIN_RATIO = 15.0  # of a line over its continuum, plus the logarithm of the bins searched
SURE_RATIO = 45.0  # a line this clear needs no longer look
MIN_SYMBOLS = 20
HALF_CORRELATION = 0.57  # symbols at which a Nyquist or square pulse's autocorrelation halves
MAX_LIKENESS = 0.2  # the autocorrelation at one symbol: 0 for random data, 0.5 at a harmonic
MAX_HARMONIC = 8
FUNDAMENTAL_SHARE = 0.6  # of a harmonic's power. Manchester's line at half its chip rate has 0.11


def linear_rate(samples: Samples, rate_hz: float) -> float | None:
    """Symbols a second of PSK, QAM or ASK, from the power of the signal's slope.

    The slope stresses the band's edges, which alone make the line, and it also sees square pulses.
    """
    return _looking_longer(_linear_line, samples, rate_hz)


def fsk_rate(samples: Samples, rate_hz: float) -> float | None:
    """Symbols a second of FSK at any index, from the instants at which its frequency moves."""
    return _looking_longer(_fsk_line, samples, rate_hz)


def lone_fsk_rate(samples: Samples, rate_hz: float) -> float | None:
    """As `fsk_rate`, but only from a clear line with no other near it, which needs no check."""
    if len(samples) < MIN_SAMPLES:
        return None
    line = _fsk_line(loudest(samples, MAX_LEN), SURE_RATIO, alone=True)
    return line.frequency * rate_hz if line else None


def _looking_longer(
    find: Callable[[Samples, float], Line | None], samples: Samples, rate_hz: float
) -> float | None:
    if len(samples) < MIN_SAMPLES:
        return None
    length = FIRST_LEN
    while True:
        last = 2 * length > min(len(samples), MAX_LEN)
        part = loudest(samples, MAX_LEN if last else length)
        if line := find(part, _threshold(len(part)) if last else SURE_RATIO):
            return line.frequency * rate_hz
        if last:
            return None
        length *= 4


def _threshold(count: int) -> float:
    return MIN_RATIO + max(float(np.log(count / 300)), 0) * 2


def _linear_line(samples: Samples, min_ratio: float) -> Line | None:
    # The main lobe tells the rate within a third, which leaves no room for a harmonic.
    centred = samples - samples.sum() / len(samples)
    guess = HALF_CORRELATION / correlation_len(centred)
    lag = max(round(0.3 / guess), 1)
    if guess * len(samples) < MIN_SYMBOLS:
        return None
    spectrum = Periodogram(power_of(samples[lag:] - samples[:-lag]))
    low, high = 0.7 * guess, 1.5 * guess
    if not (line := spectrum.strongest(low, high, min_ratio, by_ratio=True)):
        return None
    # Unless noise widens the lobe of square pulses. Then one symbol seems to be like the next.
    step = round(1 / line.frequency)
    likeness = np.vdot(centred[:-step], centred[step:]).real / np.vdot(centred, centred).real
    if likeness > MAX_LIKENESS:
        line = _fundamental(spectrum, line, min_ratio)
    return None if spectrum.has_rival(line, 0.6 * line.frequency, 1.7 * line.frequency) else line


def _fsk_line(samples: Samples, min_ratio: float, alone: bool = False) -> Line | None:
    frequency = discriminator(samples)
    frequency -= frequency.sum() / len(frequency)
    phase = running_sum(frequency)
    for lag in _lags(max(round(correlation_len(frequency)), 2), len(samples)):
        # The mean frequency of `lag` samples, less that of those before. Slow signals are thinned.
        stride = max(lag // 4, 1)
        thinned, reach = phase[::stride], round(lag / stride)
        moved = thinned[reach:] - thinned[:-reach]
        spectrum = Periodogram((moved[reach:] - moved[:-reach]) ** 2)
        low = max(0.14 / reach, MIN_SYMBOLS / len(thinned))
        if line := spectrum.strongest(low, min(1.25 / reach, 0.48), min_ratio):
            line = _fundamental(spectrum, line, min_ratio)
            if alone and spectrum.has_rival(line, 0.3 * line.frequency, 1.8 * line.frequency):
                return None
            return line._replace(frequency=line.frequency / stride)
    return None


def _lags(first: int, count: int) -> Iterator[int]:
    """Half a symbol is best. Long runs make the first guess too long, and noise too short."""
    lags = dict.fromkeys([first, max(first // 2, 2), max(first // 5, 2), 3 * first, 9 * first])
    return (lag for lag in lags if lag * MIN_SYMBOLS < count)


def _fundamental(spectrum: Periodogram, line: Line, min_ratio: float) -> Line:
    """`line`, or the one of which it is a harmonic."""
    peak = line.frequency * spectrum.size
    for order in range(min(MAX_HARMONIC, int(peak / (2 * MIN_SYMBOLS))), 1, -1):
        if spectrum.power[round(peak / order)] > FUNDAMENTAL_SHARE * line.power:
            lower = line.frequency / order
            if spectrum.strongest(lower - 2 / spectrum.size, lower + 2 / spectrum.size, min_ratio):
                return line._replace(frequency=lower)
    return line


def staggered_rate(samples: Samples, rate_hz: float) -> float | None:
    """Bits a second of MSK, GMSK or offset QPSK, whose square has two lines that far apart."""
    if len(samples) < MIN_SAMPLES:
        return None
    samples = loudest(samples, MAX_LEN)
    size = scipy.fft.next_fast_len(2 * len(samples))
    plain, squared = (power_of(scipy.fft.fft(x, size)) for x in (samples, samples * samples))
    near = np.arange(-64, 65)
    peaks = []
    for first, stop in (size // 24, size // 2), (-size // 2, -size // 24):
        side = squared.take(np.arange(first, stop))
        peak = first + int(side.argmax())
        if not side.any() or np.ptp(np.flatnonzero(side > side.max() / 2)) > 8 + len(side) // 200:
            return None  # one of many, which repeated packets make
        around, own = (
            p.take(k + near, mode="wrap") for p, k in ((squared, peak), (plain, peak // 2))
        )
        # Tones that are lines themselves have lines in their square too.
        if around[64] < 2 * _threshold(size) * np.median(around) + TINY or (
            own[62:67].max() > MIN_RATIO * np.median(own)
        ):
            return None
        peaks.append(peak + vertex(*around[63:66].tolist()))
    upper, lower = peaks
    return (upper - lower) / size * rate_hz if abs(upper + lower) < (upper - lower) / 4 else None


def tone_rate(samples: Samples, rate_hz: float) -> float | None:
    """Symbols a second of orthogonal FSK that is too weak for a discriminator.

    A window that holds one whole symbol has the sharpest spectrum.
    """
    samples = loudest(samples, MAX_LEN)
    best = None
    for length in 16, 32, 64, 128, 256:
        if len(samples) < 2 * MIN_SYMBOLS * length:
            break
        hop = length // 8
        windows = sliding_window_view(samples, length)[::hop]
        sharpness: Reals = power_of(scipy.fft.fft(windows, 2 * length)).max(axis=1)
        spectrum = Periodogram(sharpness)
        if line := spectrum.strongest(1 / 20, 1 / 5, _threshold(len(samples))):
            line = _fundamental(spectrum, line, MIN_RATIO)
            if not best or line.ratio > best.ratio:
                best = line._replace(frequency=line.frequency / hop)
    return best.frequency * rate_hz if best else None

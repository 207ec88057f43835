"""The numerology of OFDM, from its cyclic prefix (van de Beek's correlation)."""

from typing import NamedTuple

import numpy as np
import scipy.fft

from mstff.dsp.types import Reals, Samples
from mstff.measurement.analogue import ripple
from mstff.measurement.lines import vertex
from mstff.measurement.series import TINY, block_means, loudest, power_of

MAX_LEN = 1 << 17  # samples
MIN_LAG = 48  # samples: no OFDM has fewer subcarriers at one sample for each
MIN_PEAK_RATIO = 11.0  # of the autocorrelation's power over that of the lags around it
MAX_PEAKS = 8  # pilots and preambles make peaks too
PREFIXES = 1 / 40, 0.8  # the shortest and the longest, as shares of the useful time
HARMONICS = 8
MIN_COMB = 5.0  # the mean power at the symbol rate's harmonics, over the continuum
MIN_RIPPLE = 0.15  # a steady envelope is no OFDM, whatever repeats in it
CELLULAR_HZ = 15e3  # a spacing tried first: a burst or a light load makes a weak peak
MIN_PULSE = 0.03  # of the first harmonic's power over the mean's: 1 if the clock never slips
MIN_SHARE = 0.2  # of the agreement that a clean prefix would give: an SNR of -6 dB
SPUR_RATIO = 8.0  # a bin this far over its neighbours is a spur, which correlates at every lag


class Numerology(NamedTuple):
    spacing_hz: float  # of the subcarriers
    prefix_s: float

    @property
    def symbol_rate_hz(self) -> float:
        """Whole symbols a second."""
        return 1 / (1 / self.spacing_hz + self.prefix_s)

    @property
    def parameters(self) -> dict[str, float]:
        """As a record gives them."""
        return {"subcarrier_spacing_hz": self.spacing_hz, "cyclic_prefix_s": self.prefix_s}


def numerology(samples: Samples, rate_hz: float) -> Numerology | None:
    """Found if the samples repeat at one lag, and do so once in each of a series of symbols."""
    samples = loudest(samples, MAX_LEN)
    if len(samples) < 16 * MIN_LAG:
        return None
    if ripple(samples - samples.mean(), rate_hz) < MIN_RIPPLE:
        return None
    samples, correlation = whitened(samples, len(samples) // 4)
    cellular = [lag for lag in [rate_hz / CELLULAR_HZ] if MIN_LAG <= lag < len(correlation)]
    for lag in [*cellular, *_peaks(correlation)]:
        if symbol_len := _symbol_len(samples, round(lag)):
            return Numerology(rate_hz / lag, (symbol_len - lag) / rate_hz)
    return None


def whitened(samples: Samples, lags: int, flatten: bool = True) -> tuple[Samples, Reals]:
    """`samples` without spurs, and the power of their autocorrelation at so many `lags`.

    With `flatten`, a sloping spectrum is levelled too.
    """
    size = 64 * scipy.fft.next_fast_len(max(len(samples) + lags, 2 * lags) // 64 + 1)
    spectrum = scipy.fft.fft(samples, size)
    power = power_of(spectrum).reshape(64, -1)
    floor = np.median(power[:, :: max(size >> 13, 1)], axis=1, keepdims=True)
    floor = np.maximum(floor, 0.1 * np.quantile(floor, 0.85)) + np.float32(TINY)
    beside = np.maximum(np.roll(floor, 1), np.roll(floor, -1))  # a band's edge is no spur
    gain = np.where(
        power > SPUR_RATIO * np.maximum(floor, beside), 0, 1 / floor if flatten else 1
    ).astype(np.float32)
    correlation = power_of(scipy.fft.rfft((power * gain).ravel()) / np.float32(size))
    clean = scipy.fft.ifft(spectrum * np.sqrt(gain).ravel(), norm="ortho")
    return clean[: len(samples)], correlation[:lags]


def _peaks(correlation: Reals) -> list[float]:
    """Lags that stand out, the strongest first."""
    found, first = [], MIN_LAG
    while first < len(correlation) - 16:
        stop = min(2 * first, len(correlation) - 1)
        part = correlation[first:stop]
        floor = np.median(part) / np.log(2) + TINY
        tops = (part > MIN_PEAK_RATIO * floor) & (part >= correlation[first - 1 : stop - 1])
        found += (
            first + np.flatnonzero(tops & (part > correlation[first + 1 : stop + 1]))
        ).tolist()
        first = stop
    apart: list[int] = []
    for lag in sorted(found, key=lambda lag: -correlation[lag])[: 8 * MAX_PEAKS]:
        if all(abs(lag / stronger - 1) > PREFIXES[0] for stronger in apart):  # else it is an echo
            apart.append(lag)
    heights = np.sqrt(correlation)
    return [lag + vertex(*heights[lag - 1 : lag + 2].tolist()) for lag in apart[:MAX_PEAKS]]


def lag_products(samples: Samples, lag: int) -> tuple[Samples, int]:
    """Each sample's agreement with the one `lag` later, in means of a stride, and that stride."""
    stride = max(lag // 64, 1)
    return block_means(samples[lag:] * samples[:-lag].conj(), stride), stride


def _symbol_len(samples: Samples, lag: int) -> float | None:
    """The period, a little over `lag`, with which the samples agree with those `lag` later."""
    products, stride = lag_products(samples, lag)
    total = products.sum()
    agreement = (products * np.exp(-1j * np.angle(total))).real
    size = scipy.fft.next_fast_len(max(4 * len(products), 1 << 13), real=True)
    power = power_of(scipy.fft.rfft(agreement - agreement.mean(), size))
    period = lag / stride
    rates = np.arange(size / period / (1 + PREFIXES[1]), size / period / 0.99, 1 / HARMONICS)
    bins = np.rint(rates[:, None] * np.arange(1, HARMONICS + 1)).astype(int)
    floor = np.median(power[bins[0, 0] : bins[-1, -1]]) / np.log(2) + TINY
    best = int(np.sqrt(power[bins]).sum(axis=1).argmax())
    lines, symbol_len = power[bins[best]], float(size / rates[best] * stride)
    # Only the prefix agrees. Repeated packets and pilots agree for longer, or less.
    share = abs(total) * stride / (power_of(samples).sum() + TINY) / (1 - lag / symbol_len + TINY)
    clear = lines.mean() >= MIN_COMB * floor and lines[:2].min() >= MIN_COMB / 2 * floor
    pulsed = lines[0] > MIN_PULSE * abs(total) ** 2 and MIN_SHARE < share < 1.6
    return symbol_len if clear and pulsed and symbol_len > lag * (1 + PREFIXES[0]) else None

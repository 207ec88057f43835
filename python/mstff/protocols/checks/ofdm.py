"""Checks on OFDM: its numerology, its synchronisation symbol, and its training fields."""

from dataclasses import dataclass
from functools import cache
from typing import ClassVar, Literal

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view

from mstff.dsp.types import Reals, Samples
from mstff.measurement.ofdm import MAX_LEN, Numerology, lag_products, numerology, whitened
from mstff.measurement.series import TINY, block_means, loudest, power_of, smoothed
from mstff.protocols.checks.evidence import CERTAIN, Check, Match, require
from mstff.protocols.probe import Probe

SPACING_TOLERANCE, SYMBOL_TOLERANCE = 0.002, 0.012  # prefixes of 1/32 and 1/16 differ by 0.03
MIN_PILOT_RATIO = 20.0  # of the autocorrelation's power at the pilots' period, over its floor
MAX_SEARCH_S, MAX_SEARCH_LEN = 0.021, 1 << 20  # 5G sends its sync symbol every 20 ms
MIN_FOLD_RATIO = 9.0  # of the folded prefix over its noise, for a long search to be worth while
SHORT_SEARCH = 1 << 15  # samples, which are searched in any case
GUARD, MAX_GUARD_POWER = 4, 0.7  # subcarriers on each side, and their share of the others' power
MIN_REPEAT, MAX_OTHER = 0.65, 0.45  # a training field's correlation at its period, and elsewhere


@dataclass(frozen=True, kw_only=True)
class CyclicPrefix(Check):
    """Subcarriers `spacing_hz` apart, with one of `prefixes`, as shares of the useful time.

    With `pilot_period`, the pilots must also repeat after so many symbols.
    """

    needs_rate: ClassVar[bool] = False
    spacing_hz: tuple[float, ...]
    prefixes: tuple[float, ...]
    pilot_period: int = 0

    def __post_init__(self) -> None:
        require(
            self.spacing_hz and all(self.spacing_hz) and self.prefixes,
            "give spacing_hz and prefixes",
        )

    def __call__(self, probe: Probe, symbol_rate_hz: float) -> Match | None:
        if not (found := probe.measure(numerology)):
            return None
        share = found.prefix_s * found.spacing_hz
        prefix = min(self.prefixes, key=lambda one: abs(one - share))
        tolerance = SPACING_TOLERANCE + 0.2 * found.spacing_hz / probe.rate_hz
        if min(abs(found.spacing_hz / hz - 1) for hz in self.spacing_hz) > tolerance:
            return None
        if abs((1 + share) / (1 + prefix) - 1) > SYMBOL_TOLERANCE:
            return None
        exact = Numerology(found.spacing_hz, prefix / found.spacing_hz)
        if self.pilot_period:
            lag = round(self.pilot_period * probe.rate_hz / exact.symbol_rate_hz)
            if not _repeats(probe.samples, lag):
                return None
        return Match(CERTAIN, exact.symbol_rate_hz, exact.parameters)


def _repeats(samples: Samples, lag: int) -> bool:
    samples = loudest(samples, lag + MAX_LEN // 2)
    if len(samples) < 1.1 * lag:
        return False
    correlation = whitened(samples, len(samples))[1]
    reach = 3 + lag // 5000  # for the error in the spacing
    around = correlation[max(lag - 40 * reach, 0) : lag + 40 * reach]
    peak = correlation[max(lag - reach, 0) : lag + reach + 1].max()
    return bool(peak > MIN_PILOT_RATIO * np.median(around) / np.log(2))


@cache
def sequences(name: str) -> list[Samples]:
    """The primary synchronisation signals of LTE or 5G NR, one value for each subcarrier."""
    if name == "LTE":  # Zadoff-Chu, less the subcarrier at the centre
        n = np.arange(63)
        return [np.exp(-1j * np.pi * root * n * (n + 1) / 63) * (n != 31) for root in (25, 29, 34)]
    bits = [0, 1, 1, 0, 1, 1, 1]  # an m-sequence, at three shifts
    while len(bits) < 127:
        bits.append(bits[-3] ^ bits[-7])
    return [np.roll(1 - 2 * np.array(bits, np.complex64), -43 * shift) for shift in range(3)]


@dataclass(frozen=True, kw_only=True)
class SyncSymbol(Check):
    """A symbol that holds a primary synchronisation `sequence`, anywhere in the band."""

    needs_rate: ClassVar[bool] = False
    sequence: Literal["LTE", "NR"]
    spacing_hz: float
    prefix: float

    def __post_init__(self) -> None:
        require(self.spacing_hz and 0 < self.prefix < 1, "give spacing_hz, and a prefix below 1")

    def __call__(self, probe: Probe, symbol_rate_hz: float) -> Match | None:
        steps = probe.measure(_subcarrier_steps, self.spacing_hz, self.prefix)
        known = sequences(self.sequence)
        if not len(steps) or steps.shape[1] < len(known[0]):
            return None
        power = np.abs(steps)
        spectra = scipy.fft.fft(
            steps / (power + np.float32(TINY)), scipy.fft.next_fast_len(steps.shape[1])
        )
        best = 0.0
        for values in [*known, *(values[::-1].conj() for values in known)]:
            taps = (values[1:] * values[:-1].conj()).astype(np.complex64)
            scores = scipy.fft.ifft(spectra * scipy.fft.fft(taps, spectra.shape[1]).conj())
            length = np.count_nonzero(taps)
            symbol, first = divmod(int(np.abs(scores).argmax()), scores.shape[1])
            # Other Zadoff-Chu sequences look alike in part, but have no empty subcarriers beside.
            near = np.pad(power[symbol], (GUARD, len(taps) + GUARD + 64))[first:][
                : len(taps) + 2 * GUARD
            ]
            if not near[:GUARD].mean() + near[-GUARD:].mean() < 2 * MAX_GUARD_POWER * near.mean():
                continue
            match = min(abs(scores[symbol, first]) ** 2 / length**2, 0.99)
            best = max(best, -0.75 * length * np.log2(1 - match) - np.log2(6 * steps.size))
        exact = Numerology(self.spacing_hz, self.prefix / self.spacing_hz)
        return Match(best, exact.symbol_rate_hz, exact.parameters)


def _subcarrier_steps(
    samples: Samples, rate_hz: float, spacing_hz: float, prefix: float
) -> Samples:
    """The phase from each subcarrier to the next, which no echo upsets: (symbols, subcarriers)."""
    samples = loudest(samples, min(round(MAX_SEARCH_S * rate_hz), MAX_SEARCH_LEN))
    lag = round(rate_hz / spacing_hz)
    if not 64 <= lag < len(samples) / 2:
        return np.empty((0, 0), np.complex64)
    samples = samples - samples.mean()
    products, stride = lag_products(samples, lag)
    symbol_len = rate_hz / spacing_hz * (1 + prefix)
    count = round(symbol_len / stride)
    places = ((np.arange(len(products)) * stride / symbol_len) % 1 * count).astype(int)
    products = products - products.mean()  # what a spur adds
    folded = np.bincount(places, products.real, count) + 1j * np.bincount(
        places, products.imag, count
    )
    width = max(round(count * prefix / (1 + prefix)), 1)
    sums = smoothed(np.append(folded, folded[: width - 1]), width)
    best = int(np.abs(sums).argmax())
    if len(samples) > SHORT_SEARCH and power_of(sums[best]) < MIN_FOLD_RATIO * np.median(
        power_of(sums)
    ):
        return np.empty((0, 0), np.complex64)
    first = (best + width / 2) / count * symbol_len % symbol_len
    starts = np.arange(first - symbol_len, len(samples) - lag * 0.9, symbol_len)
    starts = starts[starts > -0.1 * lag].clip(0, len(samples) - lag).astype(int)
    # The prefix's phase gives the offset within a subcarrier.
    turn = np.exp(-1j * np.angle(sums[best]) * np.arange(lag) / lag).astype(np.complex64)
    grid = scipy.fft.fftshift(
        scipy.fft.fft(sliding_window_view(samples, lag)[starts] * turn), axes=1
    )
    power = power_of(grid).sum(axis=0)
    used = np.flatnonzero(power > 0.01 * np.quantile(power, 0.9))
    grid = grid[:, used[0] : used[-1] + 1] if len(used) else grid
    return grid[:, 1:] * grid[:, :-1].conj()


@dataclass(frozen=True, kw_only=True)
class Training(Check):
    """Two fields of `field_s` each, which repeat every `short_s` and every 1 / `spacing_hz`."""

    needs_rate: ClassVar[bool] = False
    field_s: float
    short_s: float
    spacing_hz: float
    prefix: float

    def __post_init__(self) -> None:
        nested = 0 < 2 * self.short_s * self.spacing_hz <= 1 <= self.field_s * self.spacing_hz / 2
        require(nested, "short_s must fit twice into 1 / spacing_hz, and that twice into field_s")

    def __call__(self, probe: Probe, symbol_rate_hz: float) -> Match | None:
        samples = loudest(probe.samples, MAX_SEARCH_LEN // 2)
        short, long = round(self.short_s * probe.rate_hz), round(probe.rate_hz / self.spacing_hz)
        if short < 8 or len(samples) < 3 * self.field_s * probe.rate_hz:
            return None
        samples = samples - samples.mean()
        field = round(self.field_s * probe.rate_hz / short)  # in short periods, as all below
        power = block_means(power_of(samples), short)

        def likeness(lag: int, span: int) -> Reals:
            products = smoothed(block_means(samples[lag:] * samples[:-lag].conj(), short), span)
            level = smoothed(power, span)
            level = np.maximum(level[: len(products)], level[lag // short :][: len(products)])
            return np.abs(products) / (level + TINY)

        first = likeness(short, field - 3)
        if first.max() < MIN_REPEAT:
            return None
        tone, second = likeness(short // 2, field - 3), likeness(long, field // 2 - 1)
        count = min(len(first), len(second)) - field - 1
        found = (first[:count] > MIN_REPEAT) & (tone[:count] < MAX_OTHER)
        found &= (second[field:][:count] > MIN_REPEAT) & (first[field:][:count] < MAX_OTHER)
        exact = Numerology(self.spacing_hz, self.prefix / self.spacing_hz)
        return Match(CERTAIN, exact.symbol_rate_hz, exact.parameters) if found.any() else None

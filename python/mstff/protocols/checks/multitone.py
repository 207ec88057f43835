"""Checks on FSK of many tones, by a bank of filters, which works far below a discriminator."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view

from mstff.dsp.types import Reals, Samples
from mstff.measurement.series import STEPS, TINY, loudest, power_of
from mstff.protocols.checks.evidence import Check, Match, chained, require, surprise
from mstff.protocols.checks.words import Word, spelled, word_of
from mstff.protocols.probe import Probe

SPLIT = 3  # frequencies tried between two tones
MIN_SYMBOLS, MAX_SYMBOLS = 40, 600
MAX_HITS = 24
MIN_AGREEMENT = 0.62  # of the bits with their repeats: three clean copies give 0.83


def _bank(
    samples: Samples, rate_hz: float, symbol_rate_hz: float, spacing_hz: float, tones: int
) -> Reals:
    """The share of each tone in a symbol's power: (timing steps, lowest tones tried, tones)."""
    symbol_len = rate_hz / symbol_rate_hz
    samples = loudest(samples, round(MAX_SYMBOLS * symbol_len))
    length, size = round(symbol_len), round(SPLIT * rate_hz / spacing_hz)
    if size <= SPLIT * tones or not 2 <= length < len(samples) / MIN_SYMBOLS:
        return np.empty((0, 0, tones))
    starts = np.arange(0, len(samples) - length, symbol_len / STEPS).astype(int)
    spectra = scipy.fft.fft(sliding_window_view(samples, length)[starts], size)
    power = scipy.fft.fftshift(power_of(spectra), axes=1)
    combs = sliding_window_view(power, SPLIT * (tones - 1) + 1, axis=1)[:, :, ::SPLIT]
    # Combs that hold little of the signal are not worth searching.
    weight = sliding_window_view(power.sum(axis=0), SPLIT * (tones - 1) + 1)[:, ::SPLIT].sum(axis=1)
    combs = combs[:, weight >= 0.5 * weight.max()]
    return combs / (combs.sum(axis=2, keepdims=True) + np.float32(TINY))


@dataclass(frozen=True, kw_only=True)
class ToneSync(Check):
    """Any of `words` in `levels` tones that are `spacing_hz` apart, every `period_symbols`."""

    words: tuple[str, ...]
    levels: int
    spacing_hz: float
    period_symbols: float = 0.0

    def __post_init__(self) -> None:
        require(2 <= self.levels <= 8 and self.spacing_hz, "give 2 to 8 levels, and their spacing")
        require(self.parsed, "words must hold a word")

    @cached_property
    def parsed(self) -> list[Word]:
        """The words as tones."""
        return [word_of(spelled(text, self.levels)) for text in self.words]

    def __call__(self, probe: Probe, symbol_rate_hz: float) -> Match | None:
        bank = probe.measure(_bank, symbol_rate_hz, self.spacing_hz, self.levels)
        best = 0.0
        for shares in bank, bank[:, :, ::-1]:
            found = [self._hits(shares, word) for word in self.parsed]
            times, bases, bits = map(np.concatenate, zip(*found, strict=True))
            costs = np.full(len(times), np.log2(bank[:, :, 0].size / 2 * len(self.words) + 1))
            for base in set(bases.tolist()):
                near = np.flatnonzero(np.abs(bases - base) <= 1)
                near = near[times[near].argsort()]
                found_bits = chained(
                    times[near], bits[near], costs[near], self.period_symbols, len(self.words)
                )
                best = max(best, found_bits)
        return Match(best)

    def _hits(self, shares: Reals, word: Word) -> tuple[Reals, Reals, Reals]:
        """The time in symbols, the comb and the bits of the likeliest places."""
        steps = word.places * STEPS
        if (count := len(shares) - steps[-1]) < 1:
            return np.empty(0), np.empty(0), np.empty(0)
        score = np.sum(
            [shares[k : k + count, :, tone] for k, tone in zip(steps, word.levels, strict=True)],
            axis=0,
        )
        starts, bases = np.divmod(score.ravel().argsort()[-MAX_HITS * STEPS :], score.shape[1])
        heard = shares[starts[:, None] + steps, bases[:, None]].argmax(axis=2)
        errors = (heard != word.levels).sum(axis=1)
        return starts / STEPS, bases, surprise(errors, len(steps), 1 / self.levels)


@dataclass(frozen=True, kw_only=True)
class Repetition(Check):
    """Gray-coded tones, `spacing_hz` apart, whose words of `length` bits are each sent thrice."""

    levels: int
    spacing_hz: float
    length: int

    def __post_init__(self) -> None:
        require(
            self.levels in (2, 4, 8) and self.spacing_hz, "give 2, 4 or 8 levels, and their spacing"
        )
        require(self.length >= 16, "length must be 16 bits or more")

    def __call__(self, probe: Probe, symbol_rate_hz: float) -> Match | None:
        bank = probe.measure(_bank, symbol_rate_hz, self.spacing_hz, self.levels)
        width = self.levels.bit_length() - 1
        if len(bank) * width < 4 * self.length * STEPS:
            return None
        clarity = bank.max(axis=2)[: len(bank) // STEPS * STEPS].reshape(-1, STEPS, bank.shape[1])
        bases = clarity.mean(axis=0).max(axis=0).argsort()[-4:]  # an unused end tone fits too
        best = 0.0
        for base in bases:
            heard = bank[clarity[:, :, base].mean(axis=0).argmax() :: STEPS, base].argmax(axis=1)
            for tones in heard, self.levels - 1 - heard:
                gray = tones ^ tones >> 1
                signs = (2.0 * (gray[:, None] >> np.arange(width)[::-1] & 1) - 1).ravel()
                lags = self.length + np.arange(-9, 10)
                alike = np.array([signs[lag:] @ signs[:-lag] / (len(signs) - lag) for lag in lags])
                excess = alike[9] - np.abs(np.delete(alike, 9)).max()
                if alike[9] > 2 * MIN_AGREEMENT - 1 and excess > 0:
                    best = max(best, excess**2 * (len(signs) - self.length) / 2 / np.log(2))
        return Match(best)

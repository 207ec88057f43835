"""Find a sync word among the soft symbols of FSK, PSK or ASK."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
import scipy.fft

from mstff.dsp.types import Integers, Reals
from mstff.measurement.series import STEPS, TINY, level_of, smoothed
from mstff.protocols import probe as soft
from mstff.protocols.checks.evidence import Keyed, Match, chained, require, surprise
from mstff.protocols.checks.words import Word, spelled, word_of
from mstff.protocols.probe import Probe

DEMODULATORS = {
    "frequency": soft.frequencies,
    "phase": soft.phase_steps,
    "amplitude": soft.amplitudes,
    "offset phase": soft.rail_products,
}
MAX_HITS = 48  # for each word: the strongest correlations, which are then sliced
BLOCK = 4  # symbols, of which only the strongest correlation counts
MIN_PEAK = 0.6  # of the correlation that a word of the signal's own strength would give
MIN_MATCH = 0.7  # normalised correlation of a hit
CONTEXT = np.arange(-64, 96)  # symbols around a hit, which show how often each level is sent
CHANCE_MARGIN = 0.03  # the standard error of a share of so many
SYMBOLS_AN_ERROR = 12  # in a short word, or one that only its end tells from a common preamble
SHORT_WORD = 22  # bits
MIN_FRAMES = 2.3  # are searched, so that two sync words are seen
BALANCED = 10  # characters after a word, of which one may be wrong
QUIET = 0.1  # of the power while on


class Pattern(NamedTuple):
    word: Word
    values: np.ndarray  # of its symbols: about their mean, or on the unit circle
    taps: np.ndarray  # those, with zeros where any symbol may stand
    energy: float
    exact: int  # so many of its last symbols must be all but right


class Soft(NamedTuple):
    rows: np.ndarray  # soft symbols: (timing phases, symbols)
    spectra: np.ndarray  # of each row, padded to `size`
    size: int
    strength: float  # their root mean square


@dataclass(frozen=True, kw_only=True)
class SyncWord(Keyed):
    """Any of `words`, either way up. docs/protocols.md explains each field."""

    words: tuple[str, ...]
    keyed: Literal["frequency", "phase", "amplitude", "offset phase"] = "frequency"
    levels: int = 2
    preamble: str = ""
    period_symbols: float = 0.0
    starts_within_symbols: int = 0
    deviation_hz: tuple[float, ...] = (0.0, np.inf)
    sync_rate_hz: float = 0.0
    max_errors: int | None = None
    balanced_bits: int = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self.levels in (2, 4, 8), "levels must be 2, 4 or 8")
        require(len(self.deviation_hz) == 2, "deviation_hz must be [low, high]")
        require(self.balanced_bits <= 64, "balanced_bits must be 64 at most")
        require(self.patterns, "words must hold a word")

    @cached_property
    def patterns(self) -> list[Pattern]:
        """The words, ready to correlate."""
        patterns = []
        for text in self.words:
            own = spelled(text, self.levels)
            word = word_of(spelled(self.preamble, self.levels) + own)
            exact = len(own.replace(".", ""))
            exact *= bool(self.preamble or exact * np.log2(self.levels) <= SHORT_WORD)
            if self.keyed != "phase":
                variants = [(word, word.levels - word.levels.mean())]
            else:  # an inverted spectrum turns the other way
                ways = [word, word._replace(levels=-word.levels % self.levels)][: self.levels // 2]
                variants = [(way, np.exp(2j * np.pi * way.levels / self.levels)) for way in ways]
            for way, values in variants:
                taps: np.ndarray = np.zeros(
                    way.places[-1] + 1, np.complex64 if self.keyed == "phase" else np.float32
                )
                taps[way.places] = values
                patterns.append(Pattern(way, values, taps, float(np.vdot(taps, taps).real), exact))
        return patterns

    def __call__(self, probe: Probe, symbol_rate_hz: float) -> Match | None:
        # Offset keying makes no line at its symbol rate.
        if not (
            keyed := self.inner(probe, None if self.keyed == "offset phase" else symbol_rate_hz)
        ):
            return None
        symbol_rate_hz = self.sync_rate_hz or symbol_rate_hz
        count = max(soft.SEARCHED, round(MIN_FRAMES * self.period_symbols))
        length = round(count * keyed.rate_hz / symbol_rate_hz)
        probe = keyed.measure(soft.searched, length) if length < len(keyed.samples) else keyed
        symbols = probe.measure(_soft, self.keyed, symbol_rate_hz)
        found = [
            self._verified(symbols.rows, pattern, peaks, probe.rate_hz)
            for pattern in self.patterns
            if len(peaks := _peaks(symbols, pattern))
        ]
        if not any(len(times) for times, _ in found):
            return None
        times, bits = map(np.concatenate, zip(*found, strict=True))
        order = times.argsort()
        times, bits = times[order], bits[order]
        # A word may lie at any symbol, at about two timing phases, and either way up.
        places = times + 32
        if self.starts_within_symbols:
            onsets = _onsets(probe.measure(soft.powers, symbol_rate_hz))
            since = times - onsets[np.searchsorted(onsets, times + 12) - 1]
            places = np.where(since <= self.starts_within_symbols, len(onsets), np.inf)
            places *= self.starts_within_symbols
        costs = np.log2(4 * len(self.words) * places)
        return Match(chained(times, bits, costs, self.period_symbols, len(self.words)))

    def _verified(
        self, rows: np.ndarray, pattern: Pattern, peaks: Integers, rate_hz: float
    ) -> tuple[Reals, Reals]:
        """The times in symbols, and the bits, of the `peaks` at which the word's symbols stand."""
        word, length = pattern.word, len(pattern.values)
        starts, phases = np.divmod(peaks[:, None], STEPS)
        seen = rows[phases, starts + word.places]
        mean = seen.sum(axis=1, keepdims=True) * ((self.keyed != "phase") / length)
        seen = seen - mean
        gain = (seen @ pattern.values.conj())[:, None] / pattern.energy + TINY
        size = np.abs(gain[:, 0])
        good = (
            size**2 * pattern.energy > MIN_MATCH**2 * np.einsum("ij,ij->i", seen, seen.conj()).real
        )
        deviation_hz = size * ((self.levels - 1) / 2 * rate_hz / (2 * np.pi))
        good &= (deviation_hz >= self.deviation_hz[0]) & (deviation_hz <= self.deviation_hz[1])
        if not good.any():
            return np.empty(0), np.empty(0)
        wrong = self._sliced(seen / gain, word) != word.levels
        errors = wrong.sum(axis=1)
        good &= errors <= (length // 4 if self.max_errors is None else self.max_errors)
        if pattern.exact:
            good &= wrong[:, -pattern.exact :].sum(axis=1) <= pattern.exact // SYMBOLS_AN_ERROR
        if self.balanced_bits:
            after = starts + len(pattern.taps) + np.arange(BALANCED * self.balanced_bits)
            sent = self._sliced(
                (rows[phases, after.clip(0, rows.shape[1] - 1)] - mean) / gain, word
            )
            ones = sent.reshape(len(sent), BALANCED, -1).sum(axis=2)
            good &= (2 * ones != self.balanced_bits).sum(axis=1) <= 1
        chance = np.full(np.count_nonzero(good), 1 / self.levels)
        if self.levels > 2 and len(chance):  # fewer levels than the protocol's make a word likelier
            around = rows[phases[good], (starts[good] + CONTEXT).clip(0, rows.shape[1] - 1)]
            around = self._sliced((around - mean[good]) / gain[good], word)
            shares = np.bincount(word.levels, minlength=self.levels) / length
            chance = np.maximum(shares[around].mean(axis=1) + CHANCE_MARGIN, chance).clip(0, 1)
        fitted = self.levels > 2 or self.keyed == "phase"  # the fit makes one symbol right
        return peaks[good] / STEPS, surprise(errors[good], length - fitted, chance)

    def _sliced(self, symbols: np.ndarray, word: Word) -> Integers:
        if self.keyed == "phase":
            return np.rint(np.angle(symbols) * self.levels / (2 * np.pi)).astype(int) % self.levels
        return np.rint((symbols + word.levels.mean()).clip(0, self.levels - 1)).astype(int)


def _soft(samples: np.ndarray, rate_hz: float, keyed: str, symbol_rate_hz: float) -> Soft:
    symbols, real = DEMODULATORS[keyed](samples, rate_hz, symbol_rate_hz), keyed != "phase"
    rows: np.ndarray = symbols.T.astype(np.float32 if real else np.complex64, order="C")
    if real:
        rows -= rows.sum() / max(rows.size, 1)
    size = scipy.fft.next_fast_len(rows.shape[1] + 2, real=True)
    spectra = (scipy.fft.rfft if real else scipy.fft.fft)(rows, size)
    return Soft(rows, spectra, size, float(np.vdot(rows, rows).real / max(rows.size, 1)) ** 0.5)


def _peaks(symbols: Soft, pattern: Pattern) -> Integers:
    """Where the correlation is strongest, in steps of a timing phase."""
    if (count := symbols.rows.shape[1] - len(pattern.taps) + 1) < 1:
        return np.empty(0, int)
    real = symbols.rows.dtype.kind == "f"
    forward, back = (scipy.fft.rfft, scipy.fft.irfft) if real else (scipy.fft.fft, scipy.fft.ifft)
    product = symbols.spectra * forward(pattern.taps, symbols.size).conj()
    scores = np.abs(back(product, symbols.size)[:, :count]).ravel()
    floor = MIN_PEAK * symbols.strength * (pattern.energy * len(pattern.values)) ** 0.5
    if not len(above := np.flatnonzero(scores > floor)):
        return above
    if len(above) > (most := MAX_HITS * STEPS):
        above = above[scores[above].argpartition(-most)[-most:]]
    phases, starts = np.divmod(above[(-scores[above]).argsort()], count)
    firsts = np.unique(starts // BLOCK, return_index=True)[1]
    return (starts * STEPS + phases)[np.sort(firsts)[:MAX_HITS]]


def _onsets(power: Reals) -> Integers:
    """The symbols at which a transmission starts, the first one included."""
    on = smoothed(power, 8) > QUIET * level_of(power)
    return np.append(0, np.flatnonzero(on[1:] & ~on[:-1]) + 8)

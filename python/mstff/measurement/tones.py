"""The tones of FSK, from its eye diagram."""

import cmath
from typing import NamedTuple

import numpy as np

from mstff.dsp.types import Flags, Integers, Reals, Samples
from mstff.measurement.series import TINY, discriminator, level_of, loudest, running_sum

MAX_SYMBOLS = 400  # over more, an error in the rate would close the eye
MIN_SYMBOLS_A_TONE = 10
MAX_SPREAD = {2: 0.17, 4: 0.21, 8: 0.2}
"""About each tone, in spacings. No tones at all give 0.29, and four taken for two give 0.25."""
MIN_USE = 0.25  # of its fair share of the symbols, for every tone
MIN_LEVEL = 0.6  # of the amplitude while on: weaker symbols lie in a gap or a fade
MIN_STAYING = 0.06  # of four tones' inner symbols, between two on their own side: a quarter are
MIN_EXPLAINED = 0.15  # of the frequency's variance, by the symbols: frames explain far less
MIN_ALIGNED = 0.55  # of the way from changes at any symbol to changes at every n-th alone
TRIALS = (
    (2, 0.5, 0.0),
    (4, 0.5, 0.0),
    (4, 0.5, 0.1),
    (4, 1.0, 0.0),
    (4, 1.0, 0.1),
    (8, 0.5, 0.0),
    (2, 0.5, 0.22),
)
"""Tones, the share of a symbol to average, and how much of each neighbour to take away."""


class Tones(NamedTuple):
    number: int
    deviation_hz: float  # from the centre to an outermost tone
    changes: float  # the share of symbols that differ from the one before
    held: int  # above 1 if they change only every so many symbols: the rate is a harmonic


def tones(samples: Samples, rate_hz: float, symbol_rate_hz: float) -> Tones | None:
    """Two, four or eight evenly spaced tones, if the eye is open at `symbol_rate_hz`."""
    symbol_len = rate_hz / symbol_rate_hz
    samples = loudest(samples, round(MAX_SYMBOLS * symbol_len))
    count = int(len(samples) / symbol_len) - 2
    if count < 2 * MIN_SYMBOLS_A_TONE:
        return None
    frequency = discriminator(samples)
    phase, places = running_sum(frequency), np.arange(len(samples))
    # The mean over a symbol varies most when it is aligned (Oerder and Meyr's timing).
    thirds = np.interp(np.arange(3 * count + 3) * (symbol_len / 3), places, phase)
    moved = thirds[3:] - thirds[:-3]
    moved -= (thirds[-1] - thirds[0]) / (count + 1)
    a, b, c = (float(moved[k::3] @ moved[k::3]) for k in range(3))
    variance = float(frequency @ frequency) / len(frequency) - (phase[-1] / len(frequency)) ** 2
    if max(a, b, c) < MIN_EXPLAINED * variance * count * symbol_len**2:
        return None
    start = cmath.phase(complex(a - (b + c) / 2, (b - c) * 0.75**0.5)) / (2 * np.pi) % 1
    middles = (np.arange(count) + (start + 0.5)) * symbol_len
    envelope = np.abs(samples[middles.astype(int)])
    on = envelope > MIN_LEVEL * level_of(envelope)
    for number, span, leak in TRIALS:
        half = span * symbol_len / 2
        eye = np.interp(middles + half, places, phase) - np.interp(middles - half, places, phase)
        if leak:
            eye = np.convolve(eye, np.array([-leak, 1, -leak]) / (1 - 2 * leak), "same")
        if fit := _fit(eye[on], number):
            spacing, changed = fit
            deviation_hz = spacing / (2 * half) * (number - 1) / 2 * rate_hz / (2 * np.pi)
            kept = np.flatnonzero(on)
            adjacent = kept[1:] - kept[:-1] == 1
            changed &= adjacent
            changes = np.count_nonzero(changed) / max(np.count_nonzero(adjacent), 1)
            suspect = 0 < changes < 0.75 * (1 - 1 / number)
            held = _held(kept[1:][changed]) if suspect else 1
            return Tones(number, deviation_hz, changes, held)
    return None


def _held(changes: Integers) -> int:
    """The largest n such that the symbols at `changes` are mostly a multiple of n apart."""
    for order in range(8, 1, -1):
        share = np.bincount(changes % order).max() / len(changes)
        if share > 1 / order + (MIN_ALIGNED + 1 / len(changes) ** 0.5) * (1 - 1 / order):
            return order
    return 1


def _fit(eye: Reals, number: int) -> tuple[float, Flags] | None:
    """The spacing of so many levels, by slicing and least squares, and where they change."""
    if (size := len(eye)) < MIN_SYMBOLS_A_TONE * number:
        return None
    eye = eye - eye.sum() / size
    energy = float(eye @ eye)
    spacing, offset = (12 * energy / size / (number**2 - 1)) ** 0.5 + TINY, (number - 1) / 2
    for _ in range(min(number - 1, 4)):
        levels = np.rint(np.minimum(np.maximum(eye / spacing + offset, 0), number - 1))
        offset = float(levels.sum()) / size
        if (spread := float(levels @ levels) - size * offset**2) < 1:
            return None
        spacing = float(levels @ eye) / spread
    if energy / spacing**2 - spread > size * MAX_SPREAD[number] ** 2:
        return None
    if min(np.bincount(levels.astype(int), minlength=number).tolist()) < MIN_USE * size / number:
        return None
    if number == 4:  # two tones, read early or smeared, reach inner levels only as they change
        sides, inner = levels > 1.5, np.abs(levels[1:-1] - 1.5) < 1
        staying = (sides[2:] == sides[1:-1]) & (sides[:-2] == sides[1:-1])
        if staying[inner].mean() < MIN_STAYING:
            return None
    held = levels[1:] == levels[:-1]
    if number == 2:  # a Gaussian filter lets only a run reach the full deviation
        inside = held[1:] & held[:-1]
        high, runs = levels[1:-1][inside], eye[1:-1][inside]
        if 2 <= (highs := float(high.sum())) <= len(high) - 2:
            upper = float(high @ runs)
            spacing = upper / highs - (float(runs.sum()) - upper) / (len(high) - highs)
    return spacing, ~held

"""Telegraph codes, which have no sync word: the framing of their characters confirms them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from mstff.dsp.types import Flags, Reals
from mstff.measurement.series import STEPS, power_of
from mstff.measurement.symbol_rate import linear_rate
from mstff.protocols.checks.evidence import Check, Keyed, Match, best_run, require
from mstff.protocols.probe import Probe, phase_steps, two_level

RIGHT = 0.85  # the share of characters that a usable signal gets right
MAX_RATE_ERROR = 0.005
MIN_KINDS = 5  # of characters: a pattern that repeats proves little
MIN_REPEATED = 0.25  # of the characters; half are, once the message has begun
MAX_AGAIN = 0.6  # of those, a second time
MIN_REVERSAL = 0.75  # of the mean amplitude: weaker ones are the noise in the gaps of OOK


@dataclass(frozen=True, kw_only=True)
class Characters(Keyed):
    """FSK characters of `length` bits with a check of their own, each sent again `repeat` later.

    Each has `ones` bits set, or else ends in `zero_count_bits` that count the zeros before them.
    """

    length: int
    ones: int = 0
    zero_count_bits: int = 0
    repeat: int = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self.zero_count_bits < self.length <= 16, "length must be at most 16 bits")
        require(0 < self.valid.mean() < 0.6, "give ones or zero_count_bits that make a check")

    @cached_property
    def valid(self) -> Flags:
        """For each character, with its first bit the most significant."""
        tail = self.zero_count_bits
        return np.array(
            [
                self.length - tail - (k >> tail).bit_count() == k % (1 << tail)
                if tail
                else k.bit_count() == self.ones
                for k in range(1 << self.length)
            ]
        )

    def __call__(self, probe: Probe, symbol_rate_hz: float) -> Match | None:
        if not (keyed := self.inner(probe, symbol_rate_hz)):
            return None
        bits = keyed.measure(two_level, symbol_rate_hz) > 0
        if len(bits) < 12 * self.length:
            return None
        codes = sliding_window_view(bits, self.length, axis=0) @ (1 << np.arange(self.length))[::-1]
        # A column for each timing phase, each start of a character, and each way up.
        codes = codes[: len(codes) // self.length * self.length].reshape(-1, self.length * STEPS)
        codes = np.hstack([codes, len(self.valid) - 1 - codes])
        chance = self.valid.mean()
        gains = np.where(
            self.valid[codes], np.log2(RIGHT / chance), np.log2((1 - RIGHT) / (1 - chance))
        )
        found, start, stop, column = best_run(gains)
        run = codes[start:stop, column]
        if len(set(run[self.valid[run]].tolist())) < MIN_KINDS or len(run) <= 2 * self.repeat:
            return None
        if self.repeat:  # a message repeats each character once, and mains hum for ever
            once, twice = (np.mean(run[k:] == run[:-k]) for k in (self.repeat, 2 * self.repeat))
            if once < MIN_REPEATED or twice > MAX_AGAIN * once:
                return None
        return Match(found - np.log2(codes.size))


@dataclass(frozen=True, kw_only=True)
class StartStop(Check):
    """Asynchronous FSK: a start bit, `length` bits, and a stop of one bit or more."""

    length: int = 5

    def __call__(self, probe: Probe, symbol_rate_hz: float) -> Match | None:
        soft = probe.measure(two_level, symbol_rate_hz).ravel()
        turns = np.flatnonzero((soft[1:] > 0) != (soft[:-1] > 0))
        if len(turns) < 20:
            return None
        edges = (turns + soft[turns] / (soft[turns] - soft[turns + 1])) / STEPS  # in bits
        return max(
            (self._framed(sign * soft, edges, sign * soft[turns] > 0) for sign in (1, -1)),
            key=lambda match: match.bits,
        )

    def _framed(self, soft: Reals, edges: Reals, falling: Flags) -> Match:
        """Read as a teleprinter does, with mark above 0."""
        starts = edges[falling]
        starts = starts[starts < len(soft) / STEPS - self.length - 2]
        if len(starts) < 2:
            return Match(0.0)
        places = (starts[:, None] + np.arange(self.length + 2) + 0.5) * STEPS
        marks = np.interp(places, np.arange(len(soft)), soft) > 0
        # Every edge inside a character must lie on its grid of bits.
        first = np.searchsorted(edges, starts, "right")[:, None] + np.arange(self.length + 3)
        inside = np.append(edges, np.full(self.length + 3, -1.0))[first] - starts[:, None]
        astray = (
            (inside > 0) & (inside < self.length + 1.7) & (np.abs(inside - np.rint(inside)) > 0.3)
        )
        framed = (~marks[:, 0] & marks[:, -1] & ~astray.any(axis=1)).tolist()
        following = np.searchsorted(starts, starts + self.length + 1.5).tolist()
        read = [0]
        while (k := following[read[-1]] if framed[read[-1]] else read[-1] + 1) < len(starts):
            read.append(k)
        # Random bits have a mark for a stop half of the time, and never a stop of a bit and a half.
        right = np.array(framed)[read]
        half = np.abs(np.diff(starts[read], append=0) - self.length - 2.5) < 0.2
        gains = np.where(right, np.log2(2 * RIGHT) + 1.5 * half, np.log2(2 * (1 - RIGHT)))
        found, start, stop, _ = best_run(gains[:, None])
        kinds = len({row.tobytes() for row in marks[read[start:stop]]})
        varied = kinds >= MIN_KINDS or (kinds > 1 and half[start:stop].mean() > 0.7)
        return Match((found - np.log2(len(read))) * varied)


@dataclass(frozen=True, kw_only=True)
class Varicode(Check):
    """Differential BPSK whose reversals come singly, in pairs between characters, or for long."""

    def __call__(self, probe: Probe, symbol_rate_hz: float) -> Match | None:
        # Slower PSK, read too fast, has its reversals singly too.
        if abs((probe.measure(linear_rate) or 0) / symbol_rate_hz - 1) > MAX_RATE_ERROR:
            return None
        steps = probe.measure(phase_steps, symbol_rate_hz)
        if len(steps) < 48:
            return None
        squares = (steps * steps).sum(axis=0)
        phase = int(np.abs(squares).argmax())
        if abs(squares[phase]) < 0.5 * power_of(steps[:, phase]).sum():
            return None
        # An offset of under a quarter of the symbol rate leaves no doubt which steps are reversals.
        zeros = (steps[:, phase] * np.exp(-0.5j * np.angle(squares[phase]))).real < 0
        size = np.abs(steps[:, phase])
        if not zeros.any() or size[zeros].mean() < MIN_REVERSAL * size.mean():
            return None
        turns = np.flatnonzero(np.diff(zeros, prepend=False, append=False))
        runs = turns[1::2] - turns[::2]
        # Against random bits, whose runs halve in likelihood with each bit.
        likelihood = np.select([runs == 1, runs == 2, runs < 8], [0.55, 0.39, 0.004], 0.04 / runs)
        gains = np.log2(likelihood) + np.minimum(runs, 24)
        found, start, stop, _ = best_run(gains[:, None])
        ended = np.count_nonzero(runs[start:stop] == 2)
        return Match(found - 4) if ended >= 3 and (runs[start:stop] == 1).any() else None

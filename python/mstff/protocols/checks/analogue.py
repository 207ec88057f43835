"""Checks on signals that have no clock to lock to: a pilot, chirps, and Morse's rhythm."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from mstff.measurement.analogue import pilot
from mstff.measurement.chirp import chirp
from mstff.measurement.pulses import keying
from mstff.protocols.checks.evidence import CERTAIN, Check, Match, best_run, require
from mstff.protocols.probe import Probe

BANDWIDTH_TOLERANCE = 0.006  # a share
PREAMBLE_TOLERANCE = 0.001  # likewise, where no data was seen
MIN_JUMPS = 2  # the two symbols after LoRa's preamble make as many
DOTS_S = np.geomspace(0.02, 0.3, 40)  # 60 down to 4 words a minute
DOTS_A_WORD = 50  # in PARIS, by which speed is counted
MIN_DASH = 3.45  # units, with its gap: 4 in Morse, and 3 in Manchester
MIN_EACH = 3  # dots, dashes, and gaps of each kind


@dataclass(frozen=True, kw_only=True)
class Pilot(Check):
    """A steady tone at `pilot_hz` in the modulation of FM."""

    needs_rate: ClassVar[bool] = False
    pilot_hz: float

    def __post_init__(self) -> None:
        require(self.pilot_hz, "pilot_hz must be above 0")

    def __call__(self, probe: Probe, symbol_rate_hz: float) -> Match | None:
        return Match(CERTAIN) if probe.measure(pilot, self.pilot_hz) else None


@dataclass(frozen=True, kw_only=True)
class Chirps(Check):
    """Chirps of a power of two chips across one of `sweeps_hz`, repeated or cyclically shifted."""

    needs_rate: ClassVar[bool] = False
    sweeps_hz: tuple[float, ...]

    def __call__(self, probe: Probe, symbol_rate_hz: float) -> Match | None:
        found = probe.measure(chirp)
        if not found or not (found.jumps >= MIN_JUMPS or found.repeats):
            return None
        tolerance = BANDWIDTH_TOLERANCE if found.jumps >= MIN_JUMPS else PREAMBLE_TOLERANCE
        standard = any(abs(hz / found.bandwidth_hz - 1) < tolerance for hz in self.sweeps_hz)
        return Match(CERTAIN, found.symbol_rate_hz, found.parameters) if standard else None


@dataclass(frozen=True, kw_only=True)
class Morse(Check):
    """Pulses of one or three units, with gaps of one, three or more, as a hand can keep them."""

    needs_rate: ClassVar[bool] = False

    def __call__(self, probe: Probe, symbol_rate_hz: float) -> Match | None:
        if not (keyed := probe.measure(keying)):
            return None
        pulses, gaps = keyed.pulses_s[:-1, None] / DOTS_S, keyed.gaps_s[:, None] / DOTS_S
        dot, dash = (pulses > 0.7) & (pulses < 1.4), (pulses > 2.4) & (pulses < 3.9)
        short, long = (gaps > 0.55) & (gaps < 1.5), gaps > 2.35
        # Of the runs of random bits, 5 in 8 have the length of a dot or a dash, and 6 of a gap.
        gains = np.where(dot, -0.1, np.where(dash, 1.7, -4)) + np.where(
            short, 0.25, np.where(long, 0.5, -2)
        )
        found, start, stop, best = best_run(gains)
        dot, dash, short, long = (kind[start:stop, best] for kind in (dot, dash, short, long))
        # Pulse-width codes have 1:3 too, but there a short pulse always has a long gap beside it.
        inner = dot[1:] & short[:-1] & short[1:] | dot[1:] & dot[:-1] & short[:-1]
        if min(dot.sum(), dash.sum(), short.sum(), long.sum()) < MIN_EACH or not inner.any():
            return None
        if stop - start < 0.5 * len(gains) and found < 2 * self.min_bits:
            return None
        # With its gap, which undoes any bias of the slicer, a dash lasts twice as long as a dot.
        pulses_s, gap_s = keyed.pulses_s[start:stop], keyed.gaps_s[start:stop][short].mean()
        dot_s = (pulses_s[dot].mean() + gap_s) / 2
        if pulses_s[dash].mean() + gap_s < MIN_DASH * dot_s:
            return None
        return Match(found, None, {"words_per_minute": round(60 / DOTS_A_WORD / float(dot_s), 1)})

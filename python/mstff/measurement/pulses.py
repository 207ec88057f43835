"""The pulses of on-off keying: their widths, their line code and their chip rate."""

from typing import NamedTuple

import numpy as np

from mstff.dsp.types import Reals, Samples
from mstff.measurement.series import TINY, correlation_len, level_of, loudest, smoothed

MAX_LEN = 1 << 17  # samples
MIN_PULSES = 6
MAX_OFF_LEVEL = 0.45  # of the amplitude while on: a carrier that dips less is not keyed
MAX_UNDECIDED = 0.3  # of the time on: spent between the two thresholds
SMOOTHING = 0.15, 0.5, 1.0  # shares of the envelope's correlation time, tried in turn
MAX_GLITCHES = 0.03  # of the widths: more call for more smoothing
CLUSTER_STEP = 1.18  # sorted widths further apart than this ratio are of different kinds
MIN_CLUSTER = 0.08  # of the widths: rarer ones are sync pulses, or the gaps between packets
MAX_OFF_GRID = 0.13  # chips, root mean square. Widths with no grid give 0.29
MAX_RUN = 10  # chips: longer gaps part packets, whose clocks need not agree


class Keying(NamedTuple):
    """Gap n follows pulse n."""

    pulses_s: Reals
    gaps_s: Reals


class LineCode(NamedTuple):
    name: str | None  # Manchester, NRZ, PWM or PPM
    pulses_s: list[float]  # each common width, the shortest first
    gaps_s: list[float]
    chip_rate_hz: float | None


def keying(samples: Samples, rate_hz: float) -> Keying | None:
    """The width of each pulse and gap at half height, if the envelope has two clear levels."""
    envelope = np.abs(loudest(samples, MAX_LEN))
    if len(envelope) < 8 * MIN_PULSES:
        return None
    rough = smoothed(envelope, 4)
    typical = correlation_len(rough - rough.mean())
    found = None
    for length in dict.fromkeys(max(round(typical * share), 1) for share in SMOOTHING):
        if (edges := _edges(smoothed(envelope, length))) is not None:
            widths = np.diff(edges)
            found = Keying(widths[::2] / rate_hz, widths[1::2] / rate_hz)
            if np.mean(widths < 0.3 * np.quantile(widths, 0.4)) < MAX_GLITCHES:
                break
    return found


def _edges(envelope: Reals) -> Reals | None:
    """In samples, from the first rise to the last fall."""
    middle = level_of(envelope) * 0.6
    for _ in range(3):
        on = envelope > middle
        if on.all() or not on.any():
            return None
        high, low = envelope[on].mean(), envelope[~on].mean()
        middle = (high + low) / 2
    decided = np.flatnonzero(np.abs(envelope - middle) > 0.15 * (high - low))
    if low > MAX_OFF_LEVEL * high or len(envelope) - len(decided) > MAX_UNDECIDED * on.sum():
        return None
    state = envelope[decided] > middle
    turns = np.flatnonzero(state[1:] != state[:-1])
    before, after = decided[turns], decided[turns + 1]
    share = (middle - envelope[before]) / (envelope[after] - envelope[before] + TINY)
    edges = (before + share * (after - before))[int(state[0]) :]
    edges = edges[: len(edges) // 2 * 2]
    return edges if len(edges) >= 2 * MIN_PULSES else None


def line_code(keyed: Keying) -> LineCode | None:
    """What the widths of `keyed` have in common, or None if they fall into no few kinds."""
    pulses, gaps = _kinds(keyed.pulses_s), _kinds(keyed.gaps_s)
    if not pulses or not gaps:
        return None
    chip_s, longest = _chip(keyed, pulses[0], gaps[0])
    pairs = keyed.pulses_s[:-1], keyed.pulses_s[1:]  # a bit may start with its pulse or its gap
    even = any(len(_kinds(pulses_s + keyed.gaps_s)) == 1 for pulses_s in pairs)
    name = None
    if len(pulses) == 1 and len(gaps) > 1:
        name = "PPM"
    elif len(pulses) == 2 and (len(gaps) == 1 or even):
        name = "PWM"
    elif len(pulses) == 2 and chip_s and longest == 2:
        name = "Manchester"
    elif len(pulses) > 2 and len(gaps) > 2 and chip_s:
        name = "NRZ"
    chipped = chip_s and name in ("Manchester", "NRZ")
    return LineCode(name, pulses, gaps, 1 / chip_s if chipped else None)


def _kinds(widths: Reals) -> list[float]:
    """The medians of the common clusters, unless those are broad or leave out much."""
    ordered = np.sort(widths)
    groups = np.split(ordered, np.flatnonzero(ordered[1:] > CLUSTER_STEP * ordered[:-1]) + 1)
    common = [
        group
        for group in groups
        if len(group) >= max(MIN_CLUSTER * len(widths), 2)
        and group[-1 - len(group) // 10] < 1.5 * group[len(group) // 10]
    ]
    enough = sum(map(len, common)) >= 0.7 * len(widths)
    return [float(group[len(group) // 2]) for group in common] if enough else []


def _chip(keyed: Keying, pulse_s: float, gap_s: float) -> tuple[float, int]:
    """The unit of which all widths are multiples, or 0, and the longest common run in units."""
    chip_s, bias_s = (pulse_s + gap_s) / 2, (pulse_s - gap_s) / 2  # slow edges lengthen pulses
    if abs(bias_s) > 0.3 * chip_s:
        return 0.0, 0
    widths = np.stack([keyed.pulses_s[:-1] - bias_s, keyed.gaps_s + bias_s])
    widths = widths[:, (widths.max(axis=0) < MAX_RUN * chip_s) & (widths.min(axis=0) > chip_s / 2)]
    if widths.shape[1] < MIN_PULSES:
        return 0.0, 0
    for _ in range(2):
        chips = np.rint(widths / chip_s)
        chip_s = float(widths.sum() / chips.sum())
    if np.sqrt(np.mean((widths / chip_s - chips) ** 2)) > MAX_OFF_GRID:
        return 0.0, 0
    return chip_s, int(np.quantile(chips, 0.93))

"""Cut an averaged spectrum into lobes, at the noise and at its valleys."""

import itertools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mstff.detection.cfar import (
    EXTENT_RATE,
    FALSE_ALARM_RATE,
    cfar_threshold,
    independent_cells,
    moving_mean,
    runs,
)
from mstff.detection.valleys import SPREAD, island_cuts
from mstff.dsp.types import Flags, Integers, Reals

SKIRT = 0.2  # of a lobe's mean level: a half with less is its skirt, and no edge of a notch
NOTCH_SHARE = 0.035  # of the narrower side: so thin a valley is fading, not a guard band
DC_NOTCH_SHARE = 0.12  # at 0 Hz it may be a DC blocker, or OFDM's empty subcarrier
MIN_WIDE_LEVEL = 1.45  # times the floor, whose ripple does not average out as its noise does


class Lobe(NamedTuple):
    low: int  # bins
    high: int
    island: int  # shared by lobes between which the spectrum never falls to the noise


class Lobes(NamedTuple):
    """Columns, in order of frequency, which is in cycles a sample."""

    low: Reals  # the edges of the occupied bandwidth
    high: Reals
    peak: Reals
    power: Reals
    island: Integers
    is_line: Flags  # an unmodulated tone
    has_carrier: Flags  # one line holds much of its power


def find_lobes(
    levels: Reals,
    frames: float,
    duty: Callable[[int, int], float],
    dc_bin: float = -1e9,
    final: bool = True,
) -> list[Lobe]:
    """The lobes of `levels`, a mean of so many independent `frames` in units of the floor.

    `duty` gives the share of the frames that hold the power between two bins.
    With `final`, no closer look follows, so lines on a shared pedestal are one signal's texture.
    """
    frames = max(round(frames), 1)
    strict = levels > cfar_threshold(frames, FALSE_ALARM_RATE)
    loose = levels > cfar_threshold(frames, EXTENT_RATE)
    faint, width = np.where(strict, 1, levels), 5
    while 2 * width < len(levels) and width < 2000:
        cells, smooth = independent_cells(frames, width, SPREAD), moving_mean(faint, width)
        found = smooth > max(cfar_threshold(cells, FALSE_ALARM_RATE), MIN_WIDE_LEVEL)
        strict |= found
        loose |= smooth > max(cfar_threshold(cells, EXTENT_RATE), MIN_WIDE_LEVEL)
        faint[smooth > 2 * cfar_threshold(cells, FALSE_ALARM_RATE)] = 1
        if cfar_threshold(cells, FALSE_ALARM_RATE) < MIN_WIDE_LEVEL:
            break
        width = 4 * width + 1
    islands, seeds = runs(loose), np.concatenate([[0], strict.cumsum()])
    lobes: list[Lobe] = []
    for number, (low, high) in enumerate(islands.tolist()):
        if seeds[high] > seeds[low]:
            cuts = island_cuts(levels, low, high, frames, duty, final)
            lobes += [Lobe(*ends, number) for ends in itertools.pairwise(cuts)]
    return _without_notches(lobes, levels, dc_bin)


def _without_notches(lobes: list[Lobe], levels: Reals, dc_bin: float) -> list[Lobe]:
    kept = lobes[:1]
    for lobe in lobes[1:]:
        last = kept[-1]
        narrower = min(last.high - last.low, lobe.high - lobe.low)
        at_dc = abs((last.high + lobe.low) / 2 - dc_bin) < 1 + DC_NOTCH_SHARE * narrower / 2
        limit = narrower * (DC_NOTCH_SHARE if at_dc else NOTCH_SHARE)
        if lobe.low - last.high < limit >= 1:
            side = narrower // 2
            left, right = levels[last.high - side : last.high], levels[lobe.low : lobe.low + side]
            edge, width = min(left.sum(), right.sum()) / side / 3, side // 24 | 1
            low = sum(np.count_nonzero(moving_mean(one, width) < edge) for one in (left, right))
            wholes = levels[last.low : last.high], levels[lobe.low : lobe.high]
            skirts = (
                left.mean() < SKIRT * wholes[0].mean() or right.mean() < SKIRT * wholes[1].mean()
            )
            if low + lobe.low - last.high <= limit and not skirts:
                kept[-1] = last._replace(high=lobe.high)
                continue
        kept.append(lobe)
    return kept

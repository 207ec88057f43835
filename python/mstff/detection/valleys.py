"""Which valleys of a spectrum may part two signals. Levels are in units of the floor."""

import itertools
from bisect import bisect
from collections.abc import Callable
from functools import lru_cache

import numpy as np
from scipy import special

from mstff.detection.cfar import independent_cells, moving_mean
from mstff.dsp.types import Reals

SPREAD = 0.666, 0.192, 0.022  # of a Blackman-Harris window, as `independent_cells` takes it
HOLLOW = 0.02  # of the power: the middle third between two humps holds less
MIN_HUMPS_BINS = 64  # in fewer, two lines of one signal would pass for humps
VALLEY_DEPTH = 5.0  # as a ratio (7 dB): both sides rise this far, or the valley parts nothing
VALLEY_RATE = 1e-4  # how seldom a flat spectrum's scatter may reach a valley's top or bottom
PEDESTAL, TEXTURE_BINS = 3.0, 12  # times the floor; and a lobe's width
TEXTURE_DEPTH = 4.0  # as a ratio: without their lines, both sides must still rise this far
GUARD_DEPTH, MAX_GUARD_BANDS = 10.0, 64  # as a ratio; and how many valleys are tried


def island_cuts(
    levels: Reals, low: int, high: int, frames: int, duty: Callable[[int, int], float], final: bool
) -> list[int]:
    """`low`, the valleys that part the bins up to `high`, and `high`. See `find_lobes`."""
    cuts = _cuts(levels, low, high, max(round(frames * duty(low, high)), 1), 1)
    kept = [
        valley
        for first, valley, last in zip(cuts, cuts[1:], cuts[2:], strict=False)
        if _is_sure(levels, first, valley, last, frames, duty)
        and not (final and _is_texture(levels, first, valley, last))
    ]
    cuts = _with_guard_bands(levels, [low, *kept, high], set(cuts), 2 if final else 4)
    humps = [cut for ends in itertools.pairwise(cuts) for cut in _between_humps(levels, *ends)]
    return sorted(cuts + humps)


def is_one_lobe(levels: Reals) -> bool:
    """Whether `levels`, in units of the floor, have no valley that could part two signals."""
    return not _valleys(levels, VALLEY_DEPTH / 2)


def _with_guard_bands(levels: Reals, cuts: list[int], valleys: set[int], top: int) -> list[int]:
    """`cuts`, and the other `valleys` far below the `top` part (2: half) of both sides."""
    for valley in sorted(valleys - set(cuts), key=lambda one: levels[one])[:MAX_GUARD_BANDS]:
        place = bisect(cuts, valley)
        sides = levels[cuts[place - 1] : valley], levels[valley : cuts[place]]
        if (width := min(map(len, sides))) > 2 * TEXTURE_BINS:
            bottom = levels[valley - width // 12 - 1 : valley + width // 12 + 2].mean()
            if min(np.sort(side)[-len(side) // top] for side in sides) > GUARD_DEPTH * bottom:
                cuts.insert(place, valley)
    return cuts


def _between_humps(levels: Reals, low: int, high: int) -> list[int]:
    """The valley between two peaks whose skirts meet, as two OOK signals' do, if there is one."""
    if high - low < MIN_HUMPS_BINS:
        return []
    total = levels[low:high].cumsum(dtype=float)
    first, last = total.searchsorted((0.1 * total[-1], 0.9 * total[-1])).tolist()
    begin, end = first + (last - first) // 3, last - (last - first) // 3
    if 2 * (last - first) < MIN_HUMPS_BINS or total[end] - total[begin] > HOLLOW * total[-1]:
        return []
    return [low + begin + int(levels[low + begin : low + end].argmin())]


def _is_sure(
    levels: Reals, low: int, valley: int, high: int, frames: int, duty: Callable[[int, int], float]
) -> bool:
    """Whether a valley is too deep for the scatter of a burst that only few frames hold."""
    side = min(levels[low:valley].mean(), levels[valley:high].mean())
    if side > GUARD_DEPTH * levels[valley] or side < 2:
        return True
    share = max(duty(low, valley), duty(valley, high))
    scatter = _needed_depth(max(round(frames * share), 1)) ** 0.5
    return bool(share > 0.15 or levels[valley] < min(PEDESTAL, side / scatter))


def _is_texture(levels: Reals, low: int, valley: int, high: int) -> bool:
    """Whether a valley high above the noise just lies between the spectral lines of one signal."""
    if levels[valley] < PEDESTAL:
        return False
    sides = np.sort(levels[low:valley]), np.sort(levels[valley:high])
    if min(map(len, sides)) < TEXTURE_BINS:
        return True
    return bool(min(side[-len(side) // 4] for side in sides) < TEXTURE_DEPTH * levels[valley])


def _cuts(levels: Reals, low: int, high: int, frames: int, width: int) -> list[int]:
    """Both ends, and the valleys between. Wide parts are smoothed, and searched again."""
    if high - low < 7 * width:
        return [low, high]
    excess = moving_mean(levels[low:high], width)
    depth = _needed_depth(independent_cells(frames, width, SPREAD))
    cuts = [low, *(low + k for k in _valleys(excess, depth)), high]
    finer = [low]
    for first, last in itertools.pairwise(cuts):
        wider = (last - first) // 24 | 1
        finer += _cuts(levels, first, last, frames, wider)[1:] if wider > 2 * width else [last]
    return finer


@lru_cache(maxsize=4096)
def _needed_depth(cells: float) -> float:
    return float(special.gammainccinv(cells, VALLEY_RATE) / special.gammaincinv(cells, VALLEY_RATE))


def _valleys(levels: Reals, scatter: float) -> list[int]:
    """The minima from which both sides rise by more than `scatter`, and by VALLEY_DEPTH over
    the floor."""
    rising = levels[1:] > levels[:-1]
    turns = np.concatenate([[0], np.flatnonzero(rising[1:] != rising[:-1]) + 1, [len(levels) - 1]])
    valleys, top, bottom, lowest = [], 0.0, np.inf, 0
    for place, level in zip(turns.tolist(), levels[turns].tolist(), strict=True):
        if min(level, top) > max(scatter * bottom, 1 + VALLEY_DEPTH * max(bottom - 1, 0.2)):
            valleys.append(lowest)
            top, bottom = level, np.inf
        elif level > top:
            top, bottom = level, np.inf
        elif level < bottom:
            bottom, lowest = level, place
    return valleys

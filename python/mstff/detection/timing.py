"""When a signal is on, from its power over time."""

import itertools

import numpy as np

from mstff.detection.burst_search import GAP_CYCLES, MIN_PACKET_CYCLES, PACKET_GAP
from mstff.detection.cfar import EXTENT_RATE, cfar_threshold, moving_mean, runs
from mstff.dsp.types import Flags, Reals

DEPTH = 0.03  # of its usual top: a signal that falls further is off
OTHER_RADIO = 3.0  # as a ratio (5 dB): steady stretches that differ more come from two radios
FADE_FRAMES, FADE_RISE = 2, 5.0  # over so many frames, a keyed edge rises by a greater ratio
STEADY_SCATTER = 0.28  # relative; a level that scatters more is keyed


def on_frames(levels: Reals, cells: float) -> Flags:
    """Which frames hold the signal. `levels` are means of so many `cells`, over the floor."""
    ordered = np.sort(levels)
    top, width = float(ordered[-1 - len(levels) // 20]), 1
    while (top - 1) < 2.5 * (cfar_threshold(round(cells * width), EXTENT_RATE) - 1):
        if 6 * width > len(levels) or ordered[-1] > 2 * cfar_threshold(round(cells), 1e-9):
            break
        width = 2 * width + 1
    smooth = moving_mean(levels, width)
    audible = cfar_threshold(round(cells * width), EXTENT_RATE)
    threshold = max(audible, DEPTH * top)
    # A burst may stand on a pedestal: a spur, or a steady signal.
    if top > 10 * (pedestal := float(ordered[len(levels) // 10])):
        threshold = max(threshold, 2.5 * pedestal)
    on = smooth >= min(threshold, (1 + smooth.max()) / 2)
    if threshold > audible:
        _through_fades(on, smooth, threshold, audible, FADE_FRAMES + width)
    return on


def _through_fades(on: Flags, levels: Reals, threshold: float, audible: float, reach: int) -> None:
    """Keep a signal on where it sank slowly under `threshold`, and is still `audible`."""
    if len(on) < 8 * reach:
        return
    high = np.append(0, np.cumsum(levels >= FADE_RISE * threshold))
    gaps = runs(~on)
    first, last = (gaps + np.array([-reach, reach])).clip(0, len(on)).T
    for begin, end in gaps[high[first] == high[last]].tolist():
        on[begin:end] = levels[begin:end] >= audible


def is_steady(levels: Reals, cells: float) -> bool:
    """Whether a level, less its first and last frame, scatters no more than its noise explains."""
    inner = levels[1:-1] if len(levels) > 4 else levels
    mean = float(inner.sum()) / len(inner)
    return float(inner @ inner) / len(inner) / mean**2 - 1 < STEADY_SCATTER**2 + 1.5 / cells


def transmissions(levels: Reals, on: Flags, cells: float, max_gap: float) -> list[list[int]]:
    """The first and last frames of each. Pauses of up to `max_gap` frames are within one, unless
    another radio takes over."""
    spans = runs(on).tolist()
    found = spans[:1]
    for (before, pause), (first, last) in itertools.pairwise(spans):
        shorter, longer = sorted([pause - before, last - first])
        packets = shorter > max_gap * MIN_PACKET_CYCLES / GAP_CYCLES
        if first - pause > (
            min(max_gap, PACKET_GAP * (longer - 1)) if packets else max_gap
        ) or _differ(levels[before:pause], levels[first:last], cells):
            found.append([first, last])
        else:
            found[-1] = [found[-1][0], last]
    return found


def _differ(one: Reals, other: Reals, cells: float) -> bool:
    if min(len(one), len(other)) * cells < 100 or min(len(one), len(other)) < 5:
        return False
    ratio = max(one[1:-1].mean() - 1, 0.1) / max(other[1:-1].mean() - 1, 0.1)
    unlike = not 1 / OTHER_RADIO < ratio < OTHER_RADIO
    return unlike and is_steady(one, cells) and is_steady(other, cells)

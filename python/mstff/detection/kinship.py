"""Decide which boxes come from one transmitter, by how their powers move together."""

import numpy as np

from mstff.detection.box import Box
from mstff.dsp.spectrogram import Grid
from mstff.dsp.types import Flags, Reals

IMAGE_POWER = 0.15  # an image, or a harmonic of clipping, is weaker than this share of its source
IMAGE_CORRELATION = 0.7
TONE_BALANCE = 0.15
TONE_CORRELATION = -0.35
SURE = 4.0  # standard errors


def join(boxes: list[Box], frames: Reals, clipped: Flags, grid: Grid) -> list[Box]:
    """Merge the tones of a wide FSK signal, and drop the images of a strong one.

    `clipped` marks the rows in which the receiver saturated, where nothing weak can be trusted.
    """
    kept: list[tuple[Box, Reals]] = []
    for box in sorted(boxes, key=lambda box: -box.energy):
        trace = frames[:, box.bins].sum(axis=1)
        for index, (strong, strong_trace) in enumerate(kept):
            if _is_edge(box, strong):
                break
            if not box.shared_rows(strong):
                continue
            if _is_part(box, strong) or _is_swamped(box, strong):
                break
            if _takes_turns(box, trace, strong, strong_trace, grid):
                both = _union(strong, box)
                # A third signal that clips makes its images rise as it pushes spurs down.
                if not any(_is_swamped(both, other) for other, _ in kept if other is not strong):
                    kept[index] = both, strong_trace + trace
                    break
            if _in_shadow(box, strong) and (
                clipped[box.rows].mean() > 0.5 or _follows(box, trace, strong_trace, grid)
            ):
                break
        else:
            kept.append((box, trace))
    return [box for box, _ in kept]


def _is_edge(box: Box, strong: Box) -> bool:
    """Whether a box is the one row in which a far stronger signal just begins or ends."""
    touches = box.stop - box.start == 1 and strong.start - 1 <= box.start <= strong.stop
    return touches and box.shared_bins(strong) > 0 and box.power < IMAGE_POWER * strong.power


def _is_part(box: Box, strong: Box) -> bool:
    shared = box.shared_rows(strong) * box.shared_bins(strong)
    return shared > 0.6 * (box.stop - box.start) * (box.high - box.low)


def _is_swamped(box: Box, strong: Box) -> bool:
    """Whether a box would hold more of the strong signal's energy than of its own."""
    share = box.shared_bins(strong) / (strong.high - strong.low)
    return share > 0.5 and share * strong.power * box.shared_rows(strong) > box.energy


def _takes_turns(box: Box, trace: Reals, strong: Box, strong_trace: Reals, grid: Grid) -> bool:
    """Whether one's power rises just when, and about as much as, the other's falls."""
    if 2 * box.shared_rows(strong) < box.stop - box.start:
        return False
    # The first and last rows hold the edges, where both tones rise and fall together.
    first, last = max(box.start, strong.start) + 1, min(box.stop, strong.stop) - 1
    both = slice(first * grid.frames_per_row, max(first, last) * grid.frames_per_row)
    one, other = np.diff(trace[both].astype(float)), np.diff(strong_trace[both].astype(float))
    if len(one) < 8 or not TONE_BALANCE < one.std() / (other.std() + 1e-300) < 1 / TONE_BALANCE:
        return False
    needed = min(TONE_CORRELATION, -np.tanh(SURE / (len(one) - 3) ** 0.5))
    return bool(_correlation(one, other) < needed)


def _in_shadow(box: Box, strong: Box) -> bool:
    within = box.start >= strong.start - 1 and box.stop <= strong.stop + 1
    return within and box.power < IMAGE_POWER * strong.power


def _follows(box: Box, trace: Reals, strong_trace: Reals, grid: Grid) -> bool:
    around = slice(
        max(box.start - 3, 0) * grid.frames_per_row, (box.stop + 3) * grid.frames_per_row
    )
    return _correlation(trace[around] ** 0.5, strong_trace[around] ** 0.5) > IMAGE_CORRELATION


def _correlation(one: Reals, other: Reals) -> float:
    if len(one) < 2:
        return 0.0
    one, other = one.astype(float) - one.mean(), other.astype(float) - other.mean()
    return float(one @ other / (np.sqrt((one @ one) * (other @ other)) + 1e-300))


def _union(one: Box, other: Box) -> Box:
    start, stop = min(one.start, other.start), max(one.stop, other.stop)
    low, high = min(one.low, other.low), max(one.high, other.high)
    return Box(start, stop, low, high, (one.energy + other.energy) / (stop - start))

"""The burst search: CFAR on short FFTs, which outlines regions where something came and went."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from mstff.detection.box import Box
from mstff.detection.cfar import EXTENT_RATE, FALSE_ALARM_RATE, cfar_threshold, independent_cells
from mstff.detection.config import Grid
from mstff.dsp.downconversion import occupied_bins
from mstff.dsp.types import Flags, Integers, Reals

FAINT_TILES = ((1, 4), (4, 2), (1, 32), (4, 8), (16, 1), (16, 8))
"""Rows by pairs of bins, in which what is too faint for one pair of bins is sought."""
GAP_CYCLES = 400  # a signal of width B survives a silence of this many times 1/B
MIN_PACKET_CYCLES = 60  # duration times width: less is a pulse, a dot or a syllable
PACKET_GAP = 1.3  # of a packet's length: a longer pause parts two, unless they form a train
CORE_SHARE = 0.996  # of its power sets a region's band, which key clicks then do not widen
MAX_GAP_S = 0.04  # the tracker bridges longer silences
MAX_HIDDEN_BINS = 12
MAX_REGIONS = 1000  # in one step; beyond it the strongest are kept


@dataclass
class Region(Box):
    """May hold several signals, or only a part of one."""

    energy: float  # above the background
    gap: int  # samples of silence after which it has ended
    skirts: tuple[float, float] = (-0.5, 0.5)  # the band with its key clicks and sidelobes

    @property
    def power(self) -> float:
        return self.energy / (self.stop - self.start)

    def absorb(self, other: "Region") -> None:
        self.include(other)
        self.gap = self.gap if self.energy > other.energy else other.gap
        self.energy += other.energy
        self.skirts = min(self.skirts[0], other.skirts[0]), max(self.skirts[1], other.skirts[1])


def cfar_masks(levels: Reals, frames_per_row: int) -> tuple[Flags, Flags] | None:
    """Where `levels`, (rows, bins) in units of the background, pass the strict and the loose test.

    Each mask is (rows, pairs of bins). None if nothing passes the strict one.
    """
    pairs = levels[:, ::2] + levels[:, 1::2]
    cells = independent_cells(frames_per_row, 2)
    strict = pairs > 2 * cfar_threshold(cells, FALSE_ALARM_RATE)
    loose = pairs > 2 * cfar_threshold(cells, EXTENT_RATE)
    pairs[strict] = 2  # so that large tiles do not smear strong signals
    sums = {(1, 1): pairs}
    for height, width in FAINT_TILES:
        count = len(pairs) // height
        if not count or width > pairs.shape[1] // 4:
            continue
        if (height, 1) not in sums:
            sums[height, 1] = pairs[: count * height].reshape(count, height, -1).sum(axis=1)
        tiles = sums[max(key for key in sums if key[0] == height and key[1] <= width)]
        while tiles.shape[1] * width > pairs.shape[1]:
            tiles = tiles[:, ::2] + tiles[:, 1::2]
        sums[height, width] = tiles
        cells = independent_cells(frames_per_row * height, 2 * width)
        for mask, rate in (loose, EXTENT_RATE), (strict, FALSE_ALARM_RATE):
            over = np.flatnonzero(tiles > 2 * height * width * cfar_threshold(cells, rate))
            if not len(over):
                break
            row, column = np.divmod(over, tiles.shape[1])
            mask[: count * height].reshape(count, height, -1, width)[row, :, column] = True
    return (strict, loose) if strict.any() else None


def _islands(strict: Flags, loose: Flags) -> Iterator[tuple[slice, slice]]:
    """The rows and the bins of each connected part of `loose` that holds some of `strict`."""
    used = loose.any(axis=0)
    used[1:] = used[1:] | used[:-1]  # one empty column stands for each run of them
    pairs = np.flatnonzero(used)
    labels, _ = ndimage.label(loose[:, pairs], np.ones((3, 3)))
    places, bins = ndimage.find_objects(labels), (2 * pairs).tolist()
    for label in np.flatnonzero(np.bincount(labels[strict[:, pairs]])).tolist():
        during, columns = places[label - 1]
        yield during, slice(bins[columns.start], bins[columns.stop - 1] + 2)


def find_regions(
    rows: Reals, background: Reals, gains: Reals, start: int, grid: Grid
) -> list[Region]:
    """The connected regions of `rows` that stand over `background` times each row's gain.

    `start` is the first row's position in the stream.
    """
    levels = rows / background
    if gains.max() > 1:
        levels /= gains[:, None]
    if (masks := cfar_masks(levels, grid.frames_per_row)) is None:
        return []
    regions = []
    for during, bins in _islands(*masks):
        excess = rows[during, bins].sum(axis=0) - background[bins] * (during.stop - during.start)
        np.maximum(excess, 0, out=excess)  # a spur within it stands over the background no more
        total = max(float(excess.sum()), 1e-30)
        width = max(total / max(float(excess.max()), 1e-30), 1) / grid.bins
        span = start + during.start * grid.row_len, start + during.stop * grid.row_len
        gap = min(GAP_CYCLES / width, MAX_GAP_S * grid.rate_hz)
        if (length := span[1] - span[0]) * width > MIN_PACKET_CYCLES:
            gap = min(gap, PACKET_GAP * length)
        gap = int(max(gap, 4 * grid.row_len))
        low, high = occupied_bins(excess, CORE_SHARE)
        outer = grid.band(bins.start, bins.stop)
        energy = total * grid.row_len / grid.bins
        regions.append(
            Region(*span, *grid.band(bins.start + low, bins.start + high), energy, gap, outer)
        )
    return sorted(regions, key=lambda one: -one.energy)[:MAX_REGIONS]


def edges(regions: list[Region]) -> tuple[Reals, ...]:
    """Starts, stops, lows, highs and gaps, each as a column."""
    table = np.array([(r.start, r.stop, r.low, r.high, r.gap) for r in regions]).reshape(-1, 5)
    return tuple(table.T[:, :, None])


def merged(regions: list[Region], grid: Grid, hidden: Flags) -> list[Region]:
    """Join regions that share a band and follow closely, until none do.

    They join across a few `hidden` bins, where a spur or the DC spike outshines them.
    """
    blind = np.append(0, hidden.cumsum())
    while len(regions) > 1:
        start, stop, low, high, gap = edges(regions)
        silence = np.maximum(start, start.T) - np.minimum(stop, stop.T)
        shared = np.minimum(high, high.T) - np.maximum(low, low.T)
        narrower, wider = (pick(high - low, (high - low).T) for pick in (np.minimum, np.maximum))
        first, last = (
            blind[((edge + 0.5) * grid.bins + 1).astype(int).clip(0, grid.bins)]
            for edge in (low, high)
        )
        between = (np.maximum(first, first.T) - np.minimum(last, last.T)).clip(0, MAX_HIDDEN_BINS)
        needed = np.where(
            silence < 0, -(2.5 + between) / grid.bins, np.maximum(narrower / 2, wider / 6)
        )
        count = len(regions)
        regions = joined(regions, (silence <= np.minimum(gap, gap.T)) & (shared >= needed))
        if len(regions) == count:
            break
    return regions


def joined(regions: list[Region], linked: Flags) -> list[Region]:
    """One region for each connected group of the matrix `linked`."""
    groups: dict[int, Region] = {}
    for region, group in zip(regions, components(linked).tolist(), strict=True):
        if groups.setdefault(group, region) is not region:
            groups[group].absorb(region)
    return list(groups.values())


def components(linked: Flags) -> Integers:
    """For each node of a graph, given as a square matrix, the lowest node that it reaches."""
    one, other = (linked | linked.T).nonzero()
    groups = np.arange(len(linked))
    while (groups[one] != groups[other]).any():
        np.minimum.at(groups, one, groups[other])
        groups = groups[groups]
    return groups

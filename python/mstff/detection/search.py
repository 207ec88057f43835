"""Take a spectrogram apart into boxes, strongest first."""

import numpy as np

from mstff.detection.box import Box
from mstff.detection.extent import cfar_threshold, extent, independent_cells
from mstff.detection.skirts import remove
from mstff.dsp.spectrogram import Grid, dc_bins
from mstff.dsp.types import Reals

SCALES = ((1, 4), (1, 32), (4, 16), (8, 2), (16, 32))
"""Tiles, as rows by bins, in which a signal is sought."""
FALSE_ALARMS = 1e-12
STEADY_MARGIN = 1.25  # a floor's ripple does not average out as its noise does
GAP_CYCLES = 400  # a signal of width B survives a silence of this many times 1/B
TIME_DEPTH = 0.02
BAND_DEPTH = 0.003
MAX_BOXES = 256


def gap_rows(grid: Grid, bins: int) -> int:
    """The longest silence within a signal so many bins wide."""
    return min(GAP_CYCLES // (bins * grid.frames_per_row) + 1, grid.max_gap_rows)


def find_boxes(rows: Reals, floor: Reals, grid: Grid) -> list[Box]:
    """Grow a box from the brightest tile, remove it with its skirts, and repeat."""
    levels = rows / floor
    boxes: list[Box] = []
    for most_rows, width in SCALES:
        height = min(most_rows, len(levels))
        cells = independent_cells(height * grid.frames_per_row, width)
        threshold = STEADY_MARGIN * cfar_threshold(cells, FALSE_ALARMS)
        tiles = _tiles(levels, height, width)
        while len(boxes) < MAX_BOXES:
            row, column = divmod(int(tiles.argmax()), tiles.shape[1])
            if tiles[row, column] < threshold:
                break
            seed = slice(row * height, (row + 1) * height)
            box, spectrum = _grow(levels, seed, slice(column * width, (column + 1) * width), grid)
            boxes.append(remove(levels, box, spectrum, floor, grid.frames_per_row))
            touched = slice(max(box.start - 1, 0) // height, box.stop // height + 1)
            again = levels[touched.start * height : touched.stop * height]
            tiles[touched] = np.minimum(tiles[touched], _tiles(again, height, width))
            tiles[row, column] = 0
    return boxes


def _tiles(levels: Reals, height: int, width: int) -> Reals:
    count, bins = len(levels) // height, levels.shape[1]
    if height > 1:
        levels = levels[: count * height].reshape(count, height, bins).sum(axis=1)
    while levels.shape[1] * width > bins:
        levels = levels[:, ::2] + levels[:, 1::2]
    return levels / (height * width)


def _grow(levels: Reals, rows: slice, bins: slice, grid: Grid) -> tuple[Box, Reals]:
    """Find the band from the rows and the rows from the band, until they agree."""
    frames = grid.frames_per_row
    spectrum, count = levels[rows].mean(axis=0), rows.stop - rows.start
    seed = Box(rows.start, rows.stop, bins.start, bins.stop, 0.0), spectrum
    for _ in range(16):  # a slow chirp widens by one row's sweep at each turn
        before = rows, bins
        cells = independent_cells(count * frames, 1) / 1.5
        bins, _ = extent(
            _bridged(spectrum), bins, cells, depth=BAND_DEPTH, gap=2, false_alarms=3e-3
        )
        width = bins.stop - bins.start
        # Looking a little past the band lets the box follow a signal that moves.
        profile = levels[:, max(bins.start - 1, 0) : bins.stop + 1].mean(axis=1)
        cells, gap = independent_cells(frames, width + 2), gap_rows(grid, width)
        rows, on = extent(profile, rows, cells, depth=TIME_DEPTH, gap=gap, false_alarms=1e-5)
        if rows == before[0] and bins == before[1]:
            break
        count = int(on.sum())
        spectrum = np.einsum("t,tf", on.astype(np.float32), levels[rows]) / count
        if rows == before[0] and bins.start >= before[1].start and bins.stop <= before[1].stop:
            break
    # Where clipping has hushed the noise, a box can wander off to wherever the noise is back.
    cells = independent_cells(count * frames, bins.stop - bins.start)
    if spectrum[bins].mean() < cfar_threshold(cells, 1e-3):
        return seed
    return Box(rows.start, rows.stop, bins.start, bins.stop, 0.0), spectrum


def _bridged(spectrum: Reals) -> Reals:
    """Under a steady signal the DC spike's floor is too high, and would cut that signal in two."""
    dc, bridged = dc_bins(len(spectrum)), spectrum.copy()
    bridged[dc] = np.maximum(spectrum[dc], min(spectrum[dc.start - 1], spectrum[dc.stop]))
    return bridged

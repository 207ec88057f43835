"""The share of the time that each frequency was in use, in a fixed number of cells."""

from array import array

import numpy as np

from mstff.dsp.growing_grid import GrowingAxis, GrowingGrid
from mstff.dsp.types import Reals

ROWS, COLUMNS = 256, 2048  # at most; more than half are used
FINEST_S, FINEST_HZ = 2.0**-20, 2.0**-4
BATCH = 1 << 15  # boxes that are painted at once


class Occupancy:
    """Boxes in, as seconds and hertz; `shares` out."""

    def __init__(self) -> None:
        axes = GrowingAxis(ROWS, 0, FINEST_S), GrowingAxis(COLUMNS, 0, FINEST_HZ)
        self._grid, self._boxes = GrowingGrid(1, *axes), array("d")

    def cover(self, start_s: float, stop_s: float, low_hz: float, high_hz: float) -> None:
        """Take in a region that may be empty."""
        self._grid.cover(start_s, stop_s, low_hz, high_hz)

    def add(self, start_s: float, stop_s: float, low_hz: float, high_hz: float) -> None:
        """Count a signal."""
        self._boxes.extend((start_s, stop_s, low_hz, high_hz))
        if len(self._boxes) >= 4 * BATCH:
            self._paint()

    def _paint(self) -> None:
        """Each box adds its edges to a table of differences, whose running sums fill it in."""
        if not self._boxes:
            return
        grid, boxes, self._boxes = self._grid, np.reshape(self._boxes, (-1, 4)).T, array("d")
        grid.cover(boxes[0].min(), boxes[1].max(), boxes[2].min(), boxes[3].max())
        rows, columns = grid.sums.shape[1:]
        steps = np.zeros((rows + 2) * (columns + 2))
        for row, column, sign in _corners(
            grid.time.place(boxes[:2]).clip(0, rows),
            grid.frequency.place(boxes[2:]).clip(0, columns),
        ):
            steps += np.bincount(row * (columns + 2) + column, sign, len(steps))
        shares = steps.reshape(rows + 2, -1).cumsum(axis=0).cumsum(axis=1)[:rows, :columns]
        grid.sums[0] += shares * (grid.time.step * grid.frequency.step)

    def shares(self) -> tuple[Reals, tuple[float, float], tuple[float, float]]:
        """(rows, columns): the share of each cell that signals covered, the earliest and lowest
        first. Then the span of the rows in seconds, and of the columns in Hz."""
        self._paint()
        time, frequency = self._grid.time, self._grid.frequency
        return (
            (self._grid.sums[0] / (time.step * frequency.step)).clip(0, 1),
            time.span,
            frequency.span,
        )


def _corners(times: Reals, hertz: Reals) -> list[tuple[np.ndarray, np.ndarray, Reals]]:
    """An edge within a cell starts partly there, and partly in the next."""

    def edges(places: Reals) -> list[tuple[np.ndarray, Reals]]:
        cells = places.astype(int)
        parts = places - cells
        return [
            (cells[end] + later, sign * (parts[end] if later else 1 - parts[end]))
            for end, sign in ((0, 1), (1, -1))
            for later in (0, 1)
        ]

    return [(row, column, a * b) for row, a in edges(times) for column, b in edges(hertz)]

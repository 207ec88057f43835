"""Sums over time and frequency in a fixed number of cells, which grow to cover what comes."""

import math

import numpy as np

from mstff.dsp.types import Reals


class GrowingAxis:
    """At most `size` cells. They start `step` wide, with an edge at `origin`, and double."""

    def __init__(self, size: int, origin: float, step: float) -> None:
        self.size, self._origin, self.step = size, origin, step
        self._first, self.count = 0, 0

    @property
    def span(self) -> tuple[float, float]:
        """The outer edges of the cells in use."""
        low = self._origin + self._first * self.step
        return low, low + self.count * self.step

    def place(self, values: Reals) -> Reals:
        """Where `values` lie, in cells from the first."""
        return (values - self._origin) / self.step - self._first

    def cover(self, low: float, high: float) -> np.ndarray | None:
        """Take in `low` to `high`. Gives each cell's new place, or None if none has moved."""
        first, last = (math.floor((end - self._origin) / self.step) for end in (low, high))
        old_first, old_count = self._first, self.count
        if old_count:
            first, last = min(first, old_first), max(last, old_first + old_count - 1)
        shift = 0
        while (last >> shift) - (first >> shift) >= self.size:
            shift += 1
        self._first, self.count = first >> shift, (last >> shift) - (first >> shift) + 1
        self.step *= 2.0**shift
        if not old_count or (not shift and first == old_first):
            return None
        return np.array([((old_first + k) >> shift) - self._first for k in range(old_count)])


class GrowingGrid:
    """`layers` arrays of sums, each with a row for each cell of `time` and a column for each of
    `frequency`. Cells that merge add up."""

    def __init__(self, layers: int, time: GrowingAxis, frequency: GrowingAxis) -> None:
        self.time, self.frequency = time, frequency
        self._sums = np.zeros((layers, time.size, frequency.size))

    @property
    def sums(self) -> Reals:
        """(layers, rows, columns): a view of the cells in use, valid until the next `cover`."""
        return self._sums[:, : self.time.count, : self.frequency.count]

    def cover(self, start_s: float, stop_s: float, low_hz: float, high_hz: float) -> None:
        """Grow until this region lies within the grid."""
        moves = self.time.cover(start_s, stop_s), self.frequency.cover(low_hz, high_hz)
        for axis, places in enumerate(moves, 1):
            if places is not None:
                sums = np.moveaxis(self._sums, axis, 0)
                targets, firsts = np.unique(places, return_index=True)
                merged = np.add.reduceat(sums[: len(places)], firsts)
                sums[: len(places)] = 0
                sums[targets] = merged

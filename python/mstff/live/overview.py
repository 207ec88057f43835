"""One picture of a whole stream, however long it is and however it is tuned."""

from typing import Any

import numpy as np

from mstff.dsp.growing_grid import GrowingAxis, GrowingGrid
from mstff.dsp.types import Samples
from mstff.inference.tuning import BREAK, Change, Tuning
from mstff.live.waterfall import BLANK_DB, Picture, band_hz, in_db, spectra

ROWS = 1024  # at most; more than half of them are used, unless the stream is very short
BINS = 2048  # about one for each pixel of a plot
MIN_FRAMES_A_SECOND = 30  # a slow stream gets a shorter FFT, so that its keying still shows


class Overview:
    """A stage that averages every frame of a stream into a picture, whose cells grow as needed."""

    def __init__(self, tuning: Tuning) -> None:
        self._tuning, self._seen = tuning, 0
        fitting = 1 << int(tuning.rate_hz / MIN_FRAMES_A_SECOND).bit_length()
        self._bins = min(max(fitting, 64), BINS)
        self._left: Samples = np.empty(0, np.complex64)
        self._grid: GrowingGrid | None = None

    def push(self, samples: Samples) -> list[Any]:
        """Add the frames that `samples` complete."""
        tuning, bins, first = self._tuning, self._bins, self._seen - len(self._left)
        self._seen += len(samples)
        samples = np.concatenate([self._left, samples])
        powers = spectra(samples, bins, bins)
        self._left = samples[powers.size :]
        if not len(powers):
            return []
        low_hz, bin_hz = band_hz(tuning, bins)[0], tuning.rate_hz / bins
        grid = self._grid = self._grid or GrowingGrid(
            2,  # power, and the count of what was added
            GrowingAxis(ROWS, tuning.start_s, bins / tuning.rate_hz),
            GrowingAxis(2 * BINS, low_hz, bin_hz),
        )
        times_s = tuning.start_s + (first + (np.arange(len(powers)) + 0.5) * bins) / tuning.rate_hz
        hertz = low_hz + (np.arange(bins) + 0.5) * bin_hz
        grid.cover(times_s[0], times_s[-1], hertz[0], hertz[-1])
        cells, counts = [], []
        for axis, places in enumerate([grid.time.place(times_s), grid.frequency.place(hertz)]):
            places = places.astype(int).clip(0, grid.sums.shape[axis + 1] - 1)
            used, firsts, count = np.unique(places, return_index=True, return_counts=True)
            if len(used) < len(places):
                powers = np.add.reduceat(powers, firsts, axis)
            cells.append(used)
            counts.append(count)
        grid.sums[0][np.ix_(*cells)] += powers
        grid.sums[1][np.ix_(*cells)] += np.outer(*counts)
        return []

    def retune(self, change: Change = BREAK) -> list[Any]:
        """What follows goes to its own time and frequency."""
        self._tuning = self._tuning.after(self._seen, change)
        self._seen, self._left = 0, self._left[:0]
        return []

    def picture(self) -> Picture:
        """All of the stream so far."""
        tuning, grid = self._tuning, self._grid
        if grid is None:
            blank = np.full((1, 1), BLANK_DB, np.float32)
            return Picture(blank, 0, tuning.time_s(self._bins), *band_hz(tuning, self._bins))
        power, counts = grid.sums
        return Picture(in_db(power / counts.clip(1)), *grid.time.span, *grid.frequency.span)

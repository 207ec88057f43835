"""Pictures at any zoom, made from the samples in another thread as a viewer asks for them."""

import math
import threading
from collections import OrderedDict
from itertools import groupby
from typing import NamedTuple

import numpy as np

from mstff.dsp.types import Reals
from mstff.live.scrollback import SampleSource
from mstff.live.waterfall import SCREEN_ROWS, Picture, band_hz, in_db, spectra

TILE_ROWS = 64
MAX_ROW_SAMPLES = 1 << 17  # a longer row shows only its middle, so that any view takes about 1 s
MAX_CELLS = 1 << 25  # 128 MiB of finished tiles


class Tile(NamedTuple):
    """TILE_ROWS rows of `row_s` seconds each, from row `place * TILE_ROWS` on."""

    bins: int
    row_s: float
    place: int

    @property
    def span_s(self) -> tuple[float, float]:
        tile_s = TILE_ROWS * self.row_s
        return self.place * tile_s, (self.place + 1) * tile_s


class Tiles:
    """The waterfall of `source`. If reading it fails, `error` says why."""

    def __init__(self, source: SampleSource) -> None:
        self._source = source
        self.error: Exception | None = None
        self._made: OrderedDict[Tile, list[Picture]] = OrderedDict()
        self._wanted: list[Tile] = []
        self._shown: list[Picture] = []
        self._lock, self._working = threading.Lock(), False

    @property
    def busy(self) -> bool:
        """Whether some of the last view is still to come."""
        return self._working

    def pictures(self, start_s: float, stop_s: float, bins: int, rate_hz: float) -> list[Picture]:
        """What is ready of this span, after what was shown last, which lies beneath until all is.

        `rate_hz` is the highest sample rate in the span. This never waits.
        """
        row_s = 2.0 ** math.floor(math.log2((stop_s - start_s) / SCREEN_ROWS))
        first, last = (math.floor(max(end, 0) / (TILE_ROWS * row_s)) for end in (start_s, stop_s))
        tiles = [Tile(bins, row_s, place) for place in range(first, last + 1)]
        with self._lock:
            self._rate_hz, self._wanted = rate_hz, [one for one in tiles if one not in self._made]
            for tile in self._made.keys() & tiles:
                self._made.move_to_end(tile)
            ready = [picture for tile in tiles for picture in self._made.get(tile, [])]
            if not self._wanted:
                self._shown = ready
            elif not self._working:
                self._working = True
                threading.Thread(target=self._work, daemon=True).start()
        return list(dict.fromkeys([*self._shown, *ready]))

    def forget(self) -> None:
        """Drop every tile, as the source has changed."""
        with self._lock:
            self._made, self._wanted, self._shown = OrderedDict(), [], []

    def _work(self) -> None:
        while True:
            with self._lock:
                made = self._made
                if (tile := next((one for one in self._wanted if one not in made), None)) is None:
                    self._working = False
                    return
            try:
                pictures = self._make(tile)
            except (OSError, ValueError) as error:
                pictures, self.error = [], error
            with self._lock:
                made[tile] = pictures
                while (
                    sum(one.bins for one in made) * TILE_ROWS
                    > MAX_CELLS + 2 * SCREEN_ROWS * tile.bins
                ):
                    made.popitem(last=False)

    def _make(self, tile: Tile) -> list[Picture]:
        start_s, pictures = tile.span_s[0], []
        rows = [self._row(start_s + (k + 0.5) * tile.row_s, tile) for k in range(TILE_ROWS)]
        for band, group in groupby(rows, key=lambda row: row and row[0]):
            same = list(group)
            stop_s = start_s + len(same) * tile.row_s
            if band:
                power = np.array([row[1] for row in same if row])
                pictures.append(Picture(in_db(power), start_s, stop_s, *band))
            start_s = stop_s
        return pictures

    def _row(self, at_s: float, tile: Tile) -> tuple[tuple[float, float], Reals] | None:
        # Half a frame more than the row, so that no sample falls only on the window's tails.
        length = min(tile.row_s * self._rate_hz, MAX_ROW_SAMPLES) + tile.bins / 2
        reach_s = max(length, tile.bins + 2) / self._rate_hz / 2
        excerpt = self._source.read(at_s - reach_s, at_s + reach_s)
        if excerpt is None or not excerpt.start_s <= at_s <= excerpt.stop_s:
            return None
        samples, bins = excerpt.samples, tile.bins
        if len(samples) < bins:  # at an end, or at a lower rate
            samples = np.pad(samples, ((bins - len(samples)) // 2, (bins - len(samples) + 1) // 2))
        steps = math.ceil((len(samples) - bins - 2) / bins)
        hop = (len(samples) - bins) // steps if steps > 0 else bins
        return band_hz(excerpt.tuning, bins), spectra(samples, bins, hop).mean(axis=0)

"""Find signals in a stream, and hand each over once it has ended or has lasted a second."""

import itertools
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from mstff.detection.candidates import Candidate
from mstff.detection.config import DEFAULTS, DetectorConfig, Grid
from mstff.detection.search import Search
from mstff.detection.stream import Stream
from mstff.dsp.history import HistoryBuffer
from mstff.dsp.types import Samples

LEVEL_RANGE = 1e9  # float32 powers hold a change of amplitude by this factor, either way
WARM_UP_STEPS = 3  # seen before the first search, so that there is a floor


class Detector:
    """Searches at fixed positions of the stream, so its cutting into calls changes nothing.

    `tracks` numbers the signals. With `keep_samples`, each candidate has all of its samples.
    Without `every_snippet`, only one that is due for classification has a snippet.
    """

    def __init__(
        self,
        rate_hz: float,
        tracks: Iterator[int] | None = None,
        keep_samples: bool = False,
        config: DetectorConfig = DEFAULTS,
        every_snippet: bool = True,
    ) -> None:
        self._grid = Grid.for_stream(rate_hz)
        self.step_len = self._grid.step_len
        self._settings = config, tracks or itertools.count(), keep_samples, every_snippet
        self._origin = 0
        self._begin()

    def _begin(self) -> None:
        self._samples = HistoryBuffer(
            np.complex64, capacity=3 * self._grid.span_len // 2 + self._grid.overlap_len
        )
        self._search: Search | None = None
        self._gain, self._searched = 0.0, 0

    def push(self, samples: Samples) -> list[Candidate]:
        """Complex samples in; the signals, or pieces of them, that are now complete out."""
        found: list[Candidate] = []
        while len(samples):
            room = self.step_len - self._samples.stop % self.step_len
            self._samples.append(samples[:room])
            samples = samples[room:]
            steps, rest = divmod(self._samples.stop, self.step_len)
            if not rest and steps >= WARM_UP_STEPS:
                found += self._advance(ending=False)
        return found

    def flush(self) -> list[Candidate]:
        """End every signal. Samples pushed after this start afresh, on the same clock."""
        found = self._advance(ending=True) if self._samples.stop else []
        self._origin += self._samples.stop
        self._begin()
        return found

    def _advance(self, ending: bool) -> list[Candidate]:
        fresh = self._samples[self._searched : self._samples.stop]
        peak = _clean(fresh)
        if peak and self._search and not 1 / LEVEL_RANGE < peak * self._gain < LEVEL_RANGE:
            fresh = fresh.copy()
            self._samples.stop -= len(fresh)
            return self.flush() + self.push(fresh) + (self.flush() if ending else [])
        if self._search is None:
            grid = Grid.for_stream(self._grid.rate_hz, len(fresh)) if ending else self._grid
            self._gain = 1 / peak if peak else 0.0
            self._search = Search(Stream(grid, self._samples, self._gain or 1), *self._settings)
        self._searched = self._samples.stop
        found = self._search.step(peak, ending)
        return [self._placed(candidate) for candidate in found] if self._origin else found

    def _placed(self, candidate: Candidate) -> Candidate:
        piece = candidate.piece
        moved = replace(piece, start=piece.start + self._origin, stop=piece.stop + self._origin)
        return replace(candidate, piece=moved)


def _clean(samples: Samples) -> float:
    """Zero what is not finite, in place, and return the largest part."""
    parts = samples.view(np.float32)
    peak = max(float(parts.max(initial=0)), -float(parts.min(initial=0)))
    if np.isfinite(peak):
        return peak if peak > 1e-36 else 0.0
    samples[~np.isfinite(samples)] = 0
    return _clean(samples)

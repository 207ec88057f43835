"""Read any part of a recording, for a viewer."""

import tempfile
from bisect import bisect
from itertools import accumulate
from pathlib import Path
from typing import IO

import numpy as np

from mstff.dsp.types import Samples
from mstff.formats import raw
from mstff.formats.sidecars import recording_at
from mstff.formats.sources import READERS, Segment, kind_of, open_source, runs_of


class SeekableSegment:
    """An unbroken run of `length` samples, at `rate_hz` about `center_hz`.

    `run` is where a file holds them as I/Q. `spool` is that file, if it is a temporary one.
    """

    def __init__(self, segment: Segment, run: raw.Run, spool: IO[bytes] | None = None) -> None:
        self.rate_hz, self.center_hz = segment.rate_hz, segment.center_hz
        self._run, self._spool, self._size = run, spool, 2 * run.part.itemsize
        end, spans = run.path.stat().st_size, list(run.spans)
        self._offsets = [offset for offset, _ in spans]
        held = (max(end - at if count < 0 else min(count, end - at), 0) for at, count in spans)
        self._firsts = [0, *accumulate(count // self._size for count in held)]
        self.length = self._firsts[-1]

    def read(self, first: int, count: int) -> Samples:
        """`count` samples from sample `first` on, or as many as there are."""
        spans, stop = [], min(first + count, self.length)
        while first < stop:
            k = bisect(self._firsts, first) - 1
            taken = min(stop, self._firsts[k + 1]) - first
            offset = self._offsets[k] + (first - self._firsts[k]) * self._size
            spans.append((offset, taken * self._size))
            first += taken
        chunks = [
            pairs.view(np.complex64)[:, 0] for pairs in self._run._replace(spans=spans).frames()
        ]
        return np.concatenate([np.empty(0, np.complex64), *chunks])


def open_seekable(
    name: str, format: str | None, rate_hz: float | None, center_hz: float | None
) -> list[SeekableSegment]:
    """The file that `open_source` opens with these arguments. Plain I/Q is read where it lies.
    Compressed or real samples are first decoded into a temporary file."""
    segments, path = open_source(name, format, rate_hz, center_hz), recording_at(Path(name))
    runs = runs_of(path, kind := kind_of(path, format))[
        -len(segments) :
    ]  # empty ones at the start were left out
    return [
        SeekableSegment(segment, run)
        if run.layout == "iq" and kind not in READERS and not run.opener
        else _spooled(segment)
        for segment, run in zip(segments, runs, strict=True)
    ]


def _spooled(segment: Segment) -> SeekableSegment:
    spool = tempfile.NamedTemporaryFile(prefix="mstff-")  # noqa: SIM115  (the result owns it)
    for chunk in segment.chunks:
        spool.write(chunk.astype("<c8").tobytes())
    spool.flush()
    return SeekableSegment(segment, raw.run_of(Path(spool.name), "cf32"), spool)

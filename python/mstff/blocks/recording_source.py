import time
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np
import pmt
from gnuradio import gr

from mstff.blocks.runtime.base import WORK_DONE, Buffers, Guarded
from mstff.dsp.types import Samples
from mstff.errors import InputError
from mstff.formats.sidecars import recording_at
from mstff.formats.sources import Segment, open_source
from mstff.inference.tuning import Tuning
from mstff.simulation import example_band

EXAMPLE = "example"
PACE_S = 0.02  # of samples at a time, in real time: less than a frame of a display
MAX_LAG_S = 0.5  # after a longer hold-up, real time goes on from there instead of catching up


class recording_source(Guarded, gr.sync_block):
    """Play any recording that `mstff scan` opens, with its tuning as `rx_rate` and `rx_freq` tags.

    Args:
        path: the recording, or "example" for 2 s of a simulated band.
        sample_rate, center_freq: in Hz. They win over the file's own, unless they are 0.
        format: as for `--format`. If it is empty, the file's name tells.
        repeat: start again at the end.
        real_time: go at the sample rate, as a Throttle would. Else as fast as the flowgraph can.
    """

    def __init__(
        self,
        path: str | Path,
        sample_rate: float = 0.0,
        center_freq: float = 0.0,
        format: str = "",
        repeat: bool = False,
        real_time: bool = False,
    ) -> None:
        self._path, self._given = (
            str(path),
            (format or None, sample_rate or None, center_freq or None),
        )
        self._repeat, self._real_time, self._example = (
            repeat,
            real_time,
            cache(example_band.example_band),
        )
        if repeat and self._path != EXAMPLE and not recording_at(Path(path).expanduser()).is_file():
            raise InputError(f"cannot repeat {path}: name a file that exists, and not a pipe")
        segments = self._open()
        self.sample_rate, self.center_freq = segments[0].rate_hz, segments[0].center_hz
        gr.sync_block.__init__(self, "recording_source", None, [np.complex64])
        self._chunks = self._played(segments)
        self._left: Samples = np.empty(0, np.complex64)
        self._due = 0.0

    def _open(self) -> list[Segment]:
        if self._path == EXAMPLE:
            rate_hz = self._given[1] or example_band.RATE_HZ
            center_hz = self._given[2] or example_band.CENTER_HZ
            segments = [Segment(rate_hz, center_hz, iter([self._example()]))]
        else:
            segments = open_source(str(Path(self._path).expanduser()), *self._given)
        for segment in segments:
            Tuning(segment.rate_hz, segment.center_hz)  # which refuses nonsense
        return segments

    def _played(self, segments: list[Segment]) -> Iterator[Samples]:
        """Each segment's chunks. Its tags go on the next sample to be written."""
        while True:
            for segment in segments:
                self.sample_rate, self.center_freq = segment.rate_hz, segment.center_hz
                for key, hertz in (("rx_rate", segment.rate_hz), ("rx_freq", segment.center_hz)):
                    self.add_item_tag(
                        0, self.nitems_written(0), pmt.intern(key), pmt.from_double(hertz)
                    )
                yield from filter(len, segment.chunks)
            if not self._repeat:
                return
            segments = self._open()

    def work(self, input_items: Buffers, output_items: Buffers) -> int:
        if not len(self._left):
            if (chunk := next(self._chunks, None)) is None:
                return WORK_DONE
            self._left = chunk
        count = min(len(self._left), len(output_items[0]))
        if self._real_time:
            count, now = min(count, int(PACE_S * self.sample_rate) + 1), time.monotonic()
            began = self._due if now - self._due < MAX_LAG_S else now
            self._due = began + count / self.sample_rate
            time.sleep(max(self._due - now, 0))
        output_items[0][:count], self._left = self._left[:count], self._left[count:]
        return count

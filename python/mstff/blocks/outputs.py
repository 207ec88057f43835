"""Blocks that keep or pass on records. Each gives its PDUs out again, unchanged."""

import atexit
from pathlib import Path

from mstff.blocks.runtime.base import Responder
from mstff.blocks.runtime.messages import Pmt, record_from
from mstff.formats.outputs import Output
from mstff.formats.outputs.annotations import Annotations
from mstff.formats.outputs.clips import QUOTA_BYTES, Clips
from mstff.formats.outputs.feed import ADDRESS, Feed
from mstff.formats.outputs.log import Log


class _OutputSink(Responder):
    def __init__(self, output: Output) -> None:
        self.output = output
        super().__init__(type(self).__name__, "records", "out")

    def _answer(self, message: Pmt) -> list[Pmt]:
        self.output.write([record_from(message)])
        return [message]

    def _rest(self) -> None:
        self.output.close()


class log_sink(_OutputSink):
    """Add records to a `.jsonl` or `.csv` file."""

    def __init__(self, path: str | Path) -> None:
        super().__init__(Log(path))


class annotation_sink(_OutputSink):
    """Annotate the recording that a flowgraph plays, or that its File Sink writes."""

    def __init__(self, recording: str | Path, sample_rate: float, center_freq: float = 0.0) -> None:
        # A File Sink writes cf32, and no metadata that would say so.
        format = "cf32" if Path(recording).suffix == ".sigmf-data" else None
        super().__init__(Annotations(recording, sample_rate, center_freq, format))


class clip_sink(_OutputSink):
    """Keep each signal's I/Q as SigMF, from a scanner that keeps samples."""

    def __init__(self, folder: str | Path, quota_bytes: float = QUOTA_BYTES) -> None:
        super().__init__(Clips(folder, quota_bytes))


class json_publisher(_OutputSink):
    """Publish records as JSON over ZeroMQ."""

    def __init__(self, address: str = ADDRESS, sensor: str = "mstff") -> None:
        super().__init__(Feed(address, sensor))
        atexit.register(self.output.close)

    def _rest(self) -> None:
        if self._ended():  # subscribers would miss records if `lock` closed the socket
            super()._rest()

from pathlib import Path

from mstff.blocks.runtime.output_sink import OutputSink
from mstff.formats.outputs.clips import QUOTA_BYTES, Clips


class clip_sink(OutputSink):
    """Keep each signal's I/Q as SigMF, from a scanner that keeps samples."""

    def __init__(self, folder: str | Path, quota_bytes: float = QUOTA_BYTES) -> None:
        super().__init__(Clips(folder, quota_bytes))

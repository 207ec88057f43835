from pathlib import Path

from mstff.blocks.runtime.output_sink import OutputSink
from mstff.formats.outputs.annotations import Annotations


class annotation_sink(OutputSink):
    """Annotate the `recording` that a flowgraph plays, or that its File Sink writes.

    `sample_rate` and `center_freq` are the recording's own, in Hz.
    """

    def __init__(self, recording: str | Path, sample_rate: float, center_freq: float = 0.0) -> None:
        # A File Sink writes cf32, and no metadata that would say so.
        format = "cf32" if Path(recording).suffix == ".sigmf-data" else None
        super().__init__(Annotations(recording, sample_rate, center_freq, format))

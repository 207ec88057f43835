from pathlib import Path

from mstff.blocks.runtime.output_sink import OutputSink
from mstff.formats.outputs.clips import QUOTA_BYTES, Clips


class clip_sink(OutputSink):
    """Keep each signal's samples as a file in `folder`, from a scanner, which then keeps them.

    `format` is the files' extension, such as `cu8`. `clip_rate` is theirs, in Hz; 0 leaves it to
    each signal's width.
    """

    def __init__(
        self,
        folder: str | Path,
        quota_bytes: float = QUOTA_BYTES,
        format: str = "sigmf",
        clip_rate: float = 0.0,
    ) -> None:
        super().__init__(Clips(folder, quota_bytes, format, clip_rate or None))

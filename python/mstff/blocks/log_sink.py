from pathlib import Path

from mstff.blocks.runtime.output_sink import OutputSink
from mstff.formats.outputs.log import Log
from mstff.formats.outputs.stamp import Origin


class log_sink(OutputSink):
    """Add records to the `.jsonl` or `.csv` file at `path`, naming `source` in each."""

    def __init__(self, path: str | Path, source: str = "flowgraph") -> None:
        super().__init__(Log(path, Origin(source)))

import atexit

from mstff.blocks.runtime.output_sink import OutputSink
from mstff.formats.outputs.feed import ADDRESS, Feed
from mstff.formats.outputs.stamp import Origin


class json_publisher(OutputSink):
    """Publish records as JSON on a ZeroMQ PUB socket at `address`, naming `sensor` in each."""

    def __init__(self, address: str = ADDRESS, sensor: str = "mstff") -> None:
        super().__init__(Feed(address, sensor, Origin("flowgraph")))
        atexit.register(self.output.close)

    def _rest(self) -> None:
        if self._ended():  # subscribers would miss records if `lock` closed the socket
            super()._rest()

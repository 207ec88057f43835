"""What the blocks that keep or pass on records share."""

from mstff.blocks.runtime.base import Responder
from mstff.blocks.runtime.messages import Pmt, record_from
from mstff.formats.outputs import Output


class OutputSink(Responder):
    """Writes each record to `output`, and then gives its PDU out again, unchanged."""

    def __init__(self, output: Output) -> None:
        self.output = output
        super().__init__(type(self).__name__, "records", "out")

    def _answer(self, message: Pmt) -> list[Pmt]:
        self.output.write([record_from(message)])
        return [message]

    def _rest(self) -> None:
        self.output.close()

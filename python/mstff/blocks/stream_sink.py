"""The common part of blocks that take a complex stream and give only PDUs."""

from collections.abc import Callable
from typing import Any

import numpy as np
from gnuradio import gr

from mstff.blocks.base import Buffers, Publisher
from mstff.blocks.messages import Pmt
from mstff.blocks.retuning import Retuning, Tunable, Tuned


class StreamSink(Tuned, Publisher, gr.basic_block):
    def __init__(
        self,
        name: str,
        port: str,
        retuning: Retuning,
        stage: Tunable[Any],
        to_pdu: Callable[..., Pmt],
    ) -> None:
        gr.basic_block.__init__(self, name, [np.complex64], None)
        self._retuning, self._stage, self._to_pdu = retuning, stage, to_pdu
        self._enlarge_input()
        self._open_port(port)

    def forecast(self, noutput_items: int, ninputs: int) -> list[int]:
        return [self.history()]

    def general_work(self, input_items: Buffers, output_items: Buffers) -> int:
        found = self._retuning.feed(self, self._fresh(input_items[0]), self._stage)
        self._publish(map(self._to_pdu, found))
        return 0

    def _last_messages(self) -> list[Pmt]:
        return [self._to_pdu(item) for item in self._stage.retune()]

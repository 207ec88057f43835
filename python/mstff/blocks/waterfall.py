import threading
from collections import deque
from typing import TYPE_CHECKING

import numpy as np
import pmt
from gnuradio import gr

from mstff.blocks.runtime.base import Buffers, LargeInput
from mstff.blocks.runtime.messages import Pmt, record_from
from mstff.blocks.runtime.retuning import Retuning, Tuned
from mstff.live.waterfall import Picture, Waterfall
from mstff.records import Record

if TYPE_CHECKING:
    from mstff.gui.widget import WaterfallWidget

MAX_RECORDS = 1000


class waterfall(Tuned, LargeInput, gr.basic_block):
    """A live waterfall with a box on each signal. Give it a scanner's input, and its records."""

    def __init__(self, sample_rate: float, center_freq: float = 0.0, seconds: float = 10.0) -> None:
        self._retuning = Retuning(sample_rate, center_freq)
        self._waterfall = Waterfall(self._retuning.initial, seconds)
        self._records: deque[Record] = deque(maxlen=MAX_RECORDS)
        self._lock = threading.Lock()
        gr.basic_block.__init__(self, "waterfall", [np.complex64], None)
        self._enlarge_input()
        self.message_port_register_in(pmt.intern("records"))
        self.set_msg_handler(pmt.intern("records"), self.handle)

    def widget(self) -> "WaterfallWidget":
        from mstff.gui.widget import WaterfallWidget  # flowgraphs without a screen need no Qt

        return WaterfallWidget(self.look)

    def look(self) -> tuple[Picture, list[Record]]:
        with self._lock:
            return self._waterfall.picture(), list(self._records)

    def handle(self, message: Pmt) -> None:
        with self._reporting(), self._lock:
            self._records.append(Record._make(record_from(message)))  # without any samples

    def general_work(self, input_items: Buffers, output_items: Buffers) -> int:
        with self._lock:
            self._retuning.feed(self, self._fresh(input_items[0]), self._waterfall)
        return 0

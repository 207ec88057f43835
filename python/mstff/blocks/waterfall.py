from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pmt
from gnuradio import gr

from mstff.blocks.runtime.base import Buffers, LargeInput
from mstff.blocks.runtime.display import Display
from mstff.blocks.runtime.messages import Pmt, record_from
from mstff.blocks.runtime.retuning import Retuning, Tuned
from mstff.classification.classifier import SIGNAL_MODEL, SignalClassifier
from mstff.errors import InputError
from mstff.live.band import LiveBand
from mstff.live.waterfall import FFT_SIZE

if TYPE_CHECKING:
    from mstff.gui.widget import WaterfallWidget

FREQ = pmt.intern("freq")


class waterfall(Tuned, Display, LargeInput, gr.basic_block):
    """A live waterfall with a box on each signal. Give it a scanner's input, and its records.

    `sample_rate` and `center_freq` are in Hz, and a screen holds `seconds`. `model` gives a
    selected signal's likeliest classes. As with GNU Radio's Qt sinks, a double click sends
    `("freq" . Hz)` from the `freq` port, and such a message sets the centre frequency.
    """

    def __init__(
        self,
        sample_rate: float,
        center_freq: float = 0.0,
        seconds: float = 10.0,
        fft_size: int = FFT_SIZE,
        model: str = SIGNAL_MODEL,
    ) -> None:
        self._retuning, self._model = Retuning(sample_rate, center_freq), model
        self.band = LiveBand(self._retuning.initial, seconds, fft_size)
        gr.basic_block.__init__(self, "waterfall", [np.complex64], None)
        self._enlarge_input()
        self._open_inlet("records")
        self.message_port_register_in(FREQ)
        self.set_msg_handler(FREQ, self.handle_freq)
        self.message_port_register_out(FREQ)

    def widget(self) -> "WaterfallWidget":
        """A new Qt widget that shows this block."""
        from mstff.gui.widget import WaterfallWidget  # flowgraphs without a screen need no Qt

        widget = WaterfallWidget(self.band, partial(SignalClassifier, self._model), self.catch_up)
        widget.tuned.connect(self._send_freq)
        return widget

    def _send_freq(self, hertz: float) -> None:
        self.message_port_pub(FREQ, pmt.cons(FREQ, pmt.from_double(hertz)))

    def handle_freq(self, message: Pmt) -> None:
        """Take a pair that ends in the new centre frequency, in Hz."""
        with self._reporting():
            if not pmt.is_pair(message) or not pmt.is_number(pmt.cdr(message)):
                raise InputError("this message is not a frequency: send a pair, as (freq . 1e8)")
            self.set_center_freq(pmt.to_double(pmt.cdr(message)))

    def _take(self, message: Pmt) -> None:
        self.band.signals.write([record_from(message)])

    def general_work(self, input_items: Buffers, output_items: Buffers) -> int:
        self._retuning.feed(self, self._fresh(input_items[0]), self.band)
        return 0

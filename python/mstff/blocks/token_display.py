from collections import deque
from typing import TYPE_CHECKING, Any

import numpy as np
import pmt
from gnuradio import gr

from mstff.blocks.runtime.display import Display
from mstff.blocks.runtime.messages import Pmt
from mstff.dsp.types import Reals
from mstff.errors import InputError

if TYPE_CHECKING:
    from mstff.gui.tokens import TokenWidget

MAX_BURSTS = 16


class token_display(Display, gr.basic_block):
    """Show the tokens of the latest `bursts` from a `burst_tokenizer`, each as an image."""

    def __init__(self, bursts: int = 4) -> None:
        if not 1 <= bursts <= MAX_BURSTS:
            raise InputError(f"cannot show {bursts} bursts: give 1 to {MAX_BURSTS}")
        self._count = int(bursts)
        self._bursts: deque[tuple[dict[str, Any], Reals]] = deque(maxlen=self._count)
        gr.basic_block.__init__(self, "token_display", None, None)
        self._open_inlet("tokens")

    def widget(self) -> "TokenWidget":
        """A new Qt widget that shows this block."""
        from mstff.gui.tokens import TokenWidget  # flowgraphs without a screen need no Qt

        return TokenWidget(self._look, self._count)

    def _look(self) -> list[tuple[dict[str, Any], Reals]]:
        self.catch_up()
        return list(self._bursts.copy())

    def _take(self, message: Pmt) -> None:
        is_pdu = pmt.is_pair(message) and pmt.is_f32vector(pmt.cdr(message))
        fields = pmt.to_python(pmt.car(message)) if is_pdu else None
        if not isinstance(fields, dict) or not {"tokens", "width"} <= fields.keys():
            raise InputError("this message holds no tokens: connect a burst tokenizer")
        if not fields.get("background"):  # the detector's look at the whole band
            values = np.array(pmt.f32vector_elements(pmt.cdr(message)), np.float32)
            self._bursts.append((fields, values.reshape(fields["tokens"], fields["width"])))

from collections import deque
from typing import TYPE_CHECKING

import pmt
from gnuradio import gr

from mstff.blocks.runtime.display import Display
from mstff.blocks.runtime.messages import Pmt, record_from
from mstff.errors import InputError
from mstff.records import Record

if TYPE_CHECKING:
    from mstff.gui.verdict import VerdictWidget

MAX_HISTORY = 10_000


class verdict_display(Display, gr.basic_block):
    """Show the latest record's verdict, its class probabilities, and the SNR of `history` records.

    A record that has no probabilities, as a scanner's, gets each name's share of that history.
    """

    def __init__(self, history: int = 100) -> None:
        if not 1 <= history <= MAX_HISTORY:
            raise InputError(f"a history of {history} records: give 1 to {MAX_HISTORY}")
        self._history = int(history)
        self._verdicts: deque[tuple[Record, dict[str, float]]] = deque(maxlen=self._history)
        gr.basic_block.__init__(self, "verdict_display", None, None)
        self._open_inlet("records")

    def widget(self) -> "VerdictWidget":
        """A new Qt widget that shows this block."""
        from mstff.gui.verdict import VerdictWidget  # flowgraphs without a screen need no Qt

        return VerdictWidget(self._look, self._history)

    def _look(self) -> list[tuple[Record, dict[str, float]]]:
        self.catch_up()
        return list(self._verdicts.copy())

    def _take(self, message: Pmt) -> None:
        record, fields = Record._make(record_from(message)), pmt.to_python(pmt.car(message))
        names, chances = str(fields.get("classes", "")).split(","), fields.get("probabilities", ())
        known = len(names) == len(chances)
        self._verdicts.append(
            (record, dict(zip(names, map(float, chances), strict=True)) if known else {})
        )

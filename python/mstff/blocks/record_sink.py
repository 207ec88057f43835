from collections.abc import Callable

from mstff.blocks.runtime.base import Responder
from mstff.blocks.runtime.messages import Pmt, record_from
from mstff.records import Record


class record_sink(Responder):
    """Hand each record to a Python function. For programs; Companion has `record_printer`."""

    def __init__(self, on_record: Callable[[Record], object]) -> None:
        self._on_record = on_record
        super().__init__("record_sink", "records", "out")

    def _answer(self, message: Pmt) -> list[Pmt]:
        self._on_record(record_from(message))
        return [message]

import sys

import pmt

from mstff.blocks.runtime.base import Responder
from mstff.blocks.runtime.messages import REQUIRED_FIELDS, Pmt, record_from
from mstff.errors import InputError
from mstff.formats.outputs.table import HEADER, printable, row


class record_printer(Responder):
    """Print records on the console, as the table of `mstff scan`, and pass them on.

    An answer from `ask` is printed in words, above its signals. Of any other PDU, the text is.
    """

    def __init__(self) -> None:
        self._headed = False
        super().__init__("record_printer", "records", "out")

    def _answer(self, message: Pmt) -> list[Pmt]:
        fields = pmt.to_python(pmt.car(message)) if pmt.is_pair(message) else None
        if not isinstance(fields, dict):
            raise InputError("this message is not a PDU: connect a scanner or a classifier")
        lines, records = [], [message]
        if not fields.keys() >= REQUIRED_FIELDS:
            texts = sorted(((k, v) for k, v in fields.items() if isinstance(v, str)), key=_order)
            lines = [f"{printable(key)}: {printable(text)}\n" for key, text in texts]
            records = [
                pmt.cons(pmt.to_pmt(one), pmt.PMT_NIL) for one in fields.get("signals") or ()
            ]
            self._headed = False
        if records and not self._headed:
            lines.append(HEADER + "\n")
            self._headed = True
        sys.stdout.write("".join([*lines, *(row(record_from(one)) for one in records)]))
        sys.stdout.flush()
        return [message]


def _order(item: tuple[str, str]) -> tuple[bool, str]:
    return item[0] != "question", item[0]

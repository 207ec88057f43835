"""Places that keep or pass on records."""

from collections.abc import Sequence
from typing import Protocol

from mstff.records import Record


class Output(Protocol):
    def write(self, records: Sequence[Record]) -> None: ...

    def close(self) -> None:
        """Leave everything whole. A later `write` carries on."""

"""A log of records, as JSON Lines or CSV, that only ever grows by whole lines."""

import csv
import io
import json
import os
from collections.abc import Iterable, Sequence
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

from mstff.errors import InputError
from mstff.formats.atomic import check_target
from mstff.records import Record

VERSION = 1
COLUMNS = (*Record._fields, "time", "version")
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def stamped(record: Record) -> dict[str, Any]:
    """With the time at which it is written."""
    now = datetime.now(timezone.utc).isoformat(timespec="milliseconds")
    return dict(zip(COLUMNS, (*record, now, VERSION), strict=True))


class Log:
    """An existing log is added to."""

    def __init__(self, path: str | Path) -> None:
        self._path = Path(path).expanduser()
        if (suffix := self._path.suffix.lower()) not in (".csv", ".jsonl", ".ndjson"):
            raise InputError(f"cannot tell the format of {path}: end it in .jsonl or .csv")
        check_target(self._path, overwrite=True)
        self._is_csv = suffix == ".csv"
        header = _csv([COLUMNS]) if self._is_csv else ""
        with open(self._path, "a+b") as file:
            file.seek(0)
            start = file.read(4096).decode("utf-8-sig", "replace")
            file.seek(max(file.seek(0, os.SEEK_END) - 1, 0))
            unfinished = file.read(1) not in (b"", b"\n")
        if start and not start.startswith(header.strip() or '{"id": '):
            raise InputError(f"{path} holds something else than our records: choose another log")
        self._append("\n" * unfinished if start else header)

    def write(self, records: Sequence[Record]) -> None:
        rows = list(map(stamped, records))
        if self._is_csv:
            self._append(_csv([map(_inert, row.values()) for row in rows]))
        else:
            self._append("".join(json.dumps(row) + "\n" for row in rows))

    def close(self) -> None:
        """Nothing is held back."""

    def _append(self, text: str) -> None:
        data = text.encode()
        with open(self._path, "ab", buffering=0) as file:
            size = file.tell()
            try:
                while data:
                    data = data[file.write(data) :]
            except OSError as error:  # a full disk must not leave half a line
                file.truncate(size)
                raise OSError(error.errno, error.strerror, str(self._path)) from error


def _csv(rows: Iterable[Iterable[object]]) -> str:
    csv.writer(text := io.StringIO()).writerows(rows)
    return text.getvalue()


def _inert(value: object) -> object:
    """A spreadsheet would run text that starts like a formula."""
    return f"'{value}" if isinstance(value, str) and value.startswith(FORMULA_STARTS) else value

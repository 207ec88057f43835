"""A log of records, as JSON Lines or CSV, that only ever grows by whole lines."""

import csv
import io
import json
import os
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

from mstff.errors import InputError
from mstff.formats import log_tables
from mstff.formats.atomic import appending, check_target, naming, writing
from mstff.formats.log_tables import COLUMNS, Header
from mstff.formats.logs import SUFFIXES
from mstff.formats.outputs.stamp import Origin
from mstff.records import Record

PEEK_BYTES = 1 << 14  # of either end of a log: enough for its header and some rows


class Log:
    """Adds records to the `.csv` or `.jsonl` file at `path`, stamped by `origin`.

    Several runs may share a log. Rows follow the columns, delimiter and decimal mark that the file
    has at the time, and columns that it lacks are added at the right.
    """

    def __init__(self, path: str | Path, origin: Origin | None = None) -> None:
        self._path, self._origin = Path(path).expanduser(), origin or Origin()
        if (suffix := self._path.suffix.lower()) not in SUFFIXES:
            raise InputError(f"cannot tell the format of {path}: end it in .jsonl or .csv")
        check_target(self._path, overwrite=True)
        self._is_csv, self._decimal_mark = suffix == ".csv", "."
        self._header = Header(1, ",", list(COLUMNS))
        self._left: tuple[int, ...] = ()  # how we last left the file
        self.write([])

    def write(self, records: Sequence[Record]) -> None:
        """Add these, all or none."""
        rows = list(map(self._origin.stamped, records))
        with naming(self._path):
            if not (self._appended(rows) or self._appended(rows)):
                raise InputError(f"{self._path} has a damaged header: fix it, or choose another")

    def close(self) -> None:
        """Nothing is held back."""

    def _appended(self, rows: list[dict[str, Any]]) -> bool:
        """False if the file had first to be replaced by one with more columns."""
        with appending(self._path) as file:
            text = "" if _state(file) == self._left else self._resumed(file)
            if missing := [name for name in COLUMNS if name not in self._header.names]:
                _widen(self._path, self._header, missing)
                return False
            if self._is_csv:
                text += self._csv([[row.get(name) for name in self._header.names] for row in rows])
            else:
                text += "".join(json.dumps(row) + "\n" for row in rows)
            _append(file, text.encode(errors="backslashreplace"))
            self._left = _state(file)
        return True

    def _resumed(self, file: BinaryIO) -> str:
        """Take up the file's style. Gives what must come before the next row."""
        size = os.fstat(file.fileno()).st_size
        start = os.pread(file.fileno(), PEEK_BYTES, 0).decode("utf-8-sig", "replace").lstrip(" ")
        if not start.strip():
            self._header, self._decimal_mark = Header(1, ",", list(COLUMNS)), "."
            return self._csv([COLUMNS]) if self._is_csv else ""
        lines = io.StringIO(start, newline="")
        if self._is_csv and "\0" not in start and (header := log_tables.header_in(lines)):
            rows = islice(
                csv.DictReader(lines, header.names, restval="", delimiter=header.delimiter), 20
            )
            commas = any(map(log_tables.has_decimal_commas, rows))
            self._header, self._decimal_mark = header, "," if commas else "."
            ours = set(log_tables.REQUIRED) <= set(header.names)
        else:
            ours = not self._is_csv and start.lstrip()[0] == "{" and '"center_hz"' in start
        if not ours:
            raise InputError(
                f"{self._path} is not a log of ours, in UTF-8 and with all its columns: "
                "choose another path"
            )
        last = os.pread(file.fileno(), PEEK_BYTES, max(size - PEEK_BYTES, 0))
        if last.endswith((b"\n", b"\r")):
            return ""
        return '"' * (self._is_csv and last.splitlines()[-1].count(b'"') % 2) + "\n"

    def _csv(self, rows: Sequence[Sequence[object]]) -> str:
        writer = csv.writer(text := io.StringIO(), delimiter=self._header.delimiter)
        writer.writerows(map(self._cell, row) for row in rows)
        return text.getvalue()

    def _cell(self, value: object) -> object:
        if isinstance(value, float):
            return str(value).replace(".", self._decimal_mark)
        if isinstance(value, dict):
            return json.dumps(value) if value else None
        return log_tables.inert(value) if isinstance(value, str) else value


def _state(file: BinaryIO) -> tuple[int, ...]:
    status = os.fstat(file.fileno())
    return status.st_ino, status.st_size, status.st_mtime_ns


def _append(file: BinaryIO, data: bytes) -> None:
    size = file.seek(0, os.SEEK_END)
    try:
        while data:
            data = data[file.write(data) :]
    except OSError:  # a full disk must not leave half a line
        file.truncate(size)
        raise


def _widen(path: Path, header: Header, names: list[str]) -> None:
    """Add empty columns at the right. Every byte that was there stays."""
    with open(path, encoding="latin-1", newline="") as old, writing(path) as new:
        quotes = 0
        for number, line in enumerate(old, 1):
            text = line.rstrip("\r\n")
            quotes += text.count('"')
            cells = names if number == header.line else [""] * len(names)
            if number == header.line or (number > header.line and text and quotes % 2 == 0):
                line = header.delimiter.join([text, *cells]) + line[len(text) :]
            new.write(line.encode("latin-1"))

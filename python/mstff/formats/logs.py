"""Read a log of records back: CSV or JSON Lines, of any version, streamed in bounded memory."""

import csv
import logging
import re
from collections.abc import Iterator
from datetime import datetime, timezone
from functools import lru_cache, partial
from pathlib import Path
from typing import Annotated, Any, NamedTuple, TextIO

import msgspec

from mstff.classes import FAMILIES
from mstff.errors import InputError, check_version
from mstff.formats import log_tables
from mstff.formats.outputs.stamp import VERSION
from mstff.formats.schema import Finite, NonNegative, Probability
from mstff.records import NO_PARAMETERS, Parameters, Record

SUFFIXES = (".csv", ".jsonl", ".ndjson")
MAX_LINE_CHARS = 1 << 16  # a record takes about 400
MAX_CLOSED_IDS = 4096  # remembered of each run in a log that does not name its runs
TRUTHS = {  # as spreadsheets spell them in the larger languages
    **dict.fromkeys(["true", "wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar"], "true"),
    **dict.fromkeys(["false", "falsch", "faux", "falso", "onwaar"], "false"),
}
GROUPED = {  # numbers with marks between thousands, by their decimal mark
    ".": re.compile(r"-?[1-9]\d{0,2}(?:[,\s]\d{3})+(?:\.\d+)?"),
    ",": re.compile(r"-?[1-9]\d{0,2}(?:[.\s]\d{3})+(?:,\d+)?"),
}

LABELS = {label.casefold(): label for label in FAMILIES}
QUANTITY = re.compile(r"-?(?:0|[1-9]\d*)(?:\.\d+)?(?:e[-+]?\d+)?")

Measurements = dict[str, int | float | str | bool | None]


class Entry(NamedTuple):
    """One line of a log. A signal is the entries that share a `run` and a `record.id`."""

    record: Record
    time_s: float | None  # when the record's signal began, in seconds since 1970, if the log says
    source: str  # the file or radio; empty if the log does not say
    run: str  # one for each scan; made up from the log's path if the log does not say


class _Line(msgspec.Struct, gc=False):
    id: Annotated[int, msgspec.Meta(ge=0)]
    final: bool
    start_s: Finite
    duration_s: NonNegative
    center_hz: Finite
    bandwidth_hz: NonNegative
    snr_db: Finite
    label: str
    family: str
    confidence: Probability
    power_dbfs: Finite | None = None
    symbol_rate_hz: NonNegative | None = None
    parameters: Measurements | None = None
    protocol: str | None = None
    time: datetime | None = None
    version: int = VERSION
    source: str = ""
    run: str = ""


def is_log(path: str | Path) -> bool:
    """Whether its name is that of a log."""
    return Path(path).suffix.lower() in SUFFIXES


def read_log(path: str | Path) -> Iterator[Entry]:
    """The entries of a log, or of what `scan --json` printed, in the file's order.

    A line that a kill cut short is passed over with a warning. Any other that is not a record
    raises InputError, which names the line and the value.
    """
    path, runs = Path(path).expanduser(), 1
    closed: set[int] = set()
    with open(path, encoding="utf-8-sig", newline="") as file:
        reader = _Reader(path, file)
        for one in reader.lines():
            if one.version > VERSION:
                check_version(path, "log", one.version, VERSION)
            record = Record(
                *(one.id, one.final, one.start_s, one.duration_s, one.center_hz, one.bandwidth_hz),
                *(one.snr_db, _label(one.label), _text(one.family).upper(), one.confidence),
                *(one.power_dbfs, one.symbol_rate_hz),
                _parameters(one.parameters) if one.parameters else NO_PARAMETERS,
                _text(one.protocol) if one.protocol else None,
            )
            time_s = None
            if when := one.time:
                time_s = (when if when.tzinfo else when.replace(tzinfo=timezone.utc)).timestamp()
                if one.version == 1:  # which gave the time of writing
                    time_s -= one.duration_s
            if not (run := _text(one.run)):
                if one.id in closed:  # ids start again with each run
                    runs, closed = runs + 1, set()
                if one.final and len(closed) < MAX_CLOSED_IDS:
                    closed.add(one.id)
                run = f"{path}#{runs}"
            yield Entry(record, time_s, _text(one.source), run)


@lru_cache(1024)
def _text(cell: str) -> str:
    return log_tables.text_of(cell.strip())


@lru_cache(1024)
def _label(cell: str) -> str:
    """Our own classes as we spell them. A user's stay as they are."""
    return LABELS.get(_text(cell).casefold(), _text(cell))


def _parameters(fields: Measurements) -> Parameters:
    for key, value in fields.items():
        if isinstance(value, str) and QUANTITY.fullmatch(value):  # a number saved as text
            fields[key] = float(value)
    return Parameters(fields)


class _Reader:
    """Parses a log's lines, and knows which one it is at."""

    def __init__(self, path: Path, file: TextIO) -> None:
        self._path, self._file, self._number, self._cut = path, file, 0, 0
        self._decimal_mark = "."

    def lines(self) -> Iterator[_Line]:
        try:
            yield from self._csv() if self._path.suffix.lower() == ".csv" else self._json()
        except UnicodeDecodeError as error:
            raise InputError(f"{self._path} is not UTF-8 text: save it as UTF-8") from error
        except (msgspec.MsgspecError, csv.Error, RecursionError) as error:
            raise InputError(
                f"line {self._number} of {self._path} is not a record ({error}): fix or delete it"
            ) from error
        if self._cut:
            note = "mstff: lines of %r that were cut short, and are left out: %d"
            logging.getLogger("mstff").warning(note, str(self._path), self._cut)

    def _texts(self) -> Iterator[str]:
        for line in iter(partial(self._file.readline, MAX_LINE_CHARS), ""):
            self._number += 1
            if len(line) == MAX_LINE_CHARS:
                raise csv.Error(f"it has over {MAX_LINE_CHARS:,} characters")
            yield line

    def _json(self) -> Iterator[_Line]:
        decode = msgspec.json.Decoder(_Line, strict=False).decode
        for line in self._texts():
            try:
                yield decode(line)
            except msgspec.ValidationError:
                yield self._mended(msgspec.json.decode(line, type=dict))
            except msgspec.DecodeError as error:
                unclosed = "truncated" in str(error) or not line.rstrip().endswith(("}", "},"))
                if line.startswith("{") and unclosed:
                    self._cut += 1
                elif line.strip():
                    raise

    def _csv(self) -> Iterator[_Line]:
        if not (header := log_tables.header_in(texts := self._texts())):
            raise InputError(f"{self._path} is not a log: it has no columns id and center_hz")
        if missing := [name for name in log_tables.REQUIRED if name not in header.names]:
            raise InputError(f"{self._path} has no column {missing[0]}: put it back")
        names, measurements = header.names, msgspec.json.Decoder(Measurements).decode
        for row in csv.reader(texts, delimiter=header.delimiter, skipinitialspace=True):
            cells: dict[str, Any] = {name: cell for name, cell in zip(names, row) if cell}  # noqa: B905
            if len(row) < len(names) and "id" in cells and _is_cut(cells, names):
                self._cut += 1
                continue
            if "parameters" in cells:
                cells["parameters"] = measurements(cells["parameters"])
            try:
                yield msgspec.convert(cells, _Line, strict=False)
            except msgspec.ValidationError:
                if any(map(str.strip, row)) and row != list(log_tables.COLUMNS[: len(row)]):
                    yield self._mended(cells)

    def _mended(self, fields: dict[str, Any]) -> _Line:
        """The slow way, for a line whose values are spelt as in a spreadsheet."""
        cells = {name: value.strip() for name, value in fields.items() if isinstance(value, str)}
        if log_tables.has_decimal_commas(cells):
            self._decimal_mark = ","
        elif "." in cells.get("confidence", ""):
            self._decimal_mark = "."
        mended: dict[str, Any] = {name: cell or None for name, cell in cells.items()}
        for name in (*log_tables.NUMBERS, "id", "version"):
            if cell := cells.get(name):
                mended[name] = _number(cell, self._decimal_mark)
        if final := cells.get("final"):
            mended["final"] = TRUTHS.get(final.lower(), final)
        try:
            given = {name: v for name, v in (fields | mended).items() if v is not None}
            return msgspec.convert(given, _Line, strict=False)
        except msgspec.ValidationError as error:
            cause, _, name = str(error).rstrip("`").partition(" - at `$.")
            if name == "time":
                cause = "write it as 2024-01-31T12:00:00Z"
            elif name in log_tables.NUMBERS:
                cause = "give a plain number" + (" from 0 to 1" if name == "confidence" else "")
            raise msgspec.ValidationError(
                f"{name} is {fields[name]!r:.60}; {cause}" if name in fields else str(error)
            ) from None


def _is_cut(cells: dict[str, Any], names: list[str]) -> bool:
    """Whether a row that lacks columns is anything but a whole one of version 1."""
    return cells["id"].isdigit() and "version" in names and cells.get("version") != "1"


def _number(cell: str, decimal_mark: str) -> str:
    """As JSON spells it."""
    cell = cell.replace("\N{MINUS SIGN}", "-").removeprefix("+")
    if GROUPED[decimal_mark].fullmatch(cell):
        cell = re.sub(rf"[^-\d{decimal_mark}]", "", cell)
    return cell.replace(decimal_mark, ".")

"""A CSV log's header and cells, as we write them and as spreadsheets save them again."""

import csv
import re
from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

from mstff.records import Record

REQUIRED = tuple(name for name in Record._fields if name not in Record._field_defaults)
# New columns go last, so that a log of version 1 needs only a longer header.
COLUMNS = (*REQUIRED, "time", "version", *Record._field_defaults, "source", "run")
NUMBERS = (*REQUIRED[2:7], "confidence", "power_dbfs", "symbol_rate_hz")
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
MAX_TITLE_LINES = 20  # that people put above the header
DECIMAL_COMMA = re.compile(r"(?:^-?0,\d+|,\d{1,2}|,\d{4,})(?:e[-+]?\d+)?$", re.IGNORECASE)


class Header(NamedTuple):
    """The line that names a CSV log's columns."""

    line: int  # counted from 1
    delimiter: str
    names: list[str]  # as we spell them


def header_in(lines: Iterable[str]) -> Header | None:
    """The header, if the first lines have one. `lines` is read no further than that."""
    for number, line in enumerate(islice(lines, MAX_TITLE_LINES), 1):
        delimiter = max(",;\t", key=line.count)
        cells = next(csv.reader([line[:4096]], delimiter=delimiter, skipinitialspace=True), [])
        names = ["_".join(cell.lower().split()) for cell in cells]
        if {"id", "center_hz"} <= set(names) and line.count('"') % 2 == 0:
            return Header(number, delimiter, names)
    return None


def has_decimal_commas(cells: dict[str, str]) -> bool:
    """Whether some number in this row has a comma that cannot be one between thousands."""
    return any(DECIMAL_COMMA.search(cells.get(name, "")) for name in NUMBERS)


def inert(text: str) -> str:
    """`text` as a cell. A spreadsheet would run one that starts like a formula."""
    return f"'{text}" if text.startswith(FORMULA_STARTS) else text


def text_of(cell: str) -> str:
    """What `inert` was given."""
    return cell[1:] if cell[:1] == "'" and cell[1:2] in FORMULA_STARTS else cell

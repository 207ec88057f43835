"""Records on standard output, as a table or as JSON Lines."""

import json
import sys
from collections.abc import Iterable
from functools import cache

from mstff.records import Record

HEADER = (
    "   id   start s  length s        centre Hz     width Hz  SNR dB"
    "  family   label     confidence    dBFS        baud  protocol      details"
)


def printable(name: str) -> str:
    """`name`, quoted if it could steer the terminal. Users name classes and protocols."""
    return name if name.isprintable() else repr(name)


def row(r: Record) -> str:
    """A line of the table under HEADER. What was not measured is a dash."""
    place = f"{r.start_s:9.4f} {r.duration_s:9.4f} {r.center_hz:16,.0f} {r.bandwidth_hz:12,.0f}"
    power = "-" if r.power_dbfs is None else f"{r.power_dbfs:.1f}"
    verdict = f"{r.family:8} {printable(r.label):9} {r.confidence:10.2f}"
    baud = "-" if r.symbol_rate_hz is None else _figure(r.symbol_rate_hz)
    details = [f"{key}={_figure(value)}" for key, value in r.parameters.items()]
    line = (
        f"{r.id:5} {place} {r.snr_db:7.1f}  {verdict} {power:>7} {baud:>11}  "
        f"{printable(r.protocol or '-'):13} {' '.join(details)}"
    )
    return f"{line.rstrip()}{'' if r.final else '  goes on'}\n"


def _figure(value: object) -> str:
    if not isinstance(value, int | float):
        return printable(str(value))
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"


@cache
def _quoted(text: str | None) -> str:
    return json.dumps(text)


def _number(value: float | None) -> float | str:
    return "null" if value is None else value


def json_line(r: Record) -> str:
    """A line of JSON, three times as fast as `json.dumps`: that matters at one record a window."""
    return (
        f'{{"id": {r.id}, "final": {"true" if r.final else "false"}, "start_s": {r.start_s}, '
        f'"duration_s": {r.duration_s}, "center_hz": {r.center_hz}, '
        f'"bandwidth_hz": {r.bandwidth_hz}, "snr_db": {r.snr_db}, "label": {_quoted(r.label)}, '
        f'"family": {_quoted(r.family)}, "confidence": {r.confidence}, '
        f'"power_dbfs": {_number(r.power_dbfs)}, "symbol_rate_hz": {_number(r.symbol_rate_hz)}, '
        f'"parameters": {json.dumps(r.parameters) if r.parameters else "{}"}, '
        f'"protocol": {_quoted(r.protocol)}}}\n'
    )


def print_records(batches: Iterable[list[Record]], as_json: bool) -> int:
    """Print each batch as it comes, and return how many records there were."""
    total = 0
    for records in filter(None, batches):
        if not total and not as_json:
            print(HEADER)
        sys.stdout.write("".join(map(json_line if as_json else row, records)))
        sys.stdout.flush()
        total += len(records)
    return total

"""Records on standard output, as a table or as JSON Lines."""

import json
import sys
from collections.abc import Iterable
from functools import cache

from mstff.records import Record

HEADER = (
    "   id   start s  length s        centre Hz     width Hz  SNR dB  family   label     confidence"
)


def printable(name: str) -> str:
    """A user's class name must not steer the terminal."""
    return name if name.isprintable() else repr(name)


def row(r: Record) -> str:
    place = f"{r.start_s:9.4f} {r.duration_s:9.4f} {r.center_hz:16,.0f} {r.bandwidth_hz:12,.0f}"
    verdict = f"{r.family:8} {printable(r.label):9} {r.confidence:10.2f}"
    return f"{r.id:5} {place} {r.snr_db:7.1f}  {verdict}{'' if r.final else '  goes on'}\n"


@cache
def _quoted(text: str) -> str:
    return json.dumps(text)


def json_line(r: Record) -> str:
    """Three times as fast as `json.dumps`, which matters at one record a window."""
    return (
        f'{{"id": {r.id}, "final": {"true" if r.final else "false"}, "start_s": {r.start_s}, '
        f'"duration_s": {r.duration_s}, "center_hz": {r.center_hz}, '
        f'"bandwidth_hz": {r.bandwidth_hz}, "snr_db": {r.snr_db}, "label": {_quoted(r.label)}, '
        f'"family": {_quoted(r.family)}, "confidence": {r.confidence}}}\n'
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

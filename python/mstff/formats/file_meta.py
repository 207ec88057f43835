"""What GNU Radio's File Meta Sink writes, read without GNU Radio.

Each segment has a header, which is a serialised PMT dictionary. The headers stand among the
samples, or all together in `NAME.hdr`.
"""

import math
import struct
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from mstff.errors import InputError
from mstff.formats.raw import Run

ENTRY = b"\x09\x07\x02"  # a dictionary's entry, a pair, and then the symbol that is its key
FIXED_BYTES, MAX_BYTES = 149, 1 << 20
LAYOUTS = {0x03: ">i", 0x04: ">d", 0x0B: ">Q", 0x0D: ">q", 0x0C: ">5xQxd"}  # the last is a time
PARTS = ("i1", "<i2", "<i4", "<i4", "<i8", "<f4", "<f8")  # by `gr_file_types`
GAP_S = 1e-3


def headers_of(path: Path) -> Path | None:
    """The file that holds this one's headers, if it has any."""
    for candidate in (path, path.with_name(f"{path.name}.hdr")):
        if candidate.is_file():
            with open(candidate, "rb") as file:
                if _is_header(file.read(FIXED_BYTES)):
                    return candidate
    return None


def runs_of(path: Path) -> list[Run]:
    """A retune or a gap in time starts a new run."""
    if (headers := headers_of(path)) is None:
        raise InputError(f"{path} has no GNU Radio metadata: pass another --format")
    runs: list[Run] = []
    spans: list[tuple[int, int]] = []
    offset, due_s = 0, math.inf
    with open(headers, "rb") as file:
        while header := _next_header(file, headers):
            run = _described(header, path)
            length, time_s = _field(header, "bytes") or 0, _field(header, "rx_time") or 0
            if not 0 <= length < 1 << 62:
                raise InputError(f"{headers} has a header that is damaged: cut the file there")
            if headers == path:
                offset = file.tell()
                file.seek(min(int(length), path.stat().st_size), 1)
            if not runs or run != runs[-1]._replace(spans=()) or time_s > due_s + GAP_S:
                runs.append(run._replace(spans=(spans := [])))
            # A sink that is killed leaves its last length at 0.
            if not length and not _is_header(_peek(file)):
                spans.append((offset, -1))
                break
            spans.append((offset, int(length)))
            offset += int(length)
            due_s = time_s + length / run.frame_bytes / (run.rate_hz or math.inf)
    return runs


def _key(name: str) -> bytes:
    return ENTRY + struct.pack(">H", len(name)) + name.encode()


def _is_header(data: bytes) -> bool:
    return data.startswith(ENTRY) and _key("strt") in data


def _peek(file: BinaryIO) -> bytes:
    data = file.read(FIXED_BYTES)
    file.seek(-len(data), 1)
    return data


def _field(header: bytes, name: str) -> Any:
    """None if it is absent, or is no number or truth value."""
    value = header.partition(_key(name))[2]
    if value and value[0] in LAYOUTS:
        return sum(struct.unpack_from(LAYOUTS[value[0]], value.ljust(32), 1))
    return {b"\0": True, b"\1": False}.get(value[:1])


def _next_header(file: BinaryIO, path: Path) -> bytes:
    if len(fixed := _peek(file)) < FIXED_BYTES:
        return b""
    if not _is_header(fixed) or not FIXED_BYTES <= (_field(fixed, "strt") or 0) <= MAX_BYTES:
        raise InputError(f"{path} has a damaged header at byte {file.tell()}: cut the file there")
    return file.read(int(_field(fixed, "strt")))


def _described(header: bytes, path: Path) -> Run:
    part = dict(enumerate(PARTS)).get(_field(header, "type"))
    channels = part and (_field(header, "size") or 0) / np.dtype(part).itemsize
    is_complex = _field(header, "cplx") or channels == 2  # GNU Radio's 16-bit I/Q is two shorts
    if not part or not (is_complex or channels == 1):
        raise InputError(f"{path} holds neither I/Q nor real samples: record the baseband")
    tuning = _field(header, "rx_rate"), _field(header, "rx_freq")
    return Run(path, np.dtype(part), (), *tuning, layout="iq" if is_complex else "real")

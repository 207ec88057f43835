"""Interleaved I and Q, read a chunk at a time."""

import io
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mstff.dsp.types import Samples

CHUNK_LEN = 1 << 18
INT24 = "V3"  # NumPy has no such integer

PARTS = {
    **{"cf32": "<f4", "cf64": "<f8", "cs32": "<i4"},
    **{"cs16": "<i2", "cu16": "<u2", "cs8": "i1", "cu8": "u1"},
}
ALIASES = {
    **dict.fromkeys(["fc32", "cfile", "complex", "c64", "32fc"], "cf32"),
    **dict.fromkeys(["sc16", "ci16", "complex32s", "16sc"], "cs16"),
    **dict.fromkeys(["sc8", "ci8", "complex16s"], "cs8"),
    **dict.fromkeys(["uc8", "complex16u"], "cu8"),
    "complex32u": "cu16",
}


class Run(NamedTuple):
    """Where a file holds an unbroken run of samples, and what it says of their tuning."""

    path: Path
    part: np.dtype
    spans: Sequence[tuple[int, int]] = ((0, -1),)  # offset and length in bytes; -1 is to the end
    rate_hz: float | None = None
    center_hz: float | None = None

    def chunks(self) -> Iterator[Samples]:
        with open(self.path, "rb") as file:
            for offset, length in self.spans:
                if offset:  # a named pipe cannot seek
                    file.seek(offset)
                yield from read_chunks(file, self.part, length)


def read_chunks(file: io.BufferedIOBase, part: np.dtype, limit: int = -1) -> Iterator[Samples]:
    """Samples as they arrive, from at most `limit` bytes. A last sample cut short is dropped."""
    size, left = 2 * part.itemsize, b""
    while data := file.read1(CHUNK_LEN * size if limit < 0 else min(CHUNK_LEN * size, limit)):
        limit -= len(data)
        data = left + data
        count = len(data) // size
        left = data[count * size :]
        if count:
            yield decode(np.frombuffer(data, part, 2 * count))


def decode(parts: np.ndarray) -> Samples:
    """At the file's own scale, since no result depends on gain."""
    if parts.dtype == INT24:
        parts = np.pad(parts.view("u1").reshape(-1, 3), [(0, 0), (1, 0)]).view("<i4").ravel() >> 8
    if parts.dtype.kind == "u":
        middle = np.iinfo(parts.dtype).max / 2
        parts = np.subtract(parts, middle, dtype=np.promote_types(parts.dtype, np.float32))
    return parts.astype(np.float32, copy=False).view(np.complex64)

"""Interleaved I and Q, read a chunk at a time."""

import io
from collections.abc import Iterator

import numpy as np

from mstff.dsp.arrays import Samples

CHUNK_LEN = 1 << 18

PARTS = {"cf32": "<f4", "cf64": "<f8", "cs32": "<i4", "cs16": "<i2", "cs8": "i1", "cu8": "u1"}
SIGMF_TYPES = {
    **{"cf32": "cf32_le", "cf64": "cf64_le", "cs32": "ci32_le"},
    **{"cs16": "ci16_le", "cs8": "ci8", "cu8": "cu8"},
}
ALIASES = {
    **dict.fromkeys(["fc32", "cfile", "complex", "c64", "32fc"], "cf32"),
    **dict.fromkeys(["sc16", "ci16", "complex32s", "16sc"], "cs16"),
    **dict.fromkeys(["sc8", "ci8", "complex16s"], "cs8"),
    **dict.fromkeys(["uc8", "complex16u"], "cu8"),
}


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
    values = parts.astype(np.float32, copy=False)
    if parts.dtype.kind == "u":
        values -= np.iinfo(parts.dtype).max / 2
    return values.view(np.complex64)

"""WAV and RF64 as SDR programs leave them, which is often not as sound libraries expect."""

import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import BinaryIO

import numpy as np

from mstff.errors import InputError
from mstff.formats import raw

PCM, FLOAT, EXTENSIBLE = 1, 3, 0xFFFE
PARTS = {
    **{(PCM, 1): "u1", (PCM, 2): "<i2", (PCM, 3): raw.INT24, (PCM, 4): "<i4"},
    **{(FLOAT, 4): "<f4", (FLOAT, 8): "<f8"},
}
MAGICS = (b"RIFF", b"RF64", b"BW64")
MAX_CHUNKS = 1000  # before the samples; recorders write under ten
MAX_CHUNK_BYTES = 4096  # read of each of those
TAG_BYTES = 128  # some programs add a tag that the header does not count


def has_header(path: Path) -> bool:
    """Whether this is a file that starts as a WAV does."""
    if not path.is_file():
        return False
    with open(path, "rb") as file:
        start = file.read(12)
    return start[:4] in MAGICS and start[8:] == b"WAVE"


def run_of(path: Path) -> raw.Run:
    """The samples of this file, with their tuning: I and Q, or else sound."""
    file_bytes = path.stat().st_size
    try:
        with open(path, "rb") as file:
            magic, riff_bytes, form = struct.unpack("<4sI4s", file.read(12))
            if magic not in MAGICS or form != b"WAVE":
                raise ValueError
            chunks = dict(islice(_chunks(file), MAX_CHUNKS))
            is_split = b"kiwi" in chunks or file.read(4) == b"data"
        form, (_, offset, length) = chunks[b"fmt "][0], chunks[b"data"]
        code, channels, rate_hz, _, frame_bytes = struct.unpack_from("<HHIIH", form)
        code = struct.unpack_from("<H", form, 24)[0] if code == EXTENSIBLE else code
        if b"ds64" in chunks:
            riff_bytes, length = struct.unpack_from("<QQ", chunks[b"ds64"][0])
    except (struct.error, KeyError, ValueError) as error:
        cause = "its header is missing or cut short" if file_bytes else "it is empty"
        raise InputError(
            f"{path} is not a WAV file ({cause}): check it, or pass --format"
        ) from error
    if channels not in (1, 2):
        raise InputError(f"{path} has {channels} channels: save one, or two for I and Q")
    if not (part := PARTS.get((code, frame_bytes // channels))):
        raise InputError(f"{path} is compressed: if it holds audio, pass --format sound")
    # The sizes are wrong if the recorder was killed, or went past the 4 GiB that they can count.
    if not length or abs(file_bytes - 8 - riff_bytes) > TAG_BYTES:
        length = file_bytes
    spans = _Blocks(path, offset - 8) if is_split else [(offset, min(length, file_bytes - offset))]
    center_hz = _center_hz(chunks[b"auxi"][0]) if b"auxi" in chunks else None
    run = raw.Run(path, np.dtype(part), spans, rate_hz or None, center_hz)
    if channels == 1:
        return run._replace(layout="real")
    return run._replace(layout=raw.stereo_layout(islice(run.frames(), raw.MAX_SILENT_CHUNKS)))


@dataclass(frozen=True)
class _Blocks:
    """The spans of a file with many data chunks, as a KiwiSDR's has one for each 512 samples."""

    path: Path
    offset: int  # of the first

    def __iter__(self) -> Iterator[tuple[int, int]]:
        with open(self.path, "rb") as file:
            offset, end = self.offset, file.seek(0, 2)
            while offset + 8 < end:
                file.seek(offset)
                name, length = struct.unpack("<4sI", file.read(8))
                if name == b"data":
                    yield offset + 8, min(length, end - offset - 8)
                elif not re.fullmatch(rb"[ -~]{4}", name):
                    raise InputError(f"{self.path} is damaged at byte {offset}: cut the file there")
                offset += 8 + length + length % 2


def _chunks(file: BinaryIO) -> Iterator[tuple[bytes, tuple[bytes, int, int]]]:
    """The name, first bytes, offset and length of each chunk, as far as the samples."""
    name = b""
    while name != b"data":
        name, length = struct.unpack("<4sI", file.read(8))
        offset = file.tell()
        yield name, (file.read(min(length, MAX_CHUNK_BYTES)), offset, length)
        file.seek(offset + length + length % 2)


def _center_hz(auxi: bytes) -> float | None:
    """It follows two times. SDR Console puts XML here instead, in UTF-16."""
    if match := re.search(rb'RadioCenterFreq="(\d+)"', auxi.replace(b"\0", b"")):
        return float(match[1])
    year, center_hz = struct.unpack_from("<H30xI", auxi.ljust(36, b"\0"))
    return center_hz if 1970 <= year < 2200 and center_hz else None

"""Samples with no container, read a chunk at a time and scaled to a full scale of 1."""

import io
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

CHUNK_LEN = 1 << 18  # frames
INT24 = "V3"  # NumPy has no such integer
MAX_SILENT_CHUNKS = 32  # searched for sound, to tell what two channels hold
TWIN_DB = -40  # channels whose difference is this weak differ only by dither

# The type of each number in a format. Names that start with `r` are real, the rest complex.
PARTS = {
    **{"cf32": "<f4", "cf64": "<f8", "cs32": "<i4"},
    **{"cs16": "<i2", "cu16": "<u2", "cs8": "i1", "cu8": "u1"},
    **{"rf32": "<f4", "rs16": "<i2", "rs8": "i1", "ru8": "u1"},
}
ALIASES = {
    **dict.fromkeys(["fc32", "cfile", "complex", "c64", "32fc"], "cf32"),
    **dict.fromkeys(["sc16", "ci16", "c16", "complex32s", "16sc"], "cs16"),
    **dict.fromkeys(["sc8", "ci8", "c8", "complex16s"], "cs8"),
    **dict.fromkeys(["uc8", "complex16u"], "cu8"),
    **{"complex32u": "cu16", "fc64": "cf64", "sc32": "cs32", "ci32": "cs32"},
    **{"ri16": "rs16", "ri8": "rs8"},
}

Frames = NDArray[np.float32]  # (samples, channels), at a full scale of 1
Opener = Callable[[], AbstractContextManager[io.BufferedIOBase]]
Layout = Literal["iq", "real", "twin"]  # twin: one real signal in two channels


class Run(NamedTuple):
    """Where a file holds an unbroken run of samples, and what it says of their tuning."""

    path: Path
    part: np.dtype  # of each number
    spans: Iterable[tuple[int, int]] = ((0, -1),)  # offset and length in bytes; -1 is to the end
    rate_hz: float | None = None
    center_hz: float | None = None  # of real samples, the frequency that their 0 Hz stands for
    layout: Layout = "iq"
    gain: float = 1.0  # for integers that do not fill their type
    utc_s: float | None = None  # of the first sample, in seconds since 1970
    opener: Opener | None = None  # gives the stream that the spans are of, if not the file itself

    @property
    def channels(self) -> int:
        """Numbers in each frame."""
        return 1 if self.layout == "real" else 2

    @property
    def frame_bytes(self) -> int:
        """The size of each frame."""
        return self.channels * self.part.itemsize

    def length(self) -> int:
        """How many frames it has."""
        sizes = (size if size >= 0 else self.path.stat().st_size - at for at, size in self.spans)
        return sum(max(size, 0) // self.frame_bytes for size in sizes)

    def opened(self) -> AbstractContextManager[io.BufferedIOBase]:
        """The stream that its spans are of."""
        return self.opener() if self.opener else open(self.path, "rb")

    def frames(self) -> Iterator[Frames]:
        """The run's samples, from its file. Short spans are joined into chunks of a useful size."""
        held, count = [], 0
        with self.opened() as file:
            for offset, length in self.spans:
                file.seek(offset)
                for frames in self.read(file, length):
                    held.append(frames)
                    if (count := count + len(frames)) >= CHUNK_LEN // 2:
                        yield np.concatenate(held) if len(held) > 1 else frames
                        held, count = [], 0
        if held:
            yield np.concatenate(held)

    def read(self, file: io.BufferedIOBase, limit: int = -1) -> Iterator[Frames]:
        """Frames as they arrive, from at most `limit` bytes. A last one cut short is dropped."""
        size, left = self.frame_bytes, b""
        most = CHUNK_LEN * size
        while data := file.read1(most if limit < 0 else min(most, limit)):
            limit -= len(data)
            data = left + data
            count = len(data) // size
            left = data[count * size :]
            if count:
                parts = np.frombuffer(data, self.part, self.channels * count)
                yield decode(parts, self.gain).reshape(count, -1)


def run_of(path: Path, format: str) -> Run:
    """A whole file in one of the formats of `PARTS`."""
    return Run(path, np.dtype(PARTS[format]), layout="real" if format[0] == "r" else "iq")


def decode(parts: np.ndarray, gain: float = 1.0) -> NDArray[np.float32]:
    """Integers scaled so that their type spans -1 to 1, times `gain`; floats as they are."""
    if parts.dtype == INT24:
        parts = np.pad(parts.view("u1").reshape(-1, 3), [(0, 0), (1, 0)]).view("<i4").ravel()
    if parts.dtype.kind == "f":
        with np.errstate(over="ignore", invalid="ignore"):
            return parts.astype(np.float32, copy=False)
    half = 2.0 ** (8 * parts.itemsize - 1)
    if parts.dtype.kind == "u":
        parts = np.subtract(parts, half - 0.5, dtype=np.promote_types(parts.dtype, np.float32))
    scaled = parts.astype(np.float32, copy=False)
    scaled *= np.float32(gain / half)
    return scaled


def encode(values: np.ndarray, part: np.dtype) -> np.ndarray:
    """The reverse of `decode`. Integers are rounded, and clipped at full scale."""
    if part.kind != "f":
        limits, half = np.iinfo(part), 2.0 ** (8 * part.itemsize - 1)
        values = values.astype(float) * half + (half - 0.5 if part.kind == "u" else 0)
        values = np.rint(values).clip(limits.min, limits.max)
    return np.ascontiguousarray(values, part)


def stereo_layout(chunks: Iterable[Frames]) -> Layout:
    """Whether two channels are I and Q or the same sound twice, by the first that is not silent."""
    for frames in chunks:
        with np.errstate(all="ignore"):
            left, right = frames.astype(float).T
            if power := np.var(left + right):
                return "twin" if np.var(left - right) < 10 ** (TWIN_DB / 10) * power else "iq"
    return "iq"

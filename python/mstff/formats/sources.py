"""Open whatever a user names as a source of I/Q."""

import sys
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mstff.dsp.arrays import Samples
from mstff.errors import InputError
from mstff.formats import raw

SIGMF_SUFFIXES = ("sigmf", "sigmf-meta", "sigmf-data")
FORMATS = (*raw.PARTS, "wav", "sigmf")


class Segment(NamedTuple):
    """An unbroken run of samples under one tuning."""

    rate_hz: float
    center_hz: float
    chunks: Iterator[Samples]


def kind_of(path: Path, format: str | None) -> str:
    kind = (format or path.suffix).lower().lstrip(".")
    return raw.ALIASES.get(kind, kind)


def open_source(
    name: str,
    format: str | None = None,
    rate_hz: float | None = None,
    center_hz: float | None = None,
) -> list[Segment]:
    """`name` is a path, or `-` for standard input. A rate or frequency given here wins."""
    path = Path(name)
    if name != "-" and (not path.exists() or path.is_dir()):
        raise InputError(f"there is no file {name}: check the path")
    kind = kind_of(path, format)
    shown = "standard input" if name == "-" else name

    found: list[tuple[float | None, float | None, Iterator[Samples]]]
    if kind in raw.PARTS:
        found = [(None, None, _raw_chunks(name, np.dtype(raw.PARTS[kind])))]
    elif kind not in ("wav", *SIGMF_SUFFIXES):
        cause = f"unknown format {format!r}" if format else f"cannot tell the format of {shown}"
        raise InputError(f"{cause}: pass --format with one of {', '.join(FORMATS)}")
    elif name == "-":
        raise InputError(f"{kind} cannot come from standard input: name the file instead")
    elif kind == "wav":
        found = [_wav(path)]
    else:
        from mstff.formats import sigmf_files  # slow to import

        found = sigmf_files.captures(path)

    segments = []
    for own_rate_hz, own_center_hz, chunks in found:
        if (rate := own_rate_hz if rate_hz is None else rate_hz) is None:
            raise InputError(
                f"{shown} does not give its sample rate: pass --rate, as in --rate 2.4M"
            )
        center = (own_center_hz or 0.0) if center_hz is None else center_hz
        segments.append(Segment(float(rate), float(center), chunks))
    for place, segment in enumerate(segments):
        if (first := next(segment.chunks, None)) is not None:
            return [segment._replace(chunks=chain([first], segment.chunks)), *segments[place + 1 :]]
    raise InputError(f"{shown} holds no samples: check that the recording ran")


def _raw_chunks(name: str, part: np.dtype) -> Iterator[Samples]:
    # Not `sys.stdin` itself, whose lock a reading thread would hold when Python exits.
    with open(sys.stdin.fileno() if name == "-" else name, "rb", closefd=name != "-") as file:
        yield from raw.read_chunks(file, part)


def _wav(path: Path) -> tuple[float, None, Iterator[Samples]]:
    import soundfile

    try:
        file = soundfile.SoundFile(path)
    except soundfile.LibsndfileError as error:
        cause = error.error_string.rstrip(".") if path.stat().st_size else "it is empty"
        raise InputError(
            f"{path} is not a WAV file ({cause}): check it, or pass --format"
        ) from error
    if file.channels != 2:
        layout = "is mono" if file.channels == 1 else f"has {file.channels} channels"
        file.close()
        raise InputError(f"{path} {layout}, but I/Q takes two: record the baseband, not the audio")

    def chunks() -> Iterator[Samples]:
        with file:
            while len(frames := file.read(raw.CHUNK_LEN, "float32")):
                yield raw.decode(frames.ravel())

    return file.samplerate, None, chunks()

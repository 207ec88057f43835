"""Open whatever a user names as a source of I/Q."""

import sys
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mstff.dsp.types import Samples
from mstff.errors import InputError
from mstff.formats import file_meta, names, raw, sdrangel, wav

FORMATS = (*raw.PARTS, "wav", "sigmf", "sdriq", "gr-meta", "coco", "sound")
ALIASES = {
    **raw.ALIASES,
    **{"sigmf-meta": "sigmf", "sigmf-data": "sigmf", "rf64": "wav"},
    **dict.fromkeys(["flac", "ogg", "oga", "opus", "mp3", "aiff", "aif", "au", "w64"], "sound"),
}
COMPRESSED = (".7z", ".bz2", ".gz", ".xz", ".zip", ".zst")
WRITERS = "rtl_sdr writes cu8, hackrf_transfer cs8, and GNU Radio's File Sink cf32"


class Segment(NamedTuple):
    """An unbroken run of samples under one tuning."""

    rate_hz: float
    center_hz: float
    chunks: Iterator[Samples]


def kind_of(path: Path, format: str | None) -> str:
    """One of FORMATS, unless it cannot be told."""
    if not format and names.is_sigmf_archive(path):
        return "sigmf"
    if not format and file_meta.headers_of(path):
        return "gr-meta"
    if not format and names.is_gqrx(path):
        return "cf32"
    kind = (format or path.suffix).lower().lstrip(".")
    return ALIASES.get(kind, kind)


def runs_of(path: Path, kind: str) -> list[raw.Run]:
    """A file's runs, with the tuning from its header, or else from its name."""
    if kind == "sigmf":
        from mstff.formats import sigmf_files  # slow to import

        runs = sigmf_files.runs_of(path)
    elif kind == "gr-meta":
        runs = file_meta.runs_of(path)
    elif kind == "sound":
        from mstff.formats import sound  # likewise

        runs = [sound.run_of(path)]
    elif kind in ("wav", "sdriq"):
        runs = [(wav if kind == "wav" else sdrangel).run_of(path)]
    else:
        runs = [raw.run_of(path, "cf32" if kind == "coco" else kind)]
    rate_hz, center_hz = names.tuning_in(path)
    if kind == "wav" and (center_hz or 0) >= 1 << 32:  # more than its header can hold
        runs = [runs[0]._replace(center_hz=None)]
    return [
        run._replace(
            rate_hz=_first(run.rate_hz, rate_hz), center_hz=_first(run.center_hz, center_hz)
        )
        for run in runs
    ]


def open_source(
    name: str,
    format: str | None = None,
    rate_hz: float | None = None,
    center_hz: float | None = None,
    *,
    else_rate_hz: float | None = None,
) -> list[Segment]:
    """`name` is a path, or `-` for standard input. `rate_hz` and `center_hz` win over its own."""
    path, shown = Path(name), "standard input" if name == "-" else name
    if name != "-" and not path.exists():
        raise InputError(f"there is no file {name}: check the path")
    if name != "-" and path.is_dir():
        raise InputError(f"{name} is a folder: name a recording in it")
    if path.suffix.lower() in COMPRESSED and not names.is_sigmf_archive(path):
        raise InputError(f"{name} is compressed: unpack it, or pipe it to `-`")
    if (kind := kind_of(path, format)) not in FORMATS:
        cause = f"unknown format {format!r}" if format else f"cannot tell the format of {shown}"
        raise InputError(f"{cause}: pass --format with one of {', '.join(FORMATS)} ({WRITERS})")
    if kind not in raw.PARTS and (name == "-" or not path.is_file()):
        raise InputError(f"{kind} cannot come from standard input or a pipe: name the file instead")

    read = _piped if name == "-" else READERS.get(kind, raw.Run.frames)
    segments = []
    for run in runs_of(path, kind):
        if (rate := _first(rate_hz, run.rate_hz, else_rate_hz)) is None:
            raise InputError(
                f"{shown} does not give its sample rate: pass --rate, as in --rate 2.4M"
            )
        segments.append(_segment(run, rate, _first(center_hz, run.center_hz) or 0.0, read(run)))
    for place, segment in enumerate(segments):
        if (first := next(segment.chunks, None)) is not None:
            return [segment._replace(chunks=chain([first], segment.chunks)), *segments[place + 1 :]]
    raise InputError(f"{shown} holds no samples: check that the recording ran")


def _segment(run: raw.Run, rate: float, center: float, frames: Iterable[raw.Frames]) -> Segment:
    if run.layout == "iq":
        return Segment(rate, center, (pairs.view(np.complex64)[:, 0] for pairs in frames))
    from mstff.dsp.analytic import analytic, analytic_tuning

    return Segment(*analytic_tuning(rate, center), analytic(one.mean(axis=1) for one in frames))


def _first(*values: float | None) -> float | None:
    return next((float(value) for value in values if value is not None), None)


def _piped(run: raw.Run) -> Iterator[raw.Frames]:
    # Not `sys.stdin` itself, whose lock a reading thread would hold when Python exits.
    with open(sys.stdin.fileno(), "rb", closefd=False) as file:
        yield from run.read(file)


def _unpacked(run: raw.Run) -> Iterator[raw.Frames]:
    """Universal Radio Hacker's `.coco` is a compressed tar of one file."""
    import tarfile  # only this rare format needs it, so it stays out of start-up
    import zlib

    try:
        with tarfile.open(run.path) as archive:
            if (member := archive.next()) and (file := archive.extractfile(member)):
                yield from run.read(file)  # type: ignore[arg-type]
    except (tarfile.TarError, EOFError, zlib.error, KeyError) as error:
        raise InputError(f"{run.path} is not a whole .coco archive: save it again") from error


def _decoded(run: raw.Run) -> Iterator[raw.Frames]:
    from mstff.formats import sound

    return sound.frames_of(run.path)


READERS = {"coco": _unpacked, "sound": _decoded}

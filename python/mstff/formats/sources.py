"""Open whatever file or pipe a user names as a source of samples."""

import io
import sys
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mstff.dsp.types import Samples
from mstff.errors import InputError
from mstff.formats import file_meta, names, raw, sample_type, sdrangel, sidecars, wav

FORMATS = (*raw.PARTS, "wav", "sigmf", "sdriq", "gr-meta", "coco", "sound")
ALIASES = {
    **raw.ALIASES,
    **{"sigmf-meta": "sigmf", "sigmf-data": "sigmf", "rf64": "wav", "bwf": "wav"},
    **dict.fromkeys(["flac", "ogg", "oga", "opus", "mp3", "aiff", "aif", "au", "w64"], "sound"),
}
COMPRESSED = (".7z", ".bz2", ".gz", ".xz", ".zip", ".zst", ".ziq")
WRITERS = "rtl_sdr writes cu8, hackrf_transfer cs8, and GNU Radio's File Sink cf32"
FORCE = "force-"  # before a format: the samples are of this type, whatever they look like
PROBES, PROBE_BYTES = 16, 1 << 12  # spread over a file, to see whether its type is as stated


class Segment(NamedTuple):
    """An unbroken run of complex samples, at a full scale of 1, under one tuning."""

    rate_hz: float
    center_hz: float
    chunks: Iterator[Samples]


def kind_of(path: Path, format: str | None) -> str:
    """One of FORMATS, unless it cannot be told. `format` wins over the file's name and contents."""
    if not format:
        if names.is_sigmf_archive(path):
            return "sigmf"
        if file_meta.headers_of(path):
            return "gr-meta"
        if wav.has_header(path):
            return "wav"
        format = names.hints_in(path).format
    kind = (format or path.suffix).lower().lstrip(".").removeprefix(FORCE)
    kind = ALIASES.get(kind, kind)
    if not format and kind not in FORMATS[len(raw.PARTS) :]:
        return sidecars.hints_beside(path).format or kind
    return kind


def runs_of(path: Path, kind: str) -> list[raw.Run]:
    """A file's runs, with the tuning from its header, else from a sidecar, else from its name."""
    runs, named, beside = _bare_runs(path, kind), names.hints_in(path), sidecars.hints_beside(path)
    if kind == "wav" and (named.center_hz or 0) >= 1 << 32:  # more than its header can hold
        runs = [runs[0]._replace(center_hz=None)]
    if runs and runs[0].layout != "iq" and "_usb" not in path.stem.lower():
        named = named._replace(center_hz=None)  # only upper-sideband audio keeps its frequencies
    return [
        run._replace(
            rate_hz=_first(run.rate_hz, beside.rate_hz, named.rate_hz),
            center_hz=_first(run.center_hz, beside.center_hz, named.center_hz),
            utc_s=_first(run.utc_s, named.utc_s),
        )
        for run in runs
    ]


def _bare_runs(path: Path, kind: str) -> list[raw.Run]:
    """The rarer readers are imported only when they are needed, to keep start-up short."""
    if kind == "sigmf":
        from mstff.formats import sigmf_files

        return sigmf_files.runs_of(path)
    if kind == "sound":
        from mstff.formats import sound

        return [sound.run_of(path)]
    if kind == "coco":  # Universal Radio Hacker's compressed tar of one file
        from mstff.formats import archives

        run = raw.run_of(path, "cf32")
        found = archives.members(path)[:1]
        return [run._replace(spans=[(one.offset, one.size)], opener=one.opener) for one in found]
    if kind == "gr-meta":
        return file_meta.runs_of(path)
    if kind in ("wav", "sdriq"):
        return [(wav if kind == "wav" else sdrangel).run_of(path)]
    return [raw.run_of(path, kind)]


def open_source(
    name: str,
    format: str | None = None,
    rate_hz: float | None = None,
    center_hz: float | None = None,
    *,
    else_rate_hz: float | None = None,
) -> list[Segment]:
    """The segments of a file, or with `-` of standard input. They are read as they are asked for.

    `format`, `rate_hz` and `center_hz` win over the file's own; `else_rate_hz` is for a file that
    gives none. Real samples come as their analytic signal, at half the rate.
    """
    path = Path(name) if name == "-" else sidecars.recording_at(Path(name))
    shown = "standard input" if name == "-" else name
    if name != "-" and not path.exists():
        raise InputError(f"there is no file {name}: check the path")
    if name != "-" and path.is_dir():
        raise InputError(f"{name} is a folder: name a recording in it")
    if path.suffix.lower() in COMPRESSED and not names.is_sigmf_archive(path):
        raise InputError(f"{name} is compressed: unpack it, or pipe it to `-`")
    if (kind := kind_of(path, format)) not in FORMATS:
        cause = f"unknown format {format!r}" if format else f"cannot tell the format of {shown}"
        raise InputError(f"{cause}: pass --format with one of {', '.join(FORMATS)} ({WRITERS})")
    piped = name == "-" or not path.is_file()
    if piped and kind not in raw.PARTS:
        raise InputError(f"{kind} cannot come from standard input or a pipe: name the file instead")

    runs, segments = runs_of(path, kind), []
    doubted = kind in (*raw.PARTS, "sigmf") and not (format or "").startswith(FORCE)
    for run in runs:
        if (rate := _first(rate_hz, run.rate_hz, else_rate_hz)) is None:
            raise InputError(
                f"{shown} does not give its sample rate: pass --rate, as in --rate 2.4M"
            )
        frames = _piped(run, name, kind if doubted else None) if piped else frames_of(run, kind)
        segments.append(_segment(run, rate, _first(center_hz, run.center_hz) or 0.0, frames))
    if doubted and not piped:
        longest = max(runs, key=raw.Run.length)
        _check_type(_probes(longest), longest, shown, kind)
    for place, segment in enumerate(segments):
        if (first := next(segment.chunks, None)) is not None:
            return [segment._replace(chunks=chain([first], segment.chunks)), *segments[place + 1 :]]
    raise InputError(f"{shown} holds no samples: check that the recording ran")


def frames_of(run: raw.Run, kind: str) -> Iterator[raw.Frames]:
    """The samples of a run of a file of this kind, as the file has them."""
    return READERS.get(kind, raw.Run.frames)(run)


def start_time_of(path: Path, format: str | None, rate_hz: float | None) -> float:
    """When a recording began, in seconds since 1970. The arguments are those of `open_source`.

    One that does not say is taken to have ended when its file was last written.
    """
    runs = runs_of(path, kind_of(path, format))
    if runs[0].utc_s is not None:
        return runs[0].utc_s
    length_s = sum(run.length() / (rate_hz or run.rate_hz or np.inf) for run in runs)
    return runs[0].path.stat().st_mtime - length_s


def _segment(run: raw.Run, rate: float, center: float, frames: Iterable[raw.Frames]) -> Segment:
    if run.layout == "iq":
        return Segment(rate, center, (pairs.view(np.complex64)[:, 0] for pairs in frames))
    from mstff.dsp.analytic import analytic, analytic_tuning

    return Segment(*analytic_tuning(rate, center), analytic(one.mean(axis=1) for one in frames))


def _first(*values: float | None) -> float | None:
    return next((float(value) for value in values if value is not None), None)


def _probes(run: raw.Run) -> bytes:
    """Blocks from all over a run's first span, or from its start if it is compressed."""
    for offset, _ in islice(run.spans, 1):
        size = run.length() * run.frame_bytes
        step = PROBE_BYTES if run.opener else max(size // PROBES // 16 * 16, PROBE_BYTES)
        with run.opened() as file:
            blocks = []
            for start in range(0, size, step)[:PROBES]:
                file.seek(offset + start)
                blocks.append(file.read(min(PROBE_BYTES, size - start)))
        return b"".join(blocks)
    return b""


def _check_type(data: bytes, run: raw.Run, shown: str, kind: str) -> None:
    if not (likely := sample_type.likelier(data, run.part)):
        return
    if likely not in raw.PARTS:
        raise InputError(f"{shown} holds {likely}, not {kind} samples: check the path")
    likely = likely if run.layout == "iq" else f"r{likely[1:]}"
    stated, fix = kind, f"pass --format {likely}"
    if kind == "sigmf":
        stated, fix = "its core:datatype", "fix that"
    raise InputError(
        f"{shown} looks like {likely} samples, not {stated}: {fix}, "
        f"or if you are sure, pass --format {FORCE}{kind}"
    )


def _piped(run: raw.Run, name: str, doubted_kind: str | None) -> Iterator[raw.Frames]:
    # Not `sys.stdin` itself, whose lock a reading thread would hold when Python exits.
    pipe = io.FileIO(sys.stdin.fileno(), closefd=False) if name == "-" else io.FileIO(run.path)
    with io.BufferedReader(pipe, PROBES * PROBE_BYTES) as file:
        if doubted_kind:
            _check_type(file.peek(), run, "standard input" if name == "-" else name, doubted_kind)
        yield from run.read(file)


def _decoded(run: raw.Run) -> Iterator[raw.Frames]:
    from mstff.formats import sound

    return sound.frames_of(run.path)


READERS = {"sound": _decoded}  # of the formats whose bytes are not their samples

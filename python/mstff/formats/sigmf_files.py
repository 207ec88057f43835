"""SigMF recordings: their samples, and their annotations."""

import json
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import sigmf
from sigmf import sigmffile

from mstff.classes import family_of
from mstff.dsp.types import Samples
from mstff.errors import InputError
from mstff.formats import raw, sigmf_archives
from mstff.formats.atomic import writing
from mstff.formats.names import is_sigmf_archive
from mstff.query import band_of
from mstff.records import Record

MAX_METADATA_BYTES = 64 << 20
EXTENSION = {"name": "mstff", "version": "1.0.0", "optional": True}
SNR_KEY = "mstff:snr_db"
MALFORMED = (sigmf.error.SigMFError, ValueError, LookupError, TypeError, AttributeError)


class Annotation(NamedTuple):
    start_s: float
    duration_s: float
    low_hz: float
    high_hz: float
    label: str
    snr_db: float | None = None

    def record(self, number: int = 0) -> Record:
        width = max(self.high_hz - self.low_hz, 1e-6)
        return Record(
            id=number,
            final=True,
            start_s=self.start_s,
            duration_s=self.duration_s,
            center_hz=self.low_hz + width / 2,
            bandwidth_hz=width,
            snr_db=self.snr_db or 0.0,
            label=self.label,
            family=family_of(self.label) or "UNKNOWN",
            confidence=1.0,
        )


def recordings_in(paths: Sequence[Path]) -> list[Path]:
    """Each folder gives way to the recordings in it."""
    recordings = []
    for path in paths:
        inside = [
            one
            for one in sorted(path.glob("*"))
            if (one.suffix.lower() == ".sigmf-meta" or is_sigmf_archive(one))
            and not one.name.startswith("._")
        ]
        if path.is_dir() and not inside:
            raise InputError(f"{path} holds no SigMF recording: try `mstff generate scenes`")
        recordings += inside or [path]
    return recordings


def metadata_of(meta: Path) -> dict[str, Any]:
    if not meta.is_file():
        raise InputError(f"{meta} is missing: put it beside the data, or pass --format and --rate")
    with open(meta, "rb") as file:
        return _parsed(file.read(MAX_METADATA_BYTES + 1), meta)


def _parsed(text: bytes, meta: Path) -> dict[str, Any]:
    if len(text) > MAX_METADATA_BYTES:
        raise InputError(f"{meta} has over 64 MiB of metadata: split the recording")
    try:
        metadata = json.loads(text)
        return {**metadata, "global": dict(metadata["global"])}
    except MALFORMED as error:
        raise InputError(f"{meta} is not valid SigMF ({error}): fix its metadata") from error


def beside(path: Path, suffix: str) -> Path:
    """A recording's other file, whose extension may be in capitals."""
    if path.suffix.lower() == suffix:
        return path
    usual, capitals = path.with_suffix(suffix), path.with_suffix(suffix.upper())
    return capitals if capitals.exists() and not usual.exists() else usual


def data_of(meta: Path, metadata: dict[str, Any]) -> Path:
    name = metadata["global"].get("core:dataset")
    return meta.parent / str(name) if name else beside(meta, ".sigmf-data")


class _Opened(NamedTuple):
    described: sigmf.SigMFFile
    data: Path
    offset: int  # of the data set in that file
    part: np.dtype
    sample_count: int
    layout: raw.Layout


def _open(path: Path) -> _Opened:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            described, data, offset, size = _located(path)
            fields = described.get_global_info()
            kind = sigmffile.dtype_info(fields["core:datatype"])
            size -= sum(entry.get("core:header_bytes", 0) for entry in described.get_captures())
            count = int(size - fields.get("core:trailing_bytes", 0)) // kind["sample_size"]
    except InputError:
        raise
    except MALFORMED as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"{path} is not valid SigMF ({cause}): fix its metadata") from error
    channels = fields.get("core:num_channels", 1)
    if channels != 1:
        raise InputError(f"{path} has {channels} channels: save one of them by itself")
    layout: raw.Layout = "iq" if kind["is_complex"] else "real"
    return _Opened(described, data, offset, kind["component_dtype"], count, layout)


def _located(path: Path) -> tuple[sigmf.SigMFFile, Path, int, int]:
    """The metadata, and the file, offset and size of the data set."""
    if is_sigmf_archive(path):
        inside = sigmf_archives.contents(path, MAX_METADATA_BYTES + 1)
        return sigmf.SigMFFile(_parsed(inside.metadata, path)), *inside[1:4]
    metadata = metadata_of(meta := beside(path, ".sigmf-meta"))
    if not (data := data_of(meta, metadata)).is_file():
        raise InputError(f"{path} has no samples: put {data.name} beside it")
    # Not handed the data, which the library cannot map if its last sample is cut short.
    return sigmf.SigMFFile(metadata), data, 0, data.stat().st_size


def _number(fields: dict[str, object], key: str, path: Path) -> float | None:
    value = fields.get(key)
    if value is not None and not isinstance(value, int | float):
        raise InputError(f"{key} in {path} is {value!r}: make it a number")
    return value


def runs_of(path: Path) -> list[raw.Run]:
    """One for each capture."""
    recording, data, skipped, part, total, layout = _open(path)
    frame_bytes = part.itemsize * (2 if layout == "iq" else 1)
    fields = recording.get_global_info()
    entries = recording.get_captures() or [{}]
    starts = [int(_number(entry, "core:sample_start", path) or 0) for entry in entries]
    starts = [0, *(start - fields.get("core:offset", 0) for start in starts[1:])]
    if starts != sorted(starts):
        raise InputError(f"the captures in {path} are out of order: sort them by core:sample_start")

    found = []
    for entry, start, stop in zip(entries, starts, [*starts[1:], total], strict=True):
        skipped += entry.get("core:header_bytes", 0)
        count = max(min(stop, total) - start, 0)
        span = skipped + start * frame_bytes, count * frame_bytes
        tuning = _number(fields, "core:sample_rate", path), _number(entry, "core:frequency", path)
        found.append(raw.Run(data, part, [span], *tuning, layout))
    return found


def annotations(path: Path, rate_hz: float, center_hz: float) -> list[Annotation]:
    """The annotations of a recording, whose segment has this rate and centre.

    One with no edges in frequency spans the band; one with no length runs to the end.
    """
    recording, *_, total, layout = _open(path)
    stored_hz = rate_hz if layout == "iq" else 2 * rate_hz
    offset = recording.get_global_info().get("core:offset", 0)
    found = []
    for entry in recording.get_annotations():
        start = (_number(entry, "core:sample_start", path) or 0) - offset
        count = _number(entry, "core:sample_count", path) or total - start
        low, high = (_number(entry, f"core:freq_{side}_edge", path) for side in ("lower", "upper"))
        if low is None or high is None:
            low, high = center_hz - rate_hz / 2, center_hz + rate_hz / 2
        label = str(entry.get("core:label", entry.get("core:description", "")))
        snr_db = _number(entry, SNR_KEY, path)
        found.append(Annotation(start / stored_hz, count / stored_hz, low, high, label, snr_db))
    return found


def _entry(one: Annotation, rate_hz: float) -> dict[str, Any]:
    return {
        "core:sample_start": round(one.start_s * rate_hz),
        "core:sample_count": round(one.duration_s * rate_hz),
        "core:freq_lower_edge": one.low_hz,
        "core:freq_upper_edge": one.high_hz,
        "core:label": one.label,
        **({} if one.snr_db is None else {SNR_KEY: one.snr_db}),
    }


def annotation_of(r: Record, rate_hz: float) -> dict[str, Any]:
    """In core fields alone. Viewers write the label on the box, and show the comment with it."""
    entry = _entry(Annotation(r.start_s, r.duration_s, *band_of(r), r.name), rate_hz)
    comment = f"{r.family}, confidence {r.confidence:.2f}, SNR {r.snr_db:.1f} dB, signal {r.id}"
    return {**entry, "core:comment": comment, "core:generator": "gr-mstff"}


def write(
    meta: Path, samples: Samples, rate_hz: float, center_hz: float, truth: Sequence[Annotation]
) -> None:
    write_entries(meta, samples, rate_hz, center_hz, [_entry(one, rate_hz) for one in truth])


def write_entries(
    meta: Path, samples: Samples, rate_hz: float, center_hz: float, entries: list[dict[str, Any]]
) -> None:
    """The data first, so that metadata never stands without it."""
    fields = {"core:datatype": "cf32_le", "core:sample_rate": rate_hz}
    recording = sigmf.SigMFFile(global_info={**fields, "core:extensions": [EXTENSION]})
    recording.add_capture(0, {"core:frequency": center_hz})
    for entry in entries:
        recording.add_annotation(entry["core:sample_start"], entry["core:sample_count"], entry)
    with writing(meta.with_suffix(".sigmf-data")) as file:
        file.write(np.ascontiguousarray(samples, "<c8").data)
    with writing(meta) as file:
        file.write(recording.dumps().encode())

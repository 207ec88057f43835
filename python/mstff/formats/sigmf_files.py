"""SigMF recordings: their samples, and their annotations."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import datetime, timezone
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np

from mstff.classes import family_of
from mstff.dsp.types import Samples
from mstff.errors import InputError
from mstff.formats import raw, sigmf_metadata
from mstff.formats.atomic import writing
from mstff.formats.names import is_sigmf_archive
from mstff.formats.sigmf_metadata import Metadata, captures_of, global_of
from mstff.query import band_of
from mstff.records import Record

MEASURED = ("power_dbfs", "symbol_rate_hz", "parameters", "protocol")


class Annotation(NamedTuple):
    """A labelled box in time and frequency."""

    start_s: float
    duration_s: float
    low_hz: float
    high_hz: float
    label: str
    snr_db: float | None = None

    def record(self, number: int = 0) -> Record:
        """As a sure record, with the id `number`."""
        width = max(self.high_hz - self.low_hz, 1e-6)
        place = self.start_s, self.duration_s, self.low_hz + width / 2, width, self.snr_db or 0.0
        return Record(number, True, *place, self.label, family_of(self.label) or "UNKNOWN", 1.0)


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


def runs_of(path: Path) -> list[raw.Run]:
    """One for each capture of the recording: its metadata, its data, or an archive of both."""
    return _opened(path)[1]


def _opened(path: Path) -> tuple[Metadata, list[raw.Run]]:
    if is_sigmf_archive(path):
        metadata, (_, offset, size, opener) = _archived(path)
        fields, data = global_of(metadata, path), path
    else:
        metadata = sigmf_metadata.read(path := sigmf_metadata.beside(path, ".sigmf-meta"))
        fields = global_of(metadata, path)
        if not (data := sigmf_metadata.data_of(path, fields)).is_file():
            raise InputError(f"{path} has no samples: put {data.name} beside it")
        offset, size, opener = 0, data.stat().st_size, None
    if fields.num_channels != 1:
        raise InputError(f"{path} has {fields.num_channels} channels: save one of them by itself")
    whole = raw.Run(data, fields.part, (), fields.sample_rate, layout=fields.layout, opener=opener)
    captures = captures_of(metadata, path)
    size -= fields.trailing_bytes + sum(one.header_bytes for one in captures)
    total = size // whole.frame_bytes
    starts = [0, *(one.sample_start - fields.offset for one in captures[1:])]
    if starts != sorted(starts):
        raise InputError(f"the captures in {path} are out of order: sort them by core:sample_start")

    runs, center_hz = [], None
    for one, start, stop in zip(captures, starts, [*starts[1:], total], strict=True):
        offset += one.header_bytes
        count = max(min(stop, total) - start, 0)
        spans = [(offset + start * whole.frame_bytes, count * whole.frame_bytes)] if count else []
        center_hz = center_hz if one.frequency is None else one.frequency
        runs.append(whole._replace(spans=spans, center_hz=center_hz, utc_s=_utc_s(one.datetime)))
    return metadata, runs


def _archived(path: Path) -> tuple[Metadata, tuple[str, int, int, raw.Opener | None]]:
    from mstff.formats import archives  # rarely needed, and slow to import

    named = {one.name.lower(): one for one in archives.members(path)}
    pairs = [
        (meta, named[data])
        for name, meta in named.items()
        if name.endswith(".sigmf-meta") and (data := name.removesuffix("meta") + "data") in named
    ]
    if len(pairs) != 1:
        raise InputError(f"{path} holds {len(pairs)} recordings: unpack it, and name one")
    [(meta, samples)] = pairs
    sigmf_metadata.check_size(path, meta.size)
    return sigmf_metadata.parsed(archives.read(path, meta), path), samples


def _utc_s(text: object) -> float | None:
    """None for a time that cannot be read, since no verdict depends on it."""
    with suppress(ValueError, msgspec.ValidationError):
        if isinstance(text, str):
            when = msgspec.convert(text, datetime)
            return when.replace(tzinfo=when.tzinfo or timezone.utc).timestamp()
    return None


def annotations(path: Path, rate_hz: float, center_hz: float) -> list[Annotation]:
    """The annotations of a recording, whose segment has this rate and centre.

    One with no edges in frequency spans the band; one with no length runs to the end.
    """
    metadata, runs = _opened(path)
    offset, total = global_of(metadata, path).offset, sum(run.length() for run in runs)
    stored_hz = rate_hz if runs[0].layout == "iq" else 2 * rate_hz
    found = []
    for note in sigmf_metadata.notes_of(metadata, path):
        start = note.sample_start - offset
        count = max(note.sample_count or total - start, 0)
        low, high = note.freq_lower_edge, note.freq_upper_edge
        if low is None or high is None:
            low, high = center_hz - rate_hz / 2, center_hz + rate_hz / 2
        label = str(note.description or "" if note.label is None else note.label)
        place = start / stored_hz, count / stored_hz, min(low, high), max(low, high)
        found.append(Annotation(*place, label, note.snr_db))
    return found


def _entry(one: Annotation, rate_hz: float) -> dict[str, Any]:
    return {
        "core:sample_start": round(one.start_s * rate_hz),
        "core:sample_count": round(one.duration_s * rate_hz),
        "core:freq_lower_edge": one.low_hz,
        "core:freq_upper_edge": one.high_hz,
        "core:label": one.label,
        **({} if one.snr_db is None else {"mstff:snr_db": one.snr_db}),
    }


def annotation_of(r: Record, rate_hz: float) -> dict[str, Any]:
    """A record as an annotation of samples at `rate_hz`.

    Viewers write the label on the box and show the comment with it. Programs find the measurements
    in the namespace `mstff`.
    """
    entry = _entry(Annotation(r.start_s, r.duration_s, *band_of(r), r.name, r.snr_db), rate_hz)
    remarks = [
        r.protocol,
        r.family,
        r.symbol_rate_hz and f"{r.symbol_rate_hz:.6g} baud",
        f"confidence {r.confidence:.2f}, SNR {r.snr_db:.1f} dB",
        r.power_dbfs is not None and f"{r.power_dbfs:.1f} dBFS",
        f"signal {r.id}",
    ]
    entry["core:comment"] = ", ".join(str(remark) for remark in remarks if remark)
    measured = {
        f"mstff:{name}": v for name in MEASURED if (v := getattr(r, name)) not in (None, {})
    }
    return {**entry, "core:generator": "gr-mstff", **measured}


def write(
    meta: Path, samples: Samples, rate_hz: float, center_hz: float, truth: Sequence[Annotation]
) -> None:
    """A recording of complex floats, whose metadata is the file `meta`."""
    metadata = sigmf_metadata.describing("cf32_le", rate_hz, center_hz)
    metadata["annotations"] = [
        _entry(one, rate_hz) for one in sorted(truth, key=lambda one: one[0])
    ]
    write_pair(meta, [np.ascontiguousarray(samples, "<c8")], metadata)


def write_pair(meta: Path, chunks: Iterable[np.ndarray], metadata: Metadata) -> None:
    """The data first, so that metadata never stands without it."""
    with writing(meta.with_suffix(".sigmf-data")) as file:
        file.writelines(chunk.data for chunk in chunks)
    with writing(meta) as file:
        file.write(sigmf_metadata.encoded(metadata))

"""Records as SigMF annotations of the recording that they came from."""

import json
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import sigmf

from mstff.errors import InputError
from mstff.formats import raw, sigmf_files
from mstff.formats.atomic import writing
from mstff.formats.names import is_sigmf_archive
from mstff.formats.sources import kind_of, runs_of
from mstff.records import Record

REST = 20  # the whole file is written each time, so it then rests this many times as long


class Annotations:
    """Adds to the `.sigmf-meta` beside a recording, or makes one. The samples are never written."""

    def __init__(
        self,
        recording: str | Path,
        rate_hz: float | None = None,
        center_hz: float | None = None,
        format: str | None = None,
    ) -> None:
        recording = Path(recording).expanduser()
        if rate_hz is None or center_hz is None:
            own = runs_of(recording, kind_of(recording, format))[0]
            rate_hz = rate_hz or own.rate_hz or 1.0
            center_hz = own.center_hz or 0.0 if center_hz is None else center_hz
        self._meta, self._rate_hz = sigmf_files.beside(recording, ".sigmf-meta"), rate_hz
        if is_sigmf_archive(recording):
            raise InputError(f"{recording} is an archive, which holds its samples: unpack it first")
        if self._meta.exists():
            self._metadata = _existing(self._meta, recording, rate_hz, center_hz)
        else:
            self._metadata = _describe(recording, kind_of(recording, format), rate_hz, center_hz)
        self._known = set(map(_identity, self._metadata.setdefault("annotations", [])))
        self._due, self._unsaved = 0.0, True
        self.close()

    def write(self, records: Sequence[Record]) -> None:
        offset = self._metadata["global"].get("core:offset", 0)
        for record in records:
            entry = sigmf_files.annotation_of(record, self._rate_hz)
            entry["core:sample_start"] += offset
            if _identity(entry) not in self._known:  # from an earlier scan
                self._metadata["annotations"].append(entry)
                self._unsaved = True
        if time.monotonic() >= self._due:
            self.close()

    def close(self) -> None:
        if self._unsaved:
            start = time.monotonic()
            self._metadata["annotations"].sort(key=lambda entry: entry.get("core:sample_start", 0))
            text = json.dumps(self._metadata, indent=2, ensure_ascii=False).encode()
            if len(text) > sigmf_files.MAX_METADATA_BYTES:
                raise InputError(f"{self._meta} would pass 64 MiB: use a log for so many records")
            with writing(self._meta) as file:
                file.write(text)
            self._due, self._unsaved = start + REST * (time.monotonic() - start), False


def _identity(entry: dict[str, Any]) -> str:
    return json.dumps(entry, sort_keys=True)


def _existing(meta: Path, recording: Path, rate_hz: float, center_hz: float) -> dict[str, Any]:
    metadata = sigmf_files.metadata_of(meta)
    fields, first = metadata["global"], (metadata.get("captures") or [{}])[0]
    described = sigmf_files.data_of(meta, metadata).name
    if recording.name not in (meta.name, described):
        raise InputError(f"{meta} describes {described}, not {recording.name}: rename one of them")
    own = fields.setdefault("core:sample_rate", rate_hz), first.get("core:frequency", center_hz)
    if own != (rate_hz, center_hz):
        raise InputError(f"{meta} says {own[0]:g} S/s at {own[1]:g} Hz: use those, or fix it")
    if center_hz and "core:frequency" not in first:  # or viewers would misplace the boxes
        for capture in metadata.get("captures") or []:
            capture["core:frequency"] = center_hz
    return metadata


def _describe(recording: Path, kind: str, rate_hz: float, center_hz: float) -> dict[str, Any]:
    if kind not in (*raw.PARTS, "wav", "sdriq"):
        raise InputError(f"cannot annotate {recording}: name a raw, WAV, .sdriq or SigMF recording")
    [(_, part, [(offset, length)], _, _, layout, _)] = runs_of(recording, kind)
    if layout == "twin":
        raise InputError(f"{recording} holds one sound in two channels: save it as mono")
    if part == raw.INT24:
        raise InputError(f"SigMF has no 24-bit samples: save {recording} with 16 or 32 bits")
    datatype = f"{part.kind}{8 * part.itemsize}{'_le' if part.itemsize > 1 else ''}"
    datatype = ("c" if layout == "iq" else "r") + datatype
    fields: dict[str, Any] = {"core:datatype": datatype, "core:sample_rate": rate_hz}
    capture = {"core:sample_start": 0, "core:frequency": center_hz}
    if recording.suffix != ".sigmf-data":
        fields["core:dataset"] = recording.name
    if offset:
        capture["core:header_bytes"] = offset
    if length >= 0:
        fields["core:trailing_bytes"] = recording.stat().st_size - offset - length
    described = sigmf.SigMFFile(global_info=fields)
    return {"global": described.get_global_info(), "captures": [capture], "annotations": []}

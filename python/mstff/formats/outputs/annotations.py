"""Records as SigMF annotations of the recording that they came from."""

import json
import logging
import os
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from mstff.errors import InputError
from mstff.formats import raw, sigmf_files, sigmf_metadata
from mstff.formats.atomic import turn_at, writing
from mstff.formats.names import is_sigmf_archive
from mstff.formats.sidecars import recording_at
from mstff.formats.sigmf_metadata import EXTENSION, ORIGINAL, Metadata
from mstff.formats.sources import FORMATS, frames_of, kind_of, runs_of
from mstff.records import Record

REST = 20  # the whole file is written each time, so it then rests this many times as long
SAVING_S = 0.5  # given to an editor that is found half-way through saving the metadata
VIEWABLE = ("cf32_le", "ci32_le", "ci16_le", "ci8", "cu8", "rf32_le", "ri16_le", "ri8", "ru8")
"""The types that inspectrum reads."""


class Annotations:
    """Adds to the `.sigmf-meta` beside `recording`, which is itself never written.

    Another kind of recording first gets a SigMF pair that any viewer opens: its `.sigmf-data` is a
    link to a raw file, or else a copy of the samples alone. `rate_hz`, `center_hz` and `format`
    are as for `open_source`. What others add to the metadata meanwhile is kept.
    """

    def __init__(
        self,
        recording: str | Path,
        rate_hz: float | None = None,
        center_hz: float | None = None,
        format: str | None = None,
    ) -> None:
        self._recording = recording = recording_at(Path(recording).expanduser())
        if is_sigmf_archive(recording):
            raise InputError(f"{recording} is an archive, which holds its samples: unpack it first")
        self._meta = sigmf_metadata.beside(recording, ".sigmf-meta")
        self._ours: dict[str, dict[str, Any]] = {}
        self._due, self._unsaved, self._left = 0.0, False, (0, 0, 0)
        with turn_at(self._meta):
            if self._meta.exists():
                metadata = sigmf_metadata.read(self._meta)
            else:
                metadata = _paired(recording, kind_of(recording, format), rate_hz, center_hz)
            self._rate_hz = self._tuned(metadata, rate_hz, center_hz)
            self._offset = sigmf_metadata.global_of(metadata, self._meta).offset
            self._save(metadata)

    def write(self, records: Sequence[Record]) -> None:
        """Add these. They reach the file soon, and at `close` at the latest."""
        for record in records:
            entry = sigmf_files.annotation_of(record, self._rate_hz)
            entry["core:sample_start"] += self._offset
            self._ours[_identity(entry)], self._unsaved = entry, True
        if time.monotonic() >= self._due:
            with suppress(_Unreadable):
                self._merge()

    def close(self) -> None:
        """Save all that is not yet saved."""
        try:
            self._merge()
        except _Unreadable:
            time.sleep(SAVING_S)
            self._merge()

    def _merge(self) -> None:
        """All of ours, since an editor that saves what it loaded earlier drops some of them."""
        with turn_at(self._meta):
            if self._unsaved or (self._ours and _state(self._meta) != self._left):
                start = time.monotonic()
                try:
                    metadata = sigmf_metadata.read(self._meta)
                except InputError as error:
                    raise _Unreadable(str(error)) from error
                self._save(metadata)
                self._due = start + REST * (time.monotonic() - start)

    def _save(self, metadata: Metadata) -> None:
        known = set(map(_identity, metadata["annotations"]))
        metadata["annotations"] += [one for key, one in self._ours.items() if key not in known]
        starts = [note.sample_start for note in sigmf_metadata.notes_of(metadata, self._meta)]
        order = np.argsort(starts, kind="stable")
        metadata["annotations"] = [metadata["annotations"][place] for place in order]
        declared = metadata["global"].setdefault("core:extensions", [])
        if isinstance(declared, list) and '"mstff"' not in json.dumps(declared):
            declared.append(EXTENSION)
        text = sigmf_metadata.encoded(metadata)
        if not sigmf_metadata.fits(text):
            raise InputError(f"{self._meta} would pass 64 MiB: use a log for so many records")
        with writing(self._meta) as file:
            file.write(text)
        self._unsaved, self._left = False, _state(self._meta)

    def _tuned(self, metadata: Metadata, rate_hz: float | None, center_hz: float | None) -> float:
        """Check that `metadata` is of this recording and tuning, and give its rate."""
        meta, recording = self._meta, self._recording
        fields = sigmf_metadata.global_of(metadata, meta)
        own_hz = sigmf_metadata.captures_of(metadata, meta)[0].frequency
        data = sigmf_metadata.data_of(meta, fields)
        same = recording.name in (meta.name, data.name, fields.original)
        if not (same or (data.exists() and recording.exists() and data.samefile(recording))):
            described = fields.original or data.name
            raise InputError(f"{meta} describes {described}, not {recording.name}: rename one")
        if fields.dataset and data.name != Path(fields.dataset).name:
            del metadata["global"]["core:dataset"]  # it was renamed
        if not (rate := fields.sample_rate or rate_hz):
            raise InputError(f"{meta} does not give its sample rate: pass --rate")
        if rate_hz not in (None, rate) or (own_hz is not None and center_hz not in (None, own_hz)):
            said = f"{rate:.10g} S/s at {own_hz or 0:.12g} Hz"
            raise InputError(f"{meta} says {said}: use those, or fix it")
        metadata["global"]["core:sample_rate"] = rate
        if center_hz and own_hz is None:  # or viewers would misplace the boxes
            metadata["captures"] = metadata["captures"] or [{"core:sample_start": 0}]
            for capture in metadata["captures"]:
                capture["core:frequency"] = center_hz
        return rate


class _Unreadable(InputError):
    """The metadata has changed into something else."""


def _identity(entry: object) -> str:
    return json.dumps(entry, sort_keys=True)


def _state(path: Path) -> tuple[int, int, int]:
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns


def _paired(recording: Path, kind: str, rate_hz: float | None, center_hz: float | None) -> Metadata:
    """Make the `.sigmf-data` for a recording, and give the metadata that goes with it."""
    if kind == "sigmf" or kind not in FORMATS:
        raise InputError(
            f"cannot tell the format of {recording}: give it one's extension, as .cf32"
        )
    runs = runs_of(recording, kind)
    rates = {rate_hz or run.rate_hz for run in runs}
    if len(rates) != 1 or not (rate := rates.pop()):
        raise InputError(f"SigMF takes one sample rate, which {recording} lacks: pass --rate")
    data, datatype = recording.with_suffix(".sigmf-data"), sigmf_metadata.datatype_of(runs[0])
    plain = datatype in VIEWABLE and runs[0].gain == 1 and runs[0].layout != "twin"
    if not plain and data != recording:
        datatype = f"{datatype[0]}f32_le"
    starts = [0]
    if data != recording and not (kind in raw.PARTS and plain and _linked(recording, data)):
        if os.path.lexists(data):
            raise InputError(f"{data} is in the way of {recording.name}'s annotations: move it")
        starts = _copied(runs, kind, plain, data)
    metadata = sigmf_metadata.describing(datatype, rate, 0.0)
    metadata["captures"] = [
        {"core:sample_start": start, "core:frequency": center_hz or 0.0}
        | ({"core:frequency": run.center_hz or 0.0} if center_hz is None else {})
        for start, run in zip(starts, runs, strict=True)
    ]
    if runs[0].utc_s is not None:
        metadata["captures"][0]["core:datetime"] = sigmf_metadata.datetime_of(runs[0].utc_s)
    if data != recording:
        metadata["global"][ORIGINAL] = recording.name
    return metadata


def _linked(recording: Path, data: Path) -> bool:
    """False if the name is taken, or the disk has no links, as a camera's card has not."""
    with suppress(OSError):
        data.symlink_to(recording.name)
    return data.is_symlink() and data.resolve() == recording.resolve()


def _copied(runs: list[raw.Run], kind: str, plain: bool, data: Path) -> list[int]:
    """Copy the samples, as they are or else as floats. Gives the first sample of each run."""
    note = "mstff: copying the samples to %r, since viewers cannot skip a header"
    logging.getLogger("mstff").warning(note, str(data))
    starts, count = [], 0
    with writing(data) as file:
        for run in runs:
            starts.append(count)
            for frames in frames_of(run, kind):
                if run.layout == "twin":
                    frames = frames.mean(axis=1)
                file.write(raw.encode(frames, run.part if plain else np.dtype("<f4")).data)
                count += len(frames)
    return starts

"""SigMF metadata: the fields that we use, validated, and where a recording's two files are."""

import json
from datetime import datetime, timezone
from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec
import numpy as np

from mstff.errors import InputError, check_version
from mstff.formats import raw
from mstff.formats.schema import Count, Finite, Positive

T = TypeVar("T")
Metadata = dict[str, Any]  # as JSON has it, with every field

MAX_BYTES = 64 << 20
MAX_VALUES = 3_000_000  # in the JSON, each of which takes up to 250 bytes of memory
SPECIFICATION = "1.2.0"
EXTENSION = {"name": "mstff", "version": "1.1.0", "optional": True}
ORIGINAL = "mstff:original"  # the name of the recording that the data file was made from
DATATYPE = r"^[cr](f32|f64|[iu](8|16|32))(_le|_be)?\Z"


class _Core(msgspec.Struct, rename=lambda name: f"core:{name}"):
    """Its fields are in the namespace `core`."""


class Global(_Core):
    """What holds for a whole recording."""

    datatype: Annotated[str, msgspec.Meta(pattern=DATATYPE)]
    sample_rate: Positive | None = None
    num_channels: Count = 1
    offset: Count = 0
    trailing_bytes: Count = 0
    dataset: str | None = None
    original: str | None = msgspec.field(default=None, name=ORIGINAL)

    @property
    def part(self) -> np.dtype:
        """The type of each number."""
        kind, _, order = self.datatype[1:].partition("_")
        return np.dtype(f"{'>' if order == 'be' else '<'}{kind[0]}{int(kind[1:]) // 8}")

    @property
    def layout(self) -> raw.Layout:
        """Whether the samples are complex or real."""
        return "iq" if self.datatype[0] == "c" else "real"


class Capture(_Core):
    """A run of samples under one tuning."""

    sample_start: Count = 0
    frequency: Finite | None = None
    header_bytes: Count = 0
    datetime: Any = None


class Note(_Core):
    """An annotation. Viewers leave fractions of a sample in those that were drawn."""

    sample_start: Finite = 0
    sample_count: Finite | None = None
    freq_lower_edge: Finite | None = None
    freq_upper_edge: Finite | None = None
    label: str | int | None = None
    description: str | None = None
    snr_db: Finite | None = msgspec.field(default=None, name="mstff:snr_db")


def datatype_of(run: raw.Run) -> str:
    """SigMF's name for a run's samples."""
    order = "" if run.part.itemsize == 1 else "_be" if run.part.byteorder == ">" else "_le"
    return f"{'c' if run.layout == 'iq' else 'r'}{run.part.kind}{8 * run.part.itemsize}{order}"


def datetime_of(utc_s: float) -> str:
    """SigMF's way to write a time in seconds since 1970."""
    return f"{datetime.fromtimestamp(utc_s, timezone.utc):%Y-%m-%dT%H:%M:%S.%fZ}"


def describing(datatype: str, rate_hz: float, center_hz: float) -> Metadata:
    """That of a new recording, with one capture and no annotations."""
    fields = {"core:datatype": datatype, "core:sample_rate": rate_hz}
    return {
        "global": {**fields, "core:version": SPECIFICATION, "core:extensions": [EXTENSION]},
        "captures": [{"core:sample_start": 0, "core:frequency": center_hz}],
        "annotations": [],
    }


def read(meta: Path) -> Metadata:
    """The metadata in a `.sigmf-meta` file."""
    if not meta.is_file():
        raise InputError(f"{meta} is missing: put it beside the data, or pass --format and --rate")
    check_size(meta, meta.stat().st_size)
    return parsed(meta.read_bytes(), meta)


def check_size(path: Path, size: int) -> None:
    """Refuse metadata of so many bytes, if that is past the limit."""
    if size > MAX_BYTES:
        raise InputError(f"{path} has over 64 MiB of metadata: split the recording")


def fits(text: bytes) -> bool:
    """Whether this metadata is within both limits."""
    return len(text) <= MAX_BYTES and sum(map(text.count, (b",", b"[", b"{"))) <= MAX_VALUES


def parsed(text: bytes, path: Path) -> Metadata:
    """With `global`, `captures` and `annotations` of the right kinds. Errors name `path`."""
    if not fits(text):
        raise InputError(f"{path} has over {MAX_VALUES:,} values of metadata: split the recording")
    try:
        metadata = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid SigMF ({error}): fix its metadata") from error
    metadata = _checked(metadata, dict[str, Any], path, "metadata")
    fields = _checked(metadata.get("global"), dict[str, Any], path, "global")
    if (major := str(fields.get("core:version"))[:9].partition(".")[0]).isdecimal():
        check_version(path, "SigMF recording", int(major), int(SPECIFICATION[0]))
    for name in ("captures", "annotations"):
        metadata[name] = _checked(metadata.get(name) or [], list[Any], path, name)
    return metadata


def encoded(metadata: Metadata) -> bytes:
    """As a file holds it."""
    return json.dumps(metadata, indent=2, ensure_ascii=False).encode(errors="backslashreplace")


def global_of(metadata: Metadata, path: Path) -> Global:
    """Its validated `global` object. Errors name `path`."""
    return _checked(metadata["global"], Global, path, "global")


def captures_of(metadata: Metadata, path: Path) -> list[Capture]:
    """Likewise its captures, of which there is at least one."""
    return _checked(metadata["captures"] or [{}], list[Capture], path, "captures")


def notes_of(metadata: Metadata, path: Path) -> list[Note]:
    """Likewise its annotations."""
    return _checked(metadata["annotations"], list[Note], path, "annotations")


def _checked(value: object, kind: type[T], path: Path, name: str) -> T:
    try:
        return msgspec.convert(value, kind, strict=False)
    except (msgspec.ValidationError, UnicodeError) as error:
        cause, _, place = str(error).rstrip("`").partition(" - at `$")
        if place == ".core:datatype":
            cause = "expected one like cf32_le, ci16_le or cu8"
        raise InputError(
            f"{path} is not valid SigMF ({name}{place}: {cause}): fix its metadata"
        ) from error


def beside(path: Path, suffix: str) -> Path:
    """A recording's other file, whose extension may be in capitals."""
    if path.suffix.lower() == suffix:
        return path
    usual, capitals = path.with_suffix(suffix), path.with_suffix(suffix.upper())
    return capitals if capitals.exists() and not usual.exists() else usual


def data_of(meta: Path, fields: Global) -> Path:
    """The file that holds the samples. One that `core:dataset` names may have been renamed."""
    usual = beside(meta, ".sigmf-data")
    named = meta.parent / fields.dataset if fields.dataset else usual
    return usual if usual.is_file() and not named.is_file() else named

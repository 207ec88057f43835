"""The small files that recorders put beside their samples, and the paths that lead to those."""

import glob
import re
from contextlib import suppress
from pathlib import Path

from mstff.errors import InputError
from mstff.formats.names import Hints

MAX_BYTES = 1 << 16  # read of a sidecar; they have under 1 KiB
NUMBER = r"\s*(\d+(?:\.\d+)?(?:e\+?\d+)?)\s*"
SIDECARS = {  # by the recording's extension: the sidecar's, and how it gives the rate and frequency
    **dict.fromkeys(
        [".c16", ".c8"],  # PortaPack
        (".txt", rf"(?m)^\s*sample_rate\s*={NUMBER}$", rf"(?m)^\s*center_frequency\s*={NUMBER}$"),
    ),
    ".iq": (
        ".xml",
        rf"<SampleRate>{NUMBER}<",
        rf"<CenterFrequency>{NUMBER}<",
    ),  # Signal Hound Spike
}
COMPANIONS = (".sigmf-meta", ".sigmf-data", ".txt", ".xml", ".hdr")


def hints_beside(path: Path) -> Hints:
    """What the sidecar of this recording says, if it has one. SigMF's comes first."""
    return _from_sigmf(path) or _from_recorder(path) or Hints()


def _from_recorder(path: Path) -> Hints | None:
    suffix, *patterns = SIDECARS.get(path.suffix.lower(), ("",))
    if not suffix or not (found := _with_suffix(path, suffix)):
        return None
    with open(found[0], encoding="utf-8-sig", errors="replace") as file:
        text = file.read(MAX_BYTES)
    matches = [re.search(pattern, text, re.IGNORECASE) for pattern in patterns]
    for match, pattern in zip(matches, patterns, strict=True):
        key = re.findall(r"\w{6,}", pattern)[0]
        if not match and key in text:
            raise InputError(f"{key} in {found[0]} is not a plain number of hertz: fix it")
    rate_hz, center_hz = (float(match[1]) if match else None for match in matches)
    return Hints(rate_hz, center_hz, format="cs16" if "Complex Short" in text else None)


def _from_sigmf(path: Path) -> Hints | None:
    """The format is `sigmf` if the metadata describes this very file, and not a copy of it."""
    if path.suffix.lower() in COMPANIONS or not (found := _with_suffix(path, ".sigmf-meta")):
        return None
    from mstff.formats import sigmf_metadata  # only now, to keep start-up short

    with suppress(InputError):  # metadata that nobody named must not stop a scan
        metadata = sigmf_metadata.read(meta := found[0])
        fields = sigmf_metadata.global_of(metadata, meta)
        data, center_hz = sigmf_metadata.data_of(meta, fields), None
        is_data = data.is_file() and data.samefile(path)
        if is_data or fields.original == path.name:
            center_hz = sigmf_metadata.captures_of(metadata, meta)[0].frequency
            return Hints(fields.sample_rate, center_hz, format="sigmf" if is_data else None)
    return None


def _with_suffix(path: Path, suffix: str) -> list[Path]:
    return [one for one in map(path.with_suffix, (suffix, suffix.upper())) if one.is_file()]


def recording_at(path: Path) -> Path:
    """The recording that `path` stands for, or else `path`.

    A shell completes a name only as far as a recording's files agree, as in `capture.sigmf-` or
    `BBD_0001.`. That is enough, and so is the name of a sidecar.
    """
    if not path.name or path.is_dir():
        return path
    if path.exists():
        if path.suffix.lower() == ".hdr" and path.with_suffix("").is_file():
            return path.with_suffix("")
        owners = (own for own, (suffix, *_) in SIDECARS.items() if suffix == path.suffix.lower())
        return next((one for own in owners for one in _with_suffix(path, own)), path)
    found = [
        one
        for one in sorted(path.parent.glob(f"{glob.escape(path.name)}*"))
        if one.is_file() and one.stem in (path.name, path.name.rpartition(".")[0])
    ]
    own = [one for one in found if one.suffix.lower() not in COMPANIONS]
    metas = [one for one in found if one.suffix.lower() == ".sigmf-meta"]
    return metas[0] if metas else own[0] if len(own) == 1 and len(found) > 1 else path


def files_of(path: Path) -> list[Path]:
    """Every file that may be read for the recording at `path`."""
    if not path.name:
        return [path]
    files = [path, path.with_name(f"{path.name}.hdr")]
    for suffix in (".sigmf-meta", ".sigmf-data", *SIDECARS.get(path.suffix.lower(), ())[:1]):
        files += _with_suffix(path, suffix)
    for meta in _with_suffix(path, ".sigmf-meta"):
        from mstff.formats import sigmf_metadata

        with suppress(InputError):
            fields = sigmf_metadata.global_of(sigmf_metadata.read(meta), meta)
            files += [meta.parent / name for name in (fields.dataset, fields.original) if name]
    return files

"""What recorders put in a file's name.

Only a recorder's whole pattern counts. A lone `200kHz` or `8sps` could mean anything.
"""

import re
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

DECIMAL = r"\d+(?:\.\d+)?"
GQRX = r"gqrx_(?P<utc>\d{8}_\d{6})_(?P<center>\d+)_(?P<rate>\d+)_fc"
SIGDIGGER = r"sigdigger_(?:\d{8}_\d{6}Z_)?(?P<rate>\d+)_(?P<center>-?\d+)_float32_iq"
SATDUMP = r"\d\d-\d\d-\d\d(?:-\d+)?_(?P<rate>\d+)SPS_(?P<center>\d+)Hz"
PATTERNS = {
    "GQRX": GQRX,
    "SigDigger": SIGDIGGER,
    "SatDump": SATDUMP,
    "rtl_433, and our clips": rf"(?:^|_)(?P<center>-?{DECIMAL}M)_(?P<rate>{DECIMAL}k)(?![a-z])",
    "Universal Radio Hacker": r"-(?P<center>\d+(?:_\d+)?[kMG]?)Hz-(?P<rate>\d+(?:_\d+)?[kMG]?)Sps",
    "osmocom_fft": rf"-f(?P<center>{DECIMAL}(?:e\+\d\d)?)-s(?P<rate>{DECIMAL}(?:e\+\d\d)?)-t\d+",
    "SDR#, HDSDR, SDRuno, SDRconnect, hackrf_transfer": r"\d{8}_\d{6}Z?_(?P<center>\d+k?)Hz",
    "SDR++": r"baseband_(?P<center>\d+)Hz_",
    "SDR Console": rf"-\d{{4}} \d{{6}}\.\d{{3}} (?P<center>{DECIMAL}M)Hz",
    "KiwiSDR": r"\d{8}T\d{6}Z_(?P<center>\d+)_(?:.*_)?(?:iq|usb)(?![a-z])",
    "sdrtrunk": r"\d{8}_\d{6}_(?P<center>\d+)_(?:.*_)?baseband",
}
UTC = r"(?P<utc>\d{8}[_T]\d{6})Z"  # names without the Z are in local time, but for GQRX's
EXPONENTS = str.maketrans({"_": ".", "k": "e3", "m": "e6", "g": "e9"})
# Other programs give these extensions to real samples.
SATDUMP_FORMATS = {".f32": "cf32", ".s16": "cs16", ".i16": "cs16", ".s8": "cs8", ".i8": "cs8"}
SATDUMP_FORMATS[".u8"] = "cu8"


class Hints(NamedTuple):
    """What a name or a sidecar file says of a recording. None where it does not say."""

    rate_hz: float | None = None
    center_hz: float | None = None
    utc_s: float | None = None  # of the first sample, in seconds since 1970
    format: str | None = None


def hints_in(path: Path) -> Hints:
    """What the name of this file says."""
    for pattern in PATTERNS.values():
        if match := re.search(pattern, path.stem, re.IGNORECASE):
            found = match.groupdict()
            rate_hz, center_hz = (_number(found.get(name)) for name in ("rate", "center"))
            if pattern in (GQRX, SIGDIGGER) and path.suffix.lower() == ".raw":
                format: str | None = "cf32"
            else:
                format = SATDUMP_FORMATS.get(path.suffix.lower()) if pattern == SATDUMP else None
            return Hints(rate_hz, center_hz, _utc_s(found.get("utc"), path.stem), format)
    return Hints(utc_s=_utc_s(None, path.stem))


def is_sigmf_archive(path: Path) -> bool:
    """Whether it is named as one."""
    return path.name.lower().endswith((".sigmf", ".sigmf.gz", ".sigmf.xz", ".sigmf.zip"))


def _number(text: str | None) -> float | None:
    return round(float(text.lower().translate(EXPONENTS)), 6) if text else None


def _utc_s(text: str | None, stem: str) -> float | None:
    if not text and (match := re.search(UTC, stem)):
        text = match["utc"]
    with suppress(ValueError):
        if text:
            return datetime.strptime(f"{text[:8]}{text[9:]}Z", "%Y%m%d%H%M%S%z").timestamp()
    return None

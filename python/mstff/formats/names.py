"""The rate and frequency that recorders put in a file's name.

Only a recorder's whole pattern counts. A lone `200kHz` or `8sps` could mean anything.
"""

import re
from pathlib import Path

GQRX = r"gqrx_\d{8}_\d{6}_(?P<center>\d+)_(?P<rate>\d+)_fc"
PATTERNS = (
    GQRX,
    r"(?:^|_)(?P<center>\d+(?:\.\d+)?M)_(?P<rate>\d+(?:\.\d+)?k)(?![a-z])",  # rtl_433
    r"-(?P<center>\d+(?:_\d+)?[kMG]?)Hz-(?P<rate>\d+(?:_\d+)?[kMG]?)Sps",  # Universal Radio Hacker
    r"\d{8}_\d{6}Z?_(?P<center>\d+k?)Hz",  # SDR#, SDRuno and hackrf_transfer
    r"baseband_(?P<center>\d+)Hz_",  # SDR++
)
EXPONENTS = str.maketrans({"_": ".", "k": "e3", "m": "e6", "g": "e9"})


def tuning_in(path: Path) -> tuple[float | None, float | None]:
    """The rate and the frequency."""
    for pattern in PATTERNS:
        if match := re.search(pattern, path.stem, re.IGNORECASE):
            found = {k: float(v.lower().translate(EXPONENTS)) for k, v in match.groupdict().items()}
            return found.get("rate"), found["center"]
    return None, None


def is_sigmf_archive(path: Path) -> bool:
    return path.name.lower().endswith((".sigmf", ".sigmf.gz", ".sigmf.xz", ".sigmf.zip"))


def is_gqrx(path: Path) -> bool:
    return path.suffix.lower() == ".raw" and bool(re.search(GQRX, path.stem, re.IGNORECASE))

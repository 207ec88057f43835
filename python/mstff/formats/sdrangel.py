"""SDRangel's `.sdriq`: a header of 32 bytes, then samples."""

import struct
import zlib
from pathlib import Path

import numpy as np

from mstff.errors import InputError
from mstff.formats.raw import Run

HEADER = struct.Struct("<IQQI4xI")
YEARS = (1e9, 1e10)  # 2001 to 2286, in seconds; later releases count milliseconds
PARTS = {16: "<i2", 24: "<i4"}


def run_of(path: Path) -> Run:
    """The samples of this file, with their tuning."""
    with open(path, "rb") as file:
        header = file.read(HEADER.size).ljust(HEADER.size, b"\0")
    rate_hz, center_hz, time, bits, checksum = HEADER.unpack(header)
    if checksum != zlib.crc32(header[:-4]) or bits not in PARTS:
        raise InputError(
            f"{path} has a damaged SDRangel header: pass --rate, and --format cs32 or cs16"
        )
    part = np.dtype(PARTS[bits])
    gain = 2.0 ** (8 * part.itemsize - bits)
    utc_s = next((time / unit for unit in (1, 1e3) if YEARS[0] < time / unit < YEARS[1]), None)
    return Run(path, part, [(HEADER.size, -1)], rate_hz, center_hz, gain=gain, utc_s=utc_s)

"""What the product says about a signal, in commands and blocks alike."""

from typing import NamedTuple


class Sighting(NamedTuple):
    """Where a signal was, before anyone has named it."""

    track: int  # shared by the pieces of one signal
    final: bool
    start_s: float
    duration_s: float
    center_hz: float
    bandwidth_hz: float
    snr_db: float
    background: bool = False  # the whole band, which is usually just noise


class Record(NamedTuple):
    id: int
    final: bool
    start_s: float
    duration_s: float
    center_hz: float
    bandwidth_hz: float
    snr_db: float
    label: str
    family: str
    confidence: float

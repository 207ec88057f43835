"""What the product says about a signal, in commands and blocks alike."""

from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import numpy as np


class Detection(NamedTuple):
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

    @property
    def name(self) -> str:
        """The most specific answer: the class, or else the family."""
        return self.family if self.label == "unknown" and self.family != "UNKNOWN" else self.label


class Clip(Record):
    """A record that comes with its signal: centred, filtered and resampled to `rate_hz`."""

    samples: "np.ndarray"
    rate_hz: float

    @classmethod
    def of(cls, record: Record, samples: "np.ndarray", rate_hz: float) -> "Clip":
        clip = cls(*record)
        clip.samples, clip.rate_hz = samples, rate_hz
        return clip

"""The detector's settings, and the resolutions that follow from a sample rate."""

import math
from dataclasses import dataclass
from functools import cached_property

from mstff.errors import InputError

MAX_HANG_S = 60.0
SLOW_RATE_HZ = 1e5  # up to which a band holds little but narrow signals
MAX_SPAN_LEN = 1 << 23  # samples; the history holds about two spans, so this bounds memory


@dataclass(frozen=True)
class DetectorConfig:
    """What counts as a signal.

    threshold_db: the least SNR, within a signal's own bandwidth. The CFAR test holds as well.
    min_duration_s: the shortest burst.
    min_bandwidth_hz: the narrowest signal. 0 lets bare carriers through.
    hang_s: the longest silence within one transmission. None suits it to each signal.
    """

    threshold_db: float = -2.0
    min_duration_s: float = 0.0
    min_bandwidth_hz: float = 0.0
    hang_s: float | None = None

    def __post_init__(self) -> None:
        if not -10 <= self.threshold_db <= 100:
            raise InputError(f"a threshold of {self.threshold_db:g} dB: give -10 to 100")
        if not 0 <= self.min_duration_s <= MAX_HANG_S:
            raise InputError(f"a shortest burst of {self.min_duration_s:g} s: give 0 to 60")
        if not 0 <= self.min_bandwidth_hz < math.inf:
            raise InputError(f"a narrowest width of {self.min_bandwidth_hz:g} Hz: give 0 or more")
        if self.hang_s is not None and not 0 <= self.hang_s <= MAX_HANG_S:
            raise InputError(f"a hang time of {self.hang_s:g} s: give 0 to 60")


DEFAULTS = DetectorConfig()


@dataclass(frozen=True)
class Grid:
    """The burst search's spectrogram. A frame is one FFT, and a row the mean of a few frames."""

    rate_hz: float
    bins: int
    frames_per_row: int

    @classmethod
    def for_stream(cls, rate_hz: float, length: float = math.inf) -> "Grid":
        """Bins of 125 Hz at 8 kS/s and of 10 kHz at 20 MS/s; wider if `length` samples are few."""
        bins = 2 ** round(
            math.log2(min(max(rate_hz**0.5 / 2, 64), 2048 if rate_hz > 12e6 else 1024))
        )
        frames = 8 if rate_hz > 30e6 else 4 if rate_hz > 5e5 else 2
        while 64 * bins * frames > length and bins > 64:
            bins, frames = (bins, frames // 2) if frames > 2 else (bins // 2, frames)
        return cls(rate_hz, bins, frames)

    @cached_property
    def row_len(self) -> int:
        return self.bins * self.frames_per_row

    @cached_property
    def step_len(self) -> int:
        """Samples from one burst search to the next: 40 ms, in whole tiles of 16 rows."""
        tile = 16 * self.row_len
        return max(round(min(0.04 * self.rate_hz, MAX_SPAN_LEN / 8) / tile), 1) * tile

    @cached_property
    def span_len(self) -> int:
        """Samples from one steady search to the next: at most a second, unless that is few."""
        return max(int(min(self.rate_hz, MAX_SPAN_LEN) / self.step_len), 3) * self.step_len

    @cached_property
    def overlap_len(self) -> int:
        """Samples that a steady search looks back over, beyond its span. Slow signals need more."""
        return 2 * self.span_len if self.rate_hz <= SLOW_RATE_HZ else self.span_len // 2

    def rows(self, start: int, stop: int) -> slice:
        """The rows that hold these samples."""
        return slice(start // self.row_len, -(-stop // self.row_len))

    def columns(self, low: float, high: float) -> slice:
        """The bins that hold this band, which is in cycles a sample."""
        first = min(max(round((low + 0.5) * self.bins + 1e-6), 0), self.bins - 1)
        return slice(first, max(round((high + 0.5) * self.bins - 1e-6), first) + 1)

    def band(self, first: int, last: int) -> tuple[float, float]:
        """The edges, in cycles a sample, of the bins from `first` up to `last`."""
        return (first - 0.5) / self.bins - 0.5, (last - 0.5) / self.bins - 0.5

"""A receiver's settings, and the clock that runs across changes to them."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from mstff.errors import InputError

MAX_RATE_HZ = 1e12


class Change(NamedTuple):
    """A break in a stream. None keeps a setting."""

    rate_hz: float | None = None
    center_hz: float | None = None
    clock_s: float | None = None  # the receiver's own time
    lost_s: float = 0.0  # skipped since that time, or since the last sample

    def then(self, later: "Change") -> "Change":
        """This change and a `later` one, with no samples between them, as one."""
        rate_hz, center_hz, clock_s = (
            old if new is None else new for old, new in zip(self[:3], later[:3], strict=True)
        )
        lost_s = later.lost_s + (self.lost_s if later.clock_s is None else 0)
        return Change(rate_hz, center_hz, clock_s, lost_s)


@dataclass(frozen=True)
class Tuning:
    """A sample rate and a centre frequency, in Hz, and the time in seconds at which they began."""

    rate_hz: float
    center_hz: float = 0.0
    start_s: float = 0.0  # when these settings began
    epoch_s: float | None = None  # the receiver's time at the stream's start

    def __post_init__(self) -> None:
        if not 1 / MAX_RATE_HZ < self.rate_hz < MAX_RATE_HZ:
            raise InputError(
                f"the sample rate is {self.rate_hz:g}: give one above 0, such as 2.4e6"
            )
        if not math.isfinite(self.center_hz):
            raise InputError(
                f"the frequency is {self.center_hz:g}: give one in Hz, such as 433.92e6"
            )

    def time_s(self, samples: int) -> float:
        """The time, from the stream's start, so many samples into these settings."""
        return self.start_s + samples / self.rate_hz

    def after(self, samples: int, change: Change) -> "Tuning":
        """The settings that take over so many samples in. The clock never runs backwards."""
        rate_hz = self.rate_hz if change.rate_hz is None else change.rate_hz
        center_hz = self.center_hz if change.center_hz is None else change.center_hz
        now_s, epoch_s = self.time_s(samples), self.epoch_s
        if change.clock_s is not None:
            now_s = now_s if epoch_s is None else max(now_s, change.clock_s - epoch_s)
            epoch_s = change.clock_s - now_s
        return Tuning(rate_hz, center_hz, now_s + change.lost_s, epoch_s)


BREAK = Change()

"""A receiver's settings, and the clock that runs across changes to them."""

import math
from dataclasses import dataclass

from mstff.errors import InputError

MAX_RATE_HZ = 1e12


@dataclass(frozen=True)
class Tuning:
    rate_hz: float
    center_hz: float = 0.0
    start_s: float = 0.0  # when these settings began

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
        return self.start_s + samples / self.rate_hz

    def after(self, samples: int, rate_hz: float | None, center_hz: float | None) -> "Tuning":
        """The settings that take over so many samples in. None keeps a setting."""
        rate_hz = self.rate_hz if rate_hz is None else rate_hz
        center_hz = self.center_hz if center_hz is None else center_hz
        return Tuning(rate_hz, center_hz, self.time_s(samples))

"""Step a radio across a range that is wider than it can receive at once."""

import itertools
import math
import time
from collections.abc import Callable
from typing import Any

from mstff.dsp.types import Samples
from mstff.errors import InputError
from mstff.inference.stage import Stage
from mstff.inference.tuning import BREAK, Change

MAX_STEPS = 100_000


def centres(low_hz: float, high_hz: float, step_hz: float) -> list[float]:
    """The fewest evenly spaced tunings, in Hz, that cover a range with at most `step_hz` each."""
    steps = math.ceil((high_hz - low_hz) / step_hz)
    if not 1 <= steps <= MAX_STEPS:
        raise InputError(f"cannot sweep {low_hz:g} to {high_hz:g} Hz: give a range, low end first")
    return [round(low_hz + (k + 0.5) * (high_hz - low_hz) / steps) for k in range(steps)]


class Sweep:
    """Passes on `dwell_s` of samples from each centre in turn, after dropping `settling_s` of them.

    `tune` takes a centre in Hz, and gives the one that the radio took.
    """

    def __init__(
        self,
        tune: Callable[[float], float],
        centres_hz: list[float],
        rate_hz: float,
        dwell_s: float,
        settling_s: float,
        onward: Stage[Any],
    ) -> None:
        self._tune, self._centres = tune, itertools.cycle(centres_hz)
        self._rate_hz, self._dwell, self._onward = rate_hz, math.ceil(dwell_s * rate_hz), onward
        self._settling_s = settling_s
        self._step()

    def _step(self) -> None:
        self._onward.retune(Change(center_hz=self._tune(next(self._centres))))
        self._settled_at, self._discarded = time.monotonic() + self._settling_s, 0
        self._left = self._dwell

    def push(self, samples: Samples) -> list[Any]:
        """Take the radio's next samples."""
        if self._left <= 0:  # the last retune failed, and the radio has been opened again
            self._step()
        stale = self._discarded < self._settling_s * self._rate_hz
        if stale or time.monotonic() < self._settled_at:
            self._discarded += len(samples)
            return self._onward.retune(Change(lost_s=len(samples) / self._rate_hz))
        self._onward.push(samples[: self._left])
        self._left -= len(samples)
        if self._left <= 0:
            self._onward.retune(Change(lost_s=-self._left / self._rate_hz))
            self._step()
        return []

    def retune(self, change: Change = BREAK) -> list[Any]:
        """Pass on a break."""
        return self._onward.retune(change)

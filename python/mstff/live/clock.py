"""Keep a live stream's times true against the host's clock.

Samples reach us late by a varying amount, but never early. So the least *lag*, which is the host's
time less the stream's, is the best estimate of when the stream began.
"""

import math
import threading
import time
from bisect import bisect_left
from collections import deque
from collections.abc import Callable
from typing import Any

from mstff.dsp.types import Samples
from mstff.inference.stage import Stage
from mstff.inference.tuning import BREAK, Change, Tuning
from mstff.live.notice import Notice, log

JITTER_S = 0.05  # USB and the scheduler delay samples by less than this, most of the time
MAX_DRIFT = 200e-6  # between two cheap crystals
LOOK_S = 0.07  # the least lag is taken over looks of this length
STEADY_LOOKS = 2  # so many in a row without catching up mean that samples were lost
MIN_CATCH_UP_S = 0.002  # in a look
MAX_HELD_S, MAX_HELD_SAMPLES = 1.0, 1 << 22  # no more than a backlog takes at once
UTC_STEP_S = 0.001  # the resolution of a log's times
MAX_UTC_STEPS = 10_000


class GapFinder:
    """Passes a radio's stream on, and marks where samples were lost, and for how long.

    Late samples are held back until the stream either catches up, or shows that it never will.
    A radio's own clock is believed only where the host's agrees to within `jitter_s`: some drivers
    count bytes as samples. With `only_marked`, a gap is sought only where that clock jumps.
    `now` gives the host's time in seconds.
    """

    def __init__(
        self,
        rate_hz: float,
        onward: Stage[Any],
        jitter_s: float = JITTER_S,
        only_marked: bool = False,
        now: Callable[[], float] = time.monotonic,
    ) -> None:
        self.lost_s = 0.0
        self._rate_hz, self._onward, self._now = rate_hz, onward, now
        self._jitter_s, self._only_marked = jitter_s, only_marked
        self._stream_s, self._least_lag_s = 0.0, math.inf
        self._radio_origin_s: float | None = None  # the radio's time less the stream's
        self._notice = Notice()
        self._held: deque[Samples] = deque()
        self._clear()

    def _clear(self) -> None:
        self._held_samples, self._steady_looks, self._look_end_s = 0, 0, math.inf
        self._late_s = self._late_before_s = math.inf  # the least so far, and up to the last look
        self._claimed_s: float | None = None  # the gap by the radio's clock

    def push(self, samples: Samples) -> list[Any]:
        """Take samples that have just arrived."""
        if not len(samples):
            return []
        now_s, duration_s = self._now(), len(samples) / self._rate_hz
        self._stream_s += duration_s
        lag_s = now_s - self._stream_s
        self._least_lag_s = min(self._least_lag_s + MAX_DRIFT * duration_s, lag_s)
        self._late_s = min(self._late_s, lag_s - self._least_lag_s)
        if self._late_s <= self._jitter_s or (self._only_marked and self._claimed_s is None):
            self._release(late_s=self._late_s * (self._claimed_s is not None))
            return self._onward.push(samples)
        self._held.append(samples.copy())
        self._held_samples += len(samples)
        if self._is_steady(now_s):
            self._release(self._late_s)
        while self._held_samples > min(MAX_HELD_S * self._rate_hz, MAX_HELD_SAMPLES):
            self._held_samples -= len(self._held[0])
            self._onward.push(self._held.popleft())
        return []

    def retune(self, change: Change = BREAK) -> list[Any]:
        """Take a break in the stream, which may carry the radio's time."""
        if self._held:
            self._release(self._late_s)
        self._rate_hz = change.rate_hz or self._rate_hz
        if change.clock_s is None:
            self._stream_s += change.lost_s
            return self._onward.retune(change)
        before_s, self._radio_origin_s = self._radio_origin_s, change.clock_s - self._stream_s
        if before_s is not None:
            self._claimed_s = max(self._radio_origin_s - before_s, 0)
        return self._onward.retune(change._replace(clock_s=None))

    def _is_steady(self, now_s: float) -> bool:
        if now_s >= self._look_end_s:
            catching_up = self._late_s < self._late_before_s - MIN_CATCH_UP_S
            self._steady_looks = 0 if catching_up else self._steady_looks + 1
            self._late_before_s, self._look_end_s = self._late_s, math.inf
        self._look_end_s = min(self._look_end_s, now_s + LOOK_S)
        return self._steady_looks >= STEADY_LOOKS

    def _release(self, late_s: float) -> None:
        gap_s = late_s if late_s > self._jitter_s else 0.0
        if self._claimed_s is not None and self._radio_origin_s is not None:
            gap_s = self._claimed_s if abs(self._claimed_s - late_s) <= self._jitter_s else gap_s
            self._radio_origin_s -= gap_s
        if gap_s:
            self._stream_s += gap_s
            self.lost_s += gap_s
            self._onward.retune(Change(lost_s=gap_s))
        if self._notice.is_due(self.lost_s):
            log.warning("mstff: %.2f s of the radio's samples have not reached us", self.lost_s)
        while self._held:
            self._onward.push(self._held.popleft())
        self._clear()


class Arrivals:
    """Tells the UTC time of a place in a live stream, from when its samples arrived.

    One thread may record arrivals while another asks. `now` gives seconds since 1970.
    """

    def __init__(self, rate_hz: float, now: Callable[[], float] = time.time) -> None:
        self._tuning, self._samples, self._now = Tuning(rate_hz), 0, now
        # Each is a stream's time and the least lag from there on, so both rise along the list.
        self._steps: list[tuple[float, float]] = []
        self._lock = threading.Lock()

    def count(self, samples: int) -> None:
        """So many have just arrived."""
        self._samples += samples
        stream_s = self._tuning.time_s(self._samples)
        lag_s = self._now() - stream_s
        with self._lock:
            while self._steps and self._steps[-1][1] > lag_s - UTC_STEP_S:
                lag_s = min(lag_s, self._steps.pop()[1])
            self._steps.append((stream_s, lag_s))
            del self._steps[:-MAX_UTC_STEPS]

    def retune(self, change: Change) -> None:
        """Follow a break in the stream, as a scanner does."""
        self._tuning, self._samples = self._tuning.after(self._samples, change), 0

    def utc_s(self, stream_s: float) -> float | None:
        """Seconds since 1970, for seconds from the stream's start. None until it starts."""
        with self._lock:
            place = min(bisect_left(self._steps, (stream_s,)), len(self._steps) - 1)
            return stream_s + self._steps[place][1] if self._steps else None

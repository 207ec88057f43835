"""A bounded queue between a live source and slower work. It skips samples rather than wait."""

import threading
from collections import deque
from collections.abc import Iterator
from typing import Any

from mstff.dsp.types import Samples
from mstff.inference.stage import Event
from mstff.inference.tuning import BREAK, Change
from mstff.live.clock import Arrivals
from mstff.live.notice import Notice, log
from mstff.live.ticks import TICK, TICK_S

ROOM_S = 1.0
MIN_ROOM, MAX_ROOM = 1 << 20, 1 << 23  # samples
STALL_S = 1.0  # twice the wait for an RTL-SDR's buffer at its lowest rate


class Backlog:
    """One thread pushes and another iterates. Always, received = heard + skipped + waiting samples.

    Once full, it skips until it is empty, since one long stretch shows more than many short ones.
    While samples pause it gives a `TICK` now and then, and after `STALL_S` a break, which ends the
    open signals. It warns of skips and stalls, under `name`. `utc_s` turns a time in the stream
    into seconds since 1970.
    """

    def __init__(self, rate_hz: float, name: str = "the source") -> None:
        self.received = self.heard = self.skipped = self.waiting = 0
        self.unclassified, self._shed_notice = 0, Notice()  # signals
        self._rate_hz, self._name = rate_hz, name
        self._arrivals, self._notice = Arrivals(rate_hz), Notice()
        self.utc_s = self._arrivals.utc_s
        self._events: deque[Event] = deque()
        self._changed = threading.Condition()
        self._skipping = self._closed = False
        self._error: BaseException | None = None

    @property
    def _room(self) -> float:
        return min(max(ROOM_S * self._rate_hz, MIN_ROOM), MAX_ROOM)

    def push(self, samples: Samples) -> list[Any]:
        """Queue a copy of `samples`, or count them as skipped. It never waits."""
        if not len(samples):
            return []
        with self._changed:
            self.received += len(samples)
            self._skipping = self.waiting > (0 if self._skipping else self._room)
            if self._skipping:
                self.skipped += len(samples)
                self.retune(Change(lost_s=len(samples) / self._rate_hz))
            else:
                self.waiting += len(samples)
                self._arrivals.count(len(samples))
                self._events.append(samples.copy())
                self._changed.notify()
        return []

    def retune(self, change: Change = BREAK) -> list[Any]:
        """Queue a break. Breaks with no samples between them become one."""
        with self._changed:
            self._rate_hz = change.rate_hz or self._rate_hz
            self._arrivals.retune(change)
            if self._events and isinstance(last := self._events[-1], Change):
                self._events[-1] = last.then(change)
            else:
                self._events.append(change)
            self._changed.notify()
        return []

    def close(self, error: BaseException | None = None) -> None:
        """Iteration ends after what is waiting."""
        with self._changed:
            self._closed, self._error = True, self._error or error
            self._changed.notify()

    def sheds(self, signals: int) -> bool:
        """Whether so many signals should go unclassified, lest samples be lost. It counts them."""
        behind = self._skipping or self.waiting > self._room / 2
        self.unclassified += signals * behind
        return behind

    def check(self) -> None:
        """Raise what ended the source, if it failed."""
        if self._error:
            raise self._error

    def __iter__(self) -> Iterator[Event]:
        flowing = stalled = False
        ticks = 0
        while (event := self._next(TICK_S if flowing else None)) is not None:
            ticks = ticks + 1 if event is TICK else 0
            if ticks and self._has_stalled(ticks * TICK_S):
                log.warning("mstff: %s has stopped sending, so its open signals end", self._name)
                event, stalled = BREAK, True
            elif stalled and not isinstance(event, Change):
                log.warning("mstff: %s is sending again", self._name)
                stalled = False
            ended = isinstance(event, Change) and event == BREAK  # whoever did that says why
            flowing = bool(self.heard) and not (stalled or ended)
            yield event
            self.report()

    def _has_stalled(self, waited_s: float) -> bool:
        return waited_s >= STALL_S

    def _next(self, timeout_s: float | None) -> Event | None:
        with self._changed:
            if not self._changed.wait_for(lambda: self._events or self._closed, timeout_s):
                return TICK
            if not self._events:
                self._closed = False  # a flowgraph may start again
                return None
            event = self._events.popleft()
            count = 0 if isinstance(event, Change) else len(event)
            self.waiting -= count
            self.heard += count
            return event

    def report(self, last: bool = False) -> None:
        """Warn of newly skipped samples: now and then, or at once if this is the `last` time."""
        if self._notice.is_due(self.skipped, last):
            counts = f"{self.skipped:,} of {self.received:,} samples"
            share = self.skipped / self.received
            log.warning("mstff: skipped %s (%.1f%%) to keep up", counts, 100 * share)
        if self._shed_notice.is_due(self.unclassified, last):
            log.warning("mstff: left %d signals unclassified to keep up", self.unclassified)

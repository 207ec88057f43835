"""A bounded queue between a live source and slower work. It skips samples rather than wait."""

import threading
from collections import deque
from collections.abc import Iterator
from typing import Any

from mstff.dsp.types import Samples
from mstff.inference.stage import Event
from mstff.inference.tuning import BREAK, Change

SECONDS = 1.0
SAMPLES = (1 << 20, 1 << 23)  # at least and at most


class Backlog:
    """One thread pushes and another iterates. Always, received = heard + skipped + waiting.

    Once full, it skips until it is empty, since one long stretch shows more than many short ones.
    """

    def __init__(self, rate_hz: float) -> None:
        self.received = self.heard = self.skipped = self.waiting = 0  # samples
        self._rate_hz = rate_hz
        self._events: deque[Event] = deque()
        self._changed = threading.Condition()
        self._skipping = self._closed = False
        self._error: BaseException | None = None

    def push(self, samples: Samples) -> list[Any]:
        room = min(max(SECONDS * self._rate_hz, SAMPLES[0]), SAMPLES[1])
        with self._changed:
            self.received += len(samples)
            self._skipping = self.waiting > (0 if self._skipping else room)
            if self._skipping:
                self.skipped += len(samples)
                self.retune(Change(lost_s=len(samples) / self._rate_hz))
            elif len(samples):
                self.waiting += len(samples)
                self._events.append(samples.copy())
                self._changed.notify()
        return []

    def retune(self, change: Change = BREAK) -> list[Any]:
        with self._changed:
            self._rate_hz = change.rate_hz or self._rate_hz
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

    def check(self) -> None:
        """Raise what ended the source, if it failed."""
        if self._error:
            raise self._error

    def __iter__(self) -> Iterator[Event]:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._events or self._closed)
                if not self._events:
                    self._closed = False
                    return
                event = self._events.popleft()
                count = 0 if isinstance(event, Change) else len(event)
                self.waiting -= count
                self.heard += count
            yield event

    def summary(self) -> str:
        counts = f"{self.skipped:,} of {self.received:,} samples"
        return f"skipped {counts} ({self.skipped / max(self.received, 1):.1%}) to keep up"

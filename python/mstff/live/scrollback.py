"""The recent past of a stream, by time and across retunes, for other threads to read."""

import threading
from bisect import bisect
from collections import deque
from dataclasses import replace
from itertools import islice, takewhile
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

import numpy as np

from mstff.dsp.types import Samples
from mstff.inference.tuning import BREAK, Change, Tuning

MAX_SAMPLES = 1 << 25  # 256 MiB, which is 14 s at 2.4 MS/s
ITEM_COST = 256  # values that each item counts for besides its own, so that tiny ones are bounded


class Timed(Protocol):
    """Something that covers a span of time and takes up `size` values."""

    @property
    def start_s(self) -> float: ...
    @property
    def stop_s(self) -> float: ...
    @property
    def size(self) -> int: ...


T = TypeVar("T", bound=Timed)


class Scrollback(Generic[T]):
    """Items in order of time. The oldest go once they hold more than `max_size` values, or are
    more than `max_s` seconds old."""

    def __init__(self, max_size: int, max_s: float) -> None:
        self._max_size, self._max_s, self._size = max_size, max_s, 0
        self._items: deque[T] = deque()
        self._held: deque[T] = deque()  # past their time, but kept for a paused viewer
        self._hold_until_s = -np.inf
        self._lock = threading.Lock()

    def add(self, item: T) -> None:
        """It replaces the last one, if that has the same start."""
        with self._lock:
            items = self._items
            if items and items[-1].start_s == item.start_s:
                self._size -= items.pop().size + ITEM_COST
            items.append(item)
            self._size += item.size + ITEM_COST
            oldest_s = item.stop_s - self._max_s
            while len(items) > 1 and (self._size > self._max_size or items[0].stop_s < oldest_s):
                gone = items.popleft()
                self._size -= gone.size + ITEM_COST
                if gone.start_s < self._hold_until_s:
                    self._held.append(gone)

    def hold(self, on: bool) -> None:
        """While `on`, all that is here now stays, which at most doubles the memory."""
        with self._lock:
            self._hold_until_s = self._items[-1].stop_s if on and self._items else -np.inf
            self._held.clear()

    def span(self) -> tuple[float, float] | None:
        """The oldest and the newest time, in seconds, if there is anything."""
        with self._lock:
            items = self._items
            return ((self._held or items)[0].start_s, items[-1].stop_s) if items else None

    def within(self, start_s: float, stop_s: float) -> list[T]:
        """The items that reach into this span."""
        found: list[T] = []
        with self._lock:
            for items in (self._held, self._items):
                later = islice(items, bisect(items, start_s, key=lambda one: one.stop_s), None)
                found += takewhile(lambda one: one.start_s < stop_s, later)
        return found


class Excerpt(NamedTuple):
    """Unbroken samples, and their tuning, whose `start_s` is the time of the first."""

    samples: Samples
    tuning: Tuning

    @property
    def start_s(self) -> float:
        return self.tuning.start_s

    @property
    def stop_s(self) -> float:
        return self.tuning.time_s(len(self.samples))

    @property
    def size(self) -> int:
        return len(self.samples)


class SampleSource(Protocol):
    """Samples that can be read by time."""

    def read(self, start_s: float, stop_s: float, at_s: float | None = None) -> Excerpt | None:
        """What there is of this span, unbroken, around the time `at_s` (its middle by default)."""


class _Chunk(NamedTuple):
    start_s: float
    stop_s: float
    size: int
    samples: Samples
    tuning: Tuning  # one object for all chunks between two breaks


class SampleScrollback(Scrollback[_Chunk]):
    """A stage that keeps the last `seconds` of samples, or MAX_SAMPLES if those are fewer."""

    def __init__(self, tuning: Tuning, seconds: float) -> None:
        super().__init__(MAX_SAMPLES, seconds)
        self.tuning, self._seen = tuning, 0

    @property
    def now_s(self) -> float:
        """The time of the next sample."""
        return self.tuning.time_s(self._seen)

    def push(self, samples: Samples) -> list[Any]:
        """Keep a copy of `samples`."""
        start_s, self._seen = self.now_s, self._seen + len(samples)
        if len(samples):
            self.add(_Chunk(start_s, self.now_s, len(samples), samples.copy(), self.tuning))
        return []

    def retune(self, change: Change = BREAK) -> list[Any]:
        """No excerpt reaches across this point."""
        self.tuning, self._seen = self.tuning.after(self._seen, change), 0
        return []

    def read(self, start_s: float, stop_s: float, at_s: float | None = None) -> Excerpt | None:
        """What is still held of this span, unbroken, around `at_s` (its middle by default)."""
        at_s = (start_s + stop_s) / 2 if at_s is None else at_s
        chunks = self.within(start_s, stop_s)
        if not chunks:
            return None
        first = last = min(bisect(chunks, at_s, key=lambda one: one.stop_s), len(chunks) - 1)
        while first and _adjoin(chunks[first - 1], chunks[first]):
            first -= 1
        while last + 1 < len(chunks) and _adjoin(chunks[last], chunks[last + 1]):
            last += 1
        chunks, tuning = chunks[first : last + 1], chunks[first].tuning
        skipped = max(round((start_s - chunks[0].start_s) * tuning.rate_hz), 0)
        parts = [chunk.samples for chunk in chunks]
        parts[-1] = parts[-1][: round((stop_s - chunks[-1].start_s) * tuning.rate_hz)]
        parts[0] = parts[0][skipped:]
        first_s = chunks[0].start_s + skipped / tuning.rate_hz
        return Excerpt(np.concatenate(parts), replace(tuning, start_s=first_s))


def _adjoin(one: _Chunk, following: _Chunk) -> bool:
    return one.tuning is following.tuning and one.stop_s == following.start_s

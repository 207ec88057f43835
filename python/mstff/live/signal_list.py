"""The whole signals that a window lists, as their records arrive."""

import threading
from collections.abc import Iterable

import numpy as np

from mstff.classes import NOISE
from mstff.dsp.types import Integers, Reals
from mstff.query import band_of, time_of, whole_signals
from mstff.records import Record


class SignalList:
    """The last `capacity` signals. Each has a key of its own, since ids repeat between scanners.

    `version` changes whenever a signal does, and `dropped` counts those that made room.
    """

    def __init__(self, capacity: int) -> None:
        self._capacity, self.version, self.dropped = capacity, 0, 0
        self._signals: dict[int, Record] = {}
        self._open: dict[int, int] = {}  # the key of each id that goes on
        self._keys = np.zeros(capacity, int)
        self._edges = np.zeros((capacity, 4))
        self._slots: dict[int, int] = {}
        self._next_key = 0
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return len(self._signals)

    def write(self, records: Iterable[Record]) -> None:
        """Add each record, or join it to the earlier pieces of its signal."""
        with self._lock:
            for record in map(Record._make, records):  # without any samples
                key = self._open.pop(record.id, -1)
                if record.label == NOISE and key not in self._signals:
                    continue  # a classifier's word that there is no signal
                if key in self._signals:
                    # Moved to the end, so that a signal that goes on is never the oldest.
                    (record,) = whole_signals([self._signals.pop(key), record])
                else:
                    key, self._next_key = self._next_key, self._next_key + 1
                    self._slots[key] = self._vacant_slot()
                if not record.final:
                    self._open[record.id] = key
                self._signals[key], self._keys[self._slots[key]] = record, key
                self._edges[self._slots[key]] = *time_of(record), *band_of(record)
                self.version += 1

    def _vacant_slot(self) -> int:
        if len(self._signals) < self._capacity:
            return len(self._signals)
        oldest = next(iter(self._signals))
        if self._open.get(number := self._signals.pop(oldest).id) == oldest:
            del self._open[number]
        self.dropped += 1
        return self._slots.pop(oldest)

    def close(self) -> None:
        """Nothing is held back."""

    def get(self, key: int | None) -> Record | None:
        """The signal with this key, if it is still listed."""
        with self._lock:
            return None if key is None else self._signals.get(key)

    def items(self) -> list[tuple[int, Record]]:
        """Every key and its signal."""
        with self._lock:
            return list(self._signals.items())

    def within(
        self, start_s: float, stop_s: float, low_hz: float, high_hz: float
    ) -> tuple[Integers, Reals]:
        """The keys of the signals that reach into a region, and for each its start, stop, low
        edge and high edge."""
        with self._lock:
            edges = self._edges[: len(self._signals)]
            inside = (edges[:, 1] >= start_s) & (edges[:, 0] <= stop_s)
            inside &= (edges[:, 3] >= low_hz) & (edges[:, 2] <= high_hz)
            return self._keys[: len(edges)][inside], edges[inside]

"""The recent past of a stream, addressed by position from its start."""

import numpy as np
from numpy.typing import DTypeLike


class HistoryBuffer:
    """Items from position `start` up to `stop`. `capacity`, in items, spares it from growing."""

    def __init__(
        self, dtype: DTypeLike, *item_shape: int, start: int = 0, capacity: int = 0
    ) -> None:
        self._store = np.empty((capacity, *item_shape), dtype)  # pages are taken only as they fill
        self._origin = start  # the position of _store[0]
        self.start = start
        self.stop = start

    def append(self, items: np.ndarray) -> None:
        if self.stop + len(items) - self._origin > len(self._store):
            kept = self[self.start : self.stop]
            needed = len(kept) + len(items)
            if 4 * needed > 3 * len(self._store):
                shape = (needed * 3 // 2, *self._store.shape[1:])
                self._store = np.empty(shape, self._store.dtype)
            # Flat, so that NumPy moves overlapping memory in place.
            self._store.reshape(-1)[: kept.size] = kept.reshape(-1)
            self._origin = self.start
        self.stop += len(items)
        self[self.stop - len(items) : self.stop][:] = items

    def forget_before(self, position: int) -> None:
        self.start = min(max(self.start, position), self.stop)

    def compact(self) -> None:
        """Move what is held to the store's start. It is cheapest just after much is forgotten."""
        kept = self[self.start : self.stop]
        self._store.reshape(-1)[: kept.size] = kept.reshape(-1)
        self._origin = self.start

    def __getitem__(self, span: slice) -> np.ndarray:
        """A view of whatever is still held of `span`, valid until the next `append`."""
        start = max(span.start, self.start)
        stop = max(start, min(span.stop, self.stop))
        return self._store[start - self._origin : stop - self._origin]

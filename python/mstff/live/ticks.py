"""Let the work on a pipe go on while the pipe pauses, without losing or cutting any samples."""

import queue
import threading
from collections.abc import Iterator

import numpy as np

from mstff.inference.stage import Event

TICK = np.empty(0, np.complex64)  # a scanner answers with what its other threads have finished
TICK_S = 0.1
READ_AHEAD = 2  # events


def with_ticks(stream: Iterator[Event]) -> Iterator[Event]:
    """The stream, read in a thread, with a `TICK` for each `TICK_S` that it keeps us waiting."""
    waiting: queue.Queue[Event | Exception] = queue.Queue(READ_AHEAD)

    def read() -> None:
        try:
            while True:
                waiting.put(next(stream))
        except Exception as error:  # StopIteration too
            waiting.put(error)

    threading.Thread(target=read, daemon=True).start()
    while True:
        try:
            event = waiting.get(timeout=TICK_S)
        except queue.Empty:
            event = TICK
        if isinstance(event, StopIteration):
            return
        if isinstance(event, Exception):
            raise event
        yield event

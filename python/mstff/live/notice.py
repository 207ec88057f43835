"""Warn of a running count, such as of skipped samples, without filling the screen."""

import logging
import time

INTERVAL_S = 10.0

log = logging.getLogger("mstff")


class Notice:
    """Is due when a count has grown, at most once in `interval_s` seconds."""

    def __init__(self, interval_s: float = INTERVAL_S) -> None:
        self._interval_s, self._told, self._due_s = interval_s, 0.0, 0.0

    def is_due(self, count: float, last: bool = False) -> bool:
        """Whether to tell of `count` now. The `last` one is told however soon it comes."""
        if count <= self._told or (not last and time.monotonic() < self._due_s):
            return False
        self._told, self._due_s = count, time.monotonic() + self._interval_s
        return True

"""The latest samples of a stream under one tuning, for another thread to take."""

import threading
from dataclasses import replace
from typing import Any

import numpy as np

from mstff.dsp.history import HistoryBuffer
from mstff.dsp.types import Samples
from mstff.errors import InputError
from mstff.inference.tuning import BREAK, Change, Tuning
from mstff.models.batok.config import MAX_LEN


class SampleHistory:
    """Holds the last `seconds` of a stream, or BATok's `MAX_LEN` samples if those are fewer."""

    def __init__(self, tuning: Tuning, seconds: float) -> None:
        if not 0 < seconds < np.inf:
            raise InputError(f"a memory of {seconds} s: give more than 0")
        self._tuning, self._seconds = tuning, seconds
        self._history, self._lock = HistoryBuffer(np.complex64), threading.Lock()

    def push(self, samples: Samples) -> list[Any]:
        """Keep a copy of the next samples."""
        max_len = min(round(self._seconds * self._tuning.rate_hz), MAX_LEN)
        with self._lock:
            self._history.append(samples)
            self._history.forget_before(self._history.stop - max_len)
        return []

    def retune(self, change: Change = BREAK) -> list[Any]:
        """Forget the samples, and take the new tuning."""
        with self._lock:
            self._tuning = self._tuning.after(self._history.stop, change)
            self._history = HistoryBuffer(np.complex64)
        return []

    def take(self) -> tuple[Samples, Tuning]:
        """A copy of what is held, and a tuning that starts with it."""
        with self._lock:
            history, tuning = self._history, self._tuning
            return history[0 : history.stop].copy(), replace(
                tuning, start_s=tuning.time_s(history.start)
            )

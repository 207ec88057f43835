"""The latest samples of a stream under one tuning, for another thread to take."""

import threading
from dataclasses import replace
from typing import Any

import numpy as np

from mstff.dsp.arrays import Samples
from mstff.errors import InputError
from mstff.inference.tape import Tape
from mstff.inference.tuning import BREAK, Change, Tuning
from mstff.models.batok.config import MAX_LEN


class Recent:
    """Holds `seconds`, or MAX_LEN samples if those are fewer."""

    def __init__(self, tuning: Tuning, seconds: float) -> None:
        if not 0 < seconds < np.inf:
            raise InputError(f"a memory of {seconds} s: give more than 0")
        self._tuning, self._seconds = tuning, seconds
        self._tape, self._lock = Tape(np.complex64), threading.Lock()

    def push(self, samples: Samples) -> list[Any]:
        most = min(round(self._seconds * self._tuning.rate_hz), MAX_LEN)
        with self._lock:
            self._tape.append(samples)
            self._tape.forget_before(self._tape.stop - most)
        return []

    def retune(self, change: Change = BREAK) -> list[Any]:
        with self._lock:
            self._tuning = self._tuning.after(self._tape.stop, change)
            self._tape = Tape(np.complex64)
        return []

    def take(self) -> tuple[Samples, Tuning]:
        with self._lock:
            tape, tuning = self._tape, self._tuning
            return tape[0 : tape.stop].copy(), replace(tuning, start_s=tuning.time_s(tape.start))

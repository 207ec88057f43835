"""Keep a live source playing into a backlog: open it again when it is lost, or else give up."""

import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from mstff.dsp.types import Samples
from mstff.errors import InputError
from mstff.inference.stage import Stage
from mstff.inference.tuning import BREAK, Change
from mstff.live.backlog import Backlog
from mstff.live.notice import log

LOST_S = 3.0  # without samples; a radio may take a second or two to start
POLL_S = 0.1
RETRY_S = 0.5
CLOSING_S = 2.0  # a driver that takes longer has hung, and is left behind


class Lost(InputError):
    """A source has gone, but may come back. The message says why, as far as we can tell."""


class Receiver:
    """A source that can be opened again. Its rate and centre are known once it has been open."""

    name: str  # as the user gave it
    rate_hz: float
    center_hz: float
    patience_s = 60.0  # by default; enough to restart a program at the other end

    def open(self) -> None:
        """Raises `InputError` if that cannot be done."""
        raise NotImplementedError

    def stream(self, link: "Link") -> None:
        """Push samples into `link` for as long as it is `active`, or else raise `Lost`."""
        raise NotImplementedError

    def close(self) -> None:
        """Let go of the source, if it is open."""
        raise NotImplementedError


class Link:
    """Runs an open `receiver` in a thread, into `onward`, which fills `backlog`.

    After `patience_s` seconds without samples from a lost receiver, the backlog ends with an error.
    """

    def __init__(
        self, receiver: Receiver, onward: Stage[Any], backlog: Backlog, patience_s: float
    ) -> None:
        self._receiver, self._onward, self._backlog = receiver, onward, backlog
        self._patience_s, self._stopping = patience_s, threading.Event()
        self._opened_s = self._sampled_s = self._lost_s = -math.inf  # when, by the host's clock

    @property
    def active(self) -> bool:
        """False once the command is ending."""
        return not self._stopping.is_set()

    @property
    def idle_s(self) -> float:
        """Seconds since the last samples came, or infinity."""
        return time.monotonic() - self._sampled_s

    @property
    def is_silent(self) -> bool:
        """Whether the receiver has been open for `LOST_S` without giving samples."""
        return min(self.idle_s, time.monotonic() - self._opened_s) > LOST_S

    def push(self, samples: Samples) -> list[Any]:
        """Take samples from the receiver."""
        if len(samples):
            self._sampled_s = time.monotonic()
        return self._onward.push(samples)

    def retune(self, change: Change = BREAK) -> list[Any]:
        """Take a break from the receiver."""
        return self._onward.retune(change)

    @contextmanager
    def running(self) -> Iterator[None]:
        """Receive until the context ends."""
        thread = threading.Thread(target=self._run, daemon=True)
        thread.start()
        try:
            yield
        finally:
            self._stopping.set()
            thread.join(2 * CLOSING_S)

    def _run(self) -> None:
        try:
            while self.active:
                try:
                    self._opened_s = time.monotonic()
                    self._receiver.stream(self)
                except Lost as cause:
                    self.retune()
                    self._reopen(cause)
        except Exception as error:
            self._backlog.close(error)
        self._backlog.close()

    def _reopen(self, cause: InputError) -> None:
        if self._lost_s <= self._sampled_s:  # and not since the last time
            self._lost_s = time.monotonic()
            log.warning("mstff: %s; trying again for up to %g s", cause, self._patience_s)
        self._receiver.close()
        while not self._stopping.wait(RETRY_S):
            if time.monotonic() - self._lost_s > self._patience_s:
                waited = f"gave up after {self._patience_s:g} s, which --wait sets"
                raise InputError(f"{cause} ({waited})")
            try:
                return self._receiver.open()
            except InputError as error:
                cause = error
        return None

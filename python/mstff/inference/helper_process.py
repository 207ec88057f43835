"""A second process that names signals, since Python's threads cannot share such small steps.

It is this module, run as a script. Pickles pass only over its own two pipes.
"""

import os
import pickle
import subprocess
import sys
import weakref
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import IO, Any, Generic, TypeVar

T = TypeVar("T")
U = TypeVar("U")
PIPE_BYTES = 1 << 20


class HelperProcess(Generic[T, U]):
    """Applies `work`, which must pickle, to one item at a time. It ends with its owner."""

    def __init__(self, work: Callable[[T], U]) -> None:
        self._work, self.waiting = work, list[Future[U]]()
        environment = {
            **os.environ,
            "OPENBLAS_NUM_THREADS": "1",
            "PYTHONPATH": os.pathsep.join(sys.path),
        }
        self._process = subprocess.Popen(
            [sys.executable, "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=environment,
            start_new_session=True,  # Ctrl-C is for the owner, who then finishes its records
            pipesize=PIPE_BYTES,
        )
        weakref.finalize(self, _end, self._process)
        self._reader = ThreadPoolExecutor(1, "mstff-helper")
        self._writer = ThreadPoolExecutor(1, "mstff-feeder")  # a full pipe must not stop the search
        self._started = self._reader.submit(self._start)

    def _start(self) -> None:
        self._send(_pickled(self._work))
        self._receive()

    def has_room(self, most: int) -> bool:
        """Whether it runs, and has fewer than `most` items to do."""
        self.waiting = [future for future in self.waiting if not future.done()]
        return self._started.done() and self._process.poll() is None and len(self.waiting) < most

    def submit(self, item: T) -> Future[U]:
        """The result of `work`. Should the process die, it is worked out here."""
        sent = self._writer.submit(self._send, _pickled(item))
        self.waiting.append(self._reader.submit(self._result, item, sent))
        return self.waiting[-1]

    def _result(self, item: T, sent: Future[None]) -> U:
        try:
            sent.result()
            result: U = self._receive()
        except (OSError, EOFError, pickle.UnpicklingError):
            return self._work(item)
        return result

    def _send(self, pickled: bytes) -> None:
        assert self._process.stdin
        _write(pickled, self._process.stdin)

    def _receive(self) -> Any:
        assert self._process.stdout
        return pickle.load(self._process.stdout)


def _pickled(value: object) -> bytes:
    return pickle.dumps(value, pickle.HIGHEST_PROTOCOL)


def _write(pickled: bytes, pipe: IO[bytes]) -> None:
    pipe.write(pickled)
    pipe.flush()


def _end(process: "subprocess.Popen[bytes]") -> None:
    process.kill()
    process.communicate()


def _serve() -> None:
    results = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # nothing that a library prints may reach the pipe
    work = pickle.load(sys.stdin.buffer)
    _write(_pickled(None), results)
    with suppress(EOFError):  # the owner has gone
        while True:
            _write(_pickled(work(pickle.load(sys.stdin.buffer))), results)


if __name__ == "__main__":
    _serve()

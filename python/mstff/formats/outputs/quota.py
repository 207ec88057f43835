"""A limit on a folder's size, which all runs that write into it keep together."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from mstff.formats.atomic import appending, naming

LEDGER = ".mstff-quota"  # the bytes in use; it is there only while some run writes to the folder


class Quota:
    """At most `limit_bytes` in `folder`, counting all that is there and all that is promised."""

    def __init__(self, folder: Path, limit_bytes: float) -> None:
        self._folder, self._limit = folder, limit_bytes
        self._handle: int | None = None  # of the folder: each run holds a shared lock on it

    def take(self, size: int) -> bool:
        """Claim so many bytes, if they fit. A negative size gives bytes back."""
        with self._ledger() as ledger:
            if self._handle is None:
                self._handle = os.open(self._folder, os.O_RDONLY)
                if self._is_alone():
                    os.pwrite(ledger, b"%20d" % self._counted(), 0)
                fcntl.flock(self._handle, fcntl.LOCK_SH)
            used = int(os.pread(ledger, 20, 0) or self._counted()) + size
            if fits := size <= 0 or used <= self._limit:
                os.pwrite(ledger, b"%20d" % used, 0)
        return fits

    def close(self) -> None:
        """Leave the folder. A later `take` comes back to it."""
        if self._handle is not None:
            with self._ledger():
                if self._is_alone():
                    (self._folder / LEDGER).unlink()
                os.close(self._handle)
                self._handle = None

    @contextmanager
    def _ledger(self) -> Iterator[int]:
        with naming(self._folder), appending(self._folder / LEDGER) as file:
            fcntl.fcntl(file, fcntl.F_SETFL, 0)  # so as to write in place, and not at the end
            yield file.fileno()

    def _is_alone(self) -> bool:
        with suppress(BlockingIOError):
            fcntl.flock(self._handle or 0, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return True
        return False

    def _counted(self) -> int:
        return sum(path.lstat().st_size for path in self._folder.rglob("*"))

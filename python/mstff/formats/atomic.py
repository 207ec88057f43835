"""Write a file so that it is either whole or absent, and so that writers take turns."""

import fcntl
import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO

from mstff.errors import InputError

MAX_STEM = 48  # characters of a name that its hidden companions keep, to stay within 255 bytes


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Put `path` in any OSError: that of a full disk names no file."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from error


@contextmanager
def writing(path: Path) -> Iterator[BinaryIO]:
    """A new file, which replaces `path` once it is whole, and else leaves no trace."""
    target = _target(path)
    partial = target.with_name(f".{target.name[:MAX_STEM]}.{os.urandom(4).hex()}.partial")
    with naming(path):
        try:
            with open(partial, "x+b") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            if target.exists():
                shutil.copymode(target, partial)
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)


@contextmanager
def appending(path: Path, wait: bool = True) -> Iterator[BinaryIO]:
    """`path`, unbuffered and locked against others who call this. It is made if it is missing.

    Without `wait`, a file that is locked already raises BlockingIOError.
    """
    while True:
        with open(path, "a+b", buffering=0) as file:
            fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
            if os.fstat(file.fileno()).st_nlink:  # else the last holder replaced or removed it
                yield file
                return


def turn_at(path: Path) -> AbstractContextManager[None]:
    """Wait to be the one writer of `path`, which need not exist."""
    target = _target(path)
    lock = target.with_name(f".{target.name[:MAX_STEM]}.{_mark(target.name)}.lock")
    return _holding(lock, path, wait=True)


def claim(path: Path) -> AbstractContextManager[None]:
    """Be the one run that writes `path`, or be refused.

    The lock is among the temporary files, so that a run that is killed leaves nothing behind.
    """
    name = f"mstff-{os.getuid()}-{_mark(_target(path))}.lock"
    return _holding(Path(tempfile.gettempdir(), name), path, wait=False)


def _mark(name: str | Path) -> str:
    return hashlib.sha256(os.fsencode(name)).hexdigest()[:16]


@contextmanager
def _holding(lock: Path, path: Path, wait: bool) -> Iterator[None]:
    with ExitStack() as stack:
        try:
            with naming(path):
                stack.enter_context(appending(lock, wait))
        except BlockingIOError:
            raise InputError(
                f"another run is writing {path}: wait for it, or choose another path"
            ) from None
        stack.callback(lock.unlink, missing_ok=True)
        yield


def _target(path: Path) -> Path:
    """What `path` leads to, so that a link stays a link. A device or a pipe is never replaced."""
    if path.exists() and not (path.is_file() or path.is_dir()):
        raise InputError(f"{path} is a device or a pipe, and cannot be replaced: name a file")
    return Path(os.path.realpath(path))


def check_target(path: Path, overwrite: bool) -> None:
    """Refuse, before any work is done, a path that cannot or should not be written."""
    if not path.parent.is_dir():
        raise InputError(f"there is no folder {path.parent}: create it, or choose another path")
    if path.exists() and not overwrite:
        raise InputError(f"{path} exists: choose another path, or pass --force to replace it")

"""Write a file so that it is either whole or absent."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from mstff.errors import InputError


@contextmanager
def writing(path: Path) -> Iterator[BinaryIO]:
    path = path.resolve()  # a link stays a link
    partial = path.with_name(f".{path.name}.partial")
    try:
        with open(partial, "w+b") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, partial)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def check_target(path: Path, overwrite: bool) -> None:
    """Refuse, before any work is done, a path that cannot or should not be written."""
    if not path.parent.is_dir():
        raise InputError(f"there is no folder {path.parent}: create it, or choose another path")
    if path.exists() and not overwrite:
        raise InputError(f"{path} exists: choose another path, or pass --force to replace it")

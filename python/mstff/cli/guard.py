"""What holds for every command: no output is an input, each has one writer, and none is left half
written."""

import argparse
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NoReturn

from mstff.errors import InputError, Stopped

# The names of options, in any command.
RECORDINGS = ("source", "sources", "paths")
INPUTS = (
    *("model", "start", "teacher", "adapter", "catalogue", "baseline"),
    *("bank", "data", "instructions", "audio"),
)
REPLACED = ("out", "plot", "report")
SHARED = ("log", "clips")  # outputs that several runs may add to
RESULTS = (".mstff", ".html")  # which no command reads from a folder that it is given


@contextmanager
def guarding(args: argparse.Namespace) -> Iterator[None]:
    """Check and claim a command's outputs. SIGTERM unwinds it, so that it can clean up."""
    with ExitStack() as stack:
        stack.callback(signal.signal, signal.SIGTERM, signal.signal(signal.SIGTERM, _stop))
        if outputs := _named(args, (*REPLACED, *SHARED)):
            _check_apart(args, outputs)
        # Under torchrun, every process has the same options, and only the first writes.
        if os.environ.get("RANK", "0") == "0":
            for _, path in _named(args, REPLACED):
                if path.parent.is_dir():
                    stack.enter_context(_claimed(path))
        yield


def _stop(number: int, _: object) -> NoReturn:
    raise Stopped(number)


def _named(args: argparse.Namespace, names: tuple[str, ...]) -> list[tuple[str, Path]]:
    found = []
    for name in names:
        value = getattr(args, name, None)
        values = value if isinstance(value, list) else [value]
        if name == "model" and value:
            values += str(value).split("+")
        found += [(name, Path(os.path.expanduser(one))) for one in values if one]
    return found


def _identity(path: Path) -> object:
    """The same for all names of one file."""
    if str(path) == "-":
        status = os.fstat(0) if sys.__stdin__ else None
    else:
        status = path.stat() if path.exists() else None
    return (status.st_dev, status.st_ino) if status else os.path.realpath(path)


def _check_apart(args: argparse.Namespace, outputs: list[tuple[str, Path]]) -> None:
    from mstff.formats.sidecars import files_of, recording_at
    from mstff.models.file import path_of

    recordings = [recording_at(path) for _, path in _named(args, RECORDINGS)]
    inputs = [path_of(str(path)) for _, path in _named(args, INPUTS)]
    inputs += [file for path in recordings for file in files_of(path)]
    taken = {_identity(path): "an input" for path in inputs if not path.is_dir()}
    folders = [path.resolve() for path in inputs if path.is_dir()]
    if getattr(args, "annotate", False):
        for suffix in (".sigmf-meta", ".sigmf-data"):
            taken[_identity(recordings[0].with_suffix(suffix))] = "written by --annotate"
    for name, path in outputs:
        held = path.is_file() and any(map(path.resolve().is_relative_to, folders))
        use = "in an input folder" if held and path.suffix not in RESULTS else None
        if use := taken.get(_identity(path), use):
            raise InputError(f"--{name} {path} is also {use}: choose another path")
        taken[_identity(path)] = f"written by --{name}"


@contextmanager
def _claimed(path: Path) -> Iterator[None]:
    from mstff.formats.atomic import claim

    with claim(path):
        try:
            yield
        except BaseException:
            for partial in path.rglob(".*.partial"):  # of worker processes, which were killed
                partial.unlink(missing_ok=True)
            raise

"""A data set, whose windows may stay on disk, and its split."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from mstff.dsp.types import Integers, Reals, Samples
from mstff.errors import InputError, check_version, escaped
from mstff.formats.archives import ANY_RATIO_BYTES
from mstff.formats.schema import Count

VERSION = 1
MAX_ROWS, MAX_CLASSES, MAX_WINDOW_LEN = 10_000_000, 1000, 1 << 20  # RML2018: 2.6 million, 24, 1,024
MAX_RATIO = 20  # of a set's size to its file's; noisy samples compress by under 5
MAX_SNR_DB = 1000
PARTS = ("training", "validation", "test")


@dataclass(frozen=True)
class Dataset:
    """Labelled windows. `labels`, `snr_db` and `runs` have one entry for each."""

    take: Callable[[Integers], Samples]  # (rows, window_len), at the file's own scale
    classes: tuple[str, ...]
    labels: Integers
    snr_db: Reals
    runs: Integers  # windows that share one, share their fading
    about: dict[str, Any] = field(default_factory=dict)  # how we made it

    def __len__(self) -> int:
        return len(self.labels)

    @cached_property
    def window_len(self) -> int:
        """Samples in each window."""
        return self.take(np.zeros(1, int)).shape[1]

    def cells(self) -> list[Integers]:
        """The rows of each class and SNR."""
        order = np.lexsort((self.snr_db, self.labels))
        changes = (np.diff(self.labels[order]) != 0) | (np.diff(self.snr_db[order]) != 0)
        return np.split(order, np.flatnonzero(changes) + 1)

    @cached_property
    def parts(self) -> dict[str, Integers]:
        """Rows, 6:2:2 within each class and SNR, in whole runs. The split is always the same."""
        rng, part_of = np.random.RandomState(0), np.empty(len(self), int)  # a frozen generator
        for rows in self.cells():
            runs, run_of = np.unique(self.runs[rows], return_inverse=True)
            places = (rng.permutation(len(runs)) + 0.5) / len(runs)
            part_of[rows] = np.digitize(places, [0.6, 0.8])[run_of]
        parts: dict[str, Integers] = {
            name: np.flatnonzero(part_of == k) for k, name in enumerate(PARTS)
        }
        if not all(map(len, parts.values())):
            raise InputError("this data set is too small to split: give each class and SNR 5 runs")
        return parts


class _About(msgspec.Struct):
    version: int
    classes: list[str] = msgspec.field(default_factory=list)
    runs: list[Count] = msgspec.field(default_factory=list)


def about_in(text: str | bytes, path: Path) -> dict[str, Any]:
    """How we made the set at `path`, from the JSON that it holds."""
    try:
        about: dict[str, Any] = msgspec.convert(json.loads(text), dict[str, Any])
        check_version(path, "data set", about.get("version"), VERSION)
        msgspec.convert(about, _About)
    except InputError:
        raise
    except (msgspec.ValidationError, ValueError, TypeError, RecursionError) as error:
        raise InputError(f"{path} has a damaged note ({error}): generate it again") from error
    return about


def check_sizes(path: Path, rows: int, classes: int, length: int, size: int) -> None:
    """Refuse, before it is read, a set that declares so many of each, and `size` bytes in all."""
    if rows > MAX_ROWS or classes > MAX_CLASSES or length > MAX_WINDOW_LEN:
        raise InputError(
            f"{path} has {rows:,} windows of {length:,} samples in {classes:,} classes: give at"
            f" most {MAX_ROWS:,}, {MAX_WINDOW_LEN:,} and {MAX_CLASSES:,}"
        )
    if size > max(ANY_RATIO_BYTES, MAX_RATIO * path.stat().st_size):
        raise InputError(f"{path} declares {size:,} bytes, far more than it holds: fetch it again")


def checked(dataset: Dataset, path: Path) -> Dataset:
    """The set that was read from `path`, with names that are safe to print."""
    if len(set(dataset.classes)) != len(dataset.classes) or not all(dataset.classes):
        raise InputError(f"{path} has classes with no name, or the same name: rename them")
    if not (np.abs(dataset.snr_db) < MAX_SNR_DB).all():
        raise InputError(f"{path} has SNRs that are not numbers of decibels: fix them")
    return replace(dataset, classes=tuple(map(escaped, dataset.classes)))

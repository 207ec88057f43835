"""A data set, whose windows may stay on disk, and its split."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from mstff.dsp.types import Integers, Reals, Samples
from mstff.errors import InputError

VERSION = 1
PARTS = ("training", "validation", "test")


@dataclass(frozen=True)
class Dataset:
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


def check_version(about: dict[str, Any], path: Path) -> None:
    if about["version"] > VERSION:
        raise InputError(f"{path} is a data set of version {about['version']}: upgrade gr-mstff")

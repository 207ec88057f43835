"""A bank of clean waveforms, which lets a machine without GNU Radio train."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from mstff.dsp.types import Samples
from mstff.errors import InputError
from mstff.formats.atomic import writing

VERSION = 1
SHIPPED = Path(__file__).parent.parent / "weights" / "bank.npz"


@dataclass(frozen=True)
class Bank:
    labels: tuple[str, ...]
    waveforms: NDArray[np.int8]  # (labels, variants, length, I and Q), each at full scale

    def waveform(self, label: str, variant: int) -> Samples:
        parts = self.waveforms[self.labels.index(label), variant]
        return parts.astype(np.float32).view(np.complex64)[:, 0]

    def without(self, labels: Collection[str]) -> "Bank":
        if not labels:
            return self
        kept = [row for row, label in enumerate(self.labels) if label not in labels]
        return Bank(tuple(self.labels[row] for row in kept), self.waveforms[kept])

    def split(self) -> tuple["Bank", "Bank"]:
        """One bank to train on, and an eighth of the variants to validate on."""
        held = max(self.waveforms.shape[1] // 8, 1)
        parts = self.waveforms[:, held:], self.waveforms[:, :held]
        return Bank(self.labels, parts[0]), Bank(self.labels, parts[1])

    def save(self, path: Path) -> None:
        with writing(path) as file:
            np.savez_compressed(file, version=VERSION, labels=self.labels, waveforms=self.waveforms)


def quantise(samples: Samples) -> NDArray[np.int8]:
    parts = samples.view(np.float32).reshape(-1, 2)
    return np.rint(parts * 127 / np.abs(parts).max()).astype(np.int8)


def load(path: Path) -> Bank:
    try:
        with np.load(path) as stored:
            version = int(stored["version"])
            bank = Bank(tuple(stored["labels"].tolist()), stored["waveforms"])
    except (ValueError, KeyError, TypeError, EOFError, BadZipFile) as error:
        raise InputError(f"{path} is not a whole bank: run `mstff generate bank`") from error
    if version > VERSION:
        raise InputError(f"{path} is a bank of version {version}: upgrade gr-mstff")
    return bank

"""A bank of clean waveforms, which lets a machine without GNU Radio train."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from tokenize import TokenError

import numpy as np
from numpy.typing import NDArray

from mstff.classes import MODULATIONS
from mstff.dsp.types import Samples
from mstff.errors import InputError, check_version
from mstff.formats import archives
from mstff.formats.npz import save_arrays

VERSION = 1
SHIPPED = Path(__file__).parent.parent / "weights" / "bank.npz"
MIN_VARIANTS = 2  # one to train on, and one to hold out
MIN_LENGTH = 4096  # samples, which the longest example needs
MAX_BYTES = 8 << 30  # unpacked, since a bank is held in memory; the default has 0.4 GiB
MAX_RATIO = 50  # of that to the file's size; real waveforms give 2


@dataclass(frozen=True)
class Bank:
    """Several variants of each modulation in `labels`."""

    labels: tuple[str, ...]
    waveforms: NDArray[np.int8]  # (labels, variants, length, I and Q), each at full scale

    def waveform(self, label: str, variant: int) -> Samples:
        """One of them, with a peak of 127."""
        parts = self.waveforms[self.labels.index(label), variant]
        return parts.astype(np.float32).view(np.complex64)[:, 0]

    def without(self, labels: Collection[str]) -> "Bank":
        """The bank of all other modulations."""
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
        """As a compressed `.npz`."""
        save_arrays(path, True, version=VERSION, labels=self.labels, waveforms=self.waveforms)


def quantise(samples: Samples) -> NDArray[np.int8]:
    """As (length, I and Q), at full scale."""
    parts = samples.view(np.float32).reshape(-1, 2)
    return np.rint(parts * 127 / np.abs(parts).max()).astype(np.int8)


def check_sizes(name: object, variants: int, length: int) -> None:
    """Refuse the bank `name` if it has too few or too many samples for each modulation."""
    if variants < MIN_VARIANTS or length < MIN_LENGTH:
        least = f"{MIN_VARIANTS} variants and {MIN_LENGTH} samples"
        raise InputError(f"{name} is too small a bank to train on: give it {least}, or more")
    if 2 * len(MODULATIONS) * variants * length > MAX_BYTES:
        raise InputError(f"{name} is a bank of over 8 GiB: give it fewer variants or samples")


def load(path: Path) -> Bank:
    """The bank in this file, checked."""
    fix = "run `mstff generate bank`"
    with open(path, "rb") as file:
        try:
            stored = np.lib.npyio.NpzFile(file)  # type: ignore[arg-type]
            archives.check_zip(path, stored.zip, MAX_RATIO)
            if sum(one.file_size for one in stored.zip.infolist()) > 1.01 * MAX_BYTES:
                raise InputError(f"{path} is a bank of over 8 GiB: {fix}")
            check_version(path, "bank", stored["version"].item(), VERSION)
            labels, waveforms = tuple(stored["labels"].tolist()), stored["waveforms"]
            unknown = [label for label in labels if label not in MODULATIONS]
            fitting = waveforms.ndim == 4 and waveforms.shape[::3] == (len(set(labels)), 2)
        except InputError:
            raise
        except (*archives.DAMAGED, TypeError, AttributeError, SyntaxError, TokenError) as error:
            raise InputError(f"{path} is not a whole bank: {fix}") from error
    if unknown:
        raise InputError(f"{path} has the unknown modulation {unknown[0]!r:.60}: {fix}")
    if not (labels and fitting and len(labels) == len(waveforms) and waveforms.dtype == np.int8):
        raise InputError(f"the waveforms in {path} do not fit its labels: {fix}")
    check_sizes(path, *waveforms.shape[1:3])
    if not waveforms.any(axis=(2, 3)).all():
        raise InputError(f"{path} has waveforms of nothing but zeros: {fix}")
    return Bank(labels, np.ascontiguousarray(waveforms))

"""HisarMod2019.1: CSV files of windows, class codes and SNRs. The windows stay on disk."""

from pathlib import Path

import numpy as np

from mstff.dsp.types import Integers, Samples
from mstff.errors import InputError
from mstff.formats.datasets.dataset import Dataset

GROUPS = (
    ("BPSK", "QPSK", "8PSK", "16PSK", "32PSK", "64PSK"),
    ("4QAM", "8QAM", "16QAM", "32QAM", "64QAM", "128QAM", "256QAM"),
    ("2FSK", "4FSK", "8FSK", "16FSK"),
    ("4PAM", "8PAM", "16PAM"),
    ("AM-DSB", "AM-DSB-SC", "AM-USB", "AM-LSB", "FM", "PM"),
)
NAMES = {10 * k + g: name for g, group in enumerate(GROUPS) for k, name in enumerate(group)}


def parts(folder: Path) -> list[Path]:
    wanted = ("Train/train_data.csv", "Test/test_data.csv", "train_data.csv", "test_data.csv")
    return [folder / name for name in wanted if (folder / name).is_file()]


def load(folder: Path) -> Dataset:
    """Its own two parts are joined, and split again as every data set is."""
    if not (paths := parts(folder)):
        raise InputError(f"{folder} holds no Train/train_data.csv: give HisarMod's own folder")
    places, codes, snrs_db = [], [], []
    for path in paths:
        offsets = _line_offsets(path)
        places += [(path, offset) for offset in offsets]
        codes.append(_column(path, "labels", len(offsets)))
        snrs_db.append(_column(path, "snr", len(offsets)))
    present, labels = np.unique(np.concatenate(codes), return_inverse=True)
    if outliers := set(present) - set(NAMES):
        raise InputError(f"{folder} has the class code {min(outliers):g}: it is not HisarMod")

    def take(rows: Integers) -> Samples:
        return np.stack([_window(*places[row]) for row in rows])

    classes = tuple(NAMES[code] for code in present)
    return Dataset(take, classes, labels, np.concatenate(snrs_db), np.arange(len(labels)))


def _line_offsets(path: Path) -> list[int]:
    offsets, offset, commas = [], 0, set()
    with open(path, "rb") as file:
        for line in file:
            if not line.isspace():
                offsets.append(offset)
                commas.add(line.count(b","))
            offset += len(line)
    if len(commas) != 1:
        raise InputError(f"{path} is truncated, or its rows differ in length: fetch it again")
    return offsets


def _column(data: Path, name: str, count: int) -> np.ndarray:
    path = data.with_name(data.name.replace("data", name))
    try:
        values = np.loadtxt(path, encoding="utf-8-sig", ndmin=1)
    except ValueError as error:
        raise InputError(f"{path} is not one number a line: fetch it again") from error
    if values.shape != (count,):
        raise InputError(
            f"{path} has {len(values)} rows and {data.name} has {count}, so one is truncated:"
            " fetch it again"
        )
    return values


def _window(path: Path, offset: int) -> Samples:
    with open(path, "rb") as file:
        file.seek(offset)
        line = file.readline()
    try:
        text = line.decode("utf-8-sig").replace("i", "j").replace(" ", "")
        return np.array(list(map(complex, text.split(","))), np.complex64)
    except ValueError as error:
        raise InputError(f"{path} is damaged after byte {offset}: fetch it again") from error

"""RML2018.01A's layout: `X` (windows, length, 2), one-hot `Y`, and SNRs in `Z`. `X` stays on disk.

Our own files add `run`, and an attribute that names their classes.
"""

import json
from pathlib import Path

import h5py
import numpy as np

from mstff.dsp.types import Integers, Samples
from mstff.errors import InputError
from mstff.formats.atomic import writing
from mstff.formats.datasets.dataset import VERSION, Dataset, check_version

RML2018_CLASSES = (
    *("OOK", "4ASK", "8ASK", "BPSK", "QPSK", "8PSK", "16PSK", "32PSK"),
    *("16APSK", "32APSK", "64APSK", "128APSK", "16QAM", "32QAM", "64QAM", "128QAM", "256QAM"),
    *("AM-SSB-WC", "AM-SSB-SC", "AM-DSB-WC", "AM-DSB-SC", "FM", "GMSK", "OQPSK"),
)
"""The order of `Y`'s columns, which is not that of the set's own classes.txt."""
ROWS = 1 << 16  # read or written at once


def load(path: Path) -> Dataset:
    try:
        file = h5py.File(path, "r")
        about = json.loads(file.attrs.get("mstff", "{}"))
        if about:
            check_version(about, path)
        x, y, z = (file[name] for name in "XYZ")
    except (OSError, KeyError) as error:
        cause = "it is truncated" if "truncated" in str(error) else str(error).strip("'\"")
        raise InputError(f"{path} is not a whole data set ({cause}): fetch it again") from error
    classes, count = tuple(about.pop("classes", RML2018_CLASSES)), len(x)
    if not x.size or x.shape[2:] != (2,) or y.shape != (count, len(classes)) or z.size != count:
        raise InputError(
            f"{path} has X, Y and Z of shapes {x.shape}, {y.shape} and {z.shape}:"
            f" give (N, length, 2), (N, {len(classes)}) and (N, 1)"
        )

    def take(rows: Integers) -> Samples:
        return np.array([x[row] for row in rows.tolist()], np.float32).view(np.complex64)[..., 0]

    labels = np.concatenate([y[k : k + ROWS].argmax(axis=1) for k in range(0, count, ROWS)])
    runs = file["run"][:] if about else np.arange(count)
    return Dataset(take, classes, labels, z[:].ravel().astype(float), runs, about)


def save(dataset: Dataset, path: Path) -> None:
    with writing(path) as stream, h5py.File(stream, "w") as file:
        about = {**dataset.about, "version": VERSION, "classes": dataset.classes}
        file.attrs["mstff"] = json.dumps(about)
        file["Y"] = np.eye(len(dataset.classes), dtype=np.uint8)[dataset.labels]
        file["Z"], file["run"] = dataset.snr_db[:, None], dataset.runs
        x = file.create_dataset("X", (len(dataset), dataset.window_len, 2), np.float32)
        for first in range(0, len(dataset), ROWS):
            windows = dataset.take(np.arange(first, min(first + ROWS, len(dataset))))
            x[first : first + ROWS] = windows[..., None].view(np.float32)

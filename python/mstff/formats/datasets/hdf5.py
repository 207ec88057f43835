"""RML2018.01A's layout: `X` (windows, length, 2), one-hot `Y`, and SNRs in `Z`. `X` stays on disk.

Our own files add `run`, and an attribute that names their classes.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from math import prod
from pathlib import Path

import h5py
import numpy as np

from mstff.dsp.types import Integers, Samples
from mstff.errors import InputError
from mstff.formats.atomic import writing
from mstff.formats.datasets.dataset import VERSION, Dataset, about_in, check_sizes

RML2018_CLASSES = (
    *("OOK", "4ASK", "8ASK", "BPSK", "QPSK", "8PSK", "16PSK", "32PSK"),
    *("16APSK", "32APSK", "64APSK", "128APSK", "16QAM", "32QAM", "64QAM", "128QAM", "256QAM"),
    *("AM-SSB-WC", "AM-SSB-SC", "AM-DSB-WC", "AM-DSB-SC", "FM", "GMSK", "OQPSK"),
)
"""The order of `Y`'s columns, which is not that of the set's own classes.txt."""
ROWS = 1 << 16  # read or written at once
CELLS = 1 << 21  # of `Y`, likewise
MAX_LABEL_CELLS = 1 << 26  # a larger `Y` than RML2018's must really be in the file


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (OSError, LookupError, ValueError, TypeError, RuntimeError) as error:
        cause = "it is truncated" if "truncated" in str(error) else str(error).strip("'\"")
        raise InputError(f"{path} is not a whole data set ({cause}): fetch it again") from error


def load(path: Path) -> Dataset:
    """The set in this file, which stays open."""
    with _reading(path):
        file = h5py.File(path, "r")
        about = about_in(file.attrs["mstff"], path) if "mstff" in file.attrs else {}
        arrays = [file[name] for name in ("X", "Y", "Z", "run")[: 4 if about else 3]]
        if not all(
            isinstance(a, h5py.Dataset) and a.shape and a.dtype.kind in "fiub" for a in arrays
        ):
            raise ValueError("X, Y, Z and run are not all arrays of real numbers")
        x, y, z = arrays[:3]
        classes, count = tuple(about.pop("classes", RML2018_CLASSES)), len(x)
        fitting = x.shape[2:] == (2,) and y.shape == (count, len(classes)) and x.size and y.size
        if not fitting or any(column.size != count for column in arrays[2:]):
            raise InputError(
                f"{path} has X, Y and Z of shapes {x.shape}, {y.shape} and {z.shape}:"
                f" give (N, length, 2), (N, {len(classes)}) and (N, 1)"
            )
        # `X` and `Y` are read a part at a time.
        size = max(8 * prod(a.chunks or ()) for a in arrays)
        if y.size > MAX_LABEL_CELLS:
            size = max(size, y.size * y.dtype.itemsize)
        check_sizes(path, count, len(classes), x.shape[1], size)
        labels = _labels(y)
        runs = arrays[3][:].ravel() if about else np.arange(count)
        snr_db = z[:].ravel().astype(float)

    def take(rows: Integers) -> Samples:
        with _reading(path):
            windows = np.array([x[row] for row in rows.tolist()], np.float32)
        return windows.view(np.complex64)[..., 0]

    return Dataset(take, classes, labels, snr_db, runs, about)


def _labels(one_hot: h5py.Dataset) -> Integers:
    step, labels, named = max(CELLS // one_hot.shape[1], 1), [], False
    for first in range(0, len(one_hot), step):
        rows = one_hot[first : first + step]
        labels.append(rows.argmax(axis=1))
        named |= bool((rows > 0).any())
    if not named:
        raise ValueError("no row of Y names a class")
    return np.concatenate(labels)


def save(dataset: Dataset, path: Path) -> None:
    """Write a set in this layout."""
    with writing(path) as stream, h5py.File(stream, "w") as file:
        about = {**dataset.about, "version": VERSION, "classes": dataset.classes}
        file.attrs["mstff"] = json.dumps(about)
        file["Y"] = np.eye(len(dataset.classes), dtype=np.uint8)[dataset.labels]
        file["Z"], file["run"] = dataset.snr_db[:, None], dataset.runs
        x = file.create_dataset("X", (len(dataset), dataset.window_len, 2), np.float32)
        for first in range(0, len(dataset), ROWS):
            windows = dataset.take(np.arange(first, min(first + ROWS, len(dataset))))
            x[first : first + ROWS] = windows[..., None].view(np.float32)

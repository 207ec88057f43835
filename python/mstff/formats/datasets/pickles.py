"""RadioML's layout: a pickled dictionary from (class, SNR) to (windows, 2, length).

Our own files end in a line of JSON, which `pickle.load` never reaches.
"""

import json
import pickle
from pathlib import Path
from typing import Any

import numpy as np

from mstff.dsp.windows import as_planes
from mstff.errors import InputError
from mstff.formats.atomic import writing
from mstff.formats.datasets.dataset import VERSION, Dataset, about_in, check_sizes

NOTE = b"\nmstff "
MALFORMED = (pickle.UnpicklingError, EOFError, ValueError, TypeError, LookupError, AttributeError)


def _text(value: str | bytes) -> str:
    return value.decode() if isinstance(value, bytes) else str(value)


class _Dtype:
    def __init__(self, code: str | bytes, *_: object) -> None:
        self.real = np.dtype(_text(code))
        if self.real.kind not in "fiuSU":
            raise ValueError(f"it holds values of type {self.real}")

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.real = self.real.newbyteorder(_text(state[1]))  # type: ignore[arg-type]


class _Array:
    """Stands in for NumPy's own reconstruction, so that a file can only ever supply bytes."""

    def __init__(self, *_: object) -> None:
        self.values = np.empty(0)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        _, shape, dtype, fortran, data = state
        self.values = _from_buffer(data, dtype, shape, "F" if fortran else "C").values


def _from_buffer(data: bytes, dtype: _Dtype, shape: tuple[int, ...], order: Any) -> _Array:
    array = _Array()
    array.values = np.frombuffer(data, dtype.real).reshape(shape, order=order)
    return array


STAND_INS = {
    ("numpy", "ndarray"): _Array,
    ("numpy", "_reconstruct"): _Array,
    ("numpy", "_frombuffer"): _from_buffer,
    ("numpy", "dtype"): _Dtype,
    ("numpy", "scalar"): lambda dtype, data: np.frombuffer(data, dtype.real).item(),
    ("_codecs", "encode"): lambda text, _: text.encode("latin1"),
}


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if (found := STAND_INS.get((module.partition(".")[0], name))) is None:
            raise ValueError(f"it holds {module}.{name}, which was not run")
        return found


def load(path: Path) -> Dataset:
    """The set in this file. Nothing in the pickle is run."""
    try:
        with open(path, "rb") as file:
            stored = _Unpickler(file, encoding="bytes").load()
            about = about_in(file.read(), path) if file.read(len(NOTE)) == NOTE else {}
        cells = _cells(stored)
        counts = [len(planes) for planes in cells.values()]
        size, length = (
            sum(one.nbytes for one in cells.values()),
            next(iter(cells.values())).shape[2],
        )
        check_sizes(path, sum(counts), len({name for name, _ in cells}), length, size)
        runs = np.array(about.pop("runs", range(sum(counts))), int).reshape(sum(counts))
    except InputError:
        raise
    except (*MALFORMED, MemoryError, OverflowError, RecursionError) as error:
        cut = isinstance(error, EOFError) or "truncated" in str(error)
        cause = "it is truncated" if cut else str(error).partition("\n")[0]
        raise InputError(f"{path} is not a RadioML pickle ({cause}): fetch it again") from error
    names, snrs_db = zip(*cells, strict=True)
    classes, labels = np.unique(names, return_inverse=True)
    windows = np.empty((sum(counts), length), np.complex64)
    for part, planes in zip(np.split(windows, np.cumsum(counts)), cells.values(), strict=False):
        part.real, part.imag = planes[:, 0], planes[:, 1]
    columns = np.repeat(labels, counts), np.repeat(snrs_db, counts), runs
    return Dataset(windows.__getitem__, tuple(classes.tolist()), *columns, about)


def _cells(stored: object) -> dict[tuple[str, float], np.ndarray]:
    if not isinstance(stored, dict) or not stored:
        raise ValueError("it is not a dictionary of windows")
    cells = {}
    for key, array in stored.items():
        if not (isinstance(key, tuple) and len(key) == 2 and isinstance(array, _Array)):
            raise ValueError("it does not map (class, SNR) to arrays")
        cells[_text(key[0]), float(key[1])] = array.values
    wanted = (2, next(iter(cells.values())).shape[-1])
    for key, planes in cells.items():
        if planes.shape[1:] != wanted or not planes.size or planes.dtype.kind != "f":
            found = f"{planes.dtype} of shape {planes.shape}"
            raise ValueError(f"{key} is {found}, not floats of (windows, 2, length)")
    return cells


def save(dataset: Dataset, path: Path) -> None:
    """Write a set in this layout."""
    stored, cells = {}, dataset.cells()
    for rows in cells:
        name, snr_db = dataset.classes[dataset.labels[rows[0]]], float(dataset.snr_db[rows[0]])
        stored[name, int(snr_db) if snr_db.is_integer() else snr_db] = as_planes(dataset.take(rows))
    runs = dataset.runs[np.concatenate(cells)].tolist()
    with writing(path) as file:
        pickle.dump(stored, file, protocol=4)
        file.write(NOTE + json.dumps({**dataset.about, "version": VERSION, "runs": runs}).encode())

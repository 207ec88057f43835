"""Labelled windows: our own data sets, and the public ones as they are downloaded."""

from pathlib import Path

from mstff.errors import InputError
from mstff.formats.datasets import hdf5, hisarmod, pickles
from mstff.formats.datasets.dataset import Dataset, checked
from mstff.formats.names import is_sigmf_archive

FORMATS = {".h5": hdf5, ".hdf5": hdf5, ".pkl": pickles, ".pickle": pickles, ".dat": pickles}

__all__ = ["Dataset", "check_name", "load", "recognises", "save"]


def recognises(path: Path) -> bool:
    """Whether this is meant as a data set, and not as recordings."""
    return not (is_sigmf_archive(path) or path.suffix.lower().startswith(".sigmf-")) and (
        path.is_file() or bool(hisarmod.parts(path))
    )


def load(path: Path) -> Dataset:
    """RML22 comes with no useful extension, so any file not named as HDF5 is read as a pickle."""
    if not path.exists():
        raise InputError(f"there is no data set {path}: check the path")
    reader = hisarmod if path.is_dir() else FORMATS.get(path.suffix.lower(), pickles)
    return checked(reader.load(path), path)


def check_name(path: Path) -> None:
    """Refuse a path whose extension names no format that we write."""
    if path.suffix.lower() not in FORMATS:
        raise InputError(f"cannot tell the format of {path}: end it in .h5, or .pkl for RadioML's")


def save(dataset: Dataset, path: Path) -> None:
    """In the format that the extension names."""
    check_name(path)
    FORMATS[path.suffix.lower()].save(dataset, path)

"""Write NumPy's `.npz`."""

import zipfile
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from mstff.formats.atomic import writing


def save_arrays(path: Path, compressed: bool, **arrays: ArrayLike) -> None:
    """As `np.savez`, which in NumPy 1.26 leaves its zip open, and a traceback, on a full disk."""
    method = zipfile.ZIP_DEFLATED if compressed else zipfile.ZIP_STORED
    with writing(path) as file, zipfile.ZipFile(file, "w", method) as zipped:
        for name, array in arrays.items():
            with zipped.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, np.asarray(array), allow_pickle=False)

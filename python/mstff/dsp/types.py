"""Array types, and the check of what users pass as samples."""

import numpy as np
from numpy.typing import NDArray

from mstff.errors import InputError

Samples = NDArray[np.complex64]
Reals = NDArray[np.floating]
Integers = NDArray[np.integer]
Flags = NDArray[np.bool_]


def checked_samples(samples: object) -> Samples:
    """`samples` as an array, uncopied. Anything but one row of complex numbers is refused."""
    if isinstance(samples, bytes | bytearray):
        raise InputError(
            "the samples are bytes, not complex: decode them, as with"
            " numpy.frombuffer(data, numpy.complex64), or give the file's path"
        )
    array = np.asarray(samples)
    if array.dtype.kind != "c" and array.size:
        kind = type(samples).__name__ if array.dtype == object else array.dtype
        raise InputError(
            f"the samples are {kind}, not complex: if I and Q alternate, pass x[::2] + 1j * x[1::2]"
        )
    if array.ndim != 1:
        raise InputError(f"the samples have the shape {array.shape}: pass one row of them")
    return array

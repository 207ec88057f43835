"""Array types."""

import numpy as np
from numpy.typing import NDArray

Samples = NDArray[np.complex64]
Reals = NDArray[np.floating]
Integers = NDArray[np.integer]
Flags = NDArray[np.bool_]

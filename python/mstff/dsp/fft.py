"""Batches of FFTs in FFTW, which is about three times as fast as SciPy on them."""

import threading

import numpy as np
import pyfftw

from mstff.dsp.types import Samples

BATCH_LEN = 1 << 16  # samples transformed at once, so that they stay in the cache

_local = threading.local()


class BatchFft:
    """Fill rows of `input`, (rows, size), then call it for their spectra. One for each thread."""

    def __init__(self, size: int) -> None:
        shape = max(BATCH_LEN // size, 1), size
        self.input: Samples = pyfftw.zeros_aligned(shape, np.complex64)
        self._output: Samples = pyfftw.zeros_aligned(shape, np.complex64)
        # An estimated plan costs no time, and rounds alike in every run.
        self._plan = pyfftw.FFTW(self.input, self._output, flags=["FFTW_ESTIMATE"])

    def __call__(self, rows: int) -> Samples:
        """The unscaled spectra of the first `rows`, valid until the next call."""
        self._plan.execute()
        return self._output[:rows]


def batch_fft(size: int) -> BatchFft:
    """This thread's transform of `size` points."""
    plans = _local.__dict__
    if size not in plans:
        plans[size] = BatchFft(size)  # type: ignore[index]
    return plans[size]  # type: ignore[index,no-any-return]

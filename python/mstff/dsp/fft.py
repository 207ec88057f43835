"""Batches of FFTs in FFTW, which is about three times as fast as SciPy on them."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import pyfftw

from mstff.dsp.types import Samples

BATCH_LEN = 1 << 16  # samples transformed at once, so that they stay in the cache
SHORT_BATCH_LEN = 1 << 13  # samples; a plan for so few spares a small job the rest of a batch


def empty_batches(count: int) -> Samples:
    """(count, BATCH_LEN), each row of which can take a whole batch's spectra."""
    return pyfftw.empty_aligned((count, BATCH_LEN), np.complex64)


class BatchFft:
    """Fill rows of `input`, (rows, size), then call it for their spectra."""

    def __init__(self, rows: int, size: int) -> None:
        self.input: Samples = pyfftw.zeros_aligned((rows, size), np.complex64)
        self._output: Samples = pyfftw.zeros_aligned((rows, size), np.complex64)
        # An estimated plan costs little time, and rounds alike in every run.
        self._plan = pyfftw.FFTW(self.input, self._output, flags=["FFTW_ESTIMATE"])

    def __call__(self, rows: int) -> Samples:
        """The unscaled spectra of the first `rows`, valid until the next call."""
        self._plan.execute()
        return self._output[:rows]

    def into(self, spectra: Samples) -> None:
        """Write the unscaled spectra of all rows to one of `empty_batches`, shaped as `input`."""
        self._plan.update_arrays(self.input, spectra)
        self._plan.execute()
        self._plan.update_arrays(self.input, self._output)


_idle: dict[tuple[int, int], list[BatchFft]] = defaultdict(list)


@contextmanager
def batch_fft(size: int, rows: int = BATCH_LEN) -> Iterator[BatchFft]:
    """Lend a transform of `size` points, with room for so many `rows`, or for a whole batch.

    It cannot be a thread's own: GNU Radio's threads lose their locals after each call of `work`.
    """
    shape = max((SHORT_BATCH_LEN if rows * size <= SHORT_BATCH_LEN else BATCH_LEN) // size, 1), size
    try:
        fft = _idle[shape].pop()
    except IndexError:
        fft = BatchFft(*shape)
    yield fft
    _idle[shape].append(fft)

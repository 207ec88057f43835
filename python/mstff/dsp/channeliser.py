"""An overlap-save channeliser: many sub-bands of a stream from one forward FFT.

Frequencies are in cycles a sample, and positions count the stream's samples.
"""

from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np
import scipy.fft

from mstff.dsp.fft import BATCH_LEN, batch_fft, empty_batches
from mstff.dsp.history import HistoryBuffer
from mstff.dsp.threads import in_halves
from mstff.dsp.types import Reals, Samples

FFT_SIZES = (1024, 4096, 32768)  # few, so that sub-bands share them
TRANSITION_BINS = 13  # the filter's response then fits the eighth of a frame that is discarded
MIN_PASS_BINS = 8  # a narrower sub-band takes a longer FFT, which wastes less on transitions


class Subband(NamedTuple):
    """Which bins of which FFT make a sub-band. It is flat but for its transitions."""

    fft_size: int
    middle: int  # the bin at its centre
    bins: int  # a multiple of 8

    @classmethod
    def around(cls, low: float, high: float, crowded: bool = False) -> "Subband":
        """The cheapest that is flat from `low` to `high`: the whole band, if that is over half.

        The longest FFT is slow, and pays only in a `crowded` band, where many share it.
        """
        sizes = FFT_SIZES if crowded else FFT_SIZES[:-1]
        size = next((n for n in sizes if (high - low) * n >= MIN_PASS_BINS), sizes[-1])
        eighths = int((high - low) * size + 2 * TRANSITION_BINS + 9) // 8
        bins = 8 * scipy.fft.next_fast_len(eighths, real=True)
        if 2 * bins > size:
            return cls(8, 0, 8)
        return cls(size, round((low + high) / 2 * size), bins)

    @property
    def rate(self) -> float:
        """Its samples for each of the stream's."""
        return self.bins / self.fft_size

    @property
    def center(self) -> float:
        return self.middle / self.fft_size

    def holds(self, low: float, high: float) -> bool:
        reach = (self.bins / 2 - TRANSITION_BINS) / self.fft_size
        return self.rate == 1 or self.center - reach <= low <= high <= self.center + reach

    def index_at(self, position: int) -> int:
        """Its first sample at or after a position in the stream."""
        return -(-position * self.bins // self.fft_size)


class Channeliser:
    """Cuts sub-bands from `samples`, times `gain`. What is not in that history counts as zeros."""

    def __init__(self, samples: HistoryBuffer, gain: float = 1.0) -> None:
        self.samples, self.gain = samples, gain
        self._spectra: dict[tuple[int, int], Samples] = {}
        self._spare: list[Samples] = []  # fresh memory costs as much as the FFT

    def forget(self) -> None:
        """Drop the shared spectra, as must be done whenever the history changes."""
        for spectra in self._spectra.values():
            self._spare.append(spectra.reshape(-1))
        self._spectra.clear()

    def cut(self, band: Subband, first: int, last: int, offset: complex = 0) -> Samples:
        """A sub-band's samples from index `first` to `last`, less a DC `offset` of the stream.

        The phase runs on from one cut to the next, and amplitudes are kept.
        """
        if band.rate == 1:
            return (self._padded(first, last) - np.complex64(offset)) * np.float32(self.gain)
        size, middle, bins = band
        hop = 3 * bins // 4
        frames = range(first // hop, max(last - 1, first) // hop + 1)
        each = BATCH_LEN // size
        low = middle - bins // 2
        wraps = -bins < low < 0
        columns = np.arange(low, low + bins) if wraps else slice(low % size, low % size + bins)
        blocks = self._blocks(size, range(frames.start // each, frames[-1] // each + 1))
        spectra = np.concatenate([block[:, columns] for block in blocks])
        spectra = spectra[frames.start % each :][: len(frames)]
        if wraps and offset:
            spectra[:, -low] -= np.complex64(offset * self.gain)
        spectra *= _taper(bins)
        # Each frame's FFT starts its phase afresh, an eighth of a frame before its first output.
        turns = middle * (6 * np.arange(frames.start % 4, frames.start % 4 + len(frames)) - 1)
        outputs = scipy.fft.ifft(spectra, norm="forward", overwrite_x=True)
        kept = outputs[:, bins // 8 : bins // 8 + hop] * _EIGHTHS[turns % 8, None]
        samples: Samples = kept.ravel()[first - frames.start * hop :][: last - first]
        # The sub-band's bins stand in rising order, half of its rate away from an FFT's order.
        samples[(first + bins // 8 + 1) % 2 :: 2] *= -1
        return samples

    def _padded(self, start: int, stop: int) -> Samples:
        held = self.samples[start:stop]
        if len(held) == stop - start:
            return held
        padded = np.zeros(stop - start, np.complex64)
        padded[max(self.samples.start - start, 0) :][: len(held)] = held
        return padded

    def _blocks(self, size: int, numbers: range) -> list[Samples]:
        """The spectra, (frames, size), of some blocks of BATCH_LEN points."""
        if missing := [number for number in numbers if (size, number) not in self._spectra]:
            if len(missing) > len(self._spare):
                self._spare += list(empty_batches(max(len(missing), 16)))
            for number in missing:
                self._spectra[size, number] = self._spare.pop().reshape(-1, size)
            in_halves(partial(self._transform, size), missing, len(missing) * BATCH_LEN)
        return [self._spectra[size, number] for number in numbers]

    def _transform(self, size: int, number: int) -> None:
        hop, count = 3 * size // 4, BATCH_LEN // size
        start = number * count * hop - size // 8
        held = self._padded(start, start + count * hop + size // 4).view(np.float32)
        frames: Reals = np.ndarray((count, 2 * size), np.float32, held, 0, (8 * hop, 4))
        with batch_fft(size) as fft:
            np.multiply(frames, np.float32(self.gain / size), out=fft.input.view(np.float32))
            fft.into(self._spectra[size, number])


_EIGHTHS = np.exp(-2j * np.pi * np.arange(8) / 8).astype(np.complex64)


@lru_cache(maxsize=256)
def _taper(bins: int) -> Reals:
    edge = np.minimum(np.arange(bins), bins - np.arange(bins)) / TRANSITION_BINS
    return (np.sin(np.pi / 2 * edge.clip(0, 1)) ** 2).astype(np.float32)

"""A signal as a decoder takes it: at another rate, or demodulated. Streams go in and come out."""

from collections.abc import Iterable, Iterator

import numpy as np
import soxr

from mstff.dsp.types import Reals, Samples

BLOCK_LEN = 1 << 16  # the most samples that one step of resampling takes or gives


def resampled(
    chunks: Iterable[Reals], channels: int, from_hz: float, to_hz: float
) -> Iterator[Reals]:
    """Frames of float32, with no delay. The middle 91% of the narrower band keeps its level."""
    if from_hz == to_hz:
        yield from chunks
        return
    stream = soxr.ResampleStream(from_hz, to_hz, channels)
    step = max(int(BLOCK_LEN * min(from_hz / to_hz, 1)), 1)
    for chunk in chunks:
        for first in range(0, len(chunk), step):
            yield stream.resample_chunk(chunk[first : first + step])
    yield stream.resample_chunk(np.empty((0, channels), np.float32), last=True)


def frequency(chunks: Iterable[Samples]) -> Iterator[Reals]:
    """An FM discriminator, whose ±1 is ±rate/2."""
    last = np.zeros(1, np.complex64)
    for chunk in chunks:
        joined = np.concatenate([last, chunk])
        yield (np.angle(joined[1:] * joined[:-1].conj()) / np.pi).astype(np.float32)
        last = joined[-1:]

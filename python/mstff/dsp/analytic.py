"""Real samples as complex ones: the analytic signal, centred, at half the rate."""

from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view

from mstff.dsp.types import Reals, Samples

REACH = 2048  # taps on each side of the filter's middle
BLOCK_LEN = 1 << 15  # of each FFT, in overlap-save filtering
KAISER_BETA = 10.0  # puts the mirror image 100 dB down, under the noise of 16-bit samples
EDGE = 0.0016  # of the rate: what that window and length take to fall off, at each end of the band


def analytic_tuning(rate_hz: float, zero_hz: float) -> tuple[float, float]:
    """The rate and centre of `analytic`'s samples, where the real ones' 0 Hz is `zero_hz`."""
    return rate_hz / 2, zero_hz + rate_hz / 4


def analytic(chunks: Iterable[Reals]) -> Iterator[Samples]:
    """One complex sample for every two real ones, with no delay, however the stream is cut.

    The output's whole band is the input's 0 to rate/2, so it has neither a mirror image nor an
    empty half. A sine of amplitude 1 becomes a tone of amplitude 1.
    """
    held, hop = np.zeros(REACH, np.float32), BLOCK_LEN - 2 * REACH
    for chunk in chain(chunks, [None]):
        fresh = np.zeros(REACH) if chunk is None else np.nan_to_num(chunk, posinf=0, neginf=0)
        held = np.concatenate([held, fresh], dtype=np.float32)
        count = len(held) - 2 * REACH
        if chunk is not None:
            count -= count % 4  # the shift by rate/4 repeats every four samples
        if count > 0:
            padded = np.pad(held, (0, -count % hop))
            spectra = scipy.fft.rfft(sliding_window_view(padded, BLOCK_LEN)[::hop])[:, :-1]
            blocks = scipy.fft.ifft(scipy.fft.ifftshift(spectra * _response(), -1))
            yield blocks[:, REACH // 2 : -REACH // 2].ravel()[: (count + 1) // 2]
            held = held[count:]


@cache
def _response() -> Reals:
    """Of a zero-phase band-pass filter whose stopbands begin at 0 and at rate/2."""
    lags, width = np.arange(-REACH, REACH + 1), 0.5 - EDGE
    taps = np.zeros(BLOCK_LEN, complex)
    taps[lags] = (
        width * np.sinc(width * lags) * np.kaiser(len(lags), KAISER_BETA) * 1j ** (lags % 4)
    )
    return scipy.fft.fft(taps)[: BLOCK_LEN // 2].real.astype(np.float32)

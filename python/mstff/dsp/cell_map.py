"""A band of any length as a fixed grid of time-frequency cells, each with its power in detail."""

import numpy as np

from mstff.dsp.spectrogram import frame_spectra
from mstff.dsp.types import Reals, Samples

ROWS, COLUMNS = 128, 32  # in frequency, lowest first, and in time
PARTS = 8  # of a cell's frequency, and of its time, whose power is given apart
CHANNELS = 2 * PARTS
MAX_FRAMES_LEN = 1 << 21  # samples in a spectrogram; a longer recording's frames are spread out
MIN_LEVEL = 0.03  # of the noise floor, which bounds the logarithm of a cell of zeros


def cell_map(samples: Samples) -> Reals:
    """(CHANNELS, ROWS, COLUMNS), in bels over the noise floor and in half precision.

    The channels are the parts of a cell's frequency, and then those of its time.
    """
    by_frequency = _powers(samples, ROWS * PARTS, COLUMNS).reshape(COLUMNS, ROWS, PARTS).T
    by_time = _powers(samples, ROWS, COLUMNS * PARTS).reshape(COLUMNS, PARTS, ROWS)
    powers = np.concatenate([by_frequency, by_time.transpose(1, 2, 0)])
    floor = np.median(by_time.mean(axis=1)) + 1e-12
    return np.log10(powers / floor + MIN_LEVEL).astype(np.float16)


def _powers(samples: Samples, bins: int, steps: int) -> Reals:
    """(steps, bins), from frames that overlap by half, with zeros beyond the recording."""
    count = steps * max(min(2 * len(samples), MAX_FRAMES_LEN) // (bins * steps), 1)
    middles = ((np.arange(count) + 0.5) * len(samples) / count).astype(int)
    spectra = frame_spectra(np.pad(samples, bins // 2), middles, bins)
    return np.square(np.abs(spectra)).reshape(steps, -1, bins).mean(axis=1)

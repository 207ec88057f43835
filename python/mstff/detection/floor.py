"""The noise floor under a spectrogram, which is seldom flat."""

import numpy as np
from scipy import ndimage, special

from mstff.dsp.spectrogram import dc_bins
from mstff.dsp.types import Flags, Reals

BLOCKS = 16
ROWS_PER_BLOCK = 8
WIDEST_SIGNAL = 0.7  # of the band; anything steady and wider is taken for the floor
RIPPLE = 1.8  # the floor itself may rise this far over its lowest stretch
SLOPE_DB = 30  # or further, if no more steeply than this across the whole band
DYNAMIC_RANGE = 1e-8


def noise_floor(rows: Reals, clipped: Flags, frames_per_row: int) -> tuple[Reals, Reals]:
    """Each bin's noise power, and the same with the receiver's DC spike on top.

    A low quantile over time removes bursts. An opening over frequency then finds the bins that
    hold no steady signal either, and the floor is drawn through those.
    """
    bins = rows.shape[1]
    steady = _steady_power(rows, clipped, frames_per_row)
    smooth = ndimage.uniform_filter1d(ndimage.median_filter(steady, 5), bins // 32)
    lowest = ndimage.grey_opening(smooth, int(bins * WIDEST_SIGNAL))
    quiet = np.flatnonzero(smooth <= np.maximum(RIPPLE * lowest, _gentle_rise(smooth)))
    levels = ndimage.median_filter(smooth[quiet], bins // 32 + 1)
    floor = np.interp(np.arange(bins), quiet, levels) + DYNAMIC_RANGE * rows[-64:].max() + 1e-30
    with_dc = floor.copy()
    dc = dc_bins(bins)
    with_dc[dc] = np.maximum(floor[dc], 1.3 * steady[dc])
    return floor.astype(np.float32), with_dc.astype(np.float32)


def _gentle_rise(power: Reals) -> Reals:
    """The highest that each bin could be, had it risen gently from every other."""
    ramp = 10 ** (np.linspace(0, SLOPE_DB, len(power)) / 10)
    upwards, downwards = (ramp * np.minimum.accumulate(x / ramp) for x in (power, power[::-1]))
    return 1.2 * np.minimum(upwards, downwards[::-1])


def _steady_power(rows: Reals, clipped: Flags, frames_per_row: int) -> Reals:
    audible = np.flatnonzero(rows[:, ::64].any(axis=1))  # dropouts say nothing about the noise
    if not len(audible):
        return np.zeros(rows.shape[1])
    if (~clipped[audible]).sum() >= BLOCKS:  # a receiver that saturates hushes its own noise
        audible = audible[~clipped[audible]]
    blocks = min(BLOCKS, len(audible))
    depth = min(ROWS_PER_BLOCK, len(audible) // blocks)
    firsts = np.linspace(0, len(audible) - depth, blocks).astype(int)
    means = rows[audible[firsts[:, None] + np.arange(depth)]].mean(axis=1)
    rank = blocks // 4
    cells = depth * frames_per_row
    bias = special.gammaincinv(cells, (rank + 0.7) / (blocks + 0.4)) / cells
    return np.sort(means, axis=0)[rank].astype(float) / bias

"""The noise floor under a spectrogram, which is seldom flat and seldom still."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage, special

from mstff.detection.cfar import cfar_threshold, runs
from mstff.dsp.types import Flags, Integers, Reals

BLOCKS, ROWS_PER_BLOCK = 24, 12  # looks at the history, the quietest of which show what is steady
CENSORING_RATE = 3e-3  # how often a look at noise alone is left out as a burst
WIDEST_SIGNAL = 0.7  # of the band; anything steady and wider is taken for the floor
RIPPLE = 1.8  # the floor itself may rise this far over its lowest stretch
SLOPE_DB = 30  # or further, if no more steeply than this across the whole band
SHELF_WIDTH = 0.4  # of the band: a flat top this wide may be noise in the receiver's filter
LOADED_SHELF_WIDTH = 0.15  # and so may this one, if it spans 0 Hz and signals stand on it
SHELF_FLATNESS = 0.45  # of its bins lie within RIPPLE of one level
PASSBAND_DEPTH = 6  # as a ratio: where the floor is further below its top, the filter stops
DYNAMIC_RANGE = 1e-8  # as a ratio; below it, a strong signal's rounding errors would show
FLUCTUATION = 1.5  # of a steady signal's power: how far its spectrum moves from row to row
GAIN_SLICES = 48  # parts of the passband; when nearly all rise, it is the gain or an impulse
MIN_GAIN_STEP = 1.25  # as a ratio; the CFAR margin covers a smaller one


class Floor(NamedTuple):
    """Power in each bin of the burst search's grid."""

    noise: Reals
    steady: Reals  # the noise, and whatever is on nearly all of the time
    background: Reals  # what a burst must stand over: more, where steady signals come and go
    passband: slice  # the bins that the receiver's filter passes
    stopband: float  # the noise outside them, or the lowest inside if there are none


def quiet_blocks(rows: Reals, clipped: Flags) -> Integers:
    """(blocks, depth): rows spread over the history, in which the noise can be trusted."""
    usable = np.flatnonzero(rows[:, :: rows.shape[1] // 4].any(axis=1))  # not dropouts
    if (~clipped[usable]).sum() >= BLOCKS:  # a saturated receiver compresses its noise
        usable = usable[~clipped[usable]]
    if not len(usable):
        return np.zeros((1, 1), int)
    blocks = min(BLOCKS, len(usable))
    depth = min(ROWS_PER_BLOCK, len(usable) // blocks)
    # Uneven steps, which cannot keep pace with a TDMA frame.
    places = (np.arange(blocks) + np.arange(blocks) ** 2 * 0.618 % 1) / blocks
    return usable[(places * (len(usable) - depth + 1)).astype(int)[:, None] + range(depth)]


def noise_floor(means: Reals, frames: int) -> Floor:
    """The floor, from (blocks, bins) mean powers of so many `frames` each.

    A censored mean over time removes bursts. An opening over frequency then finds the bins
    that hold no steady signal either, and the floor is drawn through those.
    """
    blocks, bins = means.shape
    rank = blocks // 16
    quietest = np.partition(means, rank, axis=0)[rank] / _order_bias(rank, blocks, frames)
    kept = means <= quietest * cfar_threshold(frames, CENSORING_RATE)
    steady = np.einsum("bf,bf->f", means, kept, dtype=float) / np.maximum(kept.sum(axis=0), 1)
    steady += DYNAMIC_RANGE * means.max() + 1e-30
    scatter = 1.5 / (frames * blocks) ** 0.5  # of `steady`, relative
    smooth = ndimage.median_filter(steady, 5)
    smooth = ndimage.uniform_filter1d(smooth, min(max(round((scatter / 0.06) ** 2), 1), bins // 16))
    smooth = np.maximum(smooth, steady.min())

    lowest = ndimage.grey_opening(smooth, int(bins * WIDEST_SIGNAL))
    quiet = smooth <= np.maximum(RIPPLE * lowest, _gentle_rise(smooth))
    for low, high in runs(~quiet).tolist():
        if _is_shelf(smooth[low:high], low, bins):
            shelf = ndimage.grey_opening(smooth, (high - low) * 2 // 3)
            quiet[low:high] = smooth[low:high] <= RIPPLE * shelf[low:high]
    places = np.flatnonzero(quiet)
    levels = ndimage.median_filter(smooth[places], bins // 32 + 1)
    # On a filter's steep edge, an error of one bin would look like a signal.
    noise = ndimage.maximum_filter1d(np.interp(np.arange(bins), places, levels), 3)
    passed = np.flatnonzero(noise * PASSBAND_DEPTH > np.sort(noise)[-bins // 10])
    steady = np.where(steady > (1 + 3 * scatter) * noise, steady, noise)
    passband = slice(int(passed[0]), int(passed[-1]) + 1)
    background = steady + FLUCTUATION * ndimage.maximum_filter1d(steady - noise, 7)
    powers = (one.astype(np.float32) for one in (noise, steady, background))
    return Floor(next(powers), next(powers), next(powers), passband, float(noise.min()))


def row_gains(rows: Reals, floor: Floor, frames_per_row: int) -> tuple[Reals, Reals]:
    """For each row, against the steady power: how far nearly all of the passband has risen, or
    else 1; and the level that half of it reaches."""
    first, last = floor.passband.start, floor.passband.stop
    width = max((last - first) // GAIN_SLICES, 4)
    if (count := (last - first) // width) < 3:
        return np.ones(len(rows), np.float32), np.ones(len(rows), np.float32)
    bins = slice(first, first + count * width)
    weights = 1 / floor.steady[bins].reshape(count, width)
    slices = np.einsum("rsk,sk->rs", rows[:, bins].reshape(-1, count, width), weights)
    slices.sort(axis=1)
    rank, cells = slices.shape[1] // 6, frames_per_row * width / 2
    gains = slices[:, rank] / np.float32(width * _order_bias(rank, slices.shape[1], cells))
    stepped = gains > max(MIN_GAIN_STEP, 1 + 6.5 / (count * cells) ** 0.5)
    return np.where(stepped, gains, np.float32(1)), slices[:, count // 2] / np.float32(width)


def _order_bias(rank: int, count: int, cells: float) -> float:
    """The median of that order statistic, among `count` means of so many cells of unit noise."""
    return float(special.gammaincinv(cells, (rank + 0.7) / (count + 0.4))) / cells


def _is_shelf(power: Reals, low: int, bins: int) -> bool:
    if len(power) < LOADED_SHELF_WIDTH * bins:
        return False
    level = np.sort(power)[len(power) // 3]
    flat = np.mean((power < RIPPLE * level) & (power > level / RIPPLE)) >= SHELF_FLATNESS
    loaded = low < bins // 2 < low + len(power) and power.max() > 5 * level
    return bool(flat and (loaded or len(power) >= SHELF_WIDTH * bins))


def _gentle_rise(power: Reals) -> Reals:
    """The highest that each bin could be, had it risen gently from every other."""
    ramp = 10 ** (np.linspace(0, SLOPE_DB, len(power)) / 10)
    upwards, downwards = (ramp * np.minimum.accumulate(x / ramp) for x in (power, power[::-1]))
    return 1.35 * np.minimum(upwards, downwards[::-1])

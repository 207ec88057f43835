"""How far a signal reaches along one axis of a spectrogram."""

from functools import lru_cache

import numpy as np
from scipy import ndimage, special

from mstff.dsp.types import Flags, Reals

FLOOR_ERROR = 1.15  # the floor is an estimate, and real noise breathes


def independent_cells(frames: int, bins: int) -> float:
    """Under a Hann window, neighbouring bins share about half of their noise."""
    return frames * (bins + 1) / 2


@lru_cache(maxsize=4096)
def cfar_threshold(cells: float, false_alarms: float) -> float:
    """The mean of so many cells of noise tops this multiple of the floor that seldom."""
    return FLOOR_ERROR * float(special.gammainccinv(cells, false_alarms)) / cells


def extent(
    profile: Reals, seed: slice, cells: float, *, depth: float, gap: int, false_alarms: float
) -> tuple[slice, Flags]:
    """The run of `profile` that holds the peak within `seed`, and which of its entries are on.

    `profile` is in units of the floor, each entry a mean of `cells`. An entry is on above both
    the noise and `depth` times the peak. Up to `gap` entries in a row may be off.
    """
    strength = float(profile[seed].mean()) - 1
    width = 1
    while strength < 2 * (cfar_threshold(cells * width, false_alarms) - 1):
        if 4 * width > min(len(profile), 4 * (seed.stop - seed.start) + 4):
            break
        width = 2 * width + 1
    if width > 1:
        profile = ndimage.uniform_filter1d(profile, width)
    peak = seed.start + int(profile[seed].argmax())
    threshold = max(cfar_threshold(cells * width, false_alarms), depth * profile[peak])
    # A peak may stand on a pedestal: a spur under a burst, or a floor that gain control raised.
    pedestal = np.partition(profile, len(profile) // 5)[len(profile) // 5]
    if profile[peak] > 10 * pedestal:
        threshold = max(threshold, 2 * pedestal)
    on = profile >= min(threshold, profile[peak])
    places = np.flatnonzero(on)
    breaks = np.flatnonzero(np.diff(places) > gap + 1)
    firsts, lasts = places[np.append(0, breaks + 1)], places[np.append(breaks, -1)]
    run = np.searchsorted(lasts, peak)
    found = slice(int(firsts[run]), int(lasts[run]) + 1)
    return found, on[found]

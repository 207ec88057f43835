"""What a signal spreads beyond its core: sidebands, sidelobes and key clicks."""

import numpy as np
from scipy import ndimage

from mstff.detection.box import Box
from mstff.detection.extent import cfar_threshold, independent_cells
from mstff.dsp.types import Reals

CARRIER_SHARE = 0.4  # a core with this much of its power in one line is a carrier
SIDEBAND_LIMIT = 0.5  # of the carrier's peak
SIDELOBE_LIMIT = 0.2  # of the peak, at the core's edge, and falling as the square of distance
CLICK_LIMIT = 0.1  # an edge within a Hann frame leaks 0.07 of the power / (bins away)²
NEIGHBOUR, NEIGHBOUR_SHARE = 3, 0.01  # this far over the limit is another signal
MISMATCH = 0.3  # between the two sidebands, row by row


def remove(levels: Reals, core: Box, spectrum: Reals, floor: Reals, frames_per_row: int) -> Box:
    """Lower a signal and its skirts to the floor, in place. Return its box, sidebands included.

    `levels` and the signal's mean `spectrum` are in units of `floor`.
    """
    size = len(spectrum)
    excess = np.maximum(spectrum - 1, 0)
    power = excess * floor
    cells = independent_cells((core.stop - core.start) * frames_per_row, 1)
    audible = (cfar_threshold(cells, 1e-3) - 1) * floor
    centre, skirts = _skirts(levels[core.rows], power, audible, core)
    own = np.where(skirts > audible, np.minimum(skirts, power), 0)
    own[core.bins] = power[core.bins]
    total = np.cumsum(own)
    edges = np.searchsorted(total, total[-1] * np.array([0.003, 0.997]))
    low, high = min(int(edges[0]), core.low), max(int(edges[1]) + 1, core.high)

    rows = slice(max(core.start - 1, 0), core.stop + 1)
    in_core = float(power[core.bins].sum()) + 1e-30
    # A DC spike's floor stands above the spike, and that shortfall is none of the signal's.
    weights = np.where(excess > 0, floor, 0)[core.bins] / in_core
    loudness = np.einsum("tf,f->t", levels[rows, core.bins] - 1, weights).clip(0)
    clicks = CLICK_LIMIT * in_core / np.maximum(np.abs(np.arange(size) - centre), 1) ** 2
    shadow = ((2 * skirts + clicks) / floor).astype(np.float32)
    if len(shaded := np.flatnonzero(shadow > 0.3)):
        reach = slice(shaded[0], shaded[-1] + 1)
        part = levels[rows, reach]
        lowered = part / (1 + ndimage.maximum_filter1d(loudness, 3)[:, None] * shadow[reach])
        np.maximum(lowered, np.minimum(part, 1), out=part)
    inside = levels[core.rows, max(low - 1, 0) : high + 1]
    np.minimum(inside, 1, out=inside)
    mean_power = float(loudness.sum()) / (core.stop - core.start) * float(total[-1]) / size
    return Box(core.start, core.stop, low, high, mean_power)


def _skirts(levels: Reals, power: Reals, audible: Reals, core: Box) -> tuple[float, Reals]:
    """A signal's centre, and the power outside its core that is its own.

    That is whatever falls away steadily from the core, and whatever is mirrored about its centre
    and is weak enough to be a sidelobe, or moves with its mirror image as a sideband does.
    """
    size = len(power)
    places = np.arange(size)
    inner = power[core.bins] + 1e-30
    top = int(inner.argmax())
    line = slice(max(top - 1, 0), top + 2)
    is_carrier = inner[line].sum() > CARRIER_SHARE * inner.sum()
    focus = line if is_carrier else slice(None)
    centre = float(inner[focus] @ places[core.bins][focus] / inner[focus].sum())

    mirror = (round(2 * centre) - places) % size
    paired = np.minimum(power, 1.5 * ndimage.maximum_filter1d(power, 3)[mirror])
    paired[core.bins] = 0
    paired[np.abs((places - centre) % size - size / 2) < size / 6] = 0  # it would mirror itself
    falloff = (len(inner) / 2 / np.maximum(np.abs(places - centre), 1)) ** 2
    limit = inner[top] * SIDELOBE_LIMIT * falloff
    if is_carrier and _sidebands_match(levels, np.flatnonzero(paired > audible + limit), mirror):
        limit = np.maximum(limit, inner[top] * SIDEBAND_LIMIT)
    skirts = np.minimum(paired, limit)
    # In a band of channels, the neighbours on either side mirror each other too.
    distance = np.abs(places - centre)
    neighbours = paired > NEIGHBOUR * (limit + audible) + NEIGHBOUR_SHARE * inner[top]
    skirts[distance > distance[neighbours].min(initial=size) - 2] = 0
    smooth = ndimage.uniform_filter1d(power, 5)
    for side in (slice(core.high, None), slice(core.low - 1, None, -1) if core.low else slice(0)):
        skirts[side] = np.maximum(skirts[side], np.minimum.accumulate(smooth[side]))
    return centre, skirts


def _sidebands_match(levels: Reals, bins: np.ndarray, mirror: np.ndarray) -> bool:
    """Modulating a carrier gives two sidebands that are equal at every moment."""
    upper = np.unique(np.maximum(bins, mirror[bins])[:, None] + [-1, 0, 1]) % levels.shape[1]
    one, other = (levels[:, side].sum(axis=1) - len(side) for side in (upper, mirror[upper]))
    return bool(np.abs(one - other).sum() < MISMATCH * (one + other).sum())

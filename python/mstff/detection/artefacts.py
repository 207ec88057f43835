"""Bursts that the receiver made: images, harmonics, key clicks and impulses."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from mstff.detection.box import Box, Piece
from mstff.detection.burst_search import Region
from mstff.detection.cfar import FLOOR_ERROR, moving_mean
from mstff.detection.evidence import ARTEFACT_POWER
from mstff.detection.phases import SIDELOBE_REACH
from mstff.detection.stream import Stream
from mstff.dsp.downconversion import occupied_bins
from mstff.dsp.types import Reals

IMAGE_POWER = 0.03  # of its source's; a receiver rejects images by 15 dB at the very least
FAR_POWER = 0.003  # of its source's: a burst so weak that starts and stops with it is its spur
ENVELOPE_CORRELATION = 0.75, 0.95  # where a by-product is likely, and anywhere else
SURE_ROWS = 24  # over so many, two bursts do not start and stop together by chance
MAX_SOURCES = 16
KEYING_DEPTH = 6.0  # as a ratio; a gain step is less
CLICK_ROWS = 3
CLICK_TILE_ROWS = 16  # the largest tile that one click can trip
CLICK_RIPPLE = 16.0  # as a ratio: how far a click's spectrum rises over its median
FLAT_SHARE = 0.75  # if a third of the passband holds more of a rise, the rest is that one's skirts
CARRIER_PART = 32  # of the passband: the carrier of a burst of 64 samples or more is narrower
MIN_PULSE_LEN = 40  # samples of full power: anything shorter that fills the band is an impulse


def is_artefact(
    stream: Stream, box: Box, power: float, others: Iterable[tuple[Box, float]]
) -> bool:
    """Whether a box is a by-product of a far stronger one. `others` come with their powers."""
    grid, row_len = stream.grid, stream.grid.row_len
    rows, slack = (box.stop - box.start) // row_len, 2 * row_len + (box.stop - box.start) // 8
    for other, other_power in others:
        ratio = power / other_power
        if (
            ratio > ARTEFACT_POWER
            or not other.start - slack <= box.start <= box.stop <= other.stop + slack
        ):
            continue
        clipped, mirrored = (
            stream.is_clipped(box),
            -other.high <= (box.low + box.high) / 2 <= -other.low,
        )
        image = mirrored and ratio < IMAGE_POWER
        distance = max(-box.shared_band(other), 0) / (other.high - other.low)
        likely = clipped or image or ratio < FAR_POWER or distance < 0.3
        if not (likely or rows >= SURE_ROWS):
            continue
        around = grid.rows(box.start - 3 * row_len, box.stop + 3 * row_len)
        weak, strong = (
            stream.rows[around][:, grid.columns(one.low, one.high)].sum(axis=1)
            for one in (box, other)
        )
        keyed = strong.max() > KEYING_DEPTH * strong.min()
        faint = (
            power < 3 * (box.high - box.low) * stream.floor.noise[grid.columns(box.low, box.low)][0]
        )
        if (
            clipped
            or ((image or distance < 1) and faint)
            or (keyed and rows <= CLICK_ROWS and ratio < IMAGE_POWER)
        ):
            return True
        if keyed and correlation(weak**0.5, strong**0.5) > ENVELOPE_CORRELATION[not likely]:
            return True
    return False


def without_by_products(pieces: list[Piece], box: Box, clipped: bool) -> list[Piece]:
    """Those of a box's pieces that do not just start and stop with a far stronger one."""
    kept: list[Piece] = []
    sources: list[Piece] = []
    for piece in sorted(pieces, key=lambda one: -one.energy):
        if source := next((one for one in sources if is_by_product(piece, one, clipped)), None):
            if abs(piece.center - source.center) < 1.5 * source.width and not clipped:  # a sidelobe
                source.low, source.high = min(source.low, piece.low), max(source.high, piece.high)
        else:
            kept.append(piece)
            whole = piece.stop - piece.start > 0.92 * (box.stop - box.start)
            if (clipped or not whole) and len(sources) < MAX_SOURCES:
                sources.append(piece)
    return kept


def is_by_product(piece: Piece, source: Piece, clipped: bool) -> bool:
    """Whether a piece starts and stops with a far stronger one, or is faint and on its slope."""
    ratio, slack = piece.power / source.power, piece.slack + source.slack
    slack += (source.stop - source.start) // 25
    late, early = piece.start - source.start, source.stop - piece.stop
    if ratio > ARTEFACT_POWER or min(late, early) < -slack:
        return False
    distance = abs(piece.center - source.center) / source.width
    if max(late, early) <= slack:
        return clipped or distance < SIDELOBE_REACH or ratio < IMAGE_POWER / 3
    # Sidelobes of a preamble, key clicks, and what is too faint to show when it starts.
    on_slope = distance < SIDELOBE_REACH and ratio * max(distance, 1) ** 2 < IMAGE_POWER
    return clipped or (on_slope and (piece.snr < 10 or not piece.resolved or ratio < FAR_POWER))


def full_band_rise(stream: Stream, box: Box) -> Piece | None:
    """What raised the whole passband during a box, unless that is a narrower signal's skirts."""
    grid, floor = stream.grid, stream.floor
    rows = stream.rows[grid.rows(box.start, box.stop)]
    excess = np.maximum(rows.mean(axis=0) - floor.steady, 1e-3 * floor.noise)
    ordered = np.sort(excess[floor.passband])
    line = len(ordered) // CARRIER_PART
    if len(rows) <= CLICK_ROWS and 0.25 < ordered[-line:].sum() / ordered.sum() < 0.7:
        ordered = ordered[:-line]  # the carrier of pulses, such as ADS-B's, has half of their power
    if ordered[-len(ordered) // 3 :].sum() > FLAT_SHARE * ordered.sum():
        return None
    low, high = grid.band(*occupied_bins(excess, 0.99))
    place = box.start, box.stop, max(low, -0.5), high, (low + high) / 2, high - low
    noise = float(floor.noise[floor.passband].mean())
    return Piece(*place, float(excess.mean()), noise, grid.row_len, suspect=True)


def is_click(stream: Stream, region: Region | Piece) -> bool:
    """Whether a brief region is a bump on the spectrum of an impulse."""
    grid, floor = stream.grid, stream.floor
    if region.stop - region.start > CLICK_TILE_ROWS * grid.row_len:
        return False
    rise = max(stream.rises[grid.rows(region.start, region.stop)].tolist(), default=0) - FLOOR_ERROR
    density = region.energy / grid.row_len / (region.high - region.low)
    return rise > 0 and density < CLICK_RIPPLE * rise * float(floor.noise[floor.passband].mean())


def is_fluctuation(stream: Stream, piece: Piece, regions: Iterable[Region]) -> bool:
    """Whether a burst is a moment in the skirts of a far stronger signal that goes on."""
    grid, floor, length = stream.grid, stream.floor, piece.stop - piece.start
    reach = 3 * piece.width + 4 / grid.bins
    around = grid.columns(piece.low - reach, piece.high + reach)
    # The steady power is a low estimate, where a signal moves about as FM does.
    if piece.power * grid.bins < float((floor.steady[around] - floor.noise[around]).sum()):
        core = grid.columns(piece.center - piece.width / 2, piece.center + piece.width / 2)
        spectrum = stream.rows[grid.rows(piece.start, piece.stop)].sum(axis=0)
        sides = spectrum[max(core.start - 3, 0) : core.start], spectrum[core.stop : core.stop + 3]
        # A neighbour would have a valley on both sides.
        if any(len(side) and 5 * side.min() > spectrum[core].mean() for side in sides):
            return True
    return any(
        region.start < piece.start - 3 * length
        and region.skirts[0] - piece.width < piece.center < region.skirts[1] + piece.width
        and piece.power < IMAGE_POWER * region.power
        for region in regions
    )


def is_impulse(stream: Stream, box: Box, energy: float) -> bool:
    """Whether most of the `energy` found in a brief box is a few samples' doing."""
    if (power := _envelope(stream, box)) is None:
        return False
    usual = np.partition(power, len(power) // 2)[len(power) // 2]
    peaks = power[power > 8 * usual].astype(float)
    return bool(0.3 * energy < peaks.sum() < (MIN_PULSE_LEN * (peaks @ peaks)) ** 0.5)


def timed(stream: Stream, piece: Piece) -> Piece:
    """A burst that fills the band, cut closely if it is far shorter than a row, as ADS-B's are."""
    if (power := _envelope(stream, piece)) is None:
        return piece
    smooth = moving_mean(power, 2 * MIN_PULSE_LEN + 1)
    usual = np.partition(smooth, len(smooth) // 4)[len(smooth) // 4]
    on = np.flatnonzero(smooth > usual + max(0.25 * (smooth.max() - usual), usual))
    if not len(on):
        return piece
    start, stop = piece.start + int(on[0]), piece.start + int(on[-1]) + 1
    power_while_on = piece.energy / (stop - start)
    return replace(piece, start=start, stop=stop, power=power_while_on, slack=MIN_PULSE_LEN)


def _envelope(stream: Stream, box: Box) -> Reals | None:
    """The power of each sample, if the box is brief."""
    samples = stream.samples[box.start : box.stop]
    if not 0 < len(samples) <= 4 * stream.grid.row_len:
        return None
    return np.abs((samples - np.complex64(stream.dc_offset)) * np.float32(stream.gain)) ** 2


def correlation(one: Reals, other: Reals) -> float:
    one, other = one.astype(float) - one.mean(), other.astype(float) - other.mean()
    return float(one @ other / (np.sqrt((one @ one) * (other @ other)) + 1e-300))

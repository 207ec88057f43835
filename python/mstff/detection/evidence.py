"""Decide from the samples which lobes come from one transmitter.

Independent signals have independent powers and phases. FSK's tones take turns. Sidelobes,
harmonics and I/Q images follow their source. `phases` has the evidence from phase.
"""

import itertools
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from mstff.detection.box import Piece
from mstff.detection.burst_search import components
from mstff.detection.lobes import Lobes
from mstff.detection.phases import (
    AUDIO_HZ,
    MAX_TONES,
    SIDELOBE_POWER,
    link_by_phase,
    link_carriers_sidebands,
    link_constant_envelopes,
    link_sidelobes,
)
from mstff.detection.zoom import Patch
from mstff.dsp.types import Flags, Integers, Reals

Z_SCORE = 4.8  # standard errors, between neighbours
FALSE_JOINS = 1e-5  # among all distant pairs, of which a crowded band has thousands
TURN_CORRELATION = 0.55  # tones cancel at least this share of each other's variance
MAX_SIMULTANEITY = 0.95  # of tones; lobes with more trade a sixth of their power at most
ARTEFACT_POWER = 0.12  # an image, a harmonic or a sidelobe has less of its source's power
FOLLOW_CORRELATION = 0.5
SPUR_POWER, SPUR_CORRELATION = 0.01, 0.85  # a stronger lobe, far away, must follow more closely
PART_CORRELATION = 0.65  # between neighbours of like power, such as OOK's lobes
SPEECH_CORRELATION = 0.3  # between the formants of one voice
SPEECH_Z_SCORE = 2.5  # few pairs could be formants, and a second holds few syllables
MIN_FORMANT_HZ = 100  # a voice's pitch moves, so its lobes are wider than PSK31 or FT8
ABUTTING_Z_SCORE = 2.0  # two signals seldom have no guard band at all between them
NOTCH_HZ = 160
SPEECH_WIDTH_HZ, FORMANT_GAP_HZ = 3300, 700
SIDEBAND_CORRELATION = 0.2  # between the two of a pair, which noise dilutes
SIDELOBE_SPREADS = 40  # how far they reach, in the signal's RMS bandwidths
MIN_FRAMES = 12
LEAKAGE_BINS = 3.5
PROGRAMME_TIMING = 0.01  # of its length: how late a formant may come in
GAPLESS = 0.9  # of a span: the occupied bandwidths of channels fill less
CARRIER_SHARE = 0.1  # of the power, in one line


class Kinship(NamedTuple):
    groups: Integers  # equal for the parts of one signal
    artefact: Flags  # made by the receiver, or a far sidelobe


def relate(lobes: Lobes, patches: Iterable[Patch], rate_hz: float, clipped: bool) -> Kinship:
    """Weigh the evidence in `patches`: the one that showed the lobes, then ever shorter FFTs."""
    count = len(lobes.power)
    same, follows = np.zeros((2, count, count), bool)  # follows[weak, strong]
    low, high, power = lobes.low[:, None], lobes.high[:, None], lobes.power[:, None]
    gap = np.maximum(low, low.T) - np.minimum(high, high.T)
    span = np.maximum(high, high.T) - np.minimum(low, low.T)
    weaker = power < ARTEFACT_POWER * power.T
    touching = lobes.island[:, None] == lobes.island
    near = touching | (2 * gap < span)
    speech = (span * rate_hz < SPEECH_WIDTH_HZ) & (
        (gap * rate_hz < FORMANT_GAP_HZ) | (2 * gap < span)
    )
    # Transmitters that share a clock follow each other a little, wherever they are.
    mirrored = ((low + high) / 2 >= -high.T) & ((low + high) / 2 <= -low.T)
    likely = near | mirrored | clipped | (power < SPUR_POWER * power.T)
    needed = np.where(likely, FOLLOW_CORRELATION, SPUR_CORRELATION)
    needed_z = np.where(near, Z_SCORE, max(Z_SCORE, np.sqrt(2 * np.log(count**2 / FALSE_JOINS))))
    speech &= ~(lobes.is_line[:, None] & lobes.is_line)
    width = np.minimum(high - low, (high - low).T)
    wider = np.maximum(high - low, (high - low).T)
    abutting = (gap < wider / 14) & (wider * rate_hz > 2 * FORMANT_GAP_HZ) & (power > power.T / 30)
    abutting &= abutting.T
    images = np.zeros_like(same)
    alike, claimed = np.zeros((count, count)), np.zeros(count, bool)
    for number, patch in enumerate(patches):
        if len(patch.times) < MIN_FRAMES:
            continue
        if not number:
            link_by_phase(lobes, patch, same, images)
            link_sidelobes(lobes, patch, same)
            link_constant_envelopes(lobes, patch, rate_hz, same)
            claimed = link_carriers_sidebands(lobes, patch, rate_hz, same)
            speech &= ~claimed[:, None] & ~claimed
            abutting &= ~(claimed[:, None] & claimed)
            # An FM carrier's own sidebands leave a notch beside it.
            same |= (
                abutting & touching & (span * rate_hz < 2.5 * AUDIO_HZ) & (gap * rate_hz < NOTCH_HZ)
            )
            widest = wider - 3 * patch.bin_width
            speech &= widest * rate_hz > MIN_FORMANT_HZ
        levels, tilts, usable = _traces(lobes, patch)
        if usable.sum() < 2:
            break
        valid = usable[:, None] & usable & ~np.eye(count, dtype=bool)
        valid &= ~(claimed[:, None] & claimed)  # two stations may send the same programme
        valid &= near | ~(claimed[:, None] | claimed) | mirrored
        changes, frames = np.diff(levels), _effective_frames(levels)
        level = _correlation(changes)
        z_score = np.arctanh(np.abs(level)) * np.sqrt(frames)
        sure = valid & (z_score > needed_z)
        tilt = np.abs(_correlation(np.diff(tilts)))
        tilted = valid & (np.arctanh(tilt) * np.sqrt(_effective_frames(tilts)) > needed_z)
        # Through the window's main lobe, near neighbours would follow each other.
        apart = gap + 1e-12 > LEAKAGE_BINS * patch.bin_width * (number > 0)
        sure &= apart | (level < 0)
        follows |= weaker & (sure & (level > needed) | tilted & apart & (tilt > needed))
        turns = sure & (level < -np.where(near, TURN_CORRELATION, PART_CORRELATION))
        if (turns := turns & ~weaker & ~weaker.T).any():
            same |= turns & (touching | (_simultaneity(levels) < MAX_SIMULTANEITY))
        same |= (
            sure & (touching | (2 * gap < width)) & (level > PART_CORRELATION) & ~weaker & ~weaker.T
        )
        same |= valid & apart & speech & (level > SPEECH_CORRELATION) & (z_score > SPEECH_Z_SCORE)
        same |= valid & abutting & (level < 0) & (z_score > ABUTTING_Z_SCORE)
        if (joinable := valid & abutting & ~same).any():  # or both are keyed together
            keying = _correlation(levels - levels.mean(axis=1, keepdims=True))
            same |= joinable & (keying > FOLLOW_CORRELATION)
        _tones(changes, frames, usable, same)
        alike = np.maximum(alike, level * sure)
    belongs = _sideband_pairs(lobes, alike, touching, same, AUDIO_HZ / rate_hz)
    linked = same & ~images & ~images.T
    groups = _attached(lobes, components(linked), (belongs | follows & near) & ~images)
    follows |= images
    follower = (follows & (groups[:, None] != groups)).any(axis=1)
    followed = np.bincount(groups, lobes.power * follower) > np.bincount(groups, lobes.power) / 4
    return Kinship(groups, followed[groups])


def is_one_programme(parts: list[Piece], whole: Piece) -> bool:
    """Whether touching lobes, of which two or more last just as long as the whole, are one signal.

    They must all fluctuate, as formants do, or leave no room for guard bands.
    """
    if len(parts) < 2 or any(part.line_share > CARRIER_SHARE for part in parts):
        return False  # a lobe with a carrier is a signal in itself
    span = max(part.high for part in parts) - min(part.low for part in parts)
    full = len(parts) > 2 and sum(part.width for part in parts) > GAPLESS * span
    if not (full or all(part.keyed for part in parts)):
        return False
    ordered = sorted(parts, key=lambda part: part.low)
    reached = itertools.accumulate((part.high for part in ordered), max)
    touching = all(
        part.low - high < 2 * part.bin_width
        for high, part in zip(reached, ordered[1:], strict=False)
    )
    slack = whole.slack + PROGRAMME_TIMING * (whole.stop - whole.start)
    lasting = sum(max(one.start - whole.start, whole.stop - one.stop) < slack for one in parts)
    return touching and lasting >= 2


def _attached(lobes: Lobes, groups: Integers, belongs: Flags) -> Integers:
    """Give each group to the one stronger group that claims it best, and never to two."""
    power = np.bincount(groups, lobes.power)[groups]
    weak, strong = np.nonzero(belongs & (power[:, None] < power))
    pull = power[strong] / (lobes.peak[weak] - lobes.peak[strong]) ** 2
    parents, order = np.arange(len(groups)), np.argsort(pull)
    parents[groups[weak[order]]] = groups[strong[order]]
    while (parents[parents] != parents).any():
        parents = parents[parents]
    return parents[groups]


def _traces(lobes: Lobes, patch: Patch) -> tuple[Reals, Reals, Flags]:
    """Each lobe's power in each frame; that of its upper half less its lower; and whether the
    patch resolves the lobe from its neighbours."""
    bins = patch.power.shape[1]
    low, high = patch.column(lobes.low), patch.column(lobes.high)
    middle = np.rint((low + high) / 2 + 0.5).astype(int).clip(0, bins)
    reach = np.ceil((high - low) / 2 + 0.5).astype(int)
    places = np.stack([middle - reach, middle, middle + reach], axis=1).clip(0, bins - 1)
    halves = np.add.reduceat(patch.power, places.ravel(), axis=1).T.astype(float)
    levels = (halves[::3] + halves[1::3]) * patch.bin_width
    excess = levels.mean(axis=1) - patch.noise[places[:, 1]] * 2 * reach * patch.bin_width
    return levels, halves[1::3] - halves[::3], excess < 1.3 * lobes.power


def _correlation(changes: Reals) -> Reals:
    """Winsorised, since a shared edge, a click or a gain step moves every lobe at once."""
    sizes = np.abs(changes)
    rank = changes.shape[1] * 9 // 10
    limit = np.partition(sizes, rank, axis=1)[:, rank, None]
    changes = changes.clip(-limit, limit)
    changes /= np.linalg.norm(changes, axis=1, keepdims=True) + 1e-300
    return (changes @ changes.T).clip(-0.999, 0.999)


def _simultaneity(levels: Reals) -> Reals:
    """For each pair: 1 if their powers keep one ratio, and 0 if they are never on together."""
    levels = levels / (np.linalg.norm(levels, axis=1, keepdims=True) + 1e-300)
    return levels @ levels.T


def _effective_frames(traces: Reals) -> Reals:
    """For each pair, the independent changes behind their correlation (Bartlett's formula)."""
    changes = np.diff(traces)
    squares = changes**2
    energy = squares.sum(axis=1) + 1e-300
    lagged = np.einsum("lt,lt->l", changes[:, 1:], changes[:, :-1]) / energy
    # A keyed signal changes in few frames, and only those say anything.
    active = np.minimum(1.6 * np.abs(changes).sum(axis=1) ** 2 / energy, changes.shape[1])
    # A fade changes smoothly, so it is correlated at every lag.
    smooth = np.outer(lagged.clip(0), lagged.clip(0))
    repeats = 1 + 2 * np.abs(np.outer(lagged, lagged)) / (1 - smooth.clip(max=0.99))
    frames = np.sqrt(np.outer(active, active)) / repeats
    return np.maximum(frames - 3, 0)


def _tones(changes: Reals, frames: Reals, usable: Flags, same: Flags) -> None:
    """Link runs of three or more lobes whose total power is far steadier than each one's."""
    places = np.flatnonzero(usable)
    covariance = changes[places] @ changes[places].T
    own = covariance.diagonal() + 1e-300
    blocks = np.pad(covariance.cumsum(0).cumsum(1), (1, 0))
    sums, ends = blocks.diagonal(), np.append(0.0, own.cumsum())
    kept = (sums[:, None] + sums - 2 * blocks) / (np.abs(ends - ends[:, None]) + 1e-300)
    index = np.arange(len(sums))
    lengths = index - index[:, None]
    first, last = np.nonzero((kept < 1 - TURN_CORRELATION) & (lengths > 2) & (lengths <= MAX_TONES))
    needed = np.tanh(Z_SCORE / np.sqrt(frames.diagonal()[places] + 1e-9)).clip(
        0.6 * TURN_CORRELATION
    )
    done = np.zeros(len(places), bool)
    for k in np.argsort(kept[first, last] + 0.02 * (last - first)).tolist():
        if done[run := slice(first[k], last[k])].any():
            continue
        shared = covariance[run, run].sum(axis=1)
        rest = np.maximum(shared.sum() - 2 * shared + own[run], 1e-300)
        tones = first[k] + np.flatnonzero(
            own[run] - shared > needed[run] * np.sqrt(own[run] * rest)
        )
        done[run] = True
        if len(tones) < 2:
            continue
        # Two whole signals side by side are steady too, but neither cancels the other.
        corners = covariance[np.ix_(tones, tones)].cumsum(0).cumsum(1)
        left, across = corners.diagonal()[:-1], corners[:-1, -1] - corners.diagonal()[:-1]
        right = corners[-1, -1] - left - 2 * across
        linked = -across > TURN_CORRELATION * np.sqrt(np.abs(left * right))
        same[places[tones[:-1][linked]], places[tones[1:][linked]]] = True


def _sideband_pairs(
    lobes: Lobes, correlation: Reals, touching: Flags, same: Flags, audio: float
) -> Flags:
    """Two lobes that rise and fall together belong to a stronger signal midway between them."""
    lower, upper = np.nonzero(np.triu(correlation > SIDEBAND_CORRELATION))
    belongs = np.zeros_like(same)
    if not len(lower):
        return belongs
    groups, middles = components(same), (lobes.low + lobes.high) / 2
    power = np.bincount(groups, lobes.power)[groups]
    centers = np.bincount(groups, lobes.power * middles)[groups] / power
    middle, reach = (middles[lower] + middles[upper]) / 2, (middles[upper] - middles[lower]) / 2
    order = np.argsort(-power)[: 4 * MAX_TONES]
    centre = order[
        (np.abs(centers[order] - middle[:, None]) < 0.12 * reach[:, None]).argmax(axis=1)
    ]
    weaker, stronger = np.sort([lobes.power[lower], lobes.power[upper]], axis=0)
    # Transmitters that share a clock rise and fall together too, but are not so far below a third.
    sure = touching[lower, upper] | (correlation[lower, upper] > SPUR_CORRELATION)
    sure = (stronger < np.where(sure, 0.3, SIDELOBE_POWER) * power[centre]) & (
        stronger < 3 * weaker
    )
    sure &= np.abs(centers[centre] - middle) < 0.12 * reach
    moments = lobes.power * ((middles - centers) ** 2 + (lobes.high - lobes.low) ** 2 / 12)
    spread = np.sqrt(np.bincount(groups, moments)[groups] / power)
    sure &= reach < SIDELOBE_SPREADS * spread[centre] + audio
    belongs[lower[sure], centre[sure]] = belongs[upper[sure], centre[sure]] = True
    return belongs

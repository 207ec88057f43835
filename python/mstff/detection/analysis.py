"""Take a box apart into signals: cut it in frequency, join on evidence, cut it in time, repeat."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from mstff.detection.artefacts import without_by_products
from mstff.detection.box import LINE_BINS, Box, Piece
from mstff.detection.burst_search import GAP_CYCLES
from mstff.detection.cfar import cfar_threshold, independent_cells
from mstff.detection.evidence import CARRIER_SHARE, is_one_programme, relate
from mstff.detection.known import NOTHING_KNOWN, Known
from mstff.detection.lobes import Lobe, Lobes, find_lobes
from mstff.detection.phases import SIDELOBE_POWER
from mstff.detection.stream import Stream
from mstff.detection.timing import is_steady, on_frames, transmissions
from mstff.detection.valleys import SPREAD, is_one_lobe
from mstff.detection.zoom import MIN_BINS, Patch, Zoom, coarse_patch
from mstff.dsp.downconversion import occupied_bins, undistorted_bins
from mstff.dsp.types import Integers, Reals

FINEST_BIN_HZ = 12.0  # parts Morse signals 70 Hz apart, and leaves FT8's tones together
MIN_SPACING_HZ = 45.0  # nearer lobes are too slow to show in a second whether they take turns
BURST_BINS = 192  # across a burst's box: finer bins would resolve the lines of its preamble
DOMINANT_LINE = 0.85  # of a signal's power, as in AM with a quiet programme
ZOOM_BINS = 20  # a narrower lobe may be several signals
MAX_DEPTH = 2
MIN_FRAMES, MAX_FRAMES = 16, 256
EVIDENCE_LEN = 1 << 18  # samples in each patch of shorter FFTs
HULL_SHARE = 0.999  # of a signal's power is in the lobes that its box spans
MAX_TURNS = 8  # transmissions in one box; more are the pulses of one
MIN_ZOOM_CYCLES = 30  # duration times width
MIN_UNTEXTURED_S = 0.9  # over so long, narrow lobes can show whether they belong together
MIN_COARSE_ROWS = 4
CROWD = 40  # lobes
MAX_LOBES = 1200
SIDELOBE_SNR = 4.0  # as a ratio; one that stands out less cannot show that it is independent
MIN_COARSE_BINS, MAX_COARSE_ROWS = 5, 100  # for a burst to be measured without a zoom


def analyse_burst(stream: Stream, box: Box) -> list[Piece]:
    """The signals in a box, which has noise around them. One plain burst takes a short cut."""
    patch = coarse_patch(stream, box)
    pieces = _pieces(patch, 0, len(patch.noise), box)
    if len(pieces) == 1 and len(patch.times) < MAX_COARSE_ROWS:
        levels = patch.power.sum(axis=0) / (len(patch.times) * patch.noise)
        wide = pieces[0].width >= MIN_COARSE_BINS * patch.bin_width
        wide &= pieces[0].stop - pieces[0].start >= MIN_COARSE_ROWS * stream.grid.row_len
        if wide and pieces[0].line_share < 0.7 and is_one_lobe(levels):  # a line may be OOK's
            pieces[0].line_share = 0.0
            return pieces
    parts = [box]
    if 1 < len(pieces) <= MAX_TURNS:  # each has its own spectrum
        cuts = [(one.stop + other.start) // 2 for one, other in itertools.pairwise(pieces)]
        spans = itertools.pairwise([box.start, *cuts, box.stop])
        parts = [Box(start, stop, box.low, box.high) for start, stop in spans]
    bin_width = (box.high - box.low) / BURST_BINS
    found = [piece for part in parts for piece in analyse(stream, part, bin_width)]
    if len(pieces) == 1 and is_one_programme(found, pieces[0]):
        return [replace(pieces[0], keyed=all(one.keyed for one in found), line_share=0.0)]
    return found


def analyse(
    stream: Stream,
    box: Box,
    bin_width: float,
    erased: Sequence[Box] = (),
    known: Known = NOTHING_KNOWN,
    max_frames: int = MAX_FRAMES,
    depth: int = 0,
) -> list[Piece]:
    """The signals in a box, seen in bins of about `bin_width` cycles a sample.

    Narrow and short ones are looked at again more closely, unless they are `known`.
    """
    rate_hz, zoom = stream.grid.rate_hz, Zoom(stream, box, erased)
    if len(zoom) < 2 * MIN_BINS:
        return []
    is_narrow = depth and (box.high - box.low) * rate_hz < BURST_BINS * FINEST_BIN_HZ / 4
    size = zoom.size_for(
        max(bin_width, FINEST_BIN_HZ / rate_hz), MIN_FRAMES // (1 + is_narrow), 1 << 15
    )
    patch = zoom.patch(size, max_frames, erase=True)
    spectrum = patch.power.mean(axis=0)
    frames = patch.averaged * len(patch.times)
    patch = patch._replace(noise=_checked_noise(spectrum, patch.noise, frames))
    coarse = patch.bin_width * rate_hz > 2 * FINEST_BIN_HZ and depth < MAX_DEPTH
    coarse &= box.stop - box.start > 2 * MIN_FRAMES / patch.bin_width and not bin_width
    final = not coarse and box.stop - box.start < MIN_UNTEXTURED_S * rate_hz
    lobes = find_lobes(spectrum / patch.noise, frames, patch.duty, patch.column(0), final)
    stream.crowded |= not depth and len(lobes) > CROWD
    found: list[Piece] = []
    brief: list[Box] = []
    for low, high, lines in _signals(zoom, size, patch, spectrum - patch.noise, lobes, known):
        for piece in (pieces := _pieces(patch, low, high, box, zoom.distortion)):
            length, bins = piece.stop - piece.start, piece.width / patch.bin_width
            narrow = bins < ZOOM_BINS or (lines and bins < len(spectrum) / 8)
            narrow &= patch.bin_width * rate_hz > 2 * FINEST_BIN_HZ
            narrow &= length * patch.bin_width > MIN_FRAMES
            short = 3 * length < box.stop - box.start or len(pieces) > 1
            short &= length * piece.width > MIN_ZOOM_CYCLES or length < 3 * piece.slack
            if depth == MAX_DEPTH or not (narrow or short) or known.holds(piece):
                found.append(piece)
            elif narrow:
                closer = padded(piece, stream, 2 * piece.slack, 0)
                finer = min((piece.high - piece.low) / BURST_BINS, patch.bin_width / 16)
                found += analyse(stream, closer, finer, erased, known, depth=depth + 1) or [piece]
            else:
                _gather(brief, padded(piece, stream, 2 * piece.slack, 0))
    for closer in brief:
        finer = (closer.high - closer.low) / BURST_BINS
        found += analyse(stream, closer, finer, erased, known, depth=depth + 1)
    return without_by_products(found, box, zoom.is_clipped)


def _gather(boxes: list[Box], box: Box) -> None:
    """Add a box, or widen one of the same time: long FFTs break a burst into many."""
    for other in boxes:
        longer = max(one.stop - one.start for one in (box, other))
        wider = max(one.high - one.low for one in (box, other))
        if other.shared_len(box) > 0.6 * longer and other.shared_band(box) > -3 * wider:
            return other.include(box)
    return boxes.append(box)


def padded(box: Box, stream: Stream, samples: int, bandwidth: float) -> Box:
    """A box with margins on all sides, within what the stream still holds."""
    start, stop = (
        max(box.start - samples, stream.samples.start),
        min(box.stop + samples, stream.now),
    )
    return Box(start, stop, max(box.low - bandwidth, -0.5), min(box.high + bandwidth, 0.5))


def _checked_noise(spectrum: Reals, noise: Reals, frames: float) -> Reals:
    """Long FFTs see the noise between channels that short ones blur into a floor."""
    if len(spectrum) < 2048:
        return noise
    count = len(spectrum) // 128 * 128
    levels = (spectrum / noise)[:count].reshape(32, -1, 4).mean(axis=2)
    rank = levels.shape[1] // 16
    lowest = np.partition(levels, rank, axis=1)[:, rank] * (1 + 1.6 / (1.8 * frames) ** 0.5)
    usual = np.sort(lowest)[len(lowest) // 4]
    scale = np.where(lowest < 0.4, np.maximum(lowest, 1e-4), usual if 1.1 < usual < 4 else 1)
    return noise * np.interp(np.arange(len(noise)), (np.arange(32) + 0.5) * count / 32, scale)


def _signals(
    zoom: Zoom,
    size: int,
    patch: Patch,
    excess: Reals,
    lobes: list[Lobe],
    known: Known,
) -> list[tuple[int, int, bool]]:
    """The first and last bin of each signal, and whether it is a group of unresolved lobes."""
    rate_hz, excess = zoom.rate_hz, np.maximum(excess, 1e-3 * patch.noise)
    if len(lobes) > MAX_LOBES:
        lobes = sorted(sorted(lobes, key=lambda b: -excess[b.low : b.high].max())[:MAX_LOBES])
    if len(lobes) < 2:
        return [(lobe.low, lobe.high, False) for lobe in lobes]
    rows = []
    for low, high, island in lobes:
        own = excess[low:high]
        first, last = occupied_bins(own, 0.97)
        edges = patch.frequency(low + first), patch.frequency(low + last)
        peak, power = low + int(own.argmax()), float(own.sum()) * patch.bin_width
        carrier = _line_power(excess, peak) * patch.bin_width > CARRIER_SHARE * power
        rows.append(
            (*edges, patch.frequency(peak + 0.5), power, island, last - first < LINE_BINS, carrier)
        )
    table = Lobes(*map(np.array, zip(*rows, strict=True)))

    def patches() -> Iterator[Patch]:
        assert patch.spectra is not None
        # As received, since erasing and levelling make changes that all lobes share.
        yield patch._replace(power=np.abs(patch.spectra) ** 2)
        shorter = size // 4
        while shorter >= max(MIN_BINS, size // 256):
            yield zoom.patch(shorter, min(max(EVIDENCE_LEN // shorter, 64), 4 * MAX_FRAMES))
            shorter //= 4

    groups, artefact = known.kinship(table) or relate(table, patches(), rate_hz, zoom.is_clipped)
    snr = table.power / (table.high - table.low) / patch.noise[[lobe.low for lobe in lobes]]
    for k in range(1, len(lobes)):
        if (table.low[k] - table.high[k - 1]) * rate_hz < MIN_SPACING_HZ / 3 and table.is_line[
            k - 1 : k + 1
        ].any():
            groups[groups == groups[k]] = groups[k - 1]
    signals: list[tuple[int, int, bool]] = []
    taken = np.empty((len(lobes), 3))  # each signal's first and last bin, and its power
    powers = np.bincount(groups, table.power * ~artefact)
    for group in np.argsort(-powers)[: np.count_nonzero(powers)].tolist():
        members: Integers = np.flatnonzero((groups == group) & ~artefact)
        members = _unbroken(members, table.power)
        hull = lobes[members[0]].low, lobes[members[-1]].high
        # Harmonics may lie all over the band, with other signals between them.
        members = members[
            slice(*occupied_bins(table.power[members], HULL_SHARE - zoom.distortion / 2))
        ]
        low, high = lobes[members[0]].low, lobes[members[-1]].high
        faint = snr[members].max() < SIDELOBE_SNR
        if not _covers(taken[: len(signals)], low, high, powers[group], faint):
            taken[len(signals)] = *(hull if zoom.is_clipped else (low, high)), powers[group]
            signals.append((low, high, 2 * table.is_line[members].sum() > len(members)))
    return signals


def _unbroken(members: Integers, power: Reals) -> Integers:
    """A signal's lobes, less those beyond a far stronger lobe of another."""
    if members[-1] - members[0] < len(members):
        return members
    main, total = members[power[members].argmax()], np.append(0.0, power[members].cumsum())
    others = np.setdiff1d(np.arange(members[0], members[-1]), members)
    below = total[np.searchsorted(members, others)]
    walls = others[power[others] > 5 * np.where(others < main, below, total[-1] - below)]
    low, high = walls[walls < main].max(initial=-1), walls[walls > main].min(initial=len(power))
    return members[(low < members) & (members < high)]


def _covers(stronger: Reals, low: int, high: int, power: float, faint: bool) -> bool:
    """Whether some bins lie within a signal, or are too faint to be told from its sidelobes."""
    first, last, own_power = stronger.T
    reach = (last - first) * (power < SIDELOBE_POWER * own_power) if faint else 0
    return bool(((first - reach <= low) & (high <= last + reach)).any())


def _line_power(excess: Reals, peak: int) -> float:
    """The power by which the bins around a peak stand over those beside them."""
    around = [0.0] * max(3 - peak, 0) + excess[max(peak - 3, 0) : peak + 4].tolist()
    beside = max(sum(around[:2]), sum(around[5:])) / 2
    return max(sum(around[2:5]) - 3 * beside, 0) if around[3] > 4 * beside else 0.0


def _pieces(patch: Patch, low: int, high: int, box: Box, spurious: float = 0.0) -> list[Piece]:
    """The transmissions within some bins."""
    power, noise = patch.power[:, low:high], patch.noise[low:high]
    first, last = occupied_bins(np.maximum(power.sum(axis=0) - len(power) * noise, 0), 0.95)
    levels = power[:, first:last].sum(axis=1, dtype=float) / noise[first:last].sum()
    cells = max(independent_cells(patch.averaged, last - first, SPREAD), 1)
    on, hop = on_frames(levels, cells), max(patch.hop, 1)
    max_gap = GAP_CYCLES / (1.25 * (last - first) * patch.bin_width) / hop
    pieces, edges = [], (low, high)
    for begin, end in transmissions(levels, on, cells, max_gap):
        during = on[begin:end]
        count = np.count_nonzero(during)
        excess = during.astype(np.float32) @ power[begin:end] / count - noise
        if levels[begin:end] @ during < count * cfar_threshold(round(cells * count), 1e-9):
            continue
        clear = cfar_threshold(max(round(patch.averaged * count), 1), 0.05) - 1
        own_low, own_high = undistorted_bins(
            np.where(excess > clear * noise, excess, 1e-6 * noise), spurious
        )
        total, peak = max(float(excess[own_low:own_high].sum()), 1e-30), int(excess.argmax())
        if spurious > 0.01:  # the rest is the clipping's
            reach = (own_high - own_low) // 4 + 2
            edges = max(low, low + own_low - reach), min(high, low + own_high + reach)
        line_share = _line_power(excess, peak) / total
        # The faint edges of a band scatter more than the carrier that dominates it.
        carried = line_share > DOMINANT_LINE and own_high - own_low > 4 * LINE_BINS
        middle = peak + 0.5 if carried else (own_low + own_high) / 2
        pieces.append(
            Piece(
                start=max(int(patch.times[begin] - hop / 2), box.start) if begin else box.start,
                stop=min(int(patch.times[end - 1] + hop / 2), box.stop)
                if end < len(on)
                else box.stop,
                low=patch.frequency(edges[0]),
                high=patch.frequency(edges[1]),
                center=patch.frequency(low + middle),
                width=(own_high - own_low) * patch.bin_width,
                power=total * patch.bin_width,
                noise=float(noise[peak]),
                slack=int(hop + 0.25 / patch.bin_width),
                keyed=count < 0.85 * len(during) or not is_steady(levels[begin:end], cells),
                line_share=line_share,
                bin_width=patch.bin_width,
            )
        )
    return pieces

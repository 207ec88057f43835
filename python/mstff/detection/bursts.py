"""Follow the burst search's regions until they end, then take them apart."""

import numpy as np

from mstff.detection.analysis import analyse_burst, padded
from mstff.detection.artefacts import (
    SURE_ROWS,
    correlation,
    full_band_rise,
    is_artefact,
    is_click,
    is_fluctuation,
    is_impulse,
    timed,
)
from mstff.detection.box import Box, Piece
from mstff.detection.burst_search import (
    MIN_PACKET_CYCLES,
    Region,
    components,
    edges,
    find_regions,
    joined,
    merged,
)
from mstff.detection.cfar import runs
from mstff.detection.stream import Stream
from mstff.detection.tracker import MAX_SYLLABLE_CYCLES, OOK_CARRIER, VOICE_WIDTH_HZ, Track
from mstff.dsp.types import Reals

MAX_PULSE_S = 0.02  # a narrow pulse this short is neither a dot nor a syllable
MAX_FULL_BAND_S = 0.2  # a longer rise of the whole band is the gain's
MIN_FULL_BAND_RISE = 1.5  # as a ratio
SHADOW, GUARD_SHADOW = 2.0, 0.01  # of a steady signal's density: in its band, and just outside
MAX_SKIRT = 4  # widths
NEGLIGIBLE_SHARE = 0.1  # of a region's energy: doubts about so little do not hold up the rest
TONE_BINS = 8  # regions this narrow may be the tones of FSK, however far apart


class Bursts:
    """Gives the pieces of bursts as they end. What it cannot settle, the steady search gets."""

    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        self.open: list[Region] = []
        self.settled: list[Box] = []  # dealt with here, for the steady search to pass over
        self.deferred: list[Region] = []  # left to the next steady search
        self._rises: list[Region] = []

    def shade(self, tracks: list[Track]) -> None:
        """Raise the background under steady signals, whose ups and downs are not bursts."""
        grid = self._stream.grid
        self._stream.shadow[:] = 0
        for track in tracks:
            box, piece = track.box, track.latest
            density = piece.power / max(piece.width, 1.5 / grid.bins)
            core, skirt = 0.6 * piece.width + 2 / grid.bins, 5 / grid.bins
            for low, high, share in (
                (piece.center - core, piece.center + core, SHADOW),
                (box.low - skirt, box.high + skirt, GUARD_SHADOW),
            ):
                bins = self._stream.shadow[grid.columns(low, high)]
                np.maximum(bins, share * density, out=bins)

    def step(self, rows: Reals, tracks: list[Track], ending: bool) -> list[Piece]:
        """Search the newest `rows`. `tracks` may be the sources of artefacts."""
        stream, grid = self._stream, self._stream.grid
        first = stream.rows.stop - len(rows)
        gains = stream.gains[first : stream.rows.stop]
        background = stream.floor.background + self._stream.shadow
        fresh = (
            find_regions(rows, background, gains, first * grid.row_len, grid) if len(rows) else []
        )
        fresh = [region for region in fresh if not is_click(stream, region)]
        for begin, end in ((runs(gains > MIN_FULL_BAND_RISE) + first) * grid.row_len).tolist():
            self._rises.append(Region(begin, end, -0.5, 0.5, 1.0, grid.row_len))
        self.open = (
            merged(self.open + fresh, grid, background > 4 * stream.floor.noise)
            if fresh
            else self.open
        )
        closed = self._closed(ending)
        others: list[tuple[Box, float]] = [(one, one.power) for one in self.open + closed]
        others += [(track.box, track.latest.power) for track in tracks if closed]
        table = np.array([(box.start, box.stop, power) for box, power in others]).reshape(-1, 3).T
        pieces = []
        for region in closed:
            region.stop = min(region.stop, stream.now)
            during = (
                (table[0] < region.stop) & (table[1] > region.start) & (table[2] > 8 * region.power)
            )
            if is_artefact(stream, region, region.power, [others[k] for k in during.nonzero()[0]]):
                self._settle(region)
            else:
                pieces += self._analyse(region)
        full = self._full_band_bursts(ending)
        for pulses in (one for one in full if one.stop - one.start < grid.row_len):
            # What starts and stops with them is their carrier.
            pieces = [
                one
                for one in pieces
                if max(abs(one.start - pulses.start), abs(one.stop - pulses.stop)) > grid.row_len
            ]
        return sorted(pieces + full, key=lambda piece: piece.start)

    def hand_over(self, position: int) -> None:
        """Leave the regions that began before a position to the steady search."""
        self.open = [region for region in self.open if region.start >= position]
        self.deferred = []

    def _closed(self, ending: bool) -> list[Region]:
        """Regions that start and stop together are analysed as one, since they may be one."""
        if not self.open:
            return []
        grid = self._stream.grid
        start, stop, low, high, gap = edges(self.open)
        length, width = stop - start, high - low
        slack = grid.row_len + 0.12 * np.minimum(length, length.T)
        linked = (np.abs(start - start.T) <= slack) & (np.abs(stop - stop.T) <= slack)
        narrow = width <= TONE_BINS / grid.bins
        close = np.maximum(low, low.T) - np.minimum(high, high.T) < np.minimum(width, width.T) / 2
        sure = close | narrow & narrow.T
        linked &= sure | (length >= SURE_ROWS * grid.row_len)
        groups = components(linked)
        going_on = np.isin(groups, groups[((stop + gap)[:, 0] >= self._stream.now) & (not ending)])
        ended = np.flatnonzero(~going_on)
        for one, other in zip(*np.nonzero(np.triu(linked & ~sure, 1) & ~going_on), strict=True):
            sure[one, other] = self._may_take_turns(self.open[one], self.open[other])
        closed = joined([self.open[k] for k in ended], (linked & sure)[np.ix_(ended, ended)])
        self.open = [self.open[k] for k in np.flatnonzero(going_on)]
        return closed

    def _may_take_turns(self, one: Region, other: Region) -> bool:
        grid = self._stream.grid
        rows = self._stream.rows[grid.rows(max(one.start, other.start), min(one.stop, other.stop))]
        changes = (
            np.diff(rows[2:-2, grid.columns(r.low, r.high)].sum(axis=1)) for r in (one, other)
        )
        return len(rows) > 8 and correlation(*changes) < -max(0.2, 3 / len(rows) ** 0.5)

    def _analyse(self, region: Region) -> list[Piece]:
        stream, grid = self._stream, self._stream.grid
        margin = grid.row_len * (2 + (region.stop - region.start) // (8 * grid.row_len))
        margin = min(margin, max(region.gap - grid.row_len, 2 * grid.row_len))
        box = padded(region, stream, margin, 2 / grid.bins + (region.high - region.low) / 10)
        pieces, left = [], 0.0
        for piece in analyse_burst(stream, box):
            if piece.shared_len(region) <= 0 or not region.low <= piece.center <= region.high:
                continue  # a neighbour in the margin
            cut = piece.start <= box.start < region.start, piece.stop >= box.stop > region.stop
            if any(cut) or self._is_fragment(piece):
                left += piece.energy * (not all(cut) or piece.energy > region.energy / 2)
            elif not (self._is_bump(piece) or is_fluctuation(stream, piece, self.open)):
                pieces.append(piece)
        if settled := left < NEGLIGIBLE_SHARE * sum(piece.energy for piece in pieces):
            self._settle(region)
        else:
            self.deferred.append(region)
        return pieces if settled else []

    def _settle(self, region: Region) -> None:
        self.settled.append(self.outline(region))

    def outline(self, region: Region) -> Box:
        """All that a region disturbs."""
        reach = MAX_SKIRT * (region.high - region.low)  # a click may have joined it to much more
        low, high = (
            max(region.skirts[0], region.low - reach),
            min(region.skirts[1], region.high + reach),
        )
        box = Box(region.start, region.stop, low, high)
        return padded(box, self._stream, self._stream.grid.row_len, (region.high - region.low) / 2)

    def _is_fragment(self, piece: Piece) -> bool:
        """Whether it may be part of speech or Morse, or has been on from the start to the end."""
        stream, length = self._stream, piece.stop - piece.start
        if piece.start == 0 and piece.stop == stream.now:
            return True
        rate_hz = stream.grid.rate_hz
        cycles = MIN_PACKET_CYCLES if piece.line_share > OOK_CARRIER else MAX_SYLLABLE_CYCLES
        if piece.width * rate_hz >= VOICE_WIDTH_HZ or length < MAX_PULSE_S * rate_hz > 1e4:
            return False
        return length * piece.width < cycles or (piece.keyed and piece.line_share < OOK_CARRIER)

    def _is_bump(self, piece: Piece) -> bool:
        """Whether it is just the loudest part of a burst that fills the band."""
        slack = 2 * self._stream.grid.row_len
        return any(
            rise.start - slack <= piece.start <= piece.stop <= rise.stop + slack
            and piece.width > 0.05
            and (whole := full_band_rise(self._stream, rise)) is not None
            and rise.stop - rise.start < MAX_FULL_BAND_S * self._stream.grid.rate_hz
            and whole.power > piece.power / 2
            for rise in self._rises
        )

    def _full_band_bursts(self, ending: bool) -> list[Piece]:
        stream, pieces = self._stream, []
        rises, self._rises = merged(self._rises, stream.grid, np.zeros(stream.grid.bins, bool)), []
        longest = min(MAX_FULL_BAND_S * stream.grid.rate_hz, stream.grid.span_len / 2)
        for rise in rises:
            rise.stop = min(rise.stop, stream.now)
            if not ending and (
                rise.stop + rise.gap >= stream.now
                or (
                    any(rise.start <= region.start < rise.stop for region in self.open)
                    and stream.now - rise.start < longest
                )
            ):
                self._rises.append(rise)
            elif rise.stop - rise.start < longest and rise.start >= stream.samples.start:
                piece = full_band_rise(stream, rise)
                if piece and not is_impulse(stream, piece, piece.energy):
                    pieces.append(timed(stream, piece))
                    self.settled.append(rise)
        return pieces

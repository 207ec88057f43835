"""Join pieces into transmissions: one track for each."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from mstff.detection.box import LINE_BINS, Box, Piece
from mstff.detection.burst_search import GAP_CYCLES, MIN_PACKET_CYCLES, PACKET_GAP
from mstff.detection.evidence import FORMANT_GAP_HZ
from mstff.detection.timing import OTHER_RADIO
from mstff.dsp.channeliser import Subband
from mstff.dsp.history import HistoryBuffer

VOICE_WIDTH_HZ = 3500  # a keyed signal this narrow may be speech or Morse
MAX_SYLLABLE_CYCLES = 300  # duration times width
MORSE_WIDTH_HZ = 150  # and so may any this narrow, since long FFTs blur its keying
PAUSE_S = 1.5  # between their words
REPEAT_GAP_S = 0.12  # between the repeats of a remote
OOK_CARRIER = 0.3  # of the power, in one line
MIN_REPEATED_S = 0.015  # shorter packets come by the hundred, and are alike by chance
WIDE_SHARE, WIDE_PAUSE_S = 0.3, 0.002  # of the band: so wide a signal may be LTE, idle at times
MAX_FRAME_S = 0.0625  # of a TDMA train
TRAIN_LEVEL, TRAIN_WIDTH, TRAIN_TIMING = 1.35, 1.2, 0.01  # how alike its bursts are, as ratios
MIN_CHANNELS = 3  # level signals within one track show that it is not one
OTHER_WIDTH = 1.7  # as a ratio: steady stretches that differ more come from two radios
FADING = 30.0  # as a ratio (15 dB): how far a keyed signal's level may move in a pause


@dataclass(eq=False)
class Track:
    """One transmission. Positions count samples, and frequencies are in cycles a sample."""

    number: int
    box: Box  # all of it so far
    latest: Piece  # the best recent measurement
    dc_offset: complex  # before it began
    reported: int  # up to here
    period: int = 0  # of a TDMA train
    pieces: int = 1
    followed: bool = False  # by a burst just like it, so that a third may make a train
    steady: bool = False  # the steady search has seen it
    records: int = 0
    judged_len: int = 0  # how long it was when it was last classified
    searched: int = 0  # its band has had a steady search of its own, up to here
    silent_len: int = 0
    clip_center: float = 0.0
    band: Subband | None = None
    channel: HistoryBuffer | None = field(default=None, repr=False)  # its samples in `band`


class Tracker:
    """`hang_s` is the longest pause within a transmission; None suits it to each signal."""

    def __init__(self, rate_hz: float, hang_s: float | None, numbers: Iterator[int]) -> None:
        self._rate_hz, self._hang_s, self._numbers = rate_hz, hang_s, numbers
        self.tracks: list[Track] = []
        self.disproved: list[Track] = []  # each still owes its final record
        self.searched = 0  # the steady search has seen the stream up to here

    def is_conversational(self, piece: Piece) -> bool:
        """Whether it may be speech or Morse, which come in fragments with long pauses."""
        brief = (
            piece.width * (piece.stop - piece.start) < MAX_SYLLABLE_CYCLES
            and piece.stop - piece.start > 0.1 * self._rate_hz
        )
        return piece.width * self._rate_hz < (
            VOICE_WIDTH_HZ if piece.keyed or brief else MORSE_WIDTH_HZ
        )

    def hang(self, track: Track) -> float:
        """The samples of silence that end a track."""
        if self._hang_s is not None:
            return self._hang_s * self._rate_hz
        piece = track.latest
        pause = min(GAP_CYCLES / piece.width, PAUSE_S * self._rate_hz)
        if self.is_conversational(piece) and (track.steady or piece.line_share < OOK_CARRIER):
            return PAUSE_S * self._rate_hz
        if piece.keyed and (piece.line_share > OOK_CARRIER or track.steady):
            pause = max(pause, REPEAT_GAP_S * self._rate_hz)
        elif (length := track.box.stop - track.box.start) * piece.width > MIN_PACKET_CYCLES:
            pause = min(pause, PACKET_GAP * length)
        wide = WIDE_PAUSE_S * self._rate_hz * (piece.width > WIDE_SHARE)
        return max(pause, wide, 2.5 * track.period)

    def _repeat_gap(self, track: Track) -> float:
        """The samples within which a packet that is just like the last one is its repeat."""
        length = track.latest.stop - track.latest.start
        if self._hang_s is not None or length < MIN_REPEATED_S * self._rate_hz:
            return 0
        return min(length, REPEAT_GAP_S * self._rate_hz)

    def deadline(self, track: Track) -> float:
        """The position at which a silent track has ended. A short burst may yet start a train."""
        frame = MAX_FRAME_S * self._rate_hz
        lone = track.pieces == 1 and track.box.stop - track.box.start < frame
        wait = frame * (1 + track.followed) if lone and self._hang_s is None else 0
        return track.box.stop + max(self.hang(track), wait, self._repeat_gap(track))

    def overlapping(self, piece: Piece) -> list[Track]:
        """The tracks that hold the piece's centre, or whose centre it holds."""
        center, reach = piece.center, piece.width / 2
        low, high = center - reach, center + reach
        near = [track for track in self.tracks if track.box.low <= high and low <= track.box.high]
        return [
            t for t in near if low <= t.latest.center <= high or t.box.low <= center <= t.box.high
        ]

    def add(self, piece: Piece, near: list[Track], dc_offset: complex, steady: bool) -> None:
        """Extend the track that a piece continues, or start one. `near` is `overlapping(piece)`."""
        if piece.width * self._rate_hz < VOICE_WIDTH_HZ:
            near = near + [t for t in self.tracks if t not in near and self._one_voice(t, piece)]
        apart = [t for t in near if t.records and t.steady and t.box.shared_len(piece) > 0]
        explained = len(apart) > 1 and 3 * sum(one.latest.power for one in apart) > piece.power
        if explained and not all(self._one_voice(track, piece) for track in apart):
            for track in apart:  # they have shown that they are separate, and stay so
                track.box.stop = max(track.box.stop, piece.stop)
            return
        own = [t for t in near if self._continues(t, piece) and not _interrupted(t, piece, near)]
        own = own or self._train(near, piece)
        if not own:
            for track in near:
                track.followed |= _twins(track.latest, piece)
            box = Box(piece.start, piece.stop, piece.low, piece.high)
            number = next(self._numbers)
            self.tracks.append(Track(number, box, piece, dc_offset, piece.start, steady=steady))
            return
        own.sort(key=lambda track: (not track.records, -track.latest.energy))
        track, *others = own
        for other in others:
            if not other.records:  # fragments that a longer look shows to be one
                track.box.include(other.box)
                self.tracks.remove(other)
        self._extend(track, piece, steady)

    def bridge(self, box: Box, power: float) -> None:
        """Carry a track on over a box in its band that could not be taken apart."""
        for track in self.tracks:
            alike = 1 / OTHER_RADIO**2 < power / track.latest.power < OTHER_RADIO
            if alike and box.low < track.latest.center < box.high and track.pieces > 2:
                follows = 0 < box.start - track.box.stop < self.hang(track)
                track.box.stop = box.stop if follows else track.box.stop

    def _is_channel(self, piece: Piece) -> bool:
        """Whether it is too level, for too long, to be a part of a voice."""
        narrow = piece.width * self._rate_hz < 2 * MORSE_WIDTH_HZ
        return narrow and not piece.keyed and piece.stop - piece.start > 0.9 * self._rate_hz

    def split(self, pieces: list[Piece]) -> None:
        """End each track that these pieces, of one search, show to be several signals."""
        inside: dict[Track, list[Piece]] = defaultdict(list)
        for piece in filter(self._is_channel, pieces):
            for track in self.overlapping(piece):
                inside[track] += [piece] * (track.latest.width > 2.5 * piece.width)
        for track, channels in inside.items():
            if len(channels) >= MIN_CHANNELS:
                self.tracks.remove(track)
                self.disproved += [track] * bool(track.records)

    def _one_voice(self, track: Track, piece: Piece) -> bool:
        """Whether both may be formants: a voice moves among them from syllable to syllable."""
        box, pair = track.box, (track.latest, piece)
        span_hz = (max(box.high, piece.high) - min(box.low, piece.low)) * self._rate_hz
        spoken = any(map(self.is_conversational, pair))
        spoken &= max(pair, key=lambda one: one.width).line_share < 0.6
        wide = max(box.high - box.low, piece.width) * self._rate_hz > 2 * MORSE_WIDTH_HZ
        close = -box.shared_band(piece) * self._rate_hz < FORMANT_GAP_HZ
        spoken &= not self._is_channel(piece)
        return spoken and wide and close and span_hz < VOICE_WIDTH_HZ

    def _extend(self, track: Track, piece: Piece, steady: bool) -> None:
        box, latest = track.box, track.latest
        track.pieces += 1
        track.steady |= steady
        # A coarser look, or a faint scrap, does not move the ends that a finer one found.
        blur = piece.slack if piece.slack > 2 * latest.slack and not track.records else 0
        start = piece.start if piece.start < box.start - blur else box.start
        faint = piece.power * FADING < latest.power and not self.is_conversational(latest)
        if piece.stop > box.stop + blur and not (faint and piece.start < box.stop):
            box.stop = piece.stop
        if not track.records and piece.power * FADING > latest.power:
            box.start = track.reported = min(box.start, start)
        # A sidelobe, or a scrap of the signal, says when it is on but not what it is like.
        stale = piece.start - latest.stop > -piece.slack and piece.power * FADING > latest.power
        if self._one_voice(track, piece):
            box.include(piece)
            low, high = (
                pick(one.center + side * one.width / 2 for one in (latest, piece))
                for pick, side in ((min, -1), (max, 1))
            )
            loudest = max(latest, piece, key=lambda one: one.energy)
            track.latest = replace(loudest, center=(low + high) / 2, width=high - low, keyed=True)
        elif piece.energy > latest.energy / 3 or (stale and not self.is_conversational(latest)):
            keyed = piece.keyed or (latest.keyed and (track.period > 0 or not steady))
            track.latest = replace(piece, keyed=keyed, suspect=piece.suspect and latest.suspect)
            line = LINE_BINS * piece.bin_width
            if piece.bin_width > 1.5 * latest.bin_width and 3 * line > piece.width > latest.width:
                # The earlier, closer look measured it better.
                center = (
                    latest.center if abs(piece.center - latest.center) < line / 4 else piece.center
                )
                track.latest = replace(
                    track.latest, center=center, width=latest.width, bin_width=latest.bin_width
                )
            # The band follows a drift, but does not shrink to the carrier in a pause.
            reach = min(box.high - box.low, 4 * max(latest.width, piece.width)) / 2
            box.low = min(piece.low, max(box.low, piece.center - reach))
            box.high = max(piece.high, min(box.high, piece.center + reach))

    def _continues(self, track: Track, piece: Piece) -> bool:
        latest = track.latest
        gap, level = -track.box.shared_len(piece), piece.power / latest.power
        if track.steady and gap > 0:  # only the time that the steady search has seen was silent
            gap = max(min(gap, max(self.searched, track.searched) - track.box.stop), 1)
        if min(latest.width, piece.width) > WIDE_SHARE and gap <= self.hang(track):
            return track.box.shared_band(piece) > 0.7 * max(latest.width, piece.width)
        if latest.suspect != piece.suspect:
            return False
        if gap > self.hang(track) + piece.slack * track.steady:
            return gap < self._repeat_gap(track) and _twins(latest, piece)
        if gap < -2 * max(piece.slack, latest.slack) or (gap <= 0 and track.steady):
            # At the same time: the same signal, unless one is a burst over a narrow, steady other.
            wider, narrower = sorted([piece, latest], key=lambda one: -one.width)
            crossing = wider.width > 8 * narrower.width and not 0.25 < level < 4
            longer = narrower is latest and track.box.start < piece.start - 4 * piece.slack
            longer |= narrower is piece and piece.stop - piece.start > 2 * (
                track.box.stop - track.box.start
            )
            return not (crossing and longer) or self.is_conversational(wider)
        if track.period and gap > GAP_CYCLES / latest.width:
            slip = (piece.start - latest.start + track.period / 2) % track.period - track.period / 2
            on_time = abs(slip) < 3 * (TRAIN_TIMING * track.period + piece.slack)
            if not (track.steady or (on_time and _twins(latest, piece))):
                return False
        if self._one_voice(track, piece):
            return True
        if min(piece.line_share, latest.line_share) > OOK_CARRIER and gap <= piece.slack:
            return abs(piece.center - latest.center) < 0.2 * max(piece.width, latest.width)
        if self.is_conversational(latest):
            return 1 / FADING < level < FADING
        width = piece.width / latest.width
        alike = (
            1 / OTHER_WIDTH < width < OTHER_WIDTH or max(piece.line_share, latest.line_share) > 0.3
        )
        centred = abs(piece.center - latest.center) < 0.3 * max(piece.width, latest.width)
        return alike and centred and 1 / OTHER_RADIO < level < OTHER_RADIO

    def _train(self, near: list[Track], piece: Piece) -> list[Track]:
        """Two earlier bursts that are just like this one, and evenly spaced with it."""
        alike = [
            t for t in near if t.pieces == 1 and self._hang_s is None and _twins(t.latest, piece)
        ]
        for first in alike:
            for second in alike:
                period, next_period = (
                    second.box.start - first.box.start,
                    piece.start - second.box.start,
                )
                even = abs(period - next_period) <= TRAIN_TIMING * period + piece.slack
                if (
                    even
                    and 0 < period <= MAX_FRAME_S * self._rate_hz
                    and first.box.stop < second.box.start
                ):
                    between = sum(first.box.start < t.box.start < piece.start for t in near)
                    if between > 1:
                        continue
                    first.period = second.period = period
                    return [first, second]
        return []


def _interrupted(track: Track, piece: Piece, others: list[Track]) -> bool:
    """Whether a far stronger signal came and went between a track and a piece."""
    return any(
        track.box.stop <= other.box.start < other.box.stop <= piece.start
        and other.latest.power > FADING * piece.power
        for other in others
    )


def _twins(one: Piece, other: Piece) -> bool:
    lengths = one.stop - one.start, other.stop - other.start
    return (
        abs(math.log(one.power / other.power)) < math.log(TRAIN_LEVEL)
        and abs(math.log(one.width / other.width)) < math.log(TRAIN_WIDTH)
        and abs(one.center - other.center) < 0.1 * one.width
        and abs(lengths[0] - lengths[1]) <= 0.1 * lengths[0] + 2 * one.slack
        and one.suspect == other.suspect
    )

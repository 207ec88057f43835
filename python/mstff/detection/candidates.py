"""Report tracks piece by piece, with the samples that classification and clips need."""

import itertools
from collections import deque
from copy import copy
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mstff.detection.box import Box, Piece
from mstff.detection.stream import Stream
from mstff.detection.tracker import Track
from mstff.dsp.channeliser import Subband
from mstff.dsp.downconversion import MIN_BINS, STOPBAND, Snippet, distortion
from mstff.dsp.history import HistoryBuffer
from mstff.dsp.types import Samples

SNIPPET_CYCLES = 16_000  # a signal of width B is cut to this many times 1/B
SNIPPET_S = 0.1, 16.0  # but long enough for a frame's sync, and no longer than FT8's slot
MAX_SNIPPET_CYCLES = 300_000
SHARED_CYCLES = 400_000  # among all the signals on the air, so that a crowded band costs no more
MIN_SNIPPET_CYCLES = 2_000
CLASSIFY_LENS = 256, 512, 1024, 2048, 4096, 8192, 12_288
MAX_CLASSIFY_LEN = CLASSIFY_LENS[-1]
SHARED_CLASSIFY_LEN = 320_000  # among the signals of one second: a fifth of a core
HURRIED_RATE_HZ = 32e6  # above it, two cores cannot channelise every sample
SHARP_SNR = 20.0  # as a ratio; the box of a stronger burst holds all of it
MAX_CHANNEL_LEN = 1 << 20  # samples kept for one signal
LOAD_S = 0.2  # over which bursts are counted
MAX_VERDICT_AGE_S = 30.0
CLIP_MARGIN_S, CLIP_MARGIN_ROWS = 0.03, 4  # of noise, from which a decoder learns its threshold


class Cut(NamedTuple):
    """Samples of a sub-band, the first of which has the index `first` in it."""

    samples: Samples
    band: Subband
    first: int


@dataclass(eq=False)
class Candidate:
    """One signal, or one piece of a long one. Positions count samples from the stream's start."""

    track: int  # shared by the pieces of a signal
    first: bool
    final: bool
    piece: Piece
    gain: float  # its powers are those of the samples times this
    snippet: Snippet | None  # in the units of `band`
    band: Subband
    due: bool  # it is worth classifying: it is new, or much longer than last time
    classify_len: int = MAX_CLASSIFY_LEN  # its share of the samples that the network can read
    strongest: bool = True  # nothing else outweighs it while it lasts
    explained: bool = False  # the whole band, whose power other signals explain
    whole: Cut | None = None  # all of it, with a margin at either end of the signal
    clip_center: float = 0.0  # the same for all pieces

    @property
    def background(self) -> bool:
        """It fills the band: usually noise, but perhaps a signal."""
        return self.piece.suspect


class Reporter:
    """With `keep_samples`, each candidate has all of its samples. Without `every_snippet`, only
    those that are due have a snippet."""

    def __init__(self, stream: Stream, keep_samples: bool, every_snippet: bool) -> None:
        self._stream, self._keep, self._every = stream, keep_samples, every_snippet
        self._rate_hz = stream.grid.rate_hz
        self.crowd = 1  # steady signals on the air
        self._bursts: deque[int] = deque()  # when the latest were reported
        margin = max(CLIP_MARGIN_S * self._rate_hz, CLIP_MARGIN_ROWS * stream.grid.row_len)
        self.margin = int(min(margin, stream.grid.span_len / 8))

    def report(self, track: Track, final: bool) -> list[Candidate]:
        """What is new of a track, in pieces of up to a second. An open one keeps a tail back."""
        start, stop = track.reported, track.box.stop
        if not final:
            stop -= min(2 * track.latest.slack, (stop - start) // 8) + 1
        count = max(
            int(np.ceil((stop - start) / max(self._rate_hz, self._stream.grid.span_len))), 1
        )
        cuts = [start + (stop - start) * k // count for k in range(count + 1)]
        found = [
            self._candidate(track, first, last, final and last == stop, last == stop)
            for first, last in itertools.pairwise(cuts)
        ]
        track.reported = stop
        return found

    def retain(self, track: Track, position: int) -> None:
        """Keep in the track's own channel what it still needs from before a position."""
        box, length = track.box, self._snippet_len(track.latest)
        needed = track.reported - self.margin
        growing = 1.5 * track.judged_len < length > self._stream.grid.span_len
        if growing or (track.records and (self._keep or self._every)):
            needed = min(needed, max(box.stop - length, box.start - self.margin))
        elif track.records and not self._keep and box.stop > position:
            track.channel = None
            return
        if needed >= position:
            track.channel = None
            return
        band = self._band(track, length)
        first = max(
            band.index_at(needed), band.index_at(position) - MAX_CHANNEL_LEN * (1 + 15 * self._keep)
        )
        if track.channel is None:
            track.channel = HistoryBuffer(
                np.complex64, start=max(first, band.index_at(self._stream.samples.start))
            )
        last = band.index_at(self._stream.now - band.fft_size // 8)  # later ones need more input
        if last > track.channel.stop:
            track.channel.append(
                self._stream.channeliser.cut(band, track.channel.stop, last, track.dc_offset)
            )
        track.channel.forget_before(first)

    def _classify_len(self) -> int:
        """Less for each, the more signals there are."""
        now, recent = self._stream.now, self._bursts
        while recent and recent[0] < now - LOAD_S * self._rate_hz:
            recent.popleft()
        share = SHARED_CLASSIFY_LEN / max(self.crowd, len(recent) / LOAD_S)
        return max(
            (length for length in CLASSIFY_LENS if length <= share), default=CLASSIFY_LENS[0]
        )

    def _snippet_len(self, piece: Piece) -> int:
        cycles = min(
            max(SNIPPET_CYCLES, SNIPPET_S[0] * self._rate_hz * piece.width), MAX_SNIPPET_CYCLES
        )
        cycles = max(min(cycles, SHARED_CYCLES / self.crowd), MIN_SNIPPET_CYCLES)
        if self._rate_hz > HURRIED_RATE_HZ:
            cycles = min(
                cycles, max(self._stream.grid.span_len * piece.width, MIN_SNIPPET_CYCLES / 2)
            )
        return int(min(cycles / piece.width, SNIPPET_S[1] * self._rate_hz))

    def _band(self, track: Track, length: int) -> Subband:
        """The track's sub-band. A signal that outgrows it starts a new one."""
        box, piece = track.box, track.latest
        reach = STOPBAND * max(piece.width, MIN_BINS / max(min(length, box.stop - box.start), 1))
        low, high = min(box.low, piece.center - reach), max(box.high, piece.center + reach)
        if track.band is None or not track.band.holds(
            piece.center - piece.width / 2, piece.center + piece.width / 2
        ):
            spare = (high - low) * (0.5 if self._keep else 0)
            track.band, track.channel = (
                Subband.around(low - spare, high + spare, self._stream.crowded),
                None,
            )
            track.clip_center = piece.center
        return track.band

    def _cut(self, track: Track, band: Subband, start: int, stop: int) -> Cut:
        """As much of that time as the track's channel and the stream still hold."""
        stream, channel = self._stream, track.channel
        first, last = band.index_at(start), band.index_at(min(stop, stream.now))
        held = channel[first:last] if channel else np.empty(0, np.complex64)
        first = max(
            first, channel.start if channel and len(held) else band.index_at(stream.samples.start)
        )
        if first + len(held) >= last:
            return Cut(held.copy(), band, first)
        rest = stream.channeliser.cut(band, first + len(held), last, track.dc_offset)
        return Cut(np.concatenate([held, rest]) if len(held) else rest, band, first)

    def _candidate(
        self, track: Track, start: int, stop: int, final: bool, newest: bool
    ) -> Candidate:
        box, latest, first = track.box, track.latest, not track.records
        length, age = self._snippet_len(latest), track.box.stop - track.box.start
        growing = 1.5 * track.judged_len < length
        wait = (
            (0.4 if final else 1) * track.judged_len
            if growing
            else MAX_VERDICT_AGE_S * self._rate_hz
        )
        due = first or (
            newest
            and age - track.judged_len >= min(wait, max(3 * track.judged_len, 3 * self._rate_hz))
        )
        track.judged_len = age if due else track.judged_len
        track.records += 1
        if not track.steady:
            self._bursts.append(self._stream.now)
        band = self._band(track, length)
        piece = copy(latest)
        piece.start, piece.stop, piece.low, piece.high = start, stop, box.low, box.high
        snippet = (
            self._snippet(track, band, length, piece, first, final) if due or self._every else None
        )
        whole = None
        if self._keep:
            whole = self._cut(track, band, start - self.margin * first, stop + self.margin * final)
        gain = self._stream.gain
        return Candidate(
            track.number,
            first,
            final,
            piece,
            gain,
            snippet,
            band,
            due,
            self._classify_len(),
            whole=whole,
            clip_center=track.clip_center,
        )

    def _snippet(
        self, track: Track, band: Subband, length: int, piece: Piece, first: bool, final: bool
    ) -> Snippet | None:
        """A new signal's start, which has its preamble, and later its latest stretch."""
        stream, box, slack = self._stream, track.box, piece.slack
        margin = slack * (piece.snr < SHARP_SNR)
        start = box.start - margin if first else max(box.stop - length, box.start)
        ends = first and final and box.stop - box.start <= length
        stop = box.stop + margin if ends else min(start + length, box.stop)
        cut = self._cut(track, band, max(start, 0), stop)
        if len(cut.samples) < 2:
            return None
        if first and cut.first == band.index_at(max(start, 0)):
            piece.start = max(start, 0)
            head = 2 * slack
        else:
            head = 0
        piece.stop = min(stop, stream.now) if ends else piece.stop
        spurious = 0.0
        if box.low < 0.1 and box.high > -0.1 and stream.is_clipped(Box(start, stop, 0, 0)):
            spurious = distortion(stream.samples[start:stop])
        low, high = ((edge - band.center) / band.rate for edge in (box.low, box.high))
        slacks = round(head * band.rate), round(2 * slack * ends * band.rate)
        return Snippet(
            cut.samples, max(low, -0.5), min(high, 0.5), piece.noise * band.rate, slacks, spurious
        )

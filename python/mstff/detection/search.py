"""Run the burst search and the steady search over one unbroken stream, and track what they find."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import compress

import numpy as np

from mstff.detection.analysis import analyse, padded
from mstff.detection.artefacts import MAX_SOURCES, is_by_product
from mstff.detection.box import Box, Piece
from mstff.detection.bursts import Bursts
from mstff.detection.candidates import Candidate, Reporter
from mstff.detection.config import DetectorConfig
from mstff.detection.full_band import NEGLIGIBLE, FullBandHypothesis, Signals
from mstff.detection.known import Known
from mstff.detection.spurs import is_receivers_own, tone_margin_db
from mstff.detection.stream import Stream
from mstff.detection.tracker import Track, Tracker
from mstff.dsp.types import Reals

STEADY_FRAMES = 40, 128  # long FFTs in a steady search: of a fast stream, and of a slow one
FAST_RATE_HZ = 4e6
DISTINCT_SNR = 8.0  # as a ratio; busy resource blocks of OFDM stand out less
SILENT = 0.1  # of a steady signal's power: with less in its band, it may have ended


def _own_power(piece: Piece) -> float:
    """0 for what may be a mere part of a signal that fills the band."""
    return 0.0 if piece.suspect or (piece.snr < DISTINCT_SNR and piece.width < 0.3) else piece.power


def _outside(pieces: list[Piece], boxes: list[Box]) -> list[Piece]:
    """The pieces that lie within none of the boxes."""
    table = np.array([(box.start, box.stop, box.low, box.high) for box in boxes]).reshape(-1, 4)
    own = np.array([(one.start + one.slack, one.stop - one.slack, one.center) for one in pieces])
    (start, stop, low, high), (first, last, center) = table.T, own.reshape(-1, 3).T[:, :, None]
    within = (start <= first) & (last <= stop) & (low <= center) & (center <= high)
    return list(compress(pieces, ~within.any(axis=1)))


class Search:
    def __init__(
        self,
        stream: Stream,
        config: DetectorConfig,
        numbers: Iterator[int],
        keep_samples: bool,
        every_snippet: bool,
    ) -> None:
        self._stream, self._config = stream, config
        self._bursts = Bursts(stream)
        self._tracker = Tracker(stream.grid.rate_hz, config.hang_s, numbers)
        self._reporter = Reporter(stream, keep_samples, every_snippet)
        self._full_band = FullBandHypothesis(stream, next(numbers), keep_samples)
        self._ended: Signals = []  # recent tracks
        self._sources: list[Piece] = []  # whose by-products the steady search may find

    def step(self, peak: float, ending: bool) -> list[Candidate]:
        """Search the stream's new samples, whose largest part is `peak`."""
        stream, tracker, grid = self._stream, self._tracker, self._stream.grid
        is_first, rows = not stream.now, stream.advance(peak)
        if ending and not tracker.searched:
            stream.estimate_floor()
        spectrum = rows.sum(axis=0, dtype=float)
        middle = stream.grid.bins // 2
        energy = spectrum.sum() - spectrum[middle - 1 : middle + 2].sum()  # less the DC spike
        self._full_band.note(energy * stream.grid.row_len / stream.grid.bins)
        waiting = len(self._bursts.deferred)
        for piece in self._bursts.step(rows, tracker.tracks, ending):
            self._add(piece, steady=False)
            self._sources.append(piece)
        for region in self._bursts.deferred[waiting:]:
            tracker.bridge(region, region.power)
        # A slow stream's first search waits until it can resolve as much as the later ones.
        since = max(tracker.searched, grid.overlap_len - grid.span_len // 2)
        if ending or stream.now >= since + grid.span_len:
            return self._steady_step(ending)
        self._check_silent(spectrum / len(rows))
        cell = self._full_band.report_cell(self._signals()) if is_first else []
        return cell + self._report(self._expired(), final=True)

    def _signals(self) -> Signals:
        """Those that are on the air, or have just ended."""
        tracked = [(track.box, _own_power(track.latest)) for track in self._tracker.tracks]
        return self._ended + tracked + [(region, region.power) for region in self._bursts.open]

    def _add(self, piece: Piece, steady: bool) -> None:
        stream, tracker = self._stream, self._tracker
        near = tracker.overlapping(piece)
        new = steady and not any(track.steady for track in near)
        margin_db = tone_margin_db(piece, stream.grid.rate_hz) if new else 0
        if piece.snr < 10 ** ((self._config.threshold_db + margin_db) / 10):
            return
        if is_receivers_own(stream, piece) and (new or not steady):
            return
        # A carrier that has been at 0 Hz all along cannot be told from the receiver's offset.
        carrier = piece.start <= piece.slack and abs(piece.center) < piece.width / 10
        brief = piece.stop - piece.start < stream.grid.span_len / 4
        steady &= (
            not brief or piece.stop >= stream.now - piece.slack or tracker.is_conversational(piece)
        )
        tracker.add(piece, near, 0j if carrier and not piece.keyed else stream.dc_offset, steady)

    def _steady_step(self, ending: bool) -> list[Candidate]:
        stream, tracker, bursts, grid = self._stream, self._tracker, self._bursts, self._stream.grid
        bursts.hand_over(stream.now - grid.span_len // 2)
        young = stream.now - grid.overlap_len  # the next search starts here
        window = Box(
            max(tracker.searched - grid.overlap_len, stream.samples.start), stream.now, -0.5, 0.5
        )
        erased = bursts.settled + [bursts.outline(region) for region in bursts.open]
        frames = STEADY_FRAMES[0] if grid.rate_hz > FAST_RATE_HZ else STEADY_FRAMES[1]
        pieces = analyse(stream, window, 0, erased, Known(tracker.tracks), frames)
        sources = sorted(self._sources, key=lambda one: -one.energy)[:MAX_SOURCES]
        sources = [replace(one, start=max(one.start, window.start)) for one in sources]
        self._sources = [one for one in self._sources if one.stop > young]
        tracker.searched = stream.now
        tracker.split(pieces)
        for piece in sorted(_outside(pieces, erased), key=lambda one: -one.energy):
            if not any(is_by_product(piece, one, stream.is_clipped(one)) for one in sources):
                self._add(piece, steady=True)
        signals = self._signals()
        self._reporter.crowd = max(sum(track.steady for track in tracker.tracks), 1)
        ended = list(tracker.tracks) if ending else self._expired()
        found = self._report(ended, final=True)
        found += [one for track in tracker.disproved for one in self._reporter.report(track, True)]
        tracker.disproved = []
        found += self._report(
            [track for track in tracker.tracks if self._is_long(track)], final=False
        )
        found = self._full_band.report(ending, signals) + found
        kept = young - self._reporter.margin - 32 * grid.row_len
        for track in tracker.tracks:
            self._reporter.retain(track, kept)
        stream.forget_before(kept)
        bursts.settled = [box for box in bursts.settled if box.stop > young]
        bursts.shade([track for track in tracker.tracks if track.steady])
        self._ended = [
            one for one in self._ended if one[0].stop > min(young, self._full_band.start)
        ]
        return found

    def _is_long(self, track: Track) -> bool:
        box, span = track.box, self._stream.grid.span_len
        if track.records:
            return box.stop - track.reported > span / 2
        unsure = track.pieces < 2 and self._tracker.is_conversational(track.latest)
        return box.stop - box.start > 0.9 * span and not unsure

    def _check_silent(self, spectrum: Reals) -> None:
        """Look for the end of each steady signal that has fallen silent, without waiting a span."""
        stream, grid = self._stream, self._stream.grid
        tracks = [
            track for track in self._tracker.tracks if track.steady and track.searched < stream.now
        ]
        if not tracks:
            return
        table = np.array(
            [(t.latest.center, t.latest.width, t.latest.power, t.latest.noise) for t in tracks]
        )
        center, width, power, noise = table.T
        first, last = (
            np.rint((center + side * width / 2 + 0.5) * grid.bins).astype(int) for side in (-1, 1)
        )
        first, last = first.clip(0, grid.bins - 1), last.clip(0, grid.bins - 1) + 1
        total = np.append(0.0, spectrum.cumsum()) / grid.bins
        visible = power > 2 * noise * (last - first) / grid.bins
        silent = visible & (
            total[last] - total[first] - noise * (last - first) / grid.bins < SILENT * power
        )
        for track, is_silent in zip(tracks, silent.tolist(), strict=True):
            track.silent_len = track.silent_len + grid.step_len if is_silent else 0
            if track.silent_len > self._tracker.hang(track):
                since = replace(track.box, start=track.box.stop, stop=stream.now)
                box = padded(since, stream, grid.span_len // 8, (since.high - since.low) / 4)
                for piece in analyse(stream, box, track.latest.width / 32, self._bursts.settled):
                    if track in self._tracker.overlapping(piece):
                        self._add(piece, steady=True)
                track.searched, track.silent_len = stream.now, 0

    def _expired(self) -> list[Track]:
        tracker, expired = self._tracker, []
        pending = self._bursts.open + self._bursts.deferred
        for track in tracker.tracks:
            searched = max(tracker.searched, track.searched) if track.steady else self._stream.now
            searched -= track.latest.slack
            if track.box.stop >= searched or tracker.deadline(track) >= searched:
                continue
            limit, center = (
                tracker.deadline(track)
                if track.pieces > 1
                else track.box.stop + tracker.hang(track),
                track.latest.center,
            )
            if not any(
                track.box.stop < r.stop and r.start <= limit and r.low <= center <= r.high
                for r in pending
            ):
                expired.append(track)
        return expired

    def _report(self, tracks: list[Track], final: bool) -> list[Candidate]:
        stream, config, found = self._stream, self._config, []
        if not tracks:
            return []
        rivals = self._ended + [(track.box, track.latest.power) for track in self._tracker.tracks]
        rivals += [(region, region.power) for region in self._bursts.open]
        start, stop, power = np.array([(box.start, box.stop, power) for box, power in rivals]).T
        noise = float(stream.floor.noise.mean())
        for track in tracks:
            box, piece = track.box, track.latest
            if final:
                self._tracker.tracks.remove(track)
                self._ended.append((box, _own_power(piece)))
                if track.steady or track.pieces > 1:
                    self._bursts.settled.append(padded(box, stream, piece.slack, 0))
                    self._sources.append(replace(piece, start=box.start, stop=box.stop))
            large = box.stop - box.start >= config.min_duration_s * stream.grid.rate_hz
            large &= piece.width * stream.grid.rate_hz >= config.min_bandwidth_hz
            if not (large or track.records):
                continue
            shared = np.minimum(stop, box.stop) - np.maximum(start, track.reported)
            own = piece.power * (box.stop - track.reported)
            strongest = own >= 0.999 * (shared * power).max() and piece.power >= NEGLIGIBLE * noise
            for candidate in self._reporter.report(track, final):
                candidate.strongest = bool(strongest)
                found.append(candidate)
        if final and any(track.steady for track in tracks):
            self._bursts.shade([track for track in self._tracker.tracks if track.steady])
        return found

"""Find signals in a stream, and hand each over once it has ended or has lasted a second."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from mstff.detection.box import Box
from mstff.detection.floor import noise_floor
from mstff.detection.full_band import FullBandHypothesis
from mstff.detection.kinship import join
from mstff.detection.search import find_boxes, gap_rows
from mstff.dsp.downconversion import Snippet
from mstff.dsp.history import HistoryBuffer
from mstff.dsp.spectrogram import Grid, clipped_rows, dc_bins, distortion, frame_powers
from mstff.dsp.types import Reals, Samples

BACKGROUND_LEN = 1 << 15  # source samples in a look at the whole band
CUTTING_CYCLES = 16_000  # a signal of width B is cut to at most this many times 1/B
CUTTING_RANGE = (1 << 16, 1 << 21)
DOMINANT = 0.3  # boxes with this share of all energy leave no room for a band-filling signal
NEGLIGIBLE = 0.015  # a signal with less of the band's power is not the band's strongest
MARGIN_ROWS = 4  # kept before and after a signal
LEVEL_RANGE = 1e9  # float32 powers hold a change of amplitude by this factor, either way


@dataclass(frozen=True)
class Candidate:
    """One signal, or one piece of a long one. Positions count samples from the stream's start."""

    track: int  # shared by the pieces of a signal
    final: bool
    start: int
    stop: int
    snippet: Snippet
    strongest: bool  # nothing else outweighs it while it lasts
    explained: bool = False  # a background that other signals explain
    whole: Samples | None = None  # its source samples, with a margin, if they are kept

    @property
    def background(self) -> bool:
        """The whole band: usually noise, but perhaps a signal that fills it."""
        return self.snippet.noise is None


@dataclass
class _Reported:
    box: Box
    track: int
    rest: Box | None  # what was seen of the signal past this piece


class Detector:
    """Searches at fixed positions of the stream, so its cutting into calls changes nothing."""

    def __init__(
        self, rate_hz: float, tracks: Iterator[int] | None = None, keep_samples: bool = False
    ) -> None:
        self._keep = keep_samples
        self._grid = Grid.for_rate(rate_hz)
        self.step_len = self._grid.step_rows * self._grid.row_len
        self._tracks = tracks or itertools.count()
        self._origin = 0
        self._begin()

    def _begin(self) -> None:
        self._samples = HistoryBuffer(np.complex64)
        self._frames = HistoryBuffer(np.float32, self._grid.bins)
        self._rows = HistoryBuffer(np.float32, self._grid.bins)
        self._clipped = HistoryBuffer(np.bool_)
        self._gain = 0.0
        self._reported: list[_Reported] = []
        self._stretch = FullBandHypothesis(next(self._tracks), 0)

    def push(self, samples: Samples) -> list[Candidate]:
        found: list[Candidate] = []
        step = self.step_len
        while len(samples):
            room = step - self._samples.stop % step
            self._samples.append(samples[:room])
            samples = samples[room:]
            if self._samples.stop % step == 0:
                found += self._advance(ending=False)
        return found

    def flush(self) -> list[Candidate]:
        """End every signal. Samples pushed after this start afresh, on the same clock."""
        found = self._advance(ending=True) if self._samples.stop else []
        self._origin += self._samples.stop
        self._begin()
        return found

    def _advance(self, ending: bool) -> list[Candidate]:
        grid, first = self._grid, self._rows.stop
        fresh = self._samples[first * grid.row_len : self._samples.stop]
        peak = _clean(fresh)
        if peak and self._gain and not 1 / LEVEL_RANGE < peak * self._gain < LEVEL_RANGE:
            fresh = fresh.copy()
            self._samples.stop -= len(fresh)
            return self.flush() + self.push(fresh) + (self.flush() if ending else [])
        if peak and not self._gain:
            self._gain = 1 / peak
        self._transform(fresh, peak)
        least = 2 * grid.bins if ending else grid.span_rows // 4 * grid.row_len  # to show a floor
        found = self._search(ending) if self._samples.stop >= least else []
        return found + self._watch_background(first, ending)

    def _transform(self, fresh: Samples, peak: float) -> None:
        grid = self._grid
        if extra := len(fresh) % grid.row_len:  # the last row reaches back over the one before it
            tail = self._samples[self._samples.stop - grid.row_len : self._samples.stop]
            fresh = np.concatenate([fresh[:-extra], np.pad(tail, (0, grid.row_len - len(tail)))])
        frames = frame_powers(fresh, grid.bins, self._gain)
        self._frames.append(frames)
        self._clipped.append(clipped_rows(fresh, grid.row_len, peak))
        self._rows.append(frames.reshape(-1, grid.frames_per_row, grid.bins).mean(axis=1))

    def _search(self, ending: bool) -> list[Candidate]:
        grid, now = self._grid, self._rows.stop
        first = self._frames.start // grid.frames_per_row
        floor, with_dc = noise_floor(self._rows[0:now], self._clipped[0:now], grid.frames_per_row)
        boxes = find_boxes(self._rows[first:now], with_dc, grid)
        boxes = join(boxes, self._frames[0 : self._frames.stop], self._clipped[first:now], grid)
        boxes = [replace(box, start=box.start + first, stop=box.stop + first) for box in boxes]

        found, still_open = [], []
        waiting = [earlier for earlier in self._reported if earlier.rest]
        news = [new for box in boxes if (new := self._unreported(box, waiting))]
        # A signal that has faded below the threshold still needs its final piece.
        news += [(earlier.rest, earlier) for earlier in waiting if earlier.rest]
        for box, earlier in sorted(news, key=lambda new: new[0].start):
            ended = ending or now - box.stop > gap_rows(grid, box.high - box.low)
            piece, rest = box, None
            if box.stop - box.start > grid.span_rows:
                cut = box.start + grid.span_rows * 3 // 4
                piece, rest = replace(box, stop=cut), replace(box, start=cut)
            elif not ended:
                still_open.append(box.start)
                if earlier:
                    earlier.rest = box
                continue
            if earlier:
                earlier.rest = None
            track = earlier.track if earlier else next(self._tracks)
            found.append(self._detection(piece, track, rest is None, boxes, floor))
            if rest and ended:
                found.append(self._detection(rest, track, True, boxes, floor))
                piece, rest = box, None
            elif rest:
                still_open.append(rest.start)
            self._reported.append(_Reported(piece, track, rest))
        self._stretch.note(boxes)
        self._forget_before(min([now - 16, *still_open]) - MARGIN_ROWS)
        return found

    def _unreported(
        self, box: Box, waiting: list[_Reported]
    ) -> tuple[Box, _Reported | None] | None:
        """What is new in a box, and the piece that it continues, which leaves `waiting`."""
        width = box.high - box.low
        continued = None
        for earlier in self._reported:
            old = earlier.box
            shared, old_width = box.shared_bins(old), old.high - old.low
            if not box.shared_rows(earlier.rest or old) and not box.shared_rows(old):
                continue
            if 2 * shared > width and box.start >= old.start - 2 and box.stop <= old.stop + 2:
                return None
            alike = 2 * shared > (min if earlier.rest else max)(width, old_width)
            if alike and box.stop <= old.stop + 2:
                return None
            if alike:
                box = replace(box, start=max(box.start, old.stop))
                if not continued and any(earlier is other for other in waiting):
                    continued = earlier
        waiting[:] = [other for other in waiting if other is not continued]
        return box, continued

    def _detection(
        self, box: Box, track: int, final: bool, boxes: list[Box], floor: Reals
    ) -> Candidate:
        grid = self._grid
        start, stop = box.start * grid.row_len, min(box.stop * grid.row_len, self._samples.stop)
        low, high = max(box.low - 1.5, 0) / grid.bins, min(box.high + 0.5, grid.bins) / grid.bins
        most = int(np.clip(CUTTING_CYCLES / (high - low), *CUTTING_RANGE))
        first, slack = start, (0, 0)
        continued = any(earlier.track == track for earlier in self._reported)
        if stop - start > most:
            energy = np.cumsum(self._rows[box.rows][:, box.bins].sum(axis=1), dtype=float)
            rows = most // grid.row_len
            first += int((energy[rows:] - energy[:-rows]).argmax() + 1) * grid.row_len
            first = min(first, stop - most)
        else:
            slack = 2 * grid.row_len * (not continued), 2 * grid.row_len * final
        heard = self._samples[first : min(first + most, stop)]
        spurious = distortion(heard) if self._clipped[box.rows].any() else 0.0
        samples = heard - self._dc_offset(box)
        samples *= np.float32(self._gain)
        noise = float(floor[box.bins].mean())
        snippet = Snippet(samples, low - 0.5, high - 0.5, noise, slack, spurious)
        rivals = (o.power * o.shared_rows(box) for o in boxes if not o.shared_bins(box))
        background = NEGLIGIBLE * float(floor.mean()) * (box.stop - box.start)
        strongest = box.energy >= max([background, *rivals])
        margins = MARGIN_ROWS * grid.row_len * (not continued), MARGIN_ROWS * grid.row_len * final
        whole = self._samples[start - margins[0] : stop + margins[1]].copy() if self._keep else None
        span = self._origin + start, self._origin + stop
        return Candidate(track, final, *span, snippet, strongest, whole=whole)

    def _dc_offset(self, box: Box) -> np.complex64:
        """Measured only where the signal is off, since a carrier tuned to 0 Hz must stay."""
        grid = self._grid
        if box.low - 2 <= grid.bins // 2 <= box.high + 2:
            first = max(box.start - 4, self._frames.start // grid.frames_per_row)
            power = self._rows[first : box.stop][:, box.bins].sum(axis=1)
            if power.min() < 0.25 * power.max():
                quiet = (first + int(power.argmin())) * grid.row_len
                return np.complex64(self._samples[quiet : quiet + grid.row_len].mean(dtype=complex))
        return np.complex64(0)

    def _forget_before(self, row: int) -> None:
        grid = self._grid
        self._samples.forget_before(min(row * grid.row_len, self._samples.stop - BACKGROUND_LEN))
        self._frames.forget_before(row * grid.frames_per_row)
        self._rows.forget_before(min(row, self._rows.stop - grid.span_rows // 2))
        self._clipped.forget_before(self._rows.start)
        self._reported = [old for old in self._reported if old.rest or old.box.stop > row]

    def _watch_background(self, first: int, ending: bool) -> list[Candidate]:
        """Offer the whole band about once a second, from its loudest step."""
        grid, stretch, now = self._grid, self._stretch, self._rows.stop
        found = []
        if not ending and first - stretch.start >= grid.span_rows - grid.step_rows:
            found += self._background(first * grid.row_len, final=False)
            stretch = self._stretch = stretch.following(first)
        spectrum = self._rows[first:now].sum(axis=0)
        spike = spectrum[dc_bins(grid.bins)]
        energy = (float(spectrum.sum(dtype=float)) - float(spike.sum(dtype=float))) / grid.bins
        stretch.energy += energy
        if energy >= stretch.loudest:
            stretch.loudest = energy
            stop = self._samples.stop
            stretch.samples = self._samples[stop - BACKGROUND_LEN : stop] * np.float32(self._gain)
        if ending:
            found += self._background(self._samples.stop, final=True)
        return found

    def _background(self, stop: int, final: bool) -> list[Candidate]:
        stretch = self._stretch
        explained = stretch.explained(-(-stop // self._grid.row_len))
        # Without its dropouts, which would make noise look keyed.
        snippet = Snippet(stretch.samples[stretch.samples != 0], -0.5, 0.5, None)
        start = self._origin + stretch.start * self._grid.row_len
        alone = explained <= NEGLIGIBLE * stretch.energy
        explained = explained > DOMINANT * stretch.energy
        whole = stretch.samples / np.float32(self._gain or 1) if self._keep else None
        span = start, self._origin + stop
        return [Candidate(stretch.track, final, *span, snippet, alone, explained, whole)]


def _clean(samples: Samples) -> float:
    """Zero what is not finite, in place, and return the largest part."""
    parts = samples.view(np.float32)
    peak = max(float(parts.max(initial=0)), -float(parts.min(initial=0)))
    if np.isfinite(peak):
        return peak if peak > 1e-36 else 0.0
    samples[~np.isfinite(samples)] = 0
    return _clean(samples)

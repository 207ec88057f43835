"""What a window shows: the pictures, samples and signals of a stream or of a recording."""

from bisect import bisect
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any

from mstff.dsp.types import Samples
from mstff.formats.raw import CHUNK_LEN
from mstff.formats.seekable import SeekableSegment
from mstff.inference.stage import Event
from mstff.inference.tuning import BREAK, Change, Tuning
from mstff.live.scrollback import Excerpt, SampleScrollback
from mstff.live.signal_list import SignalList
from mstff.live.tiles import Tiles
from mstff.live.waterfall import FFT_SIZE, Picture, Waterfall, check_fft_size
from mstff.query import Span

LIVE_SIGNALS = 10_000  # a table of these sorts within a frame
RECORDED_SIGNALS = 200_000
DETAIL_ZOOM = 2  # a paused view of less than 1/2 of a screen is drawn again from the samples
MIN_SAMPLES_S = 3.0  # longer than a record takes to arrive


class LiveBand:
    """A stage that keeps the recent past of a stream. A screen holds `seconds` of it.

    `sweep_hz` is the range to show if the radio sweeps. Else the view follows the tuning.
    """

    live = True

    def __init__(
        self, tuning: Tuning, seconds: float, bins: int = FFT_SIZE, sweep_hz: Span | None = None
    ) -> None:
        self.seconds, self._sweep_hz, self._paused = seconds, sweep_hz, False
        self.sweeps = sweep_hz is not None
        self._waterfall = Waterfall(tuning, seconds, bins)
        self._samples = SampleScrollback(tuning, max(2 * seconds, MIN_SAMPLES_S))
        self.read, self.tiles = self._samples.read, Tiles(self._samples)
        self.signals = SignalList(LIVE_SIGNALS)

    def push(self, samples: Samples) -> list[Any]:
        """Take the stream's next samples."""
        return self._samples.push(samples) + self._waterfall.push(samples)

    def retune(self, change: Change = BREAK) -> list[Any]:
        """What was received stays at its own frequency."""
        return self._samples.retune(change) + self._waterfall.retune(change)

    @property
    def bins(self) -> int:
        """The FFT's size."""
        return self._waterfall.bins

    @bins.setter
    def bins(self, bins: int) -> None:
        self._waterfall.bins = check_fft_size(bins)

    @property
    def rate_hz(self) -> float:
        """The present sample rate."""
        return self._samples.tuning.rate_hz

    def span_s(self) -> Span:
        """From the oldest row to the newest."""
        return self._waterfall.span() or (0.0, 0.0)

    def span_hz(self) -> Span:
        """The band to show."""
        center_hz = self._samples.tuning.center_hz
        return self._sweep_hz or (center_hz - self.rate_hz / 2, center_hz + self.rate_hz / 2)

    def pause(self, on: bool) -> None:
        """While paused, the stream goes on, but nothing that was there at the pause is lost."""
        self._paused, self._paused_bins, self._paused_s = on, self.bins, self._samples.now_s
        self._waterfall.hold(on)
        self._samples.hold(on)
        self.tiles.forget()

    def pictures(self, start_s: float, stop_s: float) -> list[Picture]:
        """The waterfall of this span. Later pictures lie over earlier ones."""
        pictures = self._waterfall.within(start_s, stop_s)
        if self._paused and start_s < self._paused_s:
            zoomed = stop_s - start_s < self.seconds / DETAIL_ZOOM
            if zoomed or self.bins != self._paused_bins:
                pictures += self.tiles.pictures(start_s, stop_s, self.bins, self.rate_hz)
        return pictures


class RecordedBand:
    """A recording, of which any part can be shown. A screen holds `seconds` of it at first."""

    live = False

    def __init__(
        self, segments: Sequence[SeekableSegment], seconds: float, bins: int = FFT_SIZE
    ) -> None:
        self._segments, self.bins = segments, check_fft_size(bins)
        self._starts_s = [0.0, *accumulate(one.length / one.rate_hz for one in segments)]
        self.seconds = min(seconds, self._starts_s[-1])
        self.rate_hz = max(one.rate_hz for one in segments)
        self._span_hz = (
            min(one.center_hz - one.rate_hz / 2 for one in segments),
            max(one.center_hz + one.rate_hz / 2 for one in segments),
        )
        self.sweeps = len({one.center_hz for one in segments}) > 1
        self.signals, self.tiles = SignalList(RECORDED_SIGNALS), Tiles(self)
        self.played = 0.0  # the share of it that `events` has given

    def span_s(self) -> Span:
        """From its start to its end."""
        return 0.0, self._starts_s[-1]

    def span_hz(self) -> Span:
        """All that it was tuned to."""
        return self._span_hz

    def pause(self, on: bool) -> None:
        """A recording loses nothing."""

    def pictures(self, start_s: float, stop_s: float) -> list[Picture]:
        """The waterfall of this span, as far as it is ready. Later pictures lie over earlier."""
        return self.tiles.pictures(start_s, stop_s, self.bins, self.rate_hz)

    def read(self, start_s: float, stop_s: float, at_s: float | None = None) -> Excerpt | None:
        """What there is of this span, unbroken, around `at_s` (its middle by default)."""
        at_s = (start_s + stop_s) / 2 if at_s is None else at_s
        k = min(max(bisect(self._starts_s, at_s) - 1, 0), len(self._segments) - 1)
        segment, began_s = self._segments[k], self._starts_s[k]
        first, stop = (max(round((t - began_s) * segment.rate_hz), 0) for t in (start_s, stop_s))
        tuning = Tuning(segment.rate_hz, segment.center_hz, began_s + first / segment.rate_hz)
        samples = segment.read(first, stop - first)
        return Excerpt(samples, tuning) if len(samples) else None

    def events(self) -> Iterator[Event]:
        """The whole recording as a stream, for a scanner."""
        for segment, began_s in zip(self._segments, self._starts_s, strict=False):
            yield Change(segment.rate_hz, segment.center_hz)
            for first in range(0, segment.length, CHUNK_LEN):
                self.played = (began_s + first / segment.rate_hz) / self._starts_s[-1]
                yield segment.read(first, CHUNK_LEN)


Band = LiveBand | RecordedBand

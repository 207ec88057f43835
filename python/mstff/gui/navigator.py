"""Which part of a band is in view: following a stream, playing a recording, or paused."""

import time

from PyQt5.QtCore import QObject, Qt, pyqtSignal
from PyQt5.QtWidgets import QScrollBar

from mstff.gui.canvas import WaterfallView
from mstff.live.band import Band
from mstff.query import Span, band_of, time_of
from mstff.records import Record

BAR_STEPS = 1 << 24  # fine enough for a millisecond in an hour
MIN_BINS, MIN_SAMPLES = 16, 256  # in view at the closest zoom


class Navigator(QObject):
    """Moves `view` over `band`. `bar` scrolls in time, with the newest at its top."""

    played = pyqtSignal(bool)

    def __init__(self, band: Band, view: WaterfallView) -> None:
        super().__init__()
        self._band, self._view, self.bar = band, view, QScrollBar(Qt.Vertical)
        self.playing = view.following = band.live
        self._span_hz: Span = band.span_hz()
        self._ticked = time.monotonic()
        self._limits: dict[str, float] = {}
        view.setRange(xRange=self._span_hz, yRange=(0, band.seconds), padding=0)
        view.scrolled.connect(lambda: self.play(False))
        self.bar.actionTriggered.connect(self._on_bar)
        self.advance()

    def play(self, on: bool) -> None:
        """Follow a stream's newest row, or move through a recording in real time; or pause."""
        if on == self.playing:
            return
        start_s, stop_s = self._view.viewRange()[1]
        if on and not self._band.live and stop_s >= self._band.span_s()[1] - 1e-9:
            self._move_to(stop_s - start_s)
        self.playing, self._view.following = on, on and self._band.live
        self._band.pause(not on)
        self.played.emit(on)

    def zoom_out(self) -> None:
        """Show the whole band: a screen of a stream, or all of a recording."""
        stop_s = self._view.viewRange()[1][1]
        span_s = (stop_s - self._band.seconds, stop_s) if self._band.live else self._band.span_s()
        self._span_hz = self._band.span_hz()
        self._view.setRange(xRange=self._span_hz, yRange=span_s, padding=0)

    def reveal(self, signal: Record) -> None:
        """Bring a signal into view, if it is not and its rows are still held."""
        (low_hz, high_hz), (start_s, stop_s) = self._view.viewRange()
        (own_low, own_high), (own_start, own_stop) = band_of(signal), time_of(signal)
        if own_stop < self._band.span_s()[0]:
            return
        if own_stop < start_s or (own_start > stop_s and not self._view.following):
            self.play(False)
            middle_s = max(own_start, own_stop - (stop_s - start_s)) / 2 + own_stop / 2
            self._set_limits()
            self._move_to(middle_s + (stop_s - start_s) / 2)
        if own_high < low_hz or own_low > high_hz:
            self._view.translateBy(x=signal.center_hz - (low_hz + high_hz) / 2)

    def advance(self) -> None:
        """Move on to now. Call it for each frame."""
        before, self._ticked = self._ticked, time.monotonic()
        self._set_limits()
        oldest_s, newest_s = self._band.span_s()
        if self._view.following:
            self._move_to(newest_s)
            self._follow_tuning()
        elif self.playing:
            stop_s = self._view.viewRange()[1][1] + self._ticked - before
            self._move_to(min(stop_s, newest_s))
            self.play(stop_s < newest_s)
        if not self.bar.isSliderDown():
            start_s, stop_s = self._view.viewRange()[1]
            scale = BAR_STEPS / max(newest_s - oldest_s, stop_s - start_s)
            page = round((stop_s - start_s) * scale)
            self.bar.setRange(0, BAR_STEPS - page)
            self.bar.setPageStep(page)
            self.bar.setSingleStep(max(page // 10, 1))
            self.bar.setValue(round(min(max((newest_s - stop_s) * scale, 0), BAR_STEPS)))
            self._bar_top_s, self._bar_scale = newest_s, scale

    def _set_limits(self) -> None:
        band, (oldest_s, newest_s) = self._band, self._band.span_s()
        limits = {
            "yMin": min(oldest_s, newest_s - band.seconds),
            "yMax": newest_s,
            "minYRange": min(MIN_SAMPLES / band.rate_hz, band.seconds),
            "minXRange": MIN_BINS * band.rate_hz / band.bins,
        }
        if not band.live:
            limits["xMin"], limits["xMax"] = band.span_hz()
        if limits != self._limits:
            self._limits = limits
            self._view.setLimits(**limits)

    def _follow_tuning(self) -> None:
        """A zoom survives a retune while it still lies within the band."""
        if (span_hz := self._band.span_hz()) != self._span_hz:
            low_hz, high_hz = self._view.viewRange()[0]
            zoomed = high_hz - low_hz < 0.99 * (self._span_hz[1] - self._span_hz[0])
            self._span_hz = span_hz
            if not (zoomed and span_hz[0] <= low_hz and high_hz <= span_hz[1]):
                self._view.setXRange(*span_hz, padding=0)

    def _move_to(self, top_s: float) -> None:
        start_s, stop_s = self._view.viewRange()[1]
        if top_s != stop_s:
            self._view.setYRange(top_s - (stop_s - start_s), top_s, padding=0)

    def _on_bar(self) -> None:
        if self._band.live:
            self.play(False)
        self._move_to(self._bar_top_s - self.bar.sliderPosition() / self._bar_scale)

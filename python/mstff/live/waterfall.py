"""A picture of a band: the latest seconds of a stream, or all of a file."""

from typing import Any, NamedTuple

import numpy as np

from mstff.dsp.spectrogram import frame_powers
from mstff.dsp.types import Reals, Samples
from mstff.errors import InputError
from mstff.inference.tuning import BREAK, Change, Tuning

ROWS, BINS = 512, 1024
MAX_FRAMES_A_SECOND = 4096  # of a live stream; a faster one is sampled


class Picture(NamedTuple):
    power: Reals  # (rows, bins), on any scale, the oldest row first; 0 where nothing was heard
    start_s: float
    stop_s: float
    low_hz: float
    high_hz: float


class Waterfall:
    """`seconds` of history. With None, rows are merged in pairs whenever the picture is full."""

    def __init__(self, tuning: Tuning, seconds: float | None = None) -> None:
        if seconds is not None and not 0.01 <= seconds <= 86_400:
            raise InputError(f"a history of {seconds} s: give 0.01 to 86400")
        self._tuning, self._seconds, self._seen = tuning, seconds, 0
        self._left: Samples = np.empty(0, np.complex64)
        self._clear()

    def _clear(self) -> None:
        self._row_s = max((self._seconds or 0) / ROWS, BINS / self._tuning.rate_hz)
        self._sums, self._counts = np.zeros((ROWS, BINS)), np.zeros(ROWS)  # rings
        self._newest = 0

    def push(self, samples: Samples) -> list[Any]:
        first = (self._seen - len(self._left)) // BINS
        self._seen += len(samples)
        samples = np.concatenate([self._left, samples])
        whole = len(samples) // BINS
        self._left, rate_hz = samples[whole * BINS :], self._tuning.rate_hz
        step = int(rate_hz / BINS / MAX_FRAMES_A_SECOND) + 1 if self._seconds else 1
        chosen = np.arange(-first % step, whole, step)
        if len(chosen):
            frames = np.nan_to_num(
                samples[: whole * BINS].reshape(-1, BINS)[chosen], False, 0, 0, 0
            )
            gain = 1 / max(float(np.abs(frames.view(np.float32)).max()), 1e-30)
            times_s = self._tuning.start_s + (first + chosen + 0.5) * BINS / rate_hz
            self._add(frame_powers(frames.ravel(), BINS, gain), gain**-2, times_s)
        return []

    def _add(self, powers: Reals, scale: float, times_s: Reals) -> None:
        while self._seconds is None and times_s[-1] >= ROWS * self._row_s:
            for ring in (self._sums, self._counts):
                ring[: ROWS // 2], ring[ROWS // 2 :] = ring[::2] + ring[1::2], 0
            self._row_s, self._newest = 2 * self._row_s, self._newest // 2
        rows, firsts = np.unique((times_s / self._row_s).astype(int), return_index=True)
        for row, part in zip(rows.tolist(), np.split(powers, firsts[1:]), strict=True):
            stale = np.arange(max(self._newest, row - ROWS) + 1, row + 1) % ROWS
            self._sums[stale], self._counts[stale], self._newest = 0, 0, row
            self._sums[row % ROWS] += part.sum(axis=0, dtype=float) * scale
            self._counts[row % ROWS] += len(part)

    def retune(self, change: Change = BREAK) -> list[Any]:
        """What was heard moves with the axis, so that it stays at its true frequency."""
        before, self._tuning = self._tuning, self._tuning.after(self._seen, change)
        self._seen, self._left = 0, self._left[:0]
        shift = round((self._tuning.center_hz - before.center_hz) / before.rate_hz * BINS)
        if self._tuning.rate_hz != before.rate_hz or abs(shift) >= BINS:
            self._clear()
        elif shift:
            self._sums = np.pad(self._sums, [(0, 0), (BINS, BINS)])[:, BINS + shift :][
                :, :BINS
            ].copy()
        return []

    def picture(self) -> Picture:
        count = min(round(self._seconds / self._row_s), ROWS) if self._seconds else self._newest + 1
        rows = np.arange(self._newest + 1 - max(count, 1), self._newest + 1)
        gains = 1 / (np.maximum(self._counts, 1) * (self._sums[:, ::16].max() or 1))
        power = np.multiply(self._sums, gains[:, None], out=np.empty((ROWS, BINS), np.float32))
        rate_hz, center_hz = self._tuning.rate_hz, self._tuning.center_hz
        low_hz = center_hz - rate_hz * (0.5 + 0.5 / BINS)
        span_s = rows[0] * self._row_s, (rows[-1] + 1) * self._row_s
        return Picture(power[rows % ROWS], *span_s, low_hz, low_hz + rate_hz)

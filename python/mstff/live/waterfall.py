"""The rows of a waterfall: spectra of a stream, in dB against a full-scale tone."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from mstff.dsp.spectrogram import frame_powers
from mstff.dsp.types import Reals, Samples
from mstff.errors import InputError
from mstff.inference.tuning import BREAK, Change, Tuning
from mstff.live.scrollback import Scrollback

FFT_SIZES = tuple(1 << power for power in range(6, 16))
FFT_SIZE = 1024
SCREEN_ROWS = 512  # about one for each pixel
SCREENS = 16  # how far a user can scroll back
MAX_CELLS = 1 << 25  # 128 MiB, which is fewer screens above 4,096 bins
PICTURE_ROWS = 32  # few, since the newest picture is drawn afresh for each frame
MAX_FFT_RATE_HZ = 1 << 22  # samples transformed a second; a faster stream is sampled
HANN_BINS = 1.5  # the window's noise bandwidth
BLANK_DB = -1000.0  # where there are no samples, or only zeros


@dataclass(frozen=True, eq=False)
class Picture:
    """A part of a waterfall. Its rows share the span evenly, as its columns do the band."""

    power_db: Reals  # (rows, bins), the oldest row and the lowest frequency first
    start_s: float
    stop_s: float
    low_hz: float
    high_hz: float

    @property
    def size(self) -> int:
        return self.power_db.size

    @property
    def row_s(self) -> float:
        return (self.stop_s - self.start_s) / len(self.power_db)


def band_hz(tuning: Tuning, bins: int) -> tuple[float, float]:
    """The outer edges of an FFT's bins. The middle of bin `bins / 2` is the centre frequency."""
    low_hz = tuning.center_hz - tuning.rate_hz * (0.5 + 0.5 / bins)
    return low_hz, low_hz + tuning.rate_hz


def spectra(samples: Samples, bins: int, hop: int) -> Reals:
    """(frames, bins): the power of each whole frame, `hop` samples apart, on a scale on which a
    tone of amplitude 1 reads 1. Samples that are not finite count as 0."""
    if len(samples) < bins:
        return np.empty((0, bins))
    frames = np.array(sliding_window_view(samples, bins)[::hop]).ravel()
    parts = frames.view(np.float32)
    if not math.isfinite(peak := max(float(parts.max()), -float(parts.min()))):
        peak = float(np.abs(np.nan_to_num(parts, False, 0, 0, 0)).max())
    peak = max(peak, 1e-30)  # single precision could not square very large or small samples
    return np.multiply(
        frame_powers(frames, bins, 1 / peak), peak**2 * HANN_BINS / bins, dtype=float
    )


def in_db(power: Reals) -> Reals:
    """Powers in dB, as single-precision numbers. Zero becomes BLANK_DB."""
    return (10 * np.log10(np.maximum(power, 10 ** (BLANK_DB / 10)))).astype(np.float32)


def check_fft_size(bins: int) -> int:
    """`bins`, if it is one of FFT_SIZES."""
    if bins not in FFT_SIZES:
        raise InputError(f"an FFT of {bins}: give a power of two from 64 to {FFT_SIZES[-1]}")
    return int(bins)


class Waterfall(Scrollback[Picture]):
    """A stage that keeps the pictures of a stream, with SCREEN_ROWS rows to each `seconds`.

    Any thread may set `bins`, the FFT's size. Pictures keep the size and the tuning that they had.
    """

    def __init__(self, tuning: Tuning, seconds: float, bins: int = FFT_SIZE) -> None:
        if not 0.01 <= seconds <= 86_400:
            raise InputError(f"a history of {seconds} s: give 0.01 to 86400")
        super().__init__(MAX_CELLS, SCREENS * seconds)
        self._seconds, self.bins = seconds, check_fft_size(bins)
        self._begin(tuning)

    def _begin(self, tuning: Tuning) -> None:
        self._tuning, self._bins = tuning, self.bins
        row_len = tuning.rate_hz * self._seconds / SCREEN_ROWS
        least_hop = tuning.rate_hz * self._bins / MAX_FFT_RATE_HZ
        self._hop = math.ceil(max(min(self._bins, row_len), least_hop))
        self._row_frames = max(round(row_len / self._hop), 1)
        self._left: Samples = np.empty(0, np.complex64)
        self._seen = self._frames = 0
        self._sum = np.zeros(self._bins)

    def push(self, samples: Samples) -> list[Any]:
        """Add the rows that `samples` complete."""
        if self.bins != self._bins:
            self.retune()
        self._seen += len(samples)
        samples = np.concatenate([self._left, samples])
        samples = samples[self._frames * self._hop - (self._seen - len(samples)) :]
        powers = spectra(samples, self._bins, self._hop)
        self._left = samples[len(powers) * self._hop :]
        while len(powers):
            part = powers[: self._row_frames - self._frames % self._row_frames]
            self._sum += part.sum(axis=0)
            self._frames, powers = self._frames + len(part), powers[len(part) :]
            if not self._frames % self._row_frames:
                self._end_row()
        return []

    def _end_row(self) -> None:
        row = (self._frames // self._row_frames - 1) % PICTURE_ROWS
        if not row:
            self._rows = np.empty((PICTURE_ROWS, self._bins), np.float32)
        self._rows[row] = in_db(self._sum / self._row_frames)
        self._sum[:] = 0
        self._keep(self._rows[: row + 1], (row + 1) * self._row_frames)

    def _keep(self, rows: Reals, frames: int) -> None:
        # A frame stands for the `hop` samples about its middle.
        lead = max(self._bins - self._hop, 0) // 2
        ends = (k * self._hop + lead for k in (self._frames - frames, self._frames))
        start_s, stop_s = map(self._tuning.time_s, ends)
        self.add(Picture(rows, start_s, stop_s, *band_hz(self._tuning, self._bins)))

    def retune(self, change: Change = BREAK) -> list[Any]:
        """End the open row, however short."""
        tuning = self._tuning.after(self._seen, change)
        if frames := self._frames % self._row_frames:
            self._keep(in_db(self._sum / frames)[None], frames)
        self._begin(tuning)
        return []

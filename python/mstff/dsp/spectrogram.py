"""The time-frequency grid on which signals are found."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import scipy.fft

from mstff.dsp.types import Flags, Reals, Samples

BATCH = 1 << 15  # samples transformed at once, so that they stay in the cache


@dataclass(frozen=True)
class Grid:
    """A frame is one FFT. A row is the mean of a few frames."""

    bins: int
    frames_per_row: int
    max_gap_rows: int  # a longer silence ends a signal, however narrow
    step_rows: int  # rows between two searches
    span_rows: int  # a longer signal is reported in pieces

    @property
    def row_len(self) -> int:
        return self.bins * self.frames_per_row

    @classmethod
    def for_rate(cls, rate_hz: float) -> "Grid":
        bins = 1024 if rate_hz >= 1.5e6 else 512 if rate_hz >= 2e5 else 256
        frames = 8 if rate_hz > 12e6 else 4 if rate_hz >= 3e4 else 1
        row_len = bins * frames
        span = min(max(rate_hz, 16 * row_len), 1 << 23)
        step = min(max(0.06 * rate_hz, 1 << 16), span / 4)
        gap = min(0.4 * span, 1 << 18)
        return cls(bins, frames, *(int(samples / row_len) for samples in (gap, step, span)))


def dc_bins(bins: int) -> slice:
    """Where a receiver's DC offset shows."""
    return slice(bins // 2 - 1, bins // 2 + 2)


@cache
def _window(bins: int) -> Reals:
    """Hann, for I and Q in turn. Its alternating sign moves 0 Hz to the middle bin."""
    hann = np.hanning(bins + 1)[:-1]
    window = hann / np.linalg.norm(hann) * np.resize([1, -1], bins)
    return np.repeat(window, 2).astype(np.float32)


def frame_powers(samples: Samples, bins: int, gain: float = 1.0) -> Reals:
    """(frames, bins), lowest frequency first. White noise of power p reads p in every bin."""
    parts = samples.view(np.float32).reshape(-1, 2 * bins)
    window = _window(bins) * np.float32(gain)
    powers = np.empty((len(parts), bins), np.float32)
    step = BATCH // bins
    for first in range(0, len(parts), step):
        frames = (parts[first : first + step] * window).view(np.complex64)
        squares = scipy.fft.fft(frames, overwrite_x=True).view(np.float32)
        squares *= squares
        np.add(squares[:, ::2], squares[:, 1::2], out=powers[first : first + step])
    return powers


def clipped_rows(samples: Samples, row_len: int, peak: float) -> Flags:
    """The rows in which I or Q sits at `peak` more often than an unclipped tone would."""
    parts = samples.view(np.float32).reshape(-1, 2 * row_len)[:, :: row_len // 128 + 1]
    return (np.abs(parts) >= 0.999 * peak).mean(axis=1) > 0.08


def distortion(samples: Samples) -> float:
    """The share of power in harmonics, if these samples are a tone that hit the rails."""
    parts = np.abs(samples[:: len(samples) // 4096 | 1].copy().view(np.float32))
    peak = parts.max(initial=0)
    railed = (parts >= 0.98 * peak).sum() / max((parts >= 0.25 * peak).sum(), 1)
    # A sine that is clipped from this phase on, by its Fourier series.
    knee = np.pi / 2 * max(1 - railed, 1e-3)
    fundamental = 2 / np.pi**2 * (knee + np.sin(2 * knee) / 2) ** 2
    whole = (knee - np.sin(2 * knee) / 2) / np.pi + railed * np.sin(knee) ** 2
    return float(1 - fundamental / whole)

"""Spectrograms of one box, at resolutions that suit it."""

import math
from collections.abc import Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from mstff.detection.box import Box
from mstff.detection.stream import Stream
from mstff.dsp.channeliser import Subband
from mstff.dsp.downconversion import distortion
from mstff.dsp.spectrogram import frame_spectra
from mstff.dsp.types import Reals, Samples

Frequency = TypeVar("Frequency", float, np.ndarray)

MIN_BINS = 16
MIN_LEVELLED_S = 0.3  # over so long a box, the receiver's gain may change
MAX_OVERLAP = 2.5  # Blackman-Harris frames that overlap more add nothing new


class Patch(NamedTuple):
    """Power over time and frequency. Positions count samples; frequencies are cycles a sample."""

    power: Reals  # (frames, bins), per unit of frequency
    noise: Reals  # (bins,), likewise
    times: Reals  # of each frame's middle
    low: float  # the first bin's centre
    bin_width: float
    averaged: float  # the independent FFTs that each frame is worth
    spectra: Samples | None = None  # the complex values behind `power`

    @property
    def hop(self) -> float:
        return float(self.times[-1] - self.times[0]) / max(len(self.times) - 1, 1)

    def duty(self, low: int, high: int) -> float:
        """The share of the frames that hold the power between two bins."""
        trace = self.power[:, low:high].sum(axis=1, dtype=float)
        return float(trace.sum() ** 2 / (trace @ trace + 1e-300)) / len(trace)

    def frequency(self, edge: float) -> float:
        """That of the lower edge of a bin."""
        return self.low + (edge - 0.5) * self.bin_width

    def column(self, frequency: Frequency) -> Frequency:
        return (frequency - self.low) / self.bin_width


def coarse_patch(stream: Stream, box: Box) -> Patch:
    """A box of the burst search's own spectrogram."""
    grid = stream.grid
    rows, bins = grid.rows(box.start, box.stop), grid.columns(box.low, box.high)
    power, first = stream.rows[rows][:, bins], max(rows.start, stream.rows.start)
    noise = stream.floor.noise[bins] * stream.usual_gain(box.start, box.stop)
    times = np.arange(first + 0.5, first + len(power)) * grid.row_len
    return Patch(
        power, noise, times, bins.start / grid.bins - 0.5, 1 / grid.bins, grid.frames_per_row
    )


class Zoom:
    """A box's samples, down-converted. `erased` boxes read as no more than the steady power."""

    def __init__(self, stream: Stream, box: Box, erased: Sequence[Box] = ()) -> None:
        self._stream, self.box = stream, box
        self._erased = [e for e in erased if e.shared_len(box) > 0 and e.shared_band(box) > 0]
        self.rate_hz = stream.grid.rate_hz
        self._has_clicks = box.high - box.low == 1 and stream.has_clicks(box)
        self.is_clipped = stream.is_clipped(box)
        raw = stream.samples[box.start : box.stop]
        self.distortion = distortion(raw) if self.is_clipped else 0.0
        self._band = band = Subband.around(box.low, box.high, stream.crowded)
        self._first, last = band.index_at(box.start), band.index_at(box.stop)
        if band.rate == 1:  # no copy of the whole band
            self._samples = stream.samples[self._first : last]
            self._scale = stream.gain, stream.dc_offset
        else:
            self._samples = stream.channeliser.cut(band, self._first, last, stream.dc_offset)
            self._scale = band.rate**-0.5, 0j

    def __len__(self) -> int:
        return len(self._samples)

    def size_for(self, bin_width: float, min_frames: int, max_size: int) -> int:
        """The FFT size nearest to that bin width, of which `min_frames` fit end to end."""
        size = min(self._band.rate / bin_width, len(self) / min_frames, max_size)
        return max(2 ** round(math.log2(max(size, 1))), MIN_BINS)

    def patch(self, size: int, max_frames: int, erase: bool = False) -> Patch:
        """From up to `max_frames` FFTs of `size` points, spread evenly over the box."""
        band, box, room = self._band, self.box, len(self) - size
        count = min(int(MAX_OVERLAP * room / size) + 1, max_frames)
        starts = np.linspace(0, room, count).astype(int)
        bin_width = band.rate / size
        first, last = ((edge - band.center) / bin_width + size // 2 for edge in (box.low, box.high))
        bins = slice(max(math.floor(first), 0), min(math.ceil(last) + 1, size))
        blank = band.rate == 1 and self._has_clicks
        spectra = frame_spectra(self._samples, starts, size, *self._scale, blank)[:, bins]
        frequencies = band.center + (np.arange(bins.start, bins.stop) - size // 2) * bin_width
        times = (self._first + starts + size / 2) / band.rate
        power = np.square(spectra.real)
        power += np.square(spectra.imag)
        gain = self._stream.usual_gain(box.start, box.stop)
        if erase and box.stop - box.start > MIN_LEVELLED_S * self.rate_hz and not self.is_clipped:
            gains = self._stream.gains_at(times)
            if (gain := float(gains.mean())) > 1:
                power *= (gain / gains[:, None]).astype(np.float32)
        noise = self._stream.noise(frequencies) * gain
        patch = Patch(power, noise, times, frequencies[0], bin_width, 0.9, spectra)
        if erase and self._erased:
            self._erase(patch, frequencies, 0.45 / bin_width)
        return patch

    def _erase(self, patch: Patch, frequencies: Reals, reach: float) -> None:
        steady = np.maximum(self._stream.floor.steady, self._stream.shadow)
        level = np.interp((frequencies + 0.5) * len(steady), np.arange(len(steady)), steady)
        level = level.astype(np.float32)
        table = np.array([(e.start - reach, e.stop + reach, e.low, e.high) for e in self._erased])
        rows = np.searchsorted(patch.times, table[:, :2])
        bins = np.searchsorted(frequencies, table[:, 2:] + np.array([-4, 4]) * patch.bin_width)
        for first, last, low, high in np.hstack([rows, bins])[rows[:, 1] > rows[:, 0]].tolist():
            part = patch.power[first:last, low:high]
            np.minimum(part, level[low:high], out=part)

"""Short-time Fourier transforms. White noise of power p reads p in every bin of each."""

from functools import cache

import numpy as np

from mstff.dsp.fft import BATCH_LEN, batch_fft
from mstff.dsp.threads import in_halves
from mstff.dsp.types import Integers, Reals, Samples

HANN = (0.5, -0.5)
IMPULSE_LEVEL = 10.0  # times a frame's mean power, which noise tops once in 22,000 samples
MAX_IMPULSE_SHARE = 0.015  # of a frame; more are the pulses of a signal
BLACKMAN_HARRIS = (0.35875, -0.48829, 0.14128, -0.01168)  # sidelobes 92 dB down


def cosine_window(terms: tuple[float, ...], size: int) -> Reals:
    """A periodic window of `size` points, with these weights on its harmonics."""
    return np.cos(2 * np.pi * np.outer(np.arange(size) / size, range(len(terms)))) @ terms


@cache
def _window(terms: tuple[float, ...], bins: int) -> Reals:
    """For I and Q in turn. Its alternating sign moves 0 Hz to the middle bin."""
    window = cosine_window(terms, bins)
    window *= np.tile([1, -1], bins // 2) / np.linalg.norm(window)
    return np.repeat(window, 2).astype(np.float32)


def frame_powers(samples: Samples, bins: int, gain: float = 1.0, averaged: int = 1) -> Reals:
    """The power in Hann frames that do not overlap, as (rows, bins), lowest frequency first.

    Samples are multiplied by `gain` first. Each row is the mean of `averaged` frames.
    """
    parts = samples.view(np.float32).reshape(-1, 2 * bins)
    window = _window(HANN, bins) * np.float32(gain / averaged**0.5)
    powers = np.empty((len(parts) // averaged, bins), np.float32)
    step = max(BATCH_LEN // bins, 1)

    def transform(first: int) -> None:
        batch = parts[first : first + step]
        with batch_fft(bins, len(batch)) as fft:
            np.multiply(batch, window, out=fft.input.view(np.float32)[: len(batch)])
            spectra = fft(len(batch)).view(np.float32).reshape(-1, averaged, 2 * bins)
            squares = np.einsum("rak,rak->rk", spectra, spectra)
        np.add(squares[:, ::2], squares[:, 1::2], out=powers[first // averaged :][: len(squares)])

    in_halves(transform, range(0, len(parts), step), len(samples))
    return powers


def frame_spectra(
    samples: Samples,
    starts: Integers,
    bins: int,
    gain: float = 1.0,
    offset: complex = 0,
    blank: bool = False,
) -> Samples:
    """The complex spectra, (frames, bins), of Blackman-Harris frames that begin at `starts`.

    `offset` is taken from the samples, which are then multiplied by `gain`. With `blank`,
    impulses are set to zero.
    """
    window = _window(BLACKMAN_HARRIS, bins) * np.float32(gain)
    frames = np.lib.stride_tricks.sliding_window_view(samples, bins)
    spectra = np.empty((len(starts), bins), np.complex64)
    step = max(BATCH_LEN // bins, 1)

    def transform(first: int) -> None:
        batch = frames[starts[first : first + step]]
        if offset:
            batch -= np.complex64(offset)
        if blank:
            power = np.square(np.abs(batch) * np.float32(gain))
            peaks = power > IMPULSE_LEVEL * power.mean(axis=1, keepdims=True)
            batch[peaks & (peaks.mean(axis=1, keepdims=True) < MAX_IMPULSE_SHARE)] = 0
        with batch_fft(bins, count := len(batch)) as fft:
            np.multiply(batch.view(np.float32), window, out=fft.input.view(np.float32)[:count])
            spectra[first : first + step] = fft(count)

    in_halves(transform, range(0, len(starts), step), spectra.size)
    return spectra

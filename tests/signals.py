"""Test signals made with NumPy and SciPy alone, so that they owe nothing to the generator."""

import json

import numpy as np
from scipy import signal


def noise(length, seed=0):
    """Unit power."""
    parts = np.random.default_rng(seed).standard_normal(2 * length, np.float32)
    return parts.view(np.complex64) * np.float32(0.5**0.5)


def tone(length, frequency):
    return np.exp(2j * np.pi * frequency * np.arange(length))


def qpsk(length, sps=16, seed=1):
    """Root-raised-cosine pulses of roll-off 0.35, which hold 99% of their power in 1.167 / sps."""
    impulses = np.zeros(length, complex)
    impulses[::sps] = 1j ** np.random.default_rng(seed).integers(4, size=len(impulses[::sps]))
    edge = ((np.abs(np.fft.fftfreq(length)) * sps - 0.325) / 0.35).clip(0, 1)
    shaped = np.fft.ifft(np.fft.fft(impulses) * np.cos(np.pi / 2 * edge))
    return shaped / shaped.std()


def bits(length, sps, seed):
    return np.repeat(np.random.default_rng(seed).integers(2, size=length // sps + 1), sps)[:length]


def fsk(length, sps=40, index=2.0, seed=2):
    return np.exp(1j * np.pi * index / sps * np.cumsum(2 * bits(length, sps, seed) - 1))


def ook(length, sps=100, seed=3):
    """Pulse-width keyed."""
    widths = np.where(bits(length, 3 * sps, seed), 2 * sps, sps)
    return signal.lfilter(np.ones(8) / 8, 1, np.arange(length) % (3 * sps) < widths) + 0j


def chirps(length, width=0.1, period=10_000):
    return np.exp(2j * np.pi * width * np.cumsum(np.arange(length) / period % 1 - 0.5))


def scene(length, *bursts, seed=0):
    """Noise, and each burst as (samples, start, frequency, amplitude)."""
    samples = noise(length, seed)
    for burst, start, frequency, amplitude in bursts:
        samples[start : start + len(burst)] += amplitude * burst * tone(len(burst), frequency)
    return samples


def three_bursts():
    """At 1 MS/s: PSK at 200 kHz, FSK at -250 kHz, and ASK at 50 kHz up to the very last sample."""
    return scene(
        600_123,
        (qpsk(50_000), 30_000, 0.2, 4),
        (fsk(40_000), 250_000, -0.25, 4),
        (ook(59_800), 540_323, 0.05, 6),
    )


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]

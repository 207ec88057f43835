"""A short simulated recording, so that the example flowgraphs run with no file at hand."""

import numpy as np

from mstff.dsp.types import Samples
from mstff.simulation.waveforms import render

RATE_HZ, CENTER_HZ, LENGTH_S = 1e6, 433.92e6, 2.0
NOISE_DBFS, SNR_DB = -40, 22
BURSTS = (  # class, start and length in s, offset and width in Hz
    ("QPSK", 0.1, 0.12, 200e3, 90e3),
    ("GFSK", 0.45, 0.1, -250e3, 50e3),
    ("OOK", 0.8, 0.15, 50e3, 30e3),
    ("OFDM", 1.2, 0.1, -120e3, 160e3),
    ("NBFM", 1.4, 0.4, 380e3, 14e3),
)


def example_band() -> Samples:
    """BURSTS in white noise: LENGTH_S at RATE_HZ, the same each time."""
    rng = np.random.default_rng(6)
    parts = rng.standard_normal(2 * round(LENGTH_S * RATE_HZ), np.float32)
    band = parts.view(np.complex64) * np.float32(0.5**0.5)
    for label, start_s, length_s, offset_hz, width_hz in BURSTS:
        burst = render(label, round(length_s * RATE_HZ), rng, width_hz / RATE_HZ)
        carrier = np.exp(2j * np.pi * offset_hz / RATE_HZ * np.arange(len(burst)))
        amplitude = (10 ** (SNR_DB / 10) * width_hz / RATE_HZ) ** 0.5
        band[round(start_s * RATE_HZ) :][: len(burst)] += amplitude * burst * carrier
    return band * np.float32(10 ** (NOISE_DBFS / 20))

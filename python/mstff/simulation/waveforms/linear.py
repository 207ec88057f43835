"""PSK, QAM and PAM."""

from typing import Literal

import numpy as np
from gnuradio import digital
from gnuradio.filter import firdes, interp_fir_filter_ccf

from mstff.dsp.types import Reals, Samples
from mstff.simulation import constellations, payloads
from mstff.simulation.distributions import pick
from mstff.simulation.waveforms.chain import run_chain

POINTS = {
    "PAM4": [constellations.pam(4)],
    "BPSK": [np.array(digital.constellation_bpsk().points())],
    "QPSK": [constellations.psk(4)],
    "OQPSK": [constellations.qam(4)],
    "PI4DQPSK": [constellations.psk(4)],
    "8PSK": [constellations.psk(8)],
    "QAM16": [constellations.qam(16)],
    "QAM64": [constellations.qam(64)],
    "APSK": [constellations.apsk(16), constellations.apsk(32)],
}
Pulse = Literal["root", "raised", "rectangular"]


def pulse_taps(pulse: Pulse, sps: int, rolloff: float) -> Reals:
    if pulse == "rectangular":
        return np.ones(sps)
    root = np.array(firdes.root_raised_cosine(sps, sps, 1, rolloff, 16 * sps + 1))
    return root if pulse == "root" else np.convolve(root, root) / sps


def modulate(label: str, points: Samples, taps: Reals, sps: int) -> Samples:
    """Shape a sequence of constellation points, with the stagger or rotation of its class."""
    if label == "PI4DQPSK":
        points = np.cumprod(points.astype(complex) * np.exp(0.25j * np.pi)).astype(np.complex64)
    samples = run_chain(points, interp_fir_filter_ccf(sps, taps.tolist()))
    if label == "OQPSK":
        samples.imag = np.roll(samples.imag, sps // 2)
    return samples


def draw(label: str, rng: np.random.Generator, length: int) -> Samples:
    shares: dict[Pulse, float] = {"root": 0.7, "raised": 0.12, "rectangular": 0.18}
    pulse = pick(rng, shares)
    sps = 2 * int(rng.integers(2, 13)) if pulse == "rectangular" else 4
    taps = pulse_taps(pulse, sps, rng.uniform(0.1, 0.55) if rng.random() < 0.85 else rng.random())
    if pulse == "rectangular" and rng.random() < 0.6:  # edges rounded by the transmitter's filter
        taps = np.convolve(taps, np.hanning(rng.integers(4, sps + 3)))
    points = POINTS[label][rng.integers(len(POINTS[label]))]
    data = payloads.symbols(rng, length // sps + 1, len(points), plain=0.7)
    return modulate(label, points[data].astype(np.complex64), taps, sps)

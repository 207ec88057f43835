"""PSK, QAM and PAM."""

from typing import Literal

import numpy as np
from gnuradio import digital
from gnuradio.filter import firdes, interp_fir_filter_ccf

from mstff.dsp.types import Reals, Samples
from mstff.simulation import constellations, payloads
from mstff.simulation.distributions import Chance, Count, Uniform, pick
from mstff.simulation.waveforms.chain import Waveform, run_chain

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
PULSES: dict[Pulse, float] = {"root": 0.7, "raised": 0.12, "rectangular": 0.18}
SHAPED_SPS, HALF_RECTANGULAR_SPS, COSINE_SPS = 4, Count(2, 12), Count(5, 9)
ROLLOFFS = {Uniform(0.1, 0.55): 0.85, Uniform(0, 1): 0.15}
ROUNDED = Chance(0.6)  # a transmitter's filter rounds a rectangular pulse's edges
RANDOM_DATA = 0.7  # the rest is framed as packets
STYLES = {
    "BPSK": {"plain": 6, "cosine": 1.5, "spread": 1, "carrier": 1.5},
    "QPSK": {"plain": 8, "cosine": 0.7, "spread": 0.7},
}
"""Cosine is PSK31's pulse; spread is direct sequence; carrier is a spacecraft's biphase PM."""
IDLE = Uniform(0, 0.7)  # the share of PSK31's symbols that are idle reversals
CODE_LENS = {11: 2, 15: 1, 31: 1, 63: 1}  # chips
PM_INDEX_RAD = Uniform(0.9, 1.4)  # under a right angle, which leaves a residual carrier


def pulse_taps(pulse: Pulse, sps: int, rolloff: float) -> Reals:
    """A rectangular, raised-cosine or root-raised-cosine pulse, at `sps` samples a symbol."""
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


def draw(label: str, rng: np.random.Generator, length: int) -> Waveform:
    """At least `length` samples of one of the classes in `POINTS`."""
    style = pick(rng, STYLES.get(label, {"plain": 1}))
    pulse = "rectangular" if style == "carrier" and ROUNDED(rng) else pick(rng, PULSES)
    sps = 2 * HALF_RECTANGULAR_SPS(rng) if pulse == "rectangular" else SHAPED_SPS
    rolloff = pick(rng, ROLLOFFS)(rng)
    taps = pulse_taps(pulse, sps, rolloff)
    if style == "cosine":
        sps = COSINE_SPS(rng)
        taps = np.hanning(2 * sps + 1)
    elif pulse == "rectangular" and ROUNDED(rng):
        taps = np.convolve(taps, np.hanning(rng.integers(4, sps + 3)))
    points = POINTS[label][rng.integers(len(POINTS[label]))]
    data = payloads.symbols(rng, length // sps + 1, len(points), RANDOM_DATA)
    symbols = points[data]
    if style == "cosine":
        turns = rng.choice(points / points[0], len(data)).astype(complex)
        symbols = np.cumprod(np.where(rng.random(len(data)) < IDLE(rng), -1, turns))
    elif style == "spread":
        code = rng.choice([-1, 1], pick(rng, CODE_LENS))
        symbols = np.kron(symbols[: len(symbols) // len(code) + 1], code)
    elif style == "carrier":
        chips = 2 * payloads.manchester(data)[: len(data)] - 1
        symbols = np.exp(1j * PM_INDEX_RAD(rng) * chips)
    parameters = {"symbol_rate_hz": 1 / sps, "order": len(points)}
    if style != "cosine" and pulse != "rectangular":
        parameters["rolloff"] = rolloff
    return Waveform(modulate(label, symbols.astype(np.complex64), taps, sps), parameters)

"""OFDM and chirps."""

import numpy as np
from gnuradio import analog, digital, fft

from mstff.dsp.types import Samples
from mstff.simulation import constellations, payloads
from mstff.simulation.distributions import Chance, Count, pick
from mstff.simulation.waveforms.chain import Waveform, run_chain

CARRIERS = {24: 0.5, 53: 2, 73: 2, 128: 1, 256: 1, 600: 1, 1200: 1}
MIN_OVERSAMPLING = 2.3  # of the FFT's length over the carriers
PREFIX_DIVISORS = {4: 2, 8: 1, 14: 2, 32: 1}
QAM_ORDERS = {4: 1.5, 16: 1, 64: 1}
SINGLE_CARRIER = Chance(0.16)  # SC-FDMA, as in a phone's uplink
UPLINK_CARRIERS = {12: 0.5, 36: 1, 72: 2, 120: 2, 300: 1.5, 600: 0.5}
UPLINK_PREFIX_DIVISOR = 14
CHIRP_OVERSAMPLING, SPREADING_FACTOR = 4, Count(6, 12)


def ofdm(grid: Samples, fft_len: int, prefix_len: int) -> Samples:
    """Send (symbols, carriers) on the middle carriers, each symbol behind a cyclic prefix."""
    left = fft_len // 2 - grid.shape[1] // 2
    padded = np.pad(grid, ((0, 0), (left, fft_len - left - grid.shape[1])))
    prefixer = digital.ofdm_cyclic_prefixer(fft_len, fft_len + prefix_len)
    return run_chain(padded, fft.fft_vcc(fft_len, False, [], True), prefixer)


def draw_ofdm(rng: np.random.Generator, length: int) -> Waveform:
    """At least `length` samples of OFDM, or of SC-FDMA."""
    uplink = SINGLE_CARRIER(rng)
    carriers = pick(rng, UPLINK_CARRIERS if uplink else CARRIERS)
    fft_len = 2 ** int(np.ceil(np.log2(MIN_OVERSAMPLING * carriers)))
    prefix_len = fft_len // (UPLINK_PREFIX_DIVISOR if uplink else pick(rng, PREFIX_DIVISORS))
    fill = payloads.uplink_grid if uplink else payloads.resource_grid
    grid = fill(rng, length // fft_len + 16, carriers, constellations.qam(pick(rng, QAM_ORDERS)))
    samples = ofdm(grid, fft_len, prefix_len)
    parameters = {
        "symbol_rate_hz": 1 / (fft_len + prefix_len),
        "subcarrier_spacing_hz": 1 / fft_len,
        "prefix_share": prefix_len / fft_len,
        "dft_spread": uplink,
    }
    return Waveform(samples[rng.integers(len(samples) - length) :], parameters)


def draw_lora(rng: np.random.Generator, length: int) -> Waveform:
    """`length` samples of LoRa-like chirps."""
    factor = SPREADING_FACTOR(rng)
    symbol_len = 2**factor * CHIRP_OVERSAMPLING
    sweeps = payloads.chirp_sweeps(rng, length // symbol_len + 2, 2**factor, CHIRP_OVERSAMPLING)
    modulator = analog.frequency_modulator_fc(2 * np.pi / CHIRP_OVERSAMPLING)
    samples = run_chain(sweeps[rng.integers(symbol_len) :][:length], modulator)
    rates = {"symbol_rate_hz": 1 / symbol_len, "sweep_hz": 1 / CHIRP_OVERSAMPLING}
    return Waveform(samples, {**rates, "spreading_factor": factor})

"""OFDM and chirps."""

import numpy as np
from gnuradio import analog, digital, fft

from mstff.dsp.types import Samples
from mstff.simulation import constellations, payloads
from mstff.simulation.distributions import pick
from mstff.simulation.waveforms.chain import run_chain

CHIRP_OVERSAMPLING = 4


def ofdm(grid: Samples, fft_len: int, prefix_len: int) -> Samples:
    """Send (symbols, carriers) on the middle carriers, each symbol behind a cyclic prefix."""
    left = fft_len // 2 - grid.shape[1] // 2
    padded = np.pad(grid, ((0, 0), (left, fft_len - left - grid.shape[1])))
    prefixer = digital.ofdm_cyclic_prefixer(fft_len, fft_len + prefix_len)
    return run_chain(padded, fft.fft_vcc(fft_len, False, [], True), prefixer)


def draw_ofdm(rng: np.random.Generator, length: int) -> Samples:
    carriers = pick(rng, {24: 0.5, 53: 2, 73: 2, 128: 1, 256: 1, 600: 1, 1200: 1})
    fft_len = 2 ** int(np.ceil(np.log2(2.3 * carriers)))
    points = constellations.qam(int(rng.choice([4, 16, 64])))
    grid = payloads.resource_grid(rng, length // fft_len + 16, carriers, points)
    samples = ofdm(grid, fft_len, fft_len // int(rng.choice([4, 4, 8, 14, 14, 32])))
    return samples[rng.integers(len(samples) - length) :]


def draw_lora(rng: np.random.Generator, length: int) -> Samples:
    chips = 2 ** int(rng.integers(6, 13))
    symbol_len = chips * CHIRP_OVERSAMPLING
    sweeps = payloads.chirp_sweeps(rng, length // symbol_len + 2, chips, CHIRP_OVERSAMPLING)
    modulator = analog.frequency_modulator_fc(2 * np.pi / CHIRP_OVERSAMPLING)
    return run_chain(sweeps[rng.integers(symbol_len) :][:length], modulator)

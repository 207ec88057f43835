"""Frequency-shift and on-off keying."""

import numpy as np
from gnuradio import analog, blocks
from gnuradio.filter import firdes, interp_fir_filter_fff

from mstff.dsp.types import Integers, Reals, Samples
from mstff.simulation import payloads
from mstff.simulation.distributions import log_uniform, pick
from mstff.simulation.waveforms.chain import run_chain
from mstff.simulation.waveforms.linear import pulse_taps

FSK_CLASSES = ("2FSK", "GFSK", "CPFSK", "4FSK", "MFSK")


def gaussian_taps(sps: int, bt: float) -> Reals:
    return np.convolve(firdes.gaussian(1, sps, bt, 6 * sps), np.ones(sps))


def fsk(data: Integers, order: int, index: float, taps: Reals, sps: int) -> Samples:
    """Continuous-phase FSK whose neighbouring tones lie `index` symbol rates apart."""
    shaper = interp_fir_filter_fff(sps, (taps * sps / taps.sum()).tolist())
    modulator = analog.frequency_modulator_fc(np.pi * index / sps)
    return run_chain(2.0 * data - (order - 1), shaper, modulator)


def draw_fsk(label: str, rng: np.random.Generator, length: int) -> Samples:
    order, shape = 2, "rectangular"
    if label == "CPFSK":
        index = 0.5
    elif label == "GFSK":
        index, shape = pick(rng, {0.5: 1, log_uniform(rng, 0.15, 1.2): 2}), "gaussian"
    elif label == "2FSK":
        index = pick(rng, {rng.uniform(0.3, 0.4): 1, 1.0: 1, log_uniform(rng, 0.65, 6): 6})
        index = index if rng.random() < 0.7 else log_uniform(rng, 6, 30)
        shape = "gaussian" if index > 1.5 and rng.random() < 0.3 else shape
    else:
        order = 4 if label == "4FSK" else int(rng.choice([8, 16]))
        shape = pick(rng, {"rectangular": 1, "gaussian": 1, "root": 1.5 if order == 4 else 0})
        narrow = shape == "root"  # land mobile radio: P25, DMR, NXDN
        index = rng.uniform(0.22, 0.35) if narrow else log_uniform(rng, 0.15, 3)
    sps = int(np.ceil(rng.uniform(4, 5.5) * ((order - 1) * index + 0.8)))
    if shape == "gaussian":
        taps = gaussian_taps(sps, rng.uniform(0.15, 0.7))
    else:
        taps = pulse_taps("root" if shape == "root" else "rectangular", sps, 0.2)
    count = length // sps + 1
    data = payloads.symbols(rng, count, order, plain=0.35 if order == 2 else 0.7)
    if label == "2FSK" and rng.random() < 0.12:  # a remote's pulse code, keyed in frequency
        data = payloads.pulse_code(rng, count).astype(int)
    samples = fsk(data, order, index, taps, sps)
    if label == "2FSK" and index > 1.5 and rng.random() < 0.1:  # two oscillators, switched
        samples *= np.repeat(np.exp(2j * np.pi * rng.random(count)), sps)[: len(samples)]
    return samples


def ook(chips: Reals, sps: int, edge: int) -> Samples:
    """Key a carrier, with edges that take `edge` samples to rise."""
    taps = np.convolve(np.ones(sps), np.hanning(edge + 2)[1:-1])
    return run_chain(chips, interp_fir_filter_fff(sps, taps.tolist()), blocks.float_to_complex())


def draw_ook(rng: np.random.Generator, length: int) -> Samples:
    sps = int(log_uniform(rng, 3, 200))
    chips = payloads.pulse_code(rng, length // sps + 1)
    depth = 1.0 if rng.random() < 0.85 else rng.uniform(0.7, 1)
    samples = ook(1 - depth + depth * chips, sps, max(1, int(sps * log_uniform(rng, 0.01, 0.9))))
    # Cheap transmitters key the oscillator itself: each pulse starts at a new phase, and settles.
    on = np.abs(samples) > (1.02 - depth) * np.abs(samples).max()
    starts = np.diff(on.astype(int), prepend=0) > 0
    position = np.arange(len(samples))
    age = position - np.maximum.accumulate(position * starts)
    settling = np.exp(-age / (sps * log_uniform(rng, 0.1, 2)))
    if depth == 1 and rng.random() < 0.5:
        phases = rng.uniform(0, 2 * np.pi, starts.sum() + 1)[np.cumsum(starts)]
        samples *= np.exp(1j * (phases + rng.normal() * log_uniform(rng, 0.1, 5) * settling))
    if rng.random() < 0.3:
        samples *= 1 + rng.uniform(-0.4, 0.6) * settling
    return samples

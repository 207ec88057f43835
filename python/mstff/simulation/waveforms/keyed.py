"""Frequency-shift keying."""

import numpy as np
from gnuradio import analog
from gnuradio.filter import firdes, interp_fir_filter_fff

from mstff.dsp.types import Integers, Reals, Samples
from mstff.simulation import payloads
from mstff.simulation.distributions import Chance, Distribution, LogUniform, Uniform, pick
from mstff.simulation.waveforms.chain import Waveform, run_chain
from mstff.simulation.waveforms.linear import pulse_taps

MSK, ORTHOGONAL = Uniform(0.5, 0.5), Uniform(1, 1)
LAND_MOBILE = Uniform(0.22, 0.35)  # P25, DMR, NXDN and dPMR
KINDS: dict[str, dict[tuple[str, Distribution], float]] = {
    "2FSK": {
        ("rectangular", Uniform(0.3, 0.4)): 0.8,
        ("rectangular", ORTHOGONAL): 1,
        ("rectangular", LogUniform(0.65, 6)): 4.5,
        ("rectangular", LogUniform(6, 30)): 2,
        ("gaussian", LogUniform(1.5, 30)): 1.7,
    },
    "GFSK": {("gaussian", MSK): 1, ("gaussian", LogUniform(0.15, 1.2)): 2},
    "CPFSK": {("rectangular", MSK): 1},
    "4FSK": {
        ("root", LAND_MOBILE): 2,
        ("raised", LAND_MOBILE): 1.2,  # C4FM
        ("held", LAND_MOBILE): 0.6,  # the same, on symbols that are held and not impulses
        ("gaussian", LAND_MOBILE): 0.7,
        ("gaussian", LogUniform(0.15, 4)): 0.8,
        ("rectangular", LogUniform(0.15, 4)): 1.3,
    },
    "MFSK": {
        ("rectangular", ORTHOGONAL): 1.5,
        ("rectangular", LogUniform(0.15, 3)): 1.5,
        ("gaussian", LogUniform(0.15, 3)): 1,
    },
}
"""For each class, the weight of each pulse shape and modulation index."""
FSK_CLASSES = tuple(KINDS)
ORDERS = {"4FSK": {4: 1.0}, "MFSK": {8: 5.0, 16: 3.0, 32: 0.5}}
OVERSAMPLING = Uniform(4, 5.5)  # samples for each 1 / (Carson's bandwidth)
GAUSSIAN_BT = Uniform(0.2, 0.7)
LAND_MOBILE_ROLLOFF = 0.2
SETTLES = Chance(0.4)  # a synthesiser's loop takes time to reach each tone, and may ring
SETTLING_SYMBOLS, RINGING_RAD = LogUniform(0.03, 0.35), Uniform(0, 1.5)
RANDOM_BITS, RANDOM_SYMBOLS = 0.35, 0.6  # the rest is framed as packets
PULSE_CODED = Chance(0.12)  # a remote's pulse code, keyed in frequency
TWO_OSCILLATORS, MIN_SWITCHED_INDEX = Chance(0.1), 1.5  # switched, so that the phase jumps


def gaussian_taps(sps: int, bt: float) -> Reals:
    """A held symbol of `sps` samples through a Gaussian filter of this bandwidth-time product."""
    return np.convolve(firdes.gaussian(1, sps, bt, 6 * sps), np.ones(sps))


def fsk(data: Integers, order: int, index: float, taps: Reals, sps: int) -> Samples:
    """Continuous-phase FSK whose neighbouring tones lie `index` symbol rates apart."""
    shaper = interp_fir_filter_fff(sps, (taps * sps / taps.sum()).tolist())
    modulator = analog.frequency_modulator_fc(np.pi * index / sps)
    return run_chain(2.0 * data - (order - 1), shaper, modulator)


def draw_fsk(label: str, rng: np.random.Generator, length: int) -> Waveform:
    """At least `length` samples of one of `FSK_CLASSES`."""
    order, (shape, indices) = pick(rng, ORDERS.get(label, {2: 1})), pick(rng, KINDS[label])
    index = indices(rng)
    sps = int(np.ceil(OVERSAMPLING(rng) * ((order - 1) * index + 0.8)))
    taps = _frequency_pulse(rng, shape, sps)
    if shape == "rectangular" and label != "CPFSK" and SETTLES(rng):
        age = np.arange(4 * sps) / (sps * SETTLING_SYMBOLS(rng))
        taps = np.convolve(taps, np.exp(-age) * np.cos(RINGING_RAD(rng) * age))
    count = length // sps + 1
    data = payloads.symbols(rng, count, order, RANDOM_BITS if order == 2 else RANDOM_SYMBOLS)
    if label == "2FSK" and PULSE_CODED(rng):
        data = payloads.pulse_code(rng, count).astype(int)
    samples = fsk(data, order, index, taps, sps)
    if label == "2FSK" and index > MIN_SWITCHED_INDEX and TWO_OSCILLATORS(rng):
        samples *= np.repeat(np.exp(2j * np.pi * rng.random(count)), sps)[: len(samples)]
    spacing = {"tone_spacing_hz": index / sps, "deviation_hz": (order - 1) / 2 * index / sps}
    return Waveform(samples, {"symbol_rate_hz": 1 / sps, "order": order, **spacing})


def _frequency_pulse(rng: np.random.Generator, shape: str, sps: int) -> Reals:
    if shape == "gaussian":
        return gaussian_taps(sps, GAUSSIAN_BT(rng))
    if shape == "rectangular":
        return np.ones(sps)
    taps = pulse_taps("root" if shape == "root" else "raised", sps, LAND_MOBILE_ROLLOFF)
    return np.convolve(taps, np.ones(sps)) if shape == "held" else taps

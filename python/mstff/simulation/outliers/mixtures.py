"""Outliers far from any one class: sums and products of known signals, noises and loops."""

import numpy as np

from mstff.simulation.distributions import EVEN_ODDS, Chance, Count, LogUniform, Uniform, pick
from mstff.simulation.outliers import parts
from mstff.simulation.outliers.parts import FINE_SNR_DB, REACH, Known, Outlier

LINEAR = ("BPSK", "QPSK", "8PSK", "QAM16", "PAM4")
ANGULAR = ("2FSK", "GFSK", "4FSK", "MFSK", "NBFM", "WBFM", "LORA")
SECOND_LEVEL = Uniform(0.6, 1)  # a signal under a known one is 13 dB weaker, or more
SECOND_OFFSET = Uniform(0.02, 0.14)
MIXED_LEN = 600

PRODUCTS = {"amplitude": 2, "wobble": 1.5, "known": 1.5}
AMPLITUDE_STEP = LogUniform(6, 100)  # far faster than fading, or than time slots
AMPLITUDE_OFFSET = Uniform(0.3, 1.1)  # under a message within ±1
WOBBLE_STEP, WOBBLE, NARROWED = LogUniform(40, 400), Uniform(0.05, 0.1), Uniform(0.15, 0.5)

TEXTURES = {"mottled": 2, "peaked": 2, "impulsive": 1.5, "chaotic": 1.5}
BANDS, SWELL_STEP, SWELL_NEPER = Count(1, 5), LogUniform(20, 200), Uniform(1, 2)
PEAK_SHAPE, PEAK_WIDTH = Uniform(0.8, 2), Uniform(0.03, 0.07)  # OFDM and noise are flat
IMPULSE_RATE = LogUniform(0.005, 0.06)  # in each sample
MAP_ORDER, MAP_LEN = Count(2, 4), 512  # of Chebyshev's chaotic map, and of each run of it

LOOP_LEN, LOOP_STEP = LogUniform(24, 500), LogUniform(5, 60)
LOOP_GAPS, LOOP_GAP, MIN_LOOPS = Chance(0.5), Uniform(0.3, 3), 3


def summed(rng: np.random.Generator, length: int, known: Known) -> Outlier:
    """Two signals of like strength that overlap. One has a steady envelope, or it is like QAM."""
    shift = parts.phasor(SECOND_OFFSET(rng) / 2 * np.arange(length))
    first, second = known(ANGULAR, length), known(LINEAR + ANGULAR, length)
    return Outlier(first * shift + SECOND_LEVEL(rng) * second / shift, "", FINE_SNR_DB, MIXED_LEN)


def multiplied(rng: np.random.Generator, length: int, known: Known) -> Outlier:
    """A known signal under a second, unrelated modulation."""
    kind = pick(rng, PRODUCTS)
    if kind == "amplitude":
        level = parts.curve(rng, length, AMPLITUDE_STEP(rng)) + AMPLITUDE_OFFSET(rng)
        return Outlier(known(ANGULAR, length) * level, "", FINE_SNR_DB, MIXED_LEN)
    narrow = parts.narrowed(known, LINEAR, length, NARROWED(rng))
    if kind == "known":
        return Outlier(narrow * known(ANGULAR, length), "", FINE_SNR_DB, MIXED_LEN)
    carrier = parts.turning(WOBBLE(rng) * parts.curve(rng, length, WOBBLE_STEP(rng)))
    return Outlier(narrow * carrier, "", FINE_SNR_DB, 2 * MIXED_LEN)


def textured(rng: np.random.Generator, length: int, known: Known) -> Outlier:
    """Noise that is not flat, steady and Gaussian, as OFDM and a receiver's own noise are."""
    kind, white = pick(rng, TEXTURES), parts.noise(rng, length)
    if kind == "mottled":
        count, step = BANDS(rng), SWELL_STEP(rng)
        samples = np.zeros(length, np.complex64)
        for center in (np.arange(count) - (count - 1) / 2) * 2 * REACH / count:
            band = parts.band_limited(parts.noise(rng, length), 1.3 * REACH / count)
            swell = np.exp(SWELL_NEPER(rng) * parts.curve(rng, length, step))
            samples += band * parts.phasor(center * np.arange(length)) * swell
    elif kind == "peaked":
        width, shape = PEAK_WIDTH(rng), PEAK_SHAPE(rng)
        samples = parts.filtered(white, lambda f: np.exp(-(np.abs(f / width) ** shape)))
    elif kind == "impulsive":
        samples = parts.band_limited(white * (rng.random(length) < IMPULSE_RATE(rng)))
    else:
        taps, sps = parts.usual_pulse(rng)
        order, values = MAP_ORDER(rng), [rng.uniform(-1, 1, 2 * (length // sps // MAP_LEN + 1))]
        for _ in range(min(length // sps, MAP_LEN)):
            values.append(np.cos(order * np.arccos(values[-1])))
        real, imaginary = np.transpose(values).reshape(2, -1)
        samples = parts.shaped(real + 1j * imaginary * EVEN_ODDS(rng), taps, sps, length)
    return Outlier(samples, "", FINE_SNR_DB, MIXED_LEN)


def looped(rng: np.random.Generator, length: int, known: Known) -> Outlier:
    """A short stretch of noise over and over, or a wandering tone with gaps."""
    pattern, gaps = parts.noise(rng, int(LOOP_LEN(rng))), LOOP_GAPS(rng)
    if gaps and EVEN_ODDS(rng):  # without gaps, it is FM with tones
        pattern = parts.turning(REACH * parts.curve(rng, len(pattern), LOOP_STEP(rng)))
    pattern = np.pad(pattern, (0, int(len(pattern) * LOOP_GAP(rng)) * gaps))
    samples = parts.band_limited(np.resize(pattern, length))
    return Outlier(samples, min_len=max(MIN_LOOPS * len(pattern), parts.MIN_LEN))

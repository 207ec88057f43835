"""Modulations that are in use, but of no class, and that no shipped model learns from.

They measure open-set recognition: how often a model says `unknown` to what it never saw. Keep them
out of training and of the choice of thresholds. Each maker takes a generator and a length in
samples, and gives a waveform about as wide as a bank's.
"""

from collections.abc import Callable

import numpy as np
from scipy import fft, signal

from mstff.dsp.types import Reals, Samples
from mstff.formats.bank import Bank, quantise
from mstff.simulation import audio
from mstff.simulation.distributions import log_uniform

SPS = 4  # samples a symbol, which makes a keyed signal a quarter of the rate wide


def _passed(x: np.ndarray, low: float, high: float, skirt: float) -> Samples:
    """Keep `low` to `high` cycles a sample, with raised-cosine skirts, and centre that band."""
    frequency = fft.fftfreq(len(x))
    inside = np.minimum(frequency - low, high - frequency) / skirt + 0.5
    spectrum = fft.fft(x) * np.sin(np.pi / 2 * inside.clip(0, 1))
    return fft.ifft(np.roll(spectrum, -round((low + high) / 2 * len(x))))


def _impulses(symbols: np.ndarray, length: int, sps: int) -> Samples:
    x = np.zeros(length, complex)
    x[::sps] = np.resize(symbols, len(x[::sps]))
    return x


def _fm(frequency: Reals) -> Samples:
    return np.exp(2j * np.pi * np.cumsum(frequency, axis=-1))


def vsb8(rng: np.random.Generator, length: int) -> Samples:
    """Digital television's eight levels on a vestigial sideband, with a pilot."""
    levels = 2.0 * rng.integers(8, size=length) - 7 + 1.25
    return _passed(_impulses(levels, length, 2), 0, 0.25, 0.03)


def analogue_television(rng: np.random.Generator, length: int) -> Samples:
    """Lines of a picture between sync pulses, on a vestigial sideband."""
    line = int(rng.uniform(300, 1300))
    picture = np.resize(np.tanh(audio.hiss(rng, line, 1.0)), length) + rng.normal(0, 0.1, length)
    place = np.arange(length) % line / line
    level = np.select([place < 0.075, place < 0.18], [1, 0.75], 0.42 + 0.25 * picture)
    return _passed(level, -0.04, 0.21, 0.02)


def frank_radar(rng: np.random.Generator, length: int) -> Samples:
    """Pulses that are compressed by Frank's polyphase code."""
    steps = np.arange(side := rng.integers(4, 11))
    pulse = np.repeat(np.exp(2j * np.pi * np.outer(steps, steps).ravel() / side), 2 * SPS)
    train = np.resize(np.pad(pulse, (0, int(len(pulse) * rng.uniform(0, 3)))), length)
    return _passed(train, -0.15, 0.15, 0.05)


def triangular_fmcw(rng: np.random.Generator, length: int) -> Samples:
    """An altimeter's sweep, up and down."""
    turns = 2 * np.pi * np.arange(length) / log_uniform(rng, 100, 2000)
    return _fm(0.12 * signal.sawtooth(turns, 0.5))


def suppressed_carrier(rng: np.random.Generator, length: int) -> Samples:
    """Speech on both sidebands, without a carrier."""
    return audio.speech(rng, length, 24_000) + 0j


def chaotic(rng: np.random.Generator, length: int) -> Samples:
    """Two coordinates of Lorenz's attractor, as I and Q."""
    (x, y, z), step, path = rng.normal(5, 3, 3), 0.01, []
    for _ in range(4 * length):
        x, y, z = (
            x + step * 10 * (y - x),
            y + step * (x * (28 - z) - y),
            z + step * (x * y - z / 0.375),
        )
        path.append(complex(x, z))
    return np.array(path[::4]) - np.mean(path)


def voice_frequency_telegraphy(rng: np.random.Generator, length: int) -> Samples:
    """Several FSK teleprinter channels side by side."""
    count = rng.integers(4, 13)
    step = 0.25 / count
    sps = int(2.3 / step)
    bits = np.repeat(rng.choice([-1, 1], (count, length // sps + 1)), sps, axis=1)[:, :length]
    centres = (np.arange(count)[:, None] - (count - 1) / 2) * step
    return np.exp(2j * np.pi * rng.random(count)) @ _fm(centres + bits * step / 4)


def navigation_pulses(rng: np.random.Generator, length: int) -> Samples:
    """Groups of eight smooth pulses, each with its own sign, as Loran sends."""
    age = np.arange(int(rng.uniform(60, 120))) / 4
    group = np.kron(rng.choice([-1, 1], 8), age**2 * np.exp(-2 * age))
    return np.resize(np.pad(group, (0, int(len(group) * rng.uniform(0.3, 2)))), length) + 0j


def amplitude_and_frequency_keying(rng: np.random.Generator, length: int) -> Samples:
    """Each symbol chooses one of four tones, and one of two levels."""
    sps = rng.integers(14, 24)
    tones, levels = (np.repeat(rng.integers(n, size=length), sps)[:length] for n in (4, 2))
    return (0.4 + 0.6 * levels) * _fm((tones - 1.5) / sps)


def hexagonal(rng: np.random.Generator, length: int) -> Samples:
    """Six phases and the origin."""
    points = np.append(np.exp(2j * np.pi * np.arange(6) / 6), 0)
    return _passed(_impulses(rng.choice(points, length), length, SPS), -0.125, 0.125, 0.09)


def three_phases(rng: np.random.Generator, length: int) -> Samples:
    """Ternary PSK."""
    symbols = np.exp(2j * np.pi * rng.integers(3, size=length) / 3)
    return _passed(_impulses(symbols, length, SPS), -0.125, 0.125, 0.09)


def pulsed_noise(rng: np.random.Generator, length: int) -> Samples:
    """A jammer that switches a band of noise on and off."""
    on = np.arange(length) / log_uniform(rng, 60, 800) % 1 < rng.uniform(0.15, 0.6)
    return _passed(on * rng.standard_normal(2 * length).view(complex), -0.125, 0.125, 0.04)


KINDS: tuple[Callable[[np.random.Generator, int], Samples], ...] = (
    vsb8,
    analogue_television,
    frank_radar,
    triangular_fmcw,
    suppressed_carrier,
    chaotic,
    voice_frequency_telegraphy,
    navigation_pulses,
    amplitude_and_frequency_keying,
    hexagonal,
    three_phases,
    pulsed_noise,
)


def unseen_bank(variants: int, length: int, seed: int) -> Bank:
    """`variants` waveforms of each kind, `length` samples long, labelled by their maker's name."""
    rng = np.random.default_rng(seed)
    rows = [
        [quantise(kind(rng, length).astype(np.complex64)) for _ in range(variants)]
        for kind in KINDS
    ]
    return Bank(tuple(kind.__name__ for kind in KINDS), np.array(rows))

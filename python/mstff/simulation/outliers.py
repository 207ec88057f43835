"""Signals of no class, made up at random, from which a model learns to say `unknown`.

Each kind gives `length` samples, about as wide as a bank's waveforms.
"""

from collections.abc import Callable

import numpy as np
from scipy import fft, ndimage

from mstff.dsp.types import Reals, Samples
from mstff.simulation.distributions import log_uniform, pick

Known = Callable[[int], Samples]
"""So many samples of a waveform from the bank, at unit power."""


def invent(rng: np.random.Generator, length: int, known: Known) -> Samples:
    return pick(rng, KINDS)(rng, length, known).astype(np.complex64)


def _noise(rng: np.random.Generator, *shape: int) -> Samples:
    return rng.standard_normal(shape) + 1j * rng.standard_normal(shape)


def _turning(frequency: Reals) -> Samples:
    return np.exp(2j * np.pi * np.cumsum(frequency, axis=-1))


def _curve(rng: np.random.Generator, length: int, step: float, knots: int) -> Reals:
    """Within ±1, through random values `step` samples apart, which repeat after `knots`."""
    values = rng.permutation(np.linspace(-1, 1, knots))
    places = np.arange(length) / step + rng.uniform(0, knots)
    return ndimage.map_coordinates(values, [places], order=rng.choice([1, 3]), mode="grid-wrap")


def _overlaid(rng: np.random.Generator, length: int, known: Known) -> Samples:
    shift = _turning(np.full(length, rng.uniform(-0.1, 0.1)))
    return known(length) + rng.uniform(0.7, 1) * known(length) * shift


def _multiplied(rng: np.random.Generator, length: int, known: Known) -> Samples:
    """Any waveform under a second, unrelated modulation of its amplitude."""
    step = log_uniform(rng, 8, 400)
    return known(length) * (_curve(rng, length, step, rng.integers(4, 200)) + rng.uniform(0, 1))


def _scattered(rng: np.random.Generator, length: int, known: Known) -> Samples:
    """A constellation with no symmetry."""
    points, sps = _noise(rng, int(log_uniform(rng, 3, 24))), 4
    symbols = np.zeros(length, complex)
    symbols[::sps] = rng.choice(points - points.mean(), len(symbols[::sps]))
    edge = (np.abs(fft.fftfreq(length)) * 2 * sps - 1) / rng.uniform(0.1, 0.6)
    return fft.ifft(fft.fft(symbols) * np.cos(np.pi / 4 * (1 + edge.clip(-1, 1))))


def _swept(rng: np.random.Generator, length: int, known: Known) -> Samples:
    """A tone that wanders far more slowly than a voice would move it."""
    return _turning(0.12 * _curve(rng, length, log_uniform(rng, 80, 1500), rng.integers(3, 30)))


def _comb(rng: np.random.Generator, length: int, known: Known) -> Samples:
    """Tones that wobble together, as a switching supply's do."""
    count = rng.integers(4, 16)
    tones = np.linspace(-0.12, 0.12, count) + rng.normal(0, 0.01, count) * rng.integers(2)
    wobble = _curve(rng, length, log_uniform(rng, 100, 3000), 20) * log_uniform(rng, 1e-4, 5e-3)
    return np.einsum("t,ts", _noise(rng, count), _turning(tones[:, None] + wobble))


def _mottled(rng: np.random.Generator, length: int, known: Known) -> Samples:
    """Noise in a few bands, each of which swells and fades by itself."""
    count, step = rng.integers(1, 7), log_uniform(rng, 30, 1500)
    places = (fft.fftfreq(length) / 0.25 + 0.5) * count - 0.5
    total = np.zeros(length, complex)
    for band in range(count):
        noise = fft.ifft(_noise(rng, length) * np.exp(-3 * (places - band) ** 2))
        total += noise * np.exp(rng.uniform(1, 2.5) * _curve(rng, length, step, 40))
    return total


KINDS = {_overlaid: 1.0, _multiplied: 1.0, _scattered: 1.0, _swept: 1.0, _comb: 0.5, _mottled: 1.0}

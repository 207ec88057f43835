"""Synthetic outliers: random signals of no class, from which a model learns to say `unknown`.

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
    """`length` samples of one synthetic outlier, which may be made from `known` waveforms."""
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


def _process(rng: np.random.Generator, length: int) -> Reals:
    """A message within ±1 that no class sends: uneven steps, a looped shape, or spikes."""
    step, kind = log_uniform(rng, 8, 250), rng.integers(3)
    if kind == 0:
        levels, count = rng.uniform(-1, 1, rng.integers(3, 9)), int(length / step * 3) + 2
        dwells = step * (rng.uniform(0.35, 2.5, count) if rng.random() < 0.5 else np.ones(count))
        values = rng.choice(levels, count)[np.cumsum(dwells).searchsorted(np.arange(length))]
    elif kind == 1:
        values = _curve(rng, length, step, rng.integers(2, 12))
    else:
        values = _curve(rng, length, step, 400) ** int(rng.choice([1, 3, 7]))
    values = ndimage.gaussian_filter1d(values - np.median(values), 1.5)
    return values / (np.abs(values).max() + 1e-9)


def _composed(rng: np.random.Generator, length: int, known: Known) -> Samples:
    """One message on the amplitude, and another on the frequency or the phase."""
    level, angle = _process(rng, length), _process(rng, length)
    level = level + rng.uniform(0, 1) if rng.random() < 0.5 else np.exp(rng.uniform(0.6, 2) * level)
    if rng.random() < 0.6:
        return level * _turning(rng.uniform(0.04, 0.12) * angle)
    return level * np.exp(1j * rng.uniform(1, 2.5) * angle)


def _planar(rng: np.random.Generator, length: int, known: Known) -> Samples:
    """A message on I, and another or none on Q."""
    first, second = (_process(rng, length) for _ in range(2))
    return first - first.mean() + 1j * rng.choice([0.02, 1, 1]) * second


def _looped(rng: np.random.Generator, length: int, known: Known) -> Samples:
    """A short random pattern over and over, with or without a gap."""
    pattern = _noise(rng, int(log_uniform(rng, 24, 500)))
    if rng.random() < 0.5:  # of one amplitude
        pattern = _turning(0.12 * _curve(rng, len(pattern), log_uniform(rng, 5, 60), 30))
    gap = int(len(pattern) * rng.uniform(0.3, 4)) * rng.integers(2)
    return _band_limited(np.resize(np.pad(pattern, (0, gap)), length), -0.13, 0.13)


def _side_by_side(rng: np.random.Generator, length: int, known: Known) -> Samples:
    """Several signals of like strength in one box."""
    count = int(rng.integers(3, 8))
    spectrum, share = np.zeros(length, complex), max(length // count, 8)
    for center in np.linspace(-0.12, 0.12, count) + rng.normal(0, 0.02 / count, count):
        bins = np.rint(fft.fftfreq(share) * share + center * length).astype(int)
        spectrum[bins] += fft.fft(known(share)) * rng.uniform(0.6, 1)
    return fft.ifft(spectrum)


def _distorted(rng: np.random.Generator, length: int, known: Known) -> Samples:
    """One of a waveform's two coordinates, or that with one sideband."""
    x = (known(length) * _turning(np.full(length, rng.uniform(0.02, 0.06)))).real
    x = x * np.exp(rng.uniform(0, 1) * _process(rng, length)) + rng.uniform(0, 1) * rng.integers(2)
    return _band_limited(x, -0.2 if rng.random() < 0.5 else -0.005, 0.2)


def _band_limited(x: np.ndarray, low: float, high: float) -> Samples:
    frequency = fft.fftfreq(len(x))
    return fft.ifft(
        fft.fft(x) * (np.minimum(frequency - low, high - frequency) / 0.03 + 0.5).clip(0, 1)
    )


KINDS = {_overlaid: 0.6, _multiplied: 0.8, _scattered: 1.6, _swept: 0.7, _comb: 0.4, _mottled: 0.9}
KINDS |= {_composed: 1.6, _planar: 1.0, _looped: 1.2, _side_by_side: 0.8, _distorted: 0.6}

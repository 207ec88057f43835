"""Modulators written from theory, and a plain receiver, which share no code with the product."""

from typing import NamedTuple

import numpy as np
from scipy import fft, ndimage


class Sent(NamedTuple):
    samples: np.ndarray
    rate_hz: float


class Heard(NamedTuple):
    samples: np.ndarray
    rate_hz: float
    bandwidth_hz: float


def bits(text):
    return np.array([int(bit) for bit in text.replace(" ", "")])


def hex_bits(text):
    return bits(f"{int(text, 16):0{4 * len(text)}b}")


def fm(hz, rate_hz):
    return Sent(np.exp(2j * np.pi * np.cumsum(hz) / rate_hz), rate_hz)


def shaped(symbols, sps, rolloff, root=True):
    """Through a raised-cosine filter, or its root."""
    impulses = np.zeros(len(symbols) * sps, complex)
    impulses[::sps] = symbols
    edge = np.clip((np.abs(fft.fftfreq(len(impulses))) * sps - (1 - rolloff) / 2) / rolloff, 0, 1)
    return fft.ifft(fft.fft(impulses) * np.cos(np.pi / 2 * edge) ** (2 - root)) * sps


def fsk(levels, baud, deviation_hz, bt=None, rolloff=None):
    """`levels` are from -1 to 1, through a Gaussian filter, a root raised cosine, or neither."""
    sps = 2 * int(3 + 3 * deviation_hz / baud)
    steps = np.repeat(np.asarray(levels, float), sps)
    if bt:
        steps = ndimage.gaussian_filter1d(steps, sps * np.sqrt(np.log(2)) / (2 * np.pi * bt))
    if rolloff:
        steps = shaped(levels, sps, rolloff).real
    return fm(steps * deviation_hz, sps * baud)


def psk(symbols, baud, rolloff=0.35):
    return Sent(shaped(symbols, 4, rolloff), 4 * baud)


def ook(chips, baud, sps=16):
    return Sent(ndimage.gaussian_filter1d(np.repeat(chips, sps) + 0.0, sps / 10) + 0j, sps * baud)


def ofdm(grid, size, prefix, spacing_hz):
    """`grid` is (symbols, subcarriers), about the centre. `prefix` has one length or more."""
    bins = np.zeros((len(grid), size), complex)
    bins[:, np.arange(grid.shape[1]) - grid.shape[1] // 2] = grid
    rows = zip(fft.ifft(bins), np.resize(prefix, len(grid)), strict=True)
    return Sent(np.concatenate([np.r_[row[size - n :], row] for row, n in rows]), size * spacing_hz)


def qpsk(rng, *shape):
    return 1j ** rng.integers(4, size=shape)


def chirps(shifts, factor, bandwidth_hz, signs=1):
    steps = np.arange(2 << factor) / (2 << factor)
    sweeps = (steps + np.array(shifts)[:, None] / 2**factor) % 1 - 0.5
    return fm((sweeps * np.reshape(signs, (-1, 1))).ravel() * bandwidth_hz, 2 * bandwidth_hz)


def speech(rng, count, rate_hz):
    """Voiced syllables with a wandering pitch, which peak at about 1."""
    knots = int(6 * count / rate_hz) + 3

    def along(values):
        return np.interp(np.linspace(0, knots - 1, count), range(knots), values)

    phase = 2 * np.pi * np.cumsum(along(rng.uniform(0.8, 1.2, knots)) * rng.uniform(90, 230))
    sound = sum(along(rng.random(knots) ** 3) * np.sin(k * phase / rate_hz) for k in range(3, 13))
    return np.tanh(0.6 * sound / sound.std() * along(rng.uniform(0.2, 1, knots)))


def receive(sent, rng, snr_db=20.0, rough=False, width_hz=None):
    """Centred, filtered and at three samples for each 1/width, with the SNR within that width.

    A `rough` receiver inverts the spectrum, is off centre, drifts, fades, and has a clock that is
    60 ppm fast.
    """
    x, rate_hz = sent
    size = fft.next_fast_len(len(x))
    power = np.cumsum(np.abs(fft.fftshift(fft.fft(x, size))) ** 2)
    low, high = np.searchsorted(power, power[-1] * np.array([0.005, 0.995])) - size // 2
    width = width_hz / rate_hz * size if width_hz else high - low + 1
    middle = 0 if width_hz else (low + high) // 2
    level = np.mean(np.abs(x) ** 4) / np.mean(np.abs(x) ** 2)
    if rough:
        time = np.linspace(0, 1, len(x))
        drift = min(0.002 * width, 0.5 * (len(x) / rate_hz) ** 2)  # cycles: up to 1 Hz a second
        x = x * np.exp(2j * np.pi * (0.02 * width * time + drift * time**2))
        x = (x * (1 + 0.25 * np.sin(9 * time + 6 * rng.random()))).conj()
        middle, rate_hz = -middle, rate_hz * (1 + 60e-6)
    bins = np.arange(-int(0.8 * width), int(0.8 * width) + 1)
    spectrum = fft.fft(x, size).take(middle + bins, mode="wrap") * (np.abs(bins) <= size / 2)
    density = min(level, 2 * np.mean(np.abs(x) ** 2)) * size**2 / width / 10 ** (snr_db / 10)
    spectrum += rng.standard_normal(2 * len(bins)).view(complex) * np.sqrt(density / 2)
    narrow = np.zeros(fft.next_fast_len(int(3 * width)), complex)
    narrow[bins] = (
        spectrum * np.sin(np.pi / 2 * ((0.8 - np.abs(bins) / width) / 0.18).clip(0, 1)) ** 2
    )
    samples = fft.ifft(narrow)[: len(narrow) * len(x) // size]
    samples /= np.sqrt(np.mean(np.abs(samples) ** 2))
    return Heard(samples.astype(np.complex64), rate_hz * len(narrow) / size, width * rate_hz / size)

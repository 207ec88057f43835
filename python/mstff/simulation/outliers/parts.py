"""What the grammars of outliers share. Frequencies are in cycles a sample, lengths in samples."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy import fft, ndimage, signal

from mstff.dsp.types import Reals, Samples
from mstff.simulation.distributions import EVEN_ODDS, Chance, Count, LogUniform, Uniform, pick

Known = Callable[[Sequence[str], int], Samples]
"""So many samples of a bank's waveform, of one of these classes, at unit power."""

REACH = 0.115  # from the centre to the edge of a signal as wide as a bank's waveforms
SPS = 4  # samples a symbol that give a shaped signal that width
PLAIN_SNR_DB = 3.0  # within its width, from which a signal's gross structure shows
FINE_SNR_DB = 7.0  # and from which single symbols do
MIN_LEN = 300  # fewer samples show no structure

# As the bank's linear classes are shaped, so that the pulse gives nothing away.
PULSES = {"root": 0.7, "raised": 0.12, "rectangular": 0.18}
ROLLOFFS = {Uniform(0.1, 0.55): 0.85, Uniform(0, 1): 0.15}
HALF_RECTANGULAR_SPS, ROUNDED, PULSE_SYMBOLS = Count(2, 12), Chance(0.6), 16

MESSAGES = {"steps": 1.0, "raster": 1.5, "ramps": 1.0}
STEP_LEVELS, DWELL = Count(3, 8), Uniform(0.35, 2.5)  # in steps
LINE_STEPS, SYNC_SHARE, BLACK_LEVEL = Count(6, 40), Uniform(0.05, 0.2), Uniform(-0.6, -0.2)
LINE_CHANGE = LogUniform(0.02, 0.5)  # of a picture from one line to the next
RAMP_KNOTS = Count(3, 9)
EDGE_LEN = 1.5  # the standard deviation of the filter that keeps a message's jumps in the band


class Outlier(NamedTuple):
    """Clean samples, and what it takes to tell them from every known class."""

    samples: np.ndarray
    family: str = ""  # if it plainly belongs to one
    min_snr_db: float = PLAIN_SNR_DB
    min_len: float = MIN_LEN


def noise(rng: np.random.Generator, length: int) -> Samples:
    """Complex white noise."""
    return rng.standard_normal(2 * length, np.float32).view(np.complex64)


def phasor(cycles: np.ndarray) -> Samples:
    """exp(2πj `cycles`), in single precision, which is several times as fast."""
    angle = (2 * np.pi * (cycles - np.floor(cycles))).astype(np.float32)
    return np.stack([np.cos(angle), np.sin(angle)], axis=-1).view(np.complex64)[..., 0]


def turning(frequency: np.ndarray) -> Samples:
    """A tone of continuous phase, with this frequency at each sample."""
    return phasor(np.cumsum(frequency, dtype=float))


def held(values: np.ndarray, dwell: float, length: int) -> np.ndarray:
    """Each value for `dwell` samples, over and over."""
    return values.take((np.arange(length) / dwell).astype(int), mode="wrap")


def narrowed(known: Known, labels: Sequence[str], length: int, share: float) -> np.ndarray:
    """A known signal, slowed to this share of its width."""
    wide = known(labels, int(length * share) + 2)
    return np.interp(np.arange(length) * share, np.arange(len(wide)), wide)


def smoothed(x: np.ndarray, sigma: float = EDGE_LEN) -> np.ndarray:
    """Through a Gaussian filter with a standard deviation of `sigma` samples."""
    return ndimage.gaussian_filter1d(x, sigma, output=np.result_type(x, np.float32))


def curve(rng: np.random.Generator, length: int, step: float) -> Reals:
    """A smooth path within about ±1, through random values `step` samples apart."""
    values = signal.resample(rng.uniform(-1, 1, count := int(length / step) + 2), 8 * count)
    return np.interp(np.arange(length) * (8 / step), np.arange(len(values)), values)


def filtered(x: np.ndarray, response: Callable[[Reals], np.ndarray]) -> Samples:
    """Through a filter whose gain is a function of frequency."""
    size = fft.next_fast_len(len(x))
    gain = response(fft.fftfreq(size).astype(np.float32))
    return fft.ifft(fft.fft(x.astype(np.complex64), size) * gain)[: len(x)]


def band_limited(x: np.ndarray, reach: float = 1.5 * REACH) -> Samples:
    """With a gain that falls to nothing over the outer third of ±`reach`."""
    return filtered(x, lambda frequency: (3 - 3 * np.abs(frequency) / reach).clip(0, 1))


def usual_pulse(rng: np.random.Generator) -> tuple[Reals, int]:
    """The taps of a pulse that known classes have, and its samples a symbol."""
    shape = pick(rng, PULSES)
    if shape == "rectangular":
        sps = 2 * HALF_RECTANGULAR_SPS(rng)
        edge = np.hanning(rng.integers(4, sps + 3)) if ROUNDED(rng) else np.ones(1)
        return np.convolve(np.ones(sps), edge), sps
    rolloff = pick(rng, ROLLOFFS)(rng) + 1e-3
    edge = (fft.rfftfreq(SPS * PULSE_SYMBOLS) * 2 * SPS - 1) / rolloff
    root = np.cos(np.pi / 4 * (1 + edge.clip(-1, 1)))
    return fft.fftshift(fft.irfft(root if shape == "root" else root**2)), SPS


def shaped(symbols: np.ndarray, taps: np.ndarray, sps: int, length: int) -> Samples:
    """`length` samples of the symbols, each as a pulse, from where the filter is full."""
    used = np.resize(symbols, (length + len(taps)) // sps + 2).astype(np.complex64)
    return signal.upfirdn(taps.astype(np.complex64), used, sps)[len(taps) :][:length]


def odd_message(rng: np.random.Generator, length: int, step: float) -> Reals:
    """A message within ±1 that is neither sound nor clocked data. It changes every `step`."""
    kind, time = pick(rng, MESSAGES), np.arange(length) / step
    count = int(time[-1] / DWELL.low) + 2
    if kind == "steps":
        levels = rng.permutation(np.linspace(-1, 1, STEP_LEVELS(rng)))
        levels += rng.uniform(-1, 1, len(levels)) / len(levels)
        ends = np.cumsum(rng.uniform(DWELL.low, DWELL.high, count))
        values = rng.choice(levels, count)[ends.searchsorted(time)]
    elif kind == "raster":  # lines of a picture, each behind a sync pulse
        steps, black = LINE_STEPS(rng), BLACK_LEVEL(rng)
        changes = rng.normal(0, LINE_CHANGE(rng), (int(time[-1]) // steps + 2, steps))
        picture = np.sin(changes.cumsum(0) + rng.uniform(0, 2 * np.pi, steps)).ravel()
        picture = black + (1 - black) * (1 + np.interp(time, np.arange(len(picture)), picture)) / 2
        values = np.where(time / steps % 1 < SYNC_SHARE(rng), -1, picture) * rng.choice([-1, 1])
    else:  # straight ramps and jumps, in a loop
        knots = RAMP_KNOTS(rng)
        starts, stops = rng.permutation(np.linspace(-1, 1, 2 * knots)).reshape(2, knots)
        stops = np.roll(starts, -1) if EVEN_ODDS(rng) else stops
        knot, place = (time / 2).astype(int) % knots, time / 2 % 1
        values = starts[knot] + (stops - starts)[knot] * place
    values = smoothed(values)
    return (values - values.min()) / (np.ptp(values) + 1e-9) * 2 - 1

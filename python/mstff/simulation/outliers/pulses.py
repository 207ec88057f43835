"""Near misses of OOK: pulses with something inside them, or that sample a message.

Bare pulses of a few widths and gaps are OOK whatever their timing, and are left out.
"""

import numpy as np

from mstff.dsp.types import Samples
from mstff.simulation.distributions import EVEN_ODDS, Chance, Count, LogUniform, Uniform, pick
from mstff.simulation.outliers import parts
from mstff.simulation.outliers.parts import FINE_SNR_DB, REACH, Known, Outlier

INSIDES = {"binary": 3, "polyphase": 2.5, "tones": 1.5, "noise": 1, "ringing": 0.7, "agile": 1}
BINARY_CHIPS = LogUniform(4, 32)  # a time slot of PSK has 40 symbols or more
POLYPHASE_CHIPS, CHIP_LEN, SIDE = LogUniform(9, 100), Count(4, 12), Count(3, 9)
TONE_COUNT, BURST_LEN = Count(3, 10), LogUniform(16, 130)  # a packet of OFDM is longer
RING_DECAYS = Uniform(3, 6)  # time constants within a pulse
DUTY, UNBROKEN = LogUniform(0.06, 0.7), Chance(0.25)  # unbroken: a polyphase code with no gaps
MAX_PERIOD, MIN_PULSES = 1500, 3
JITTERED, JITTER = Chance(0.35), Uniform(0.1, 0.9)  # of the gap

SAMPLINGS = {"height": 2, "width": 2, "position": 2, "nothing": 1}
CLOCK_LEN, SAMPLES_PER_CHANGE = LogUniform(24, 250), LogUniform(1.5, 8)
SAMPLE_DUTY, BARE_DUTY = Uniform(0.1, 0.45), LogUniform(0.02, 0.09)  # OOK's pulses are denser
SWING = Uniform(0.6, 0.95)  # of what the height, width or position has room for
MIN_PULSE_LEN, MIN_SAMPLES = 4, 14  # fewer samples do not show that their values are continuous


def _polyphase(rng: np.random.Generator) -> np.ndarray:
    """In cycles: a sampled sweep, the rows of a Fourier matrix, or random phases."""
    chips, side = np.arange(int(POLYPHASE_CHIPS(rng))), np.arange(SIDE(rng))
    kind = rng.integers(3)
    if kind == 0:
        return rng.choice([1, 1, 2, 3]) * chips**2 / (2 * len(chips))
    return np.outer(side, side).ravel() / len(side) if kind == 1 else rng.random(len(chips))


def _inside(rng: np.random.Generator, kind: str) -> Samples:
    if kind == "binary":
        code = rng.permutation(np.resize([0, 0.5], int(BINARY_CHIPS(rng))))
        return parts.phasor(code).repeat(CHIP_LEN(rng))
    if kind == "polyphase":
        return parts.phasor(_polyphase(rng)).repeat(CHIP_LEN(rng))
    if kind == "tones":
        tones = rng.permutation(np.linspace(-REACH, REACH, TONE_COUNT(rng)))
        return parts.turning(tones.repeat(int(len(tones) / (2 * REACH))))
    length = int(BURST_LEN(rng))
    if kind == "noise":
        return parts.band_limited(parts.noise(rng, length))
    time = np.arange(length) / length
    if kind == "ringing":
        swing = np.sin(2 * np.pi * REACH * length * time)
        return (np.exp(-RING_DECAYS(rng) * time) * swing).astype(np.complex64)
    return np.ones(length, np.complex64)


def coded(rng: np.random.Generator, length: int, known: Known) -> Outlier:
    """One pulse over and over, with a code, tones or noise in it, or at a new frequency."""
    kind = pick(rng, INSIDES)
    pulse = _inside(rng, kind)
    duty = 1.0 if kind == "polyphase" and UNBROKEN(rng) else DUTY(rng)
    period = max(min(int(len(pulse) / duty), MAX_PERIOD), len(pulse))
    count = length // period + 1
    room = (period - len(pulse)) * JITTER(rng) * JITTERED(rng)
    starts = np.arange(count) * period + (room * rng.random(count)).astype(int)
    train = np.tile(pulse, (count, 1))
    if kind == "agile":
        train *= parts.phasor(np.outer(rng.uniform(-REACH, REACH, count), np.arange(len(pulse))))
    elif duty < 1 and EVEN_ODDS(rng):  # each pulse starts at a new phase
        train *= parts.phasor(rng.random((count, 1)))
    samples = np.zeros(count * period, np.complex64)
    samples[starts[:, None] + np.arange(len(pulse))] = train
    samples = samples[:length]
    samples = parts.band_limited(samples, 2 * REACH) if EVEN_ODDS(rng) else samples
    return Outlier(samples, min_len=max(MIN_PULSES * period, parts.MIN_LEN))


def sampled(rng: np.random.Generator, length: int, known: Known) -> Outlier:
    """A clock's pulses, whose height, width or position follows a smooth message, or nothing."""
    kind, period = pick(rng, SAMPLINGS), CLOCK_LEN(rng)
    duty = (BARE_DUTY if kind == "nothing" else SAMPLE_DUTY)(rng)
    period = max(period, MIN_PULSE_LEN / duty)
    time = np.arange(length) / period
    number = time.astype(int)
    message = parts.curve(rng, number[-1] + 1, SAMPLES_PER_CHANGE(rng)).clip(-1, 1)
    value, place = (0.5 + SWING(rng) / 2 * message)[number], time - number
    start = value * (1 - duty) if kind == "position" else 0
    level = (place >= start) & (place < start + (value if kind == "width" else duty))
    if kind == "height":
        level = level * (value - 0.5 * EVEN_ODDS(rng))
    return Outlier(parts.smoothed(level), "ASK", FINE_SNR_DB, MIN_SAMPLES * period)

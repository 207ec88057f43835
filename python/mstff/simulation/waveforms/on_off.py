"""On-off keying, by a switch, a keyed oscillator, a transponder or a Morse key.

Durations are in chips, and frequencies in cycles a chip, unless a name says otherwise.
"""

import numpy as np
from gnuradio import blocks
from gnuradio.filter import interp_fir_filter_ccf, interp_fir_filter_fff
from scipy.signal import lfilter

from mstff.dsp.types import Reals, Samples
from mstff.simulation import payloads
from mstff.simulation.distributions import Chance, Count, LogUniform, Normal, Uniform, pick
from mstff.simulation.waveforms.chain import Waveform, run_chain

SWITCH_SPS, EDGE = LogUniform(3, 200), LogUniform(0.01, 0.9)
LEAKS, DEPTH = Chance(0.15), Uniform(0.7, 1)  # the switch passes some carrier when it is off
RESTARTS = Chance(0.5)  # each pulse starts at a new phase, and settles
SETTLING, SETTLING_RAD = LogUniform(0.1, 2), LogUniform(0.1, 5)
OVERSHOOTS, OVERSHOOT = Chance(0.3), Uniform(-0.4, 0.6)

OSCILLATOR_SPS = LogUniform(12, 300)
BUILD_UP, BUILD_UP_POWER = LogUniform(0.005, 0.3), Uniform(1, 3)
PULL, PULL_TIME = LogUniform(0.05, 12), LogUniform(0.02, 1.5)
MAX_PULL = 0.12  # cycles a sample, which keeps the waveform within the bank's band
WARM_UP, WARM_UP_TIME = LogUniform(0.02, 2), LogUniform(3, 40)  # drift with the duty cycle
NEW_PHASES = Chance(0.8)
RINGS_ON = Chance(0.3)  # switched off, a resonator goes on for a while at its own frequency
RING_TIME, RING_SHIFT = LogUniform(0.05, 0.6), LogUniform(1, 40)

REPLY_SPS, REPLY_BITS = Count(3, 6), {14: 1, 56: 1, 112: 2}
REPLY_PREAMBLE = np.isin(np.arange(16), (0, 2, 7, 9))  # Mode S
REPLY_SPREAD_NEPER, REPLY_OFFSET = Uniform(0.1, 0.8), Normal(0.03)
MIN_REPLY_GAP, MAX_REPLY_GAP = 5, LogUniform(30, 1500)

MORSE_SPS, MORSE_EDGE = LogUniform(8, 80), Uniform(0.08, 0.6)
MORSE_JITTER = Uniform(0, 0.2)  # of each element's length, from a keyer's to a hand's
MORSE_GAPS = {1: 0.66, 3: 0.25, 7: 0.07, 15: 0.02}  # within letters, letters, words, thought


def draw(rng: np.random.Generator, length: int) -> Waveform:
    """At least `length` samples of OOK."""
    kinds = {_switched: 4, _keyed_oscillator: 4, _replies: 1.3, _morse: 1.2}
    samples, sps = pick(rng, kinds)(rng, length)
    return Waveform(samples, {"symbol_rate_hz": 1 / sps, "order": 2})


def ook(chips: Reals, sps: int, edge: int) -> Samples:
    """Key a carrier at `sps` samples a chip, with edges that take `edge` samples to rise."""
    taps = np.convolve(np.ones(sps), np.hanning(edge + 2)[1:-1])
    return run_chain(chips, interp_fir_filter_fff(sps, taps.tolist()), blocks.float_to_complex())


def _switched(rng: np.random.Generator, length: int) -> tuple[Samples, int]:
    sps = int(SWITCH_SPS(rng))
    chips = payloads.pulse_code(rng, length // sps + 1)
    depth = DEPTH(rng) if LEAKS(rng) else 1.0
    samples = ook(1 - depth + depth * chips, sps, max(1, int(sps * EDGE(rng))))
    on = np.abs(samples) > (1.02 - depth) * np.abs(samples).max()
    starts = np.diff(on.astype(int), prepend=0) > 0
    settling = np.exp(-_age(starts) / (sps * SETTLING(rng)))
    if depth == 1 and RESTARTS(rng):
        phases = rng.uniform(0, 2 * np.pi, starts.sum() + 1)[np.cumsum(starts)]
        samples *= np.exp(1j * (phases + rng.normal() * SETTLING_RAD(rng) * settling))
    if OVERSHOOTS(rng):
        samples *= 1 + OVERSHOOT(rng) * settling
    return samples, sps


def _keyed_oscillator(rng: np.random.Generator, length: int) -> tuple[Samples, int]:
    """A resonator that builds up, pulls its frequency as it does, and rings down."""
    sps = int(OSCILLATOR_SPS(rng))
    key = np.repeat(payloads.pulse_code(rng, length // sps + 1), sps)

    def lagged(chips: LogUniform) -> Reals:
        pole = np.exp(-1 / (sps * chips(rng)))
        return lfilter([1 - pole], [1, -pole], key)

    def shift(cycles: LogUniform) -> float:
        return float(rng.choice([-1, 1])) * min(cycles(rng) / sps, MAX_PULL)

    level = lagged(BUILD_UP) ** BUILD_UP_POWER(rng)
    frequency = shift(PULL) * (1 - lagged(PULL_TIME)) * np.where(key, 1, rng.uniform(-1, 1))
    if RINGS_ON(rng):
        since_off = _age(key > 0) / (sps * RING_TIME(rng))
        level = np.where(key, level, np.exp(-(since_off ** BUILD_UP_POWER(rng))))
        frequency = np.where(key, frequency, shift(RING_SHIFT))
    frequency += rng.normal() * WARM_UP(rng) / sps * (lagged(WARM_UP_TIME) - key.mean())
    jumps = rng.random(len(key)) * (np.diff(key, prepend=0) > 0) * NEW_PHASES(rng)
    return (level * np.exp(2j * np.pi * np.cumsum(frequency + jumps))).astype(np.complex64), sps


def _replies(rng: np.random.Generator, length: int) -> tuple[Samples, int]:
    """Transponders' short pulse-position packets, each at its own level and frequency."""
    sps, spread, longest_gap = REPLY_SPS(rng), REPLY_SPREAD_NEPER(rng), MAX_REPLY_GAP(rng)
    parts: list[np.ndarray] = []
    while sum(map(len, parts)) * sps < length:
        bits = rng.integers(2, size=pick(rng, REPLY_BITS))
        chips = np.concatenate([REPLY_PREAMBLE, payloads.manchester(bits)])
        phase = 2 * np.pi * (REPLY_OFFSET(rng) * np.arange(len(chips)) + rng.random())
        parts.append(chips * np.exp(spread * rng.normal() + 1j * phase))
        parts.append(np.zeros(int(rng.uniform(MIN_REPLY_GAP, longest_gap))))
    taps = np.convolve(np.ones(sps), np.hanning(rng.integers(3, sps + 3)))
    shaper = interp_fir_filter_ccf(sps, taps.tolist())
    return run_chain(np.concatenate(parts).astype(np.complex64), shaper), sps


def _morse(rng: np.random.Generator, length: int) -> tuple[Samples, int]:
    sps = int(MORSE_SPS(rng))
    count = length // sps + 1
    gaps = rng.choice(list(MORSE_GAPS), count, p=list(MORSE_GAPS.values()))
    dots = np.stack([rng.choice([1, 3], count), gaps], axis=1).ravel()
    spans = np.rint(sps * dots * np.exp(MORSE_JITTER(rng) * rng.standard_normal(len(dots))))
    key = np.repeat(np.resize([1.0, 0.0], len(spans)), spans.astype(int))[:length]
    return ook(key, 1, max(int(sps * MORSE_EDGE(rng)), 1)), sps


def _age(events: np.ndarray) -> Reals:
    """Samples since each flag was last true."""
    position = np.arange(len(events))
    return position - np.maximum.accumulate(position * events)

"""Near misses of FSK. Random data on 2, 4 or more evenly spaced tones is known, and is left out."""

import numpy as np

from mstff.dsp.types import Reals, Samples
from mstff.simulation import payloads
from mstff.simulation.distributions import EVEN_ODDS, Chance, Count, LogUniform, Uniform, pick
from mstff.simulation.outliers import parts
from mstff.simulation.outliers.parts import FINE_SNR_DB, REACH, Known, Outlier

OVERSAMPLING = Uniform(4, 5.5)  # samples for each 1 / (Carson's bandwidth), as in the bank
SMOOTH, SMOOTHING_SYMBOLS = Chance(0.45), Uniform(0.05, 0.35)  # down to a Gaussian's BT of 0.38
RANDOM_DATA = 0.7  # the rest is framed as packets

ODD_ORDERS, ODD_INDEX = {3: 5, 4: 2, 5: 1.5, 6: 1, 8: 0.7}, LogUniform(0.4, 5)
EVEN_THREE = Chance(0.7)
WIDE_GAP = Uniform(2.2, 4)  # over the others; an amplifier or a filter moves tones far less
SYMBOLS_PER_TONE = 6  # that show every tone

PATTERN_ORDER, PATTERN_INDEX = LogUniform(3, 24), LogUniform(0.5, 3)
PATTERNS = {"stairs": 2, "up and down": 1, "shuffled": 2.5}
MAX_PATTERN_SPAN = 20  # in symbol rates; a wider loop would outlast any example
MIN_STAIR_INDEX = 1.0  # finer stairs are a chirp
MIN_LOOPS = 2.5  # that show a pattern to be one
MIN_PLAIN_FLIGHT = 8  # stairs, of which one flight is no chance in random data
RESTS, REST_SHARE = Chance(0.3), Uniform(0.2, 2)  # of the pattern's length

HOP_LEN, HOP_CHANNELS, MIN_HOPS = LogUniform(40, 900), LogUniform(5, 80), 5
HOP_GAPS, HOP_DUTY, HOP_CARRIES = Chance(0.55), Uniform(0.3, 0.9), Chance(0.55)
HOP_WIDTH = LogUniform(0.04, 0.25)  # of each hop's own signal, over the whole band's
HOP_CLASSES = ("GFSK", "2FSK", "BPSK", "QPSK", "NBFM")
MIN_BARE_INDEX = 5  # bare tones with no gaps lie further apart than MFSK's

SECOND_KEYS = {"amplitude": 2, "phase": 2, "gaps": 1.5, "chord": 2}
TWICE_ORDERS, TWICE_INDEX = {2: 2, 4: 2, 8: 1}, LogUniform(0.7, 4)
LOW_LEVEL, TONE_DUTY, CHORD_TONES = Uniform(0.15, 0.5), Uniform(0.3, 0.7), Count(2, 3)
PHASES_PER_TONE = Count(2, 4)  # at one, it is FSK from switched oscillators
MIN_TWICE_SYMBOLS = 16


def _symbol_len(rng: np.random.Generator, span: float) -> int:
    """For outer tones that lie `span` symbol rates apart."""
    return int(np.ceil(OVERSAMPLING(rng) * (span + 0.8)))


def _keyed(rng: np.random.Generator, tones: Reals, sps: int, length: int) -> Samples:
    """Continuous-phase FSK, with each symbol's tone in symbol rates."""
    frequency = parts.held(tones / sps, sps, length)
    if SMOOTH(rng):
        frequency = parts.smoothed(frequency, min(sps, 32) * SMOOTHING_SYMBOLS(rng))
    return parts.turning(frequency)


def odd_tones(rng: np.random.Generator, length: int, known: Known) -> Outlier:
    """Three tones, or more with uneven gaps between them."""
    order = pick(rng, ODD_ORDERS)
    gaps = np.full(order - 1, ODD_INDEX(rng))
    if order > 3 or not EVEN_THREE(rng):
        gaps[rng.permutation(order - 1)[: rng.integers(1, order - 1)]] *= WIDE_GAP(rng)
    tones, sps = np.append(0, gaps.cumsum()) - gaps.sum() / 2, _symbol_len(rng, gaps.sum())
    data = payloads.symbols(rng, length // sps + 1, order, RANDOM_DATA)
    samples = _keyed(rng, tones[data], sps, length)
    return Outlier(samples, "FSK", FINE_SNR_DB, max(SYMBOLS_PER_TONE * order * sps, parts.MIN_LEN))


def tone_pattern(rng: np.random.Generator, length: int, known: Known) -> Outlier:
    """Every tone in a fixed order, over and over, which carries no data."""
    order, index, kind = int(PATTERN_ORDER(rng)), PATTERN_INDEX(rng), pick(rng, PATTERNS)
    index = max(min(index, MAX_PATTERN_SPAN / order), MIN_STAIR_INDEX * (kind != "shuffled"))
    tones = (np.arange(order) - (order - 1) / 2) * index
    if kind == "up and down":
        tones = np.append(tones, tones[-2:0:-1])
    elif kind == "shuffled":
        tones = rng.permutation(tones)
    rest = int(len(tones) * REST_SHARE(rng)) * RESTS(rng)
    sps, on = _symbol_len(rng, np.ptp(tones)), np.pad(np.ones(len(tones)), (0, rest))
    samples = _keyed(rng, np.pad(tones, (0, rest)), sps, length)
    samples *= parts.smoothed(parts.held(on, sps, length))
    loops = MIN_LOOPS if kind == "shuffled" or order < MIN_PLAIN_FLIGHT else 1
    return Outlier(samples, "FSK", min_len=max(loops * len(on) * sps, parts.MIN_LEN))


def hopping(rng: np.random.Generator, length: int, known: Known) -> Outlier:
    """A tone or a narrow signal that dwells on one channel after another."""
    dwell, channels = HOP_LEN(rng), int(HOP_CHANNELS(rng))
    gaps, carries = HOP_GAPS(rng), HOP_CARRIES(rng)
    if not (gaps or carries):
        channels = max(min(channels, int(2 * REACH * dwell / MIN_BARE_INDEX)), MIN_HOPS)
        dwell = max(dwell, MIN_BARE_INDEX * channels / (2 * REACH))
    count = int(length / dwell) + 1
    hops = np.linspace(-REACH, REACH, channels)[rng.integers(channels, size=count)]
    samples = parts.turning(parts.held(hops, dwell, length))
    if EVEN_ODDS(rng):  # the synthesiser loses its phase
        samples *= parts.held(parts.phasor(rng.random(count)), dwell, length)
    if carries:
        samples *= parts.narrowed(known, HOP_CLASSES, length, HOP_WIDTH(rng))
    if gaps:
        samples *= parts.smoothed(np.arange(length) / dwell % 1 < HOP_DUTY(rng))
    return Outlier(samples, min_len=max(MIN_HOPS * dwell, parts.MIN_LEN))


def twice_keyed(rng: np.random.Generator, length: int, known: Known) -> Outlier:
    """FSK with more data on its amplitude or phase, with gaps, or with several tones at once."""
    kind, order, index = pick(rng, SECOND_KEYS), pick(rng, TWICE_ORDERS), TWICE_INDEX(rng)
    voices = CHORD_TONES(rng) if kind == "chord" else 1
    index *= 2 if kind in ("phase", "gaps") else 1  # the tones must stay apart as they widen
    tones = (np.arange(order * voices) - (order * voices - 1) / 2) * index
    sps = _symbol_len(rng, np.ptp(tones) + 2)
    count = length // sps + 1
    groups = tones.reshape(voices, order)
    samples = np.sum([_keyed(rng, rng.choice(one, count), sps, length) for one in groups], axis=0)
    if kind == "amplitude":
        levels = np.linspace(LOW_LEVEL(rng), 1, rng.choice([2, 4]))
        samples *= parts.smoothed(parts.held(rng.choice(levels, count), sps, length))
    elif kind == "phase":
        phases, steps = rng.choice([2, 4]), PHASES_PER_TONE(rng)
        turns = rng.integers(phases, size=count * steps) / phases
        samples *= parts.smoothed(parts.held(parts.phasor(turns), sps / steps, length))
    elif kind == "gaps":
        samples *= parts.smoothed(np.arange(length) % sps < sps * TONE_DUTY(rng))
    return Outlier(samples, "FSK", FINE_SNR_DB, max(MIN_TWICE_SYMBOLS * sps, parts.MIN_LEN))

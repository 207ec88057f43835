"""Near misses of PSK, QAM and PAM: other constellations, and other pulses."""

import math

import numpy as np

from mstff.dsp.types import Samples
from mstff.simulation import constellations, payloads
from mstff.simulation.distributions import EVEN_ODDS, Chance, Count, LogUniform, Uniform, pick
from mstff.simulation.outliers import parts
from mstff.simulation.outliers.parts import FINE_SNR_DB, SPS, Known, Outlier

KNOWN_POINTS = (
    *map(constellations.psk, (2, 4, 8)),
    *map(constellations.qam, (16, 64)),
    *map(constellations.apsk, (16, 32)),
    constellations.pam(4),
    np.array([0, 2**0.5], np.complex64),  # OOK
)
TURNS = parts.phasor(np.arange(48) / 48)  # a receiver does not know the carrier's phase
MIN_DISTANCE = 0.1  # from every known constellation; a receiver blurs the points by as much
AVERAGING_GAIN_DB = 2.0  # many symbols show a difference that is this far under the noise
MIN_SYMBOLS, SYMBOLS_PER_POINT, MAX_SYMBOLS = 60, 8, 300  # that show a constellation
RANDOM_DATA = 0.7  # as in the bank; the rest is framed as packets

RING_ORDERS = {3: 3, 5: 2, 6: 2, 7: 1, 10: 0.5, 12: 1, 16: 2, 32: 0.7}
RINGS = {"even": 5, "uneven": 1.5, "arc": 1.5, "paired": 1.5, "centred": 1}
UNEVEN_ORDER, ARC_TURNS = Count(3, 8), Uniform(0.25, 0.7)
PAIR_SPLIT = Uniform(0.15, 0.35)  # of the angle between pairs; at 0.5 the ring is even
LINE_ORDERS = {3: 3, 4: 2, 5: 1.5, 6: 1.5, 8: 3, 16: 1.5}
UNIPOLAR, LOWEST_LEVEL, UNEVEN_LEVELS = Chance(0.45), Uniform(0, 0.3), Chance(0.25)
PLANES = {"grid": 2.5, "cut": 3, "rings": 4, "scattered": 1.5}
GRID_ROWS, GRID_COLUMNS = Count(2, 5), Count(2, 8)
CUT_ORDER, HEXAGONAL = LogUniform(5, 160), Chance(0.35)
CUT_NORMS = {1: 1, 2: 3, 8: 1}  # of the outline: a diamond, a disc or a square
RING_COUNTS, POINTS_ON_RING = {2: 4, 3: 2, 4: 1}, {2: 0.5, 3: 1, 4: 3, 5: 1, 6: 1.5, 8: 3, 12: 1}
RING_GAP, STAR = Uniform(0.5, 2), Chance(0.5)  # in the innermost radius; a star's rings are alike
SCATTERED_ORDER = LogUniform(3, 24)

RESHAPINGS = {"correlated": 2, "short": 2, "wavelet": 2, "staggered": 1.5}
CORRELATIONS = ((1, 1), (1, -1), (1, 0, -1), (1, 2, 1), (1, 1, -1, -1), (1, 1, 1))
"""Partial responses, each far stronger than any echo that a known class bears."""
STAGGERED_SNR_DB = 14.0  # a stagger shows only in the paths between points
SHORT_LEN, SHORT_DUTY = Count(5, 12), Uniform(0.15, 0.55)
WAVELET_SPS, WAVELET_CYCLES = Count(12, 64), Uniform(0.3, 1)  # its frequency, of the band's reach


def distance(points: np.ndarray) -> float:
    """The RMS distance to the nearest known constellation at its best rotation, at unit power.

    It is the greater of the two directions' (Chamfer's), so a subset is not at distance 0.
    """
    points = (points / np.sqrt(np.mean(np.abs(points) ** 2))).astype(np.complex64)
    return min(_distance(points, known) for known in KNOWN_POINTS)


def _distance(points: Samples, known: Samples) -> float:
    turns = TURNS if len(known) < 4 or not known.imag.any() else TURNS[: len(TURNS) // 4]
    squares = np.abs(points[:, None, None] - known[:, None] * turns) ** 2
    return math.sqrt(np.maximum(squares.min(0).mean(0), squares.min(1).mean(0)).min())


def _sent(rng: np.random.Generator, length: int, points: np.ndarray, family: str) -> Outlier | None:
    """Data on these points, unless they are a known constellation."""
    if (apart := distance(points)) < MIN_DISTANCE:
        return None
    taps, sps = parts.usual_pulse(rng)
    data = payloads.symbols(rng, length // sps + 1, len(points), RANDOM_DATA)
    symbols = min(max(MIN_SYMBOLS, SYMBOLS_PER_POINT * len(points)), MAX_SYMBOLS)
    snr_db = max(-20 * math.log10(apart) - AVERAGING_GAIN_DB, parts.PLAIN_SNR_DB)
    return Outlier(parts.shaped(points[data], taps, sps, length), family, snr_db, symbols * sps)


def ring(rng: np.random.Generator, length: int, known: Known) -> Outlier:
    """Phase keying of another order, or at uneven angles."""
    kind = pick(rng, RINGS)
    order = pick(rng, RING_ORDERS) if kind == "even" else UNEVEN_ORDER(rng)
    turns = np.arange(order) / order
    if kind == "uneven":
        turns = turns + rng.random(order) / order
    elif kind == "arc":
        turns = turns * ARC_TURNS(rng)
    elif kind == "paired":
        pairs = (order + 1) // 2
        turns = (np.arange(pairs)[:, None] + [0, PAIR_SPLIT(rng)]).ravel() / pairs
    points = np.append(parts.phasor(turns), [0] * (kind == "centred"))
    family = "QAM" if kind == "centred" else "PSK"
    return _sent(rng, length, points, family) or ring(rng, length, known)


def line(rng: np.random.Generator, length: int, known: Known) -> Outlier:
    """Amplitude keying with other levels, on one side of zero or on both."""
    order = pick(rng, LINE_ORDERS)
    levels = np.linspace(LOWEST_LEVEL(rng) * EVEN_ODDS(rng) if UNIPOLAR(rng) else -1, 1, order)
    if UNEVEN_LEVELS(rng):
        levels += rng.uniform(-0.3, 0.3, order) * (levels[1] - levels[0])
    return _sent(rng, length, levels, "ASK") or line(rng, length, known)


def plane(rng: np.random.Generator, length: int, known: Known) -> Outlier:
    """A grid, the middle of a lattice, concentric rings, or points with no symmetry."""
    kind = pick(rng, PLANES)
    if kind == "grid":
        points = _grid(GRID_ROWS(rng), GRID_COLUMNS(rng))
    elif kind == "cut":
        side = 15 + EVEN_ODDS(rng)  # with a point at the centre, or without
        points, norm = _grid(side, side), pick(rng, CUT_NORMS)
        if HEXAGONAL(rng):
            points = points.real + points.imag * np.exp(1j * np.pi / 3)
        size = (np.abs(points.real) ** norm + np.abs(points.imag) ** norm).round(6)
        points = points[size <= np.sort(size)[int(CUT_ORDER(rng)) - 1]]
    elif kind == "rings":
        rings, inner, star = pick(rng, RING_COUNTS), pick(rng, POINTS_ON_RING), STAR(rng)
        orders = [inner * (1 if star else k + 1) for k in range(rings)]
        radii, twist = 1 + RING_GAP(rng) * np.arange(rings), EVEN_ODDS(rng) / 2
        turns = [(np.arange(order) + twist * k) / order for k, order in enumerate(orders)]
        points = np.concatenate([r * parts.phasor(t) for r, t in zip(radii, turns, strict=True)])
    else:
        points = parts.noise(rng, int(SCATTERED_ORDER(rng)))
        points -= points.mean()
    return _sent(rng, length, points, "QAM") or plane(rng, length, known)


def _grid(rows: int, columns: int) -> np.ndarray:
    return (np.arange(1 - columns, columns, 2) + 1j * np.arange(1 - rows, rows, 2)[:, None]).ravel()


def reshaped(rng: np.random.Generator, length: int, known: Known) -> Outlier:
    """A known constellation in partial response, in short or oscillating pulses, or staggered."""
    kind = pick(rng, RESHAPINGS)
    # Staggered QPSK is a class, and staggered BPSK is next to MSK.
    points = KNOWN_POINTS[rng.integers(2, 4) if kind == "staggered" else rng.integers(4)]
    symbols = rng.choice(points, length // SPS + 1)
    taps, sps = parts.usual_pulse(rng)
    if kind == "correlated":
        symbols = np.convolve(symbols, CORRELATIONS[rng.integers(len(CORRELATIONS))])
    elif kind == "short":
        taps = np.hanning(SHORT_LEN(rng) + 2)
        sps = int(len(taps) / SHORT_DUTY(rng))
    elif kind == "wavelet":
        sps = WAVELET_SPS(rng)
        time, frequency = np.arange(sps) - sps / 2, WAVELET_CYCLES(rng) * parts.REACH
        cycles = frequency * (time**2 / sps if EVEN_ODDS(rng) else time)
        taps = np.hanning(sps) * np.sin(2 * np.pi * (cycles + rng.random()))
    samples = parts.shaped(symbols, taps, sps, length)
    if kind == "staggered":
        samples.imag = np.roll(samples.imag, sps // 2)
        family = "PSK" if len(points) == 8 else "QAM"
        return Outlier(samples, family, STAGGERED_SNR_DB, MAX_SYMBOLS * sps / 2)
    return Outlier(samples, "", FINE_SNR_DB, MIN_SYMBOLS * min(sps, 2 * SPS))

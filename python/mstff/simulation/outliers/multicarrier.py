"""Near misses of OFDM and of a carrier: a few subcarriers, and combs of bare tones."""

import numpy as np
from scipy import fft

from mstff.simulation import constellations
from mstff.simulation.distributions import EVEN_ODDS, Chance, Count, LogUniform, Uniform, pick
from mstff.simulation.outliers import parts
from mstff.simulation.outliers.parts import FINE_SNR_DB, REACH, Known, Outlier

ORTHOGONAL, ORTHOGONAL_COUNT = Chance(0.2), Count(2, 6)  # OFDM has twelve subcarriers or more
PREFIX_SHARE = Uniform(0, 0.25)
SPACED_COUNT, GUARD = LogUniform(2, 20), Uniform(1.4, 3)  # the spacing, over each one's width
CARRIED = (("BPSK",), ("QPSK", "8PSK"), ("QAM16",), ("2FSK", "GFSK", "4FSK"), ("OOK",))
MIXED = ("BPSK", "QPSK", "QAM16", "GFSK", "2FSK", "NBFM", "AM-SSB", "AM-DSB")
ALIKE, LEVEL = Chance(0.75), Uniform(0.6, 1)  # a known signal's neighbours are outside its box
LEN_PER_SUBCARRIER = 100  # resolves the gaps between them
MIN_SUBCARRIER_LEN = 64  # samples of a bank's waveform, fewer of which may all be a pause

TONE_COUNT, EVENLY = LogUniform(2, 48), Chance(0.6)
PHASES = {"random": 4, "quadratic": 1, "aligned": 0.7}
WOBBLES, WOBBLE_STEP, WOBBLE = Chance(0.25), LogUniform(100, 3000), LogUniform(1e-4, 3e-3)
TONE_LEVEL = Uniform(0.7, 1)  # a carrier stands at least 6 dB over the spurs round it
LEN_PER_TONE = 40


def subcarriers(rng: np.random.Generator, length: int, known: Known) -> Outlier:
    """Too few orthogonal subcarriers for OFDM, or known signals with gaps between them."""
    if ORTHOGONAL(rng):
        count = ORTHOGONAL_COUNT(rng)
        size = round((count + 1) / (2 * REACH))
        grid = rng.choice(constellations.psk(rng.choice([2, 4])), (length // size + 1, count))
        symbols = fft.ifft(grid, size)
        symbols = np.hstack([symbols[:, size - int(size * PREFIX_SHARE(rng)) :], symbols])
        centring = parts.phasor(-(count - 1) / 2 / size * np.arange(length))
        samples = parts.band_limited(symbols.ravel()[:length] * centring)
        return Outlier(samples, "OFDM", FINE_SNR_DB, LEN_PER_SUBCARRIER * ORTHOGONAL_COUNT.high)
    count, size = int(SPACED_COUNT(rng)), fft.next_fast_len(length)
    labels = CARRIED[rng.integers(len(CARRIED))] if ALIKE(rng) else MIXED
    share = fft.next_fast_len(max(int(size / count / GUARD(rng)), MIN_SUBCARRIER_LEN))
    bins, spectrum = np.rint(fft.fftfreq(share) * share).astype(int), np.zeros(size, np.complex64)
    for place in (np.arange(count) - (count - 1) / 2) * 0.25 / count:
        gain = LEVEL(rng) * parts.phasor(rng.random(1))
        spectrum[bins + round(place * size)] += fft.fft(known(labels, share)) * gain
    min_len = max(LEN_PER_SUBCARRIER * count, parts.MIN_LEN)
    return Outlier(fft.ifft(spectrum)[:length], "", FINE_SNR_DB, min_len)


def comb(rng: np.random.Generator, length: int, known: Known) -> Outlier:
    """Bare tones of like strength, which may wobble together as a switching supply's do."""
    count, size, phases = int(TONE_COUNT(rng)), fft.next_fast_len(length), pick(rng, PHASES)
    order = np.arange(count)
    places = (order + (0 if EVENLY(rng) else rng.uniform(-0.4, 0.4, count))) / (count - 1) - 0.5
    spacing = max(round(2 * REACH * size / (count - 1)), 1)  # whole bins, or the phases would slip
    turns = {"random": rng.random(count), "quadratic": order**2 / (2 * count), "aligned": 0 * order}
    levels = rng.uniform(TONE_LEVEL.low, TONE_LEVEL.high, count) if EVEN_ODDS(rng) else 1
    spectrum = np.zeros(size, np.complex64)
    bins = np.floor(places * (count - 1) * spacing + 0.25).astype(int)
    spectrum[bins] = levels * parts.phasor(turns[phases])
    samples = fft.ifft(spectrum)[:length]
    if WOBBLES(rng):
        samples *= parts.turning(WOBBLE(rng) * parts.curve(rng, length, WOBBLE_STEP(rng)))
    return Outlier(samples, min_len=max(LEN_PER_TONE * count, parts.MIN_LEN))

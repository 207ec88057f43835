"""Draw a short capture: a transmission and its neighbours, as a real receiver records them.

Frequencies are in cycles a sample, and lengths in samples.
"""

import math
from dataclasses import dataclass

import numpy as np
import torch
from scipy.fft import next_fast_len
from torch import Tensor

from mstff.classes import FAMILIES, NOISE, UNKNOWN
from mstff.dsp.types import Samples
from mstff.formats.bank import Bank
from mstff.simulation import impairments as imp
from mstff.simulation.distributions import (
    EVEN_ODDS,
    Chance,
    Count,
    Distribution,
    LogUniform,
    Normal,
    Uniform,
    pick,
    random_phase,
)
from mstff.simulation.outliers import GRAMMARS, Outlier
from mstff.simulation.transmission import MAX_LEN, Transmitter

SNRS_DB = {Uniform(1, 10): 2, Uniform(8, 32): 6, Uniform(30, 55): 1.5}  # within a signal's width
EXTRA_SNR_DB = {
    "AM-DSB": 10,  # nearly all of its power is the carrier's
    "CARRIER": 4,  # its width is next to nothing
}
MIN_WIDTH, MIN_CARRIER_WIDTH = 0.08, 0.003
"""A carrier can hold 99% of the power, but its sidebands must stand above the noise too."""
AM_WIDTH = 0.27  # of both sidebands, in a bank

NEAR_CENTRE, TUNED_NEAR_CENTRE, NEARNESS = Chance(0.3), Chance(0.8), LogUniform(0.002, 0.15)
MIN_CARRIER_OFFSET = 0.008  # nearer than this, a carrier is the receiver's DC spike
DRIFT, PHASE_NOISE_RAD = LogUniform(1e-4, 0.02), LogUniform(1e-3, 0.06)  # for a width of 1
STEADY, MIN_MARGIN = Chance(0.4), 4000

NEIGHBOURS = {"none": 0.72, "beside": 0.07, "under": 0.04, "raster": 0.17}
BESIDE_GAP, BESIDE_DB, UNDER_DB = Uniform(0.05, 0.5), Uniform(-20, 0), Uniform(-30, -13)
RASTER_STEP, RASTER_DB, MAX_RASTER_WIDTH = Uniform(1.05, 1.8), Uniform(-15, 8), 0.3
SAME_CLASS = Chance(0.7)

CLICKS, CLICK_COUNT, CLICK_LEVEL = Chance(0.08), Count(1, 20), LogUniform(4, 40)  # over the noise
CRACKLES, CRACKLE_COUNT = Chance(0.3), LogUniform(3, 200)  # a spur's source may click too
FILTERED, FILTER_REACH = Chance(0.12), LogUniform(0.5, 3)  # in the signal's widths
FILTER_ORDER, FILTER_STOP_DB = Uniform(3, 20), Uniform(20, 70)
HAS_AGC, AGC_SPAN, AGC_DEPTH = Chance(0.06), LogUniform(200, 5000), Uniform(0.2, 0.7)
ROLLS_OFF, EDGE, EDGE_ORDER, TILT_DB = (
    Chance(0.35),
    Uniform(0.36, 0.52),
    LogUniform(2, 30),
    Normal(2),
)
HAS_SPURS, SPURS, SPUR_LEVEL, MAX_SPUR = Chance(0.25), Count(1, 3), LogUniform(0.02, 0.4), 0.3
HAS_DC, DC_LEVEL = Chance(0.5), LogUniform(0.02, 30)  # these levels are against the noise's
NOTCHED, NOTCH_CORNER = Chance(0.08), LogUniform(1e-5, 1e-3)
IMBALANCED, IMBALANCE_DB, SKEW_RAD = Chance(0.4), Normal(0.4), Normal(0.03)
HEADROOM, MIN_RAIL = LogUniform(4, 16), 1.2  # over the RMS amplitude, and over the noise's
QUANTISED, LEVELS = Chance(0.5), 128  # on each side of zero, as in an RTL-SDR


@dataclass(frozen=True)
class Overload:
    """How hard a receiver may be driven while a class can still be recognised."""

    clips: Chance
    rail: Distribution  # against the signal's RMS amplitude
    max_dc: Uniform


HARD = Overload(Chance(0.4), LogUniform(0.02, 1.2), Uniform(0, 0.6))
SOFT = Overload(Chance(0.15), Uniform(0.9, 2), Uniform(0, 0.2))
OVERLOADS = dict.fromkeys(("OOK", "FSK", "FM", "CHIRP", "CARRIER"), HARD)
OVERLOADS["OFDM"] = Overload(Chance(0.22), LogUniform(0.35, 2), Uniform(0, 0.2))
OVERLOADS["PSK"] = Overload(Chance(0.15), Uniform(0.6, 2), Uniform(0, 0.2))

NOISE_LEN, NOISE_RMS = LogUniform(1024, MAX_LEN), 0.25
NOISES = {"white": 6, "shelf": 1, "gain": 1.5, "impulses": 1.5, "dc": 1}
SHELF_EDGE, SHELF_ORDER, SHELF_FLOOR = Uniform(0.15, 0.45), LogUniform(1, 25), LogUniform(1e-3, 0.1)
GAIN_STEP_NEPER, GAIN_KNOTS = Uniform(0.05, 0.5), Count(2, 11)
LOUD_CLICK_LEVEL, LOUD_DC_LEVEL = LogUniform(4, 60), LogUniform(0.5, 40)
DROPS_OUT, DROPOUT_LEN = Chance(0.05), LogUniform(16, 500)


@dataclass(frozen=True)
class Capture:
    """Samples, with the truth about the one signal that they were drawn for."""

    samples: Samples
    low: float  # the band that holds 99% of the signal's power
    high: float
    start: int
    stop: int
    snr_db: float  # against the noise of the whole band
    width: float = 1.0  # of the signal with its weak sidebands
    drawn_snr_db: float = -math.inf  # within that width
    crowded: bool = False  # other signals lie near it
    stretch: float = 1.0  # samples for each of the bank's
    outlier: Outlier | None = None
    host: str = ""  # the class whose impairments an outlier was given


class Receiver:
    """Draws captures of `bank`'s waveforms with `rng`."""

    def __init__(self, bank: Bank, rng: np.random.Generator) -> None:
        self._transmitter, self._rng = Transmitter(bank, rng), rng

    def capture(self, label: str, tuned: bool = False) -> Capture:
        """`tuned` asks for a steady signal near the centre, as a user without a front end gives."""
        if label == NOISE:
            return self._noise_alone()
        rng, grammar = self._rng, None
        if label == UNKNOWN:  # from here on, only its waveform tells it from its host
            grammar = pick(rng, GRAMMARS)
            label = grammar.hosts[rng.integers(len(grammar.hosts))]
        x, stretch, outlier = self._transmitter(label, grammar)
        low, high = imp.occupied_band(x)
        width = max(high - low, MIN_CARRIER_WIDTH if label == "CARRIER" else MIN_WIDTH / stretch)
        width = min(AM_WIDTH / stretch if label == "AM-DSB" else width, 1)
        snr_db = pick(rng, SNRS_DB)(rng) + EXTRA_SNR_DB.get(label, 0)
        density = 1 / (width * 10 ** (snr_db / 10))

        room = max(0.48 - max(-low, high), 0.02)
        offset = rng.uniform(-room, room)
        if (TUNED_NEAR_CENTRE if tuned else NEAR_CENTRE)(rng):
            offset *= NEARNESS(rng)
        if label == "CARRIER":
            offset = math.copysign(max(abs(offset), MIN_CARRIER_OFFSET), offset)
        jitter = imp.phase_noise(rng, x, PHASE_NOISE_RAD(rng) * math.sqrt(width))
        drift = rng.normal() * DRIFT(rng) * width
        x = imp.frequency_offset(x, offset, drift, jitter + rng.uniform(0, 2 * math.pi))
        low, high = low + offset, high + offset

        margins = rng.integers(0, max(len(x) // 3, MIN_MARGIN), 2).tolist()
        start, spare = (0, 0) if tuned or STEADY(rng) else margins
        stop, center = start + len(x), (low + high) / 2
        x = torch.nn.functional.pad(x, (start, next_fast_len(stop + spare) - stop))
        others = None if tuned else self._neighbours(label, len(x), stretch, center, width)
        x = x if others is None else x + others
        x = self._disturbed(x, density)
        if label == "CARRIER" and CRACKLES(rng):
            x = imp.add_impulses(rng, x, int(CRACKLE_COUNT(rng)), density**0.5 * CLICK_LEVEL(rng))
        if FILTERED(rng):
            shape = width * FILTER_REACH(rng), FILTER_ORDER(rng), FILTER_STOP_DB(rng)
            x = imp.channel_filter(x, center, *shape)
        overload = OVERLOADS.get(label) or OVERLOADS.get(FAMILIES.get(label, ""), SOFT)
        x = self._recorded(x, density, overload)
        if EVEN_ODDS(rng):
            x, low, high = imp.spectral_inversion(x), -high, -low
        truth = low, high, start, stop, -10 * math.log10(density), width, snr_db
        host = label if outlier else ""
        return Capture(x.numpy(), *truth, others is not None, stretch, outlier, host)

    def _neighbours(
        self, label: str, length: int, stretch: float, center: float, width: float
    ) -> Tensor | None:
        """Other signals: one beside this one, one weak and under it, or a raster's two."""
        rng, kind = self._rng, pick(self._rng, NEIGHBOURS)
        if kind == "none" or (kind != "under" and width > MAX_RASTER_WIDTH):
            return None
        if kind != "raster" or label not in self._transmitter.labels or not SAME_CLASS(rng):
            label = str(rng.choice(self._transmitter.labels))
        slowed = stretch if kind == "raster" else 2 * stretch
        x = self._transmitter.clean(label, next_fast_len(max(int(length / slowed), 64)))
        x = imp.resample(imp.frequency_offset(x, -sum(imp.occupied_band(x)) / 2), length)
        if kind == "under":
            places = [(width * rng.uniform(-0.5, 0.5), UNDER_DB)]
        elif kind == "beside":
            distance = width / 2 + 0.1 / stretch + width * BESIDE_GAP(rng)
            places = [(distance * rng.choice([-1, 1]), BESIDE_DB)]
        else:
            x, step = imp.channel_filter(x, 0, width / 2, 8, 80), width * RASTER_STEP(rng)
            places = [(-step, RASTER_DB), (step, RASTER_DB)]
        others = torch.zeros_like(x)
        for distance, level_db in places:
            moved = imp.frequency_offset(x.roll(int(rng.integers(length))), center + distance)
            others += moved * 10 ** (level_db(rng) / 20)
        return others

    def _disturbed(self, x: Tensor, density: float) -> Tensor:
        rng = self._rng
        x = imp.add_noise(rng, x, density)
        if CLICKS(rng):
            x = imp.add_impulses(rng, x, CLICK_COUNT(rng), math.sqrt(density) * CLICK_LEVEL(rng))
        return x

    def _recorded(self, x: Tensor, density: float, overload: Overload) -> Tensor:
        """Add the receiver's impairments to a signal of about unit power, in noise of `density`."""
        rng, sigma = self._rng, math.sqrt(density)
        if HAS_AGC(rng):
            x = imp.agc(x, min(int(AGC_SPAN(rng)), len(x)), AGC_DEPTH(rng))
        if ROLLS_OFF(rng):
            x = imp.band_shape(x, EDGE(rng), EDGE_ORDER(rng), TILT_DB(rng))
        for _ in range(SPURS(rng) if HAS_SPURS(rng) else 0):
            level = min(sigma * SPUR_LEVEL(rng), MAX_SPUR)
            x = imp.add_tone(x, rng.uniform(-0.5, 0.5), level * random_phase(rng))
        if HAS_DC(rng):
            level = min(sigma * DC_LEVEL(rng), overload.max_dc(rng))
            x = imp.add_tone(x, 0, level * random_phase(rng))
        if NOTCHED(rng):
            x = imp.notch_dc(x, NOTCH_CORNER(rng))
        if IMBALANCED(rng):
            x = imp.imbalance(x, IMBALANCE_DB(rng), SKEW_RAD(rng))
        rail = math.sqrt(1 + density) * HEADROOM(rng)
        if overload.clips(rng):
            rail = max(overload.rail(rng), MIN_RAIL * sigma)
            x = imp.clip(x, rail)
        return imp.quantise(x, rail / LEVELS) if QUANTISED(rng) else x

    def _noise_alone(self) -> Capture:
        rng, kind = self._rng, pick(self._rng, NOISES)
        length = next_fast_len(int(NOISE_LEN(rng)))
        x = imp.gaussian(rng, length)
        if kind == "shelf":
            x = imp.band_shape(x, SHELF_EDGE(rng), SHELF_ORDER(rng), TILT_DB(rng))
        elif kind == "gain":
            x = x * (GAIN_STEP_NEPER(rng) * imp.wander(rng, x, GAIN_KNOTS(rng)).sign()).exp()
        elif kind == "impulses":
            x = imp.add_impulses(rng, x, CLICK_COUNT(rng), LOUD_CLICK_LEVEL(rng))
        elif kind == "dc":
            x = imp.add_tone(x, 0, LOUD_DC_LEVEL(rng) * random_phase(rng))
        scale = NOISE_RMS / math.sqrt(imp.power(x))
        hiss = scale**2 * (SHELF_FLOOR(rng) if kind == "shelf" else 1)
        x = self._recorded(self._disturbed(x * scale * (kind != "white"), hiss), hiss, HARD)
        if DROPS_OUT(rng):
            x[rng.integers(length) :][: int(DROPOUT_LEN(rng))] = 0
        return Capture(x.numpy(), -0.5, 0.5, 0, length, -math.inf)

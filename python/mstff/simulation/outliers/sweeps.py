"""Near misses of LoRa: sweeps of other laws, with gaps, or with other data."""

import numpy as np

from mstff.dsp.types import Reals
from mstff.simulation.distributions import EVEN_ODDS, Chance, LogUniform, Uniform, pick
from mstff.simulation.outliers import parts
from mstff.simulation.outliers.parts import REACH, Known, Outlier

SWEEP_LEN = LogUniform(32, 2400)  # a time-bandwidth product of 7 to 550
LAWS = {"linear": 5, "power": 1.2, "exponential": 1.2, "tangent": 1.2, "bent": 0.6}
POWER, GROWTH_NEPER, TANGENT_RAD = Uniform(1.8, 4), Uniform(2, 5), Uniform(1.15, 1.45)
BEND = Uniform(0.1, 0.3)  # the share of the time in which a bent sweep covers half of the band
RETURNS, RISE_SHARE = Chance(0.3), Uniform(0.2, 0.8)  # it sweeps back, and does not jump
DATA = {"none": 6, "direction": 1.5, "phase": 0.7, "shift": 0.8, "slope": 0.8, "crossed": 0.6}
SLOPE_SHARE = Uniform(0.2, 1)
GAPS, DUTY, TAPERED = Chance(0.35), LogUniform(0.08, 0.8), Chance(0.3)
MIN_SWEEPS = {"none": 1.5, "crossed": 1.0, "direction": 5.0, "phase": 6.0, "slope": 3.0}
MIN_SWEEPS["shift"] = 2.0
MIN_SAWTEETH = 5  # LoRa has a run of so many like sweeps only in its preamble
MIN_LORA_LEN = 100  # a shorter sweep has fewer chips than LoRa's least, 32


def _law(rng: np.random.Generator, law: str, place: Reals) -> Reals:
    """From 0 to 1, as `place` goes."""
    if law == "power":
        return place ** POWER(rng)
    if law == "exponential":
        growth = GROWTH_NEPER(rng)
        return np.expm1(growth * place) / np.expm1(growth)
    if law == "tangent":
        reach = TANGENT_RAD(rng)
        return 0.5 + np.tan(reach * (2 * place - 1)) / np.tan(reach) / 2
    return np.interp(place, [0, BEND(rng), 1], [0, 0.5, 1]) if law == "bent" else place


def swept(rng: np.random.Generator, length: int, known: Known) -> Outlier:
    """A sweep over and over. A law that is a sine is FM with a tone, and is left out."""
    law, data, returns, gaps = pick(rng, LAWS), pick(rng, DATA), RETURNS(rng), GAPS(rng)
    sawtooth = law == "linear" and not (returns or gaps)
    if sawtooth and data == "shift":  # LoRa itself
        return swept(rng, length, known)
    sweep_len, duty = SWEEP_LEN(rng), DUTY(rng) if gaps else 1.0
    period = min(sweep_len / duty, SWEEP_LEN.high)
    time = np.arange(length) / period + rng.random() * duty
    number = time.astype(int)
    place, count = (time - number) / duty, number[-1] + 1
    level = (place < 1) * (np.sin(np.pi * place.clip(0, 1)) if gaps and TAPERED(rng) else 1.0)
    place = (place + rng.random(count)[number]) % 1 if data == "shift" else place.clip(0, 1)
    if returns:
        place = np.interp(place, [0, 0.5 if EVEN_ODDS(rng) else RISE_SHARE(rng), 1], [0, 1, 0])
    frequency = REACH * (2 * _law(rng, law, place if EVEN_ODDS(rng) else 1 - place) - 1)
    if data == "direction":
        frequency *= rng.choice([-1, 1], count)[number]
    elif data == "slope":
        frequency *= rng.uniform(SLOPE_SHARE.low, SLOPE_SHARE.high, count)[number]
    samples = parts.turning(frequency)
    if data == "phase":
        samples *= rng.choice([-1, 1], count)[number]
    elif data == "crossed":
        samples += samples.conj()
    sweeps = MIN_SWEEPS[data]
    if sawtooth and data in ("none", "phase") and period > MIN_LORA_LEN:
        sweeps = MIN_SAWTEETH
    return Outlier(
        samples * parts.smoothed(level), "CHIRP", min_len=max(sweeps * period, parts.MIN_LEN)
    )

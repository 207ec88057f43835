"""Near misses of AM and FM: other sidebands, carriers and messages.

Sound on the phase is FM with pre-emphasis, and is left out, as is FM with tones or a modem.
"""

import numpy as np

from mstff.dsp.types import Reals, Samples
from mstff.simulation.distributions import EVEN_ODDS, Chance, LogUniform, Uniform, pick
from mstff.simulation.outliers import parts
from mstff.simulation.outliers.parts import FINE_SNR_DB, REACH, Known, Outlier

SOUND_LEN = 800  # samples that hold a few periods of a voice's pitch
MESSAGE_STEP, MIN_STEPS = LogUniform(5, 120), 16  # samples between a message's changes
SUPPRESSED = {"double": 5, "reduced": 1.5, "independent": 1.5, "quadrature": 1, "data": 1}
REDUCED_CARRIER = Uniform(0.2, 0.7)  # of the message's RMS; AM's is 1.1 or more
SUBCARRIER, SUBCARRIER_CLASSES = Uniform(0.06, 0.1), ("BPSK", "QPSK", "2FSK", "GFSK", "NBFM")
SUBCARRIER_WIDTH = Uniform(0.1, 0.4)  # of a bank's waveform

CARRIED = {"one side": 2, "vestige": 2, "independent": 1, "odd": 3}
CARRIER = Uniform(1.3, 2.5)  # over the sidebands' RMS; a tone within known SSB is weaker
VESTIGE, ODD_DEPTH, ODD_VESTIGE = Uniform(0.01, 0.04), Uniform(0.6, 1), Chance(0.4)
CARRIED_SNR_DB = 11.0  # the carrier holds most of the power

ANGLE_STEP, ON_PHASE, PHASE_TURNS = LogUniform(12, 150), Chance(0.3), Uniform(0.2, 0.6)
AMPLITUDE_DEPTH, DEVIATION = Uniform(0.6, 1), Uniform(0.04, REACH)


def _sound(rng: np.random.Generator, length: int, known: Known) -> Reals:
    """The very sound that known AM carries, at unit power."""
    envelope = np.abs(known(("AM-DSB",), length))
    sound = parts.band_limited(envelope - envelope.mean(), 2 * REACH).real
    return sound / (sound.std() + 1e-9)


def _upper(x: np.ndarray, vestige: float = 1e-4) -> Samples:
    return parts.filtered(x, lambda frequency: (1 + frequency / vestige).clip(0, 2) / 2**0.5)


def _independent(rng: np.random.Generator, length: int, known: Known) -> Samples:
    upper, lower = (_upper(_sound(rng, length, known)) for _ in range(2))
    return (upper + lower.conj()) / 2**0.5


def without_carrier(rng: np.random.Generator, length: int, known: Known) -> Outlier:
    """Both sidebands, alike or not, with too little carrier for AM."""
    kind = pick(rng, SUPPRESSED)
    samples: np.ndarray
    if kind == "independent":
        samples = _independent(rng, length, known)
    elif kind == "data":
        inner = parts.narrowed(known, SUBCARRIER_CLASSES, length, SUBCARRIER_WIDTH(rng))
        subcarrier = parts.phasor(SUBCARRIER(rng) * np.arange(length))
        return Outlier((inner * subcarrier).real, min_len=SOUND_LEN)
    else:
        samples = _sound(rng, length, known) + (kind == "reduced") * REDUCED_CARRIER(rng)
        if kind == "quadrature":
            samples = samples + 1j * _sound(rng, length, known)
    return Outlier(samples, "AM", min_len=SOUND_LEN)


def with_carrier(rng: np.random.Generator, length: int, known: Known) -> Outlier:
    """A full carrier, with unequal sidebands or with a message that is no sound."""
    kind = pick(rng, CARRIED)
    if kind == "odd":
        step = MESSAGE_STEP(rng)
        message: np.ndarray = ODD_DEPTH(rng) * parts.odd_message(rng, length, step)
        samples = 1 + (_upper(message, VESTIGE(rng)) if ODD_VESTIGE(rng) else message)
        return Outlier(samples, "AM", CARRIED_SNR_DB, max(MIN_STEPS * step, SOUND_LEN))
    if kind == "independent":
        sidebands = _independent(rng, length, known)
    elif kind == "vestige":  # the lower sideband ends just below the carrier
        edge = VESTIGE(rng) / 2
        sidebands = _upper(_sound(rng, length, known), edge)
    else:
        sidebands = _upper(_sound(rng, length, known))
    return Outlier(sidebands + CARRIER(rng), "AM", CARRIED_SNR_DB, SOUND_LEN)


def odd_angle(rng: np.random.Generator, length: int, known: Known) -> Outlier:
    """A message that is no sound, on the frequency or the phase."""
    step = ANGLE_STEP(rng)
    message = parts.odd_message(rng, length, step)
    if ON_PHASE(rng):
        samples = parts.phasor(PHASE_TURNS(rng) * parts.smoothed(message))
    else:
        samples = parts.turning(REACH * message)
    return Outlier(samples, "", FINE_SNR_DB, max(MIN_STEPS * step, SOUND_LEN))


def two_messages(rng: np.random.Generator, length: int, known: Known) -> Outlier:
    """One message on the amplitude and another on the frequency, or one each on I and Q."""
    step = MESSAGE_STEP(rng)

    def message() -> Reals:
        own = step * rng.uniform(1, 2)
        return (parts.odd_message if EVEN_ODDS(rng) else parts.curve)(rng, length, own)

    if EVEN_ODDS(rng):
        samples = (1 + AMPLITUDE_DEPTH(rng) * message()) * parts.turning(DEVIATION(rng) * message())
    else:
        samples = parts.odd_message(rng, length, step) + 1j * message() * EVEN_ODDS(rng)
        samples -= samples.mean()
    return Outlier(samples, "", FINE_SNR_DB, max(MIN_STEPS * step, parts.MIN_LEN))

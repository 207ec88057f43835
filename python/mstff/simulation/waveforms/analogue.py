"""AM, SSB, FM and a bare carrier."""

from collections.abc import Callable

import numpy as np
from gnuradio import analog, blocks
from gnuradio.filter import fir_filter_fff, firdes, hilbert_fc, rational_resampler_fff
from scipy.signal import resample_poly

from mstff.dsp.types import Reals, Samples
from mstff.simulation import audio
from mstff.simulation.distributions import log_uniform, pick
from mstff.simulation.waveforms.chain import run_chain

VOICE_RATE_HZ = 12_000
BROADCAST_RATE_HZ = 40_000
MULTIPLEX_RATE_HZ = 600_000
PILOT_HZ = 19_000

Sound = Callable[[np.random.Generator, int, float], Reals]
VOICE: dict[Sound, float] = {audio.speech: 6, audio.music: 1, audio.hiss: 1.5, audio.tones: 1.5}
BROADCAST: dict[Sound, float] = {audio.speech: 2, audio.music: 5, audio.hiss: 2, audio.tones: 1}


def _sound(rng: np.random.Generator, kinds: dict[Sound, float], length: int, rate: int) -> Reals:
    """A stretch from the middle of a programme, within ±1."""
    lead = rate // 20
    sound = pick(rng, kinds)(rng, length + lead, rate)[lead:]
    return audio.limited(rng, sound + 0.003 * rng.standard_normal(length))


def _voice_filter(rng: np.random.Generator) -> fir_filter_fff:
    low_hz, high_hz = rng.uniform(200, 400), rng.uniform(2400, 4000)
    return fir_filter_fff(1, firdes.band_pass(1, VOICE_RATE_HZ, low_hz, high_hz, 250))


def draw_dsb(rng: np.random.Generator, length: int) -> Samples:
    sound = _sound(rng, VOICE, length // 2 + 200, VOICE_RATE_HZ) * rng.uniform(0.5, 1)
    chain = _voice_filter(rng), rational_resampler_fff(2, 1), blocks.add_const_ff(1)
    return run_chain(sound, *chain, blocks.float_to_complex())


def draw_ssb(rng: np.random.Generator, length: int) -> Samples:
    sound = _sound(rng, {audio.speech: 9, audio.music: 1}, length, VOICE_RATE_HZ)
    upper = run_chain(sound, _voice_filter(rng), hilbert_fc(255))
    return upper if rng.random() < 0.5 else upper.conj()


def draw_nbfm(rng: np.random.Generator, length: int) -> Samples:
    count = length // 4 + 200
    sound = _sound(rng, VOICE, count, VOICE_RATE_HZ)
    if rng.random() < 0.4:  # a squelch tone
        sound += 0.15 * np.sin(2 * np.pi * rng.uniform(67, 250) / VOICE_RATE_HZ * np.arange(count))
    modulator = analog.frequency_modulator_fc(
        2 * np.pi * rng.uniform(1500, 5000) / (4 * VOICE_RATE_HZ)
    )
    return run_chain(sound, rational_resampler_fff(4, 1), modulator)


def draw_wbfm(rng: np.random.Generator, length: int) -> Samples:
    factor = MULTIPLEX_RATE_HZ // BROADCAST_RATE_HZ
    multiplex, difference = (
        resample_poly(_sound(rng, BROADCAST, length // factor + 1, BROADCAST_RATE_HZ), factor, 1)
        for _ in range(2)
    )
    multiplex *= log_uniform(rng, 0.25, 0.9)
    if rng.random() < 0.7:  # stereo, and an RDS subcarrier
        pilot = 2 * np.pi * PILOT_HZ / MULTIPLEX_RATE_HZ * np.arange(len(multiplex))
        data = np.repeat(rng.choice([-1, 1], len(pilot) // 252 + 1), 252)[: len(pilot)]
        multiplex += 0.09 * np.sin(pilot) + 0.04 * data * np.sin(3 * pilot)
        multiplex += log_uniform(rng, 0.01, 0.4) * difference * np.sin(2 * pilot)
    modulator = analog.frequency_modulator_fc(2 * np.pi * 75_000 / MULTIPLEX_RATE_HZ)
    return run_chain(multiplex, modulator)


def draw_carrier(rng: np.random.Generator, length: int) -> Samples:
    return run_chain(np.zeros(length), analog.frequency_modulator_fc(1))

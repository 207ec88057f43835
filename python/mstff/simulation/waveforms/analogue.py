"""AM, SSB, FM and a bare carrier. Each `draw_` function gives at least `length` samples."""

from collections.abc import Callable

import numpy as np
from gnuradio import analog, blocks
from gnuradio.filter import fir_filter_fff, firdes, hilbert_fc, rational_resampler_fff
from scipy.signal import resample_poly

from mstff.dsp.types import Reals
from mstff.simulation import audio
from mstff.simulation.distributions import EVEN_ODDS, Chance, LogUniform, Uniform, pick
from mstff.simulation.waveforms.chain import Waveform, run_chain

VOICE_RATE_HZ = 12_000
BROADCAST_RATE_HZ = 40_000
MULTIPLEX_RATE_HZ = 600_000
PILOT_HZ = 19_000

Sound = Callable[[np.random.Generator, int, float], Reals]
VOICE: dict[Sound, float] = {audio.speech: 6, audio.music: 1, audio.hiss: 1.5, audio.tones: 1.5}
VOICE[audio.modem] = 1.5
BROADCAST: dict[Sound, float] = {audio.speech: 2, audio.music: 5, audio.hiss: 2, audio.tones: 1}
REVERBERANT = Chance(0.3)
PRE_EMPHASISED, PRE_EMPHASIS_S = Chance(0.35), LogUniform(50e-6, 750e-6)
MICROPHONE_HISS = 0.003  # of the programme's RMS
VOICE_LOW_HZ, VOICE_HIGH_HZ, VOICE_SKIRT_HZ = Uniform(200, 400), Uniform(2400, 4000), 250
AM_DEPTH = Uniform(0.4, 1)
NBFM_DEVIATION_HZ = Uniform(1200, 5500)
SQUELCHED, SQUELCH_TONE_HZ, SQUELCH_LEVEL = Chance(0.4), Uniform(67, 250), 0.15  # CTCSS
WIDE_VOICE, WIDE_VOICE_DEVIATION_HZ = Chance(0.1), Uniform(8500, 17_000)
"""A weather satellite's subcarrier, or a wireless microphone."""
BROADCAST_DEVIATION_HZ = 75_000
STEREO, MONO_LEVEL, STEREO_LEVEL = Chance(0.7), LogUniform(0.25, 0.9), LogUniform(0.01, 0.4)
PILOT_LEVEL, RDS_LEVEL, RDS_CHIP_LEN = 0.09, 0.04, 252


def _sound(rng: np.random.Generator, kinds: dict[Sound, float], length: int, rate: int) -> Reals:
    """A stretch from the middle of a programme, within ±1."""
    lead, kind = rate // 20, pick(rng, kinds)
    sound = kind(rng, length + lead, rate)
    if kind is audio.speech and REVERBERANT(rng):
        sound = audio.in_a_room(rng, sound, rate)
    if PRE_EMPHASISED(rng):
        sound = audio.pre_emphasised(sound, PRE_EMPHASIS_S(rng), rate)
    return audio.limited(rng, sound[lead:] + MICROPHONE_HISS * rng.standard_normal(length))


def _voice_filter(rng: np.random.Generator) -> fir_filter_fff:
    edges_hz = VOICE_LOW_HZ(rng), VOICE_HIGH_HZ(rng)
    return fir_filter_fff(1, firdes.band_pass(1, VOICE_RATE_HZ, *edges_hz, VOICE_SKIRT_HZ))


def _fm(sound: Reals, deviation: float, *before: rational_resampler_fff) -> Waveform:
    modulator = analog.frequency_modulator_fc(2 * np.pi * deviation)
    return Waveform(run_chain(sound, *before, modulator), {"deviation_hz": deviation})


def draw_dsb(rng: np.random.Generator, length: int) -> Waveform:
    """A carrier with both sidebands."""
    sound, depth = _sound(rng, VOICE, length // 2 + 200, VOICE_RATE_HZ), AM_DEPTH(rng)
    chain = _voice_filter(rng), rational_resampler_fff(2, 1), blocks.add_const_ff(1)
    return Waveform(run_chain(depth * sound, *chain, blocks.float_to_complex()), {"depth": depth})


def draw_ssb(rng: np.random.Generator, length: int) -> Waveform:
    """The upper or the lower sideband of a voice."""
    sound = _sound(rng, {audio.speech: 9, audio.music: 1}, length, VOICE_RATE_HZ)
    upper = run_chain(sound, _voice_filter(rng), hilbert_fc(255))
    return Waveform(upper if EVEN_ODDS(rng) else upper.conj(), {})


def draw_nbfm(rng: np.random.Generator, length: int) -> Waveform:
    """A two-way radio's voice, or a modem's tones."""
    count = length // 4 + 200
    sound = _sound(rng, VOICE, count, VOICE_RATE_HZ)
    if SQUELCHED(rng):
        turns = 2 * np.pi * SQUELCH_TONE_HZ(rng) / VOICE_RATE_HZ * np.arange(count)
        sound += SQUELCH_LEVEL * np.sin(turns)
    return _fm(sound, NBFM_DEVIATION_HZ(rng) / (4 * VOICE_RATE_HZ), rational_resampler_fff(4, 1))


def draw_wbfm(rng: np.random.Generator, length: int) -> Waveform:
    """A broadcast, in mono or in stereo with RDS, or a voice at a wide deviation."""
    if WIDE_VOICE(rng):
        sound = resample_poly(_sound(rng, VOICE, length // 12 + 1, VOICE_RATE_HZ), 12, 1)
        return _fm(sound, WIDE_VOICE_DEVIATION_HZ(rng) / (12 * VOICE_RATE_HZ))
    factor = MULTIPLEX_RATE_HZ // BROADCAST_RATE_HZ
    multiplex, difference = (
        resample_poly(_sound(rng, BROADCAST, length // factor + 1, BROADCAST_RATE_HZ), factor, 1)
        for _ in range(2)
    )
    multiplex *= MONO_LEVEL(rng)
    if STEREO(rng):
        pilot = 2 * np.pi * PILOT_HZ / MULTIPLEX_RATE_HZ * np.arange(len(multiplex))
        chips = rng.choice([-1, 1], len(pilot) // RDS_CHIP_LEN + 1)
        data = np.repeat(chips, RDS_CHIP_LEN)[: len(pilot)]
        multiplex += PILOT_LEVEL * np.sin(pilot) + RDS_LEVEL * data * np.sin(3 * pilot)
        multiplex += STEREO_LEVEL(rng) * difference * np.sin(2 * pilot)
    return _fm(multiplex, BROADCAST_DEVIATION_HZ / MULTIPLEX_RATE_HZ)


def draw_carrier(rng: np.random.Generator, length: int) -> Waveform:
    """An unmodulated carrier."""
    return Waveform(run_chain(np.zeros(length), analog.frequency_modulator_fc(1)), {})

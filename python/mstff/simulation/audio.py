"""Synthetic programme sound for the analogue transmitters. Each has unit RMS."""

import numpy as np
from scipy import signal

from mstff.dsp.types import Reals
from mstff.simulation.distributions import Uniform, log_uniform, pick

FORMANT_RANGES_HZ = ((280, 850), (850, 2300), (2200, 3300))
AFSK_BAUDS = {300: 1, 520: 1, 1200: 2}  # packet radio, weather alerts, and Bell 202
PIXEL_RATE_HZ = Uniform(300, 2000)
SUBCARRIER_HZ = 2400  # of a weather satellite's pictures
MODEM_PITCH_HZ, MODEM_SHIFT_HZ = Uniform(1100, 1600), Uniform(500, 1000)


def speech(rng: np.random.Generator, length: int, rate_hz: float) -> Reals:
    """Syllables of a gliding voice, or of hiss, through three formants, with pauses."""
    pitch_hz = log_uniform(rng, 85, 260)
    sound: list[Reals] = []
    while sum(map(len, sound)) < length:
        count = int(rng.uniform(0.06, 0.28) * rate_hz)
        glide = np.linspace(rng.uniform(0.85, 1.2), rng.uniform(0.85, 1.2), count)
        cycles = np.cumsum(pitch_hz * glide / rate_hz)
        voiced = rng.random() < 0.8 or not sound
        source = 0.01 * rng.standard_normal(count)
        if voiced:
            source += np.diff(np.floor(cycles), prepend=0)
        syllable = np.zeros(count)
        for order, (low, high) in enumerate(FORMANT_RANGES_HZ):
            centre_hz = rng.uniform(low, high)
            resonance = signal.iirpeak(centre_hz, centre_hz / rng.uniform(60, 220), fs=rate_hz)
            weight = rng.uniform(0.15, 0.9) ** (order if voiced else 2 - order)
            syllable += weight * signal.lfilter(*resonance, source)
        loudness = rng.uniform(0.4, 1) * (1 if voiced else 0.35)
        sound.append(loudness * _unit(syllable) * signal.windows.tukey(count, rng.uniform(0.3, 1)))
        if rng.random() < 0.3:
            sound.append(np.zeros(int(log_uniform(rng, 0.02, 0.25) * rate_hz)))
    return _unit(np.concatenate(sound)[:length])


def music(rng: np.random.Generator, length: int, rate_hz: float) -> Reals:
    """Decaying notes with overtones, over some percussive hiss."""
    time_s = np.arange(length) / rate_hz
    sound = log_uniform(rng, 0.01, 0.6) * hiss(rng, length, rate_hz)
    for _ in range(rng.integers(3, 9)):
        note_hz = log_uniform(rng, 70, 1500)
        age_s = (time_s + rng.random()) % rng.uniform(0.15, 0.8)
        envelope = rng.uniform(0.3, 1) * np.exp(-age_s * rng.uniform(1, 10))
        for overtone in range(1, min(7, int(rate_hz / 2 / note_hz))):
            phase = 2 * np.pi * (overtone * note_hz * time_s + rng.random())
            sound += envelope * rng.random() / overtone * np.sin(phase)
    return _unit(sound)


def hiss(rng: np.random.Generator, length: int, rate_hz: float) -> Reals:
    """Low-pass noise, the textbook's stand-in for a programme."""
    corner_hz = log_uniform(rng, 0.03, 0.3) * rate_hz
    sections = signal.butter(rng.integers(1, 7), corner_hz, fs=rate_hz, output="sos")
    return _unit(signal.sosfilt(sections, rng.standard_normal(length)))


def tones(rng: np.random.Generator, length: int, rate_hz: float) -> Reals:
    """One to four steady test tones."""
    count = rng.integers(1, 5)
    cycles = np.outer(rng.uniform(300, 3000, count), np.arange(length) / rate_hz)
    return _unit(rng.uniform(0.3, 1, count) @ np.sin(2 * np.pi * (cycles + rng.random((count, 1)))))


def modem(rng: np.random.Generator, length: int, rate_hz: float) -> Reals:
    """Data as sound: two keyed tones, a picture on a tone's amplitude, or one on its pitch."""
    kind = pick(rng, {"afsk": 1, "amplitude": 1, "pitch": 1})
    hold = rate_hz / (pick(rng, AFSK_BAUDS) if kind == "afsk" else PIXEL_RATE_HZ(rng))
    places = (np.arange(length) / hold).astype(int)
    level: np.ndarray = rng.integers(2, size=places[-1] + 1)[places]
    if kind != "afsk":
        level = (0.5 + 0.5 * np.sin(np.cumsum(rng.normal(0, 0.5, places[-1] + 1))))[places]
    if kind == "amplitude":
        turns = 2 * np.pi * SUBCARRIER_HZ / rate_hz * np.arange(length)
        return _unit((0.1 + level) * np.sin(turns))
    pitch_hz = MODEM_PITCH_HZ(rng) + MODEM_SHIFT_HZ(rng) * level
    return _unit(np.sin(2 * np.pi * np.cumsum(pitch_hz) / rate_hz))


def pre_emphasised(sound: Reals, time_constant_s: float, rate_hz: float) -> Reals:
    """Raise the treble by 6 dB an octave, from 1 / (2π `time_constant_s`) up."""
    return _unit(signal.lfilter([1, -np.exp(-1 / (time_constant_s * rate_hz))], 1, sound))


def limited(rng: np.random.Generator, sound: Reals) -> Reals:
    """Bring unit-RMS sound within ±1, compressed lightly or hard, as transmitters do."""
    squeezed = np.tanh(sound * log_uniform(rng, 0.05, 0.9))
    return squeezed / np.abs(squeezed).max()


def in_a_room(rng: np.random.Generator, sound: Reals, rate_hz: float) -> Reals:
    """Reverberation fills the quiet between a voice's pulses."""
    length = int(0.05 * rate_hz)
    echo = rng.standard_normal(length) * np.exp(-4 * np.arange(length) / length)
    return _unit(signal.fftconvolve(sound, echo)[: len(sound)])


def audible_stretch(rng: np.random.Generator, sound: Reals, length: int) -> Reals:
    """`length` samples from anywhere in a looped sound, but not from one of its pauses."""
    places = np.arange(length)
    stretches = sound.take(rng.integers(len(sound), size=(4, 1)) + places, mode="wrap")
    quietest = np.min([part.std(axis=1) for part in np.array_split(stretches, 4, axis=1)], axis=0)
    if quietest.max() > 0.1 * sound[:: len(sound) // 4096 + 1].std():
        return stretches[quietest.argmax()]
    return sound.take(np.abs(sound).argmax() - length // 2 + places, mode="wrap")


def _unit(sound: Reals) -> Reals:
    return sound / (np.sqrt(np.mean(sound**2)) + 1e-12)

"""RadioML2016's transmitters: made right, or with the published sets' defects."""

from dataclasses import dataclass

import numpy as np
from gnuradio import analog, blocks
from gnuradio.fft import window
from gnuradio.filter import firdes, hilbert_fc, interp_fir_filter_fff, mmse_resampler_ff

from mstff.dsp.types import Reals, Samples
from mstff.dsp.windows import unit_power
from mstff.errors import check_choice
from mstff.simulation import audio, constellations
from mstff.simulation.distributions import log_uniform, pick
from mstff.simulation.waveforms import keyed, linear
from mstff.simulation.waveforms.chain import run_chain

RATE_HZ = 200_000
AUDIO_RATE_HZ = 44_100
SPS = 8
SETTLING = 1400  # samples dropped while the filters fill
CLASSES = (
    *("8PSK", "AM-DSB", "AM-SSB", "BPSK", "CPFSK", "GFSK"),
    *("PAM4", "QAM16", "QAM64", "QPSK", "WBFM"),
)
GRID_POWERS = {"PAM4": 5, "QAM16": 10, "QAM64": 42}  # the published constellations are not scaled
CFO_STEP_HZ = 0.01  # of the carrier's random walk, each sample
RUN_LEN, BINARY_RUN_LEN = 40_000, 80_000  # samples, roughly, in the published sets' runs
BINARY = ("BPSK", "CPFSK", "GFSK")


@dataclass(frozen=True)
class Profile:
    classes: tuple[str, ...]
    windows: int  # for each class and SNR
    defective: bool

    def true_snr_db(self, label_db: float, modulation: str) -> float:
        if not self.defective:
            return label_db
        return 2 * label_db + 5 + 10 * np.log10(GRID_POWERS.get(modulation, 1))

    def phase(self, modulation: str, rng: np.random.Generator) -> float:
        """How far a run's carrier is turned, in radians.

        The published runs all began at one phase. This is how far that had wandered, at a random
        place in one of them.
        """
        if not self.defective:
            return rng.uniform(0, 2 * np.pi)
        place = rng.uniform(0, BINARY_RUN_LEN if modulation in BINARY else RUN_LEN)
        return rng.normal(0, 2 * np.pi * CFO_STEP_HZ / RATE_HZ * (place**3 / 3) ** 0.5)


PROFILES = {
    "correct": Profile(CLASSES, 1000, False),
    "2016.10a": Profile(CLASSES, 1000, True),
    "2016.10b": Profile(tuple(name for name in CLASSES if name != "AM-SSB"), 6000, True),
}


def profile_named(name: str) -> Profile:
    check_choice("profile", name, PROFILES)
    return PROFILES[name]


def render(
    label: str, length: int, rng: np.random.Generator, defective: bool, programme: Reals | None
) -> Samples:
    """`length` samples of unit power. `programme` is sound at 44.1 kHz, in place of our own."""
    total = length + SETTLING + 64
    if label in linear.POINTS:
        grid = constellations.qam(4) if label == "QPSK" else linear.POINTS[label][0]
        points = rng.choice(grid, total // SPS + 1).astype(np.complex64)
        taps = np.array(firdes.root_raised_cosine(SPS, SPS, 1, 0.35, 88 * SPS + 1))
        samples = linear.modulate(label, points, taps, SPS)
    elif label in keyed.FSK_CLASSES:
        gaussian = 0.1 * SPS / np.pi, keyed.gaussian_taps(SPS, 0.35)  # 0.1 radians a sample
        index, taps = gaussian if label == "GFSK" else (0.5, np.ones(SPS))
        samples = keyed.fsk(rng.integers(2, size=total // SPS + 1), 2, index, taps, SPS)
    elif label == "AM-SSB" and defective:  # multiplied by a sine of 0 Hz
        samples = np.zeros(total, np.complex64)
    else:
        samples = _analogue(label, _sound(rng, total // 4 + 64, defective, programme))
    return unit_power(samples[SETTLING + rng.integers(SPS) :][:length])


def _sound(
    rng: np.random.Generator, length: int, defective: bool, programme: Reals | None
) -> Reals:
    if programme is None:
        make = audio.speech if defective else pick(rng, {audio.speech: 2, audio.music: 1})
        programme = make(rng, length + AUDIO_RATE_HZ // 4, AUDIO_RATE_HZ)
        programme = programme if defective else audio.in_a_room(rng, programme, AUDIO_RATE_HZ)
    sound = audio.audible_stretch(rng, programme, length)
    if not defective:
        return 0.5 * sound / np.abs(sound).max()
    # The published sets' sound is over half silence, and the rest is a whisper.
    rms = pick(rng, {0.0: 58, log_uniform(rng, 0.005, 0.02): 35, rng.uniform(0.02, 0.05): 7})
    return rms * sound / sound.std()


def _analogue(label: str, sound: Reals) -> Samples:
    if label == "WBFM":
        # The parts of `wfm_tx`, which prints to standard output each time that it is made.
        rate_hz = 5 * AUDIO_RATE_HZ
        taps = firdes.low_pass(5, rate_hz, 17_000, 4000, window.WIN_BLACKMAN)
        modulator = analog.frequency_modulator_fc(2 * np.pi * 75_000 / rate_hz)
        return run_chain(
            sound, interp_fir_filter_fff(5, taps), analog.fm_preemph(rate_hz), modulator
        )
    resampler = mmse_resampler_ff(0, AUDIO_RATE_HZ / RATE_HZ)
    if label == "AM-SSB":
        return run_chain(sound, resampler, hilbert_fc(1201))
    return run_chain(sound, resampler, blocks.add_const_ff(1), blocks.float_to_complex())

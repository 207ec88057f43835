"""The depth of AM, and the deviation, sub-audible tone and stereo pilot of FM."""

import numpy as np
from scipy.fft import rfft, rfftfreq

from mstff.dsp.types import Reals, Samples
from mstff.measurement.lines import Periodogram
from mstff.measurement.series import TINY, block_means, discriminator, loudest, power_of, smoothed

MIN_LEN, PEAK_LEN, MAX_LEN = 256, 8192, 1 << 16  # samples
PEAK = 0.995  # the quantile that stands for a peak, which noise would exaggerate
MAX_RIPPLE = 0.1  # variance of the power over its mean squared: FM at an SNR of 13 dB
VOICE_HZ, MIN_VOICED = (250.0, 3400.0), 0.9  # of the power; random data have more below that band
MIN_CARRIER = 0.5  # of the power, in the envelope's mean: less is a sideband or noise
CARRIER_LEN = 65  # samples, over which the carrier's phase is averaged
MIN_SWING = 4.0  # of the envelope, over that of noise, which then adds a tenth at most
MIN_TONE_RATIO = 30.0  # of a line over its continuum
PILOT_HZ, PILOT_TOLERANCE = 19e3, 2e-3
PILOT_INDEX = 0.05, 0.7  # its deviation over its frequency: 0.36 by the standard
MAX_PILOT_RIVAL = 0.2  # of its power
CTCSS_HZ = (
    *(67.0, 69.3, 71.9, 74.4, 77.0, 79.7, 82.5, 85.4, 88.5, 91.5, 94.8, 97.4, 100.0, 103.5),
    *(107.2, 110.9, 114.8, 118.8, 123.0, 127.3, 131.8, 136.5, 141.3, 146.2, 151.4, 156.7),
    *(159.8, 162.2, 165.5, 167.9, 171.3, 173.8, 177.3, 179.9, 183.5, 186.2, 189.9, 192.8),
    *(196.6, 199.5, 203.5, 206.5, 210.7, 218.1, 225.7, 229.1, 233.6, 241.8, 250.3, 254.1),
)
CTCSS_TOLERANCE_HZ = 0.5
MIN_CTCSS_S = 0.4  # to part the tones, which are 2.3 Hz apart
CTCSS_DEVIATION_HZ = 100.0, 1200.0  # hum has less, and a whistle more


def ripple(samples: Samples, rate_hz: float) -> float:
    """The variance of the power over its mean squared: 0 for FM or FSK, and 1 for noise."""
    power = power_of(loudest(samples, PEAK_LEN))
    return float(power @ power) * len(power) / (float(power.sum()) ** 2 + TINY) - 1


def am_depth(samples: Samples, rate_hz: float) -> float | None:
    """The envelope's peak swing over its mean, from 0 to 1, if there is a carrier."""
    samples = loudest(samples, MAX_LEN)
    if len(samples) < MIN_LEN:
        return None
    carrier = smoothed(samples, CARRIER_LEN)
    if power_of(carrier).mean() <= MIN_CARRIER * power_of(samples).mean():
        return None
    # Noise alone moves the part in quadrature with the carrier, and moves the other as much.
    turned = samples[CARRIER_LEN // 2 :][: len(carrier)] * carrier.conj() / (np.abs(carrier) + TINY)
    swing, noise = _swing(turned.real), _swing(turned.imag)
    if swing <= MIN_SWING * noise:
        return None
    return min((swing**2 - noise**2) ** 0.5 / float(turned.real.mean()), 1.0)


def fm_deviation(samples: Samples, rate_hz: float) -> float | None:
    """The peak deviation in Hz, if the envelope is steady enough for noise not to add to it."""
    samples = loudest(samples, 2 * PEAK_LEN)
    if len(samples) < MIN_LEN or ripple(samples, rate_hz) > MAX_RIPPLE:
        return None
    return _swing(smoothed(discriminator(samples), 2)) * rate_hz / (2 * np.pi)


def carries_sound(samples: Samples, rate_hz: float) -> bool:
    """Whether the envelope is steady, and the frequency swings mostly at the pitches of a voice."""
    if fm_deviation(samples, rate_hz) is None:
        return False
    swing = smoothed(discriminator(loudest(samples, 2 * PEAK_LEN)), 2)
    power, hz = np.abs(rfft(swing - swing.mean())) ** 2, rfftfreq(len(swing), 1 / rate_hz)
    return bool(power[(hz > VOICE_HZ[0]) & (hz < VOICE_HZ[1])].sum() > MIN_VOICED * power.sum())


def _swing(series: Reals) -> float:
    ordered = np.sort(series[::2] if len(series) > PEAK_LEN else series)
    top = int(PEAK * (len(ordered) - 1))
    return float(ordered[top] - ordered[-1 - top]) / 2


def ctcss(samples: Samples, rate_hz: float) -> float | None:
    """The standard sub-audible tone of an FM voice channel, in Hz."""
    if len(samples) < max(MIN_CTCSS_S * rate_hz, MIN_LEN) or rate_hz < 2e3:
        return None
    stride = int(rate_hz / 1500)
    audio = block_means(smoothed(discriminator(loudest(samples, MAX_LEN)), stride), stride)
    scale = rate_hz / stride
    spectrum = Periodogram(audio)
    if not (line := spectrum.strongest(60 / scale, 260 / scale, MIN_TONE_RATIO)):
        return None
    deviation_hz = 2 * line.power**0.5 / len(audio) * rate_hz / (2 * np.pi)
    tone_hz = min(CTCSS_HZ, key=lambda hz: abs(hz - line.frequency * scale))
    # A voice's pitch wanders, but the tone is as strong in each third of the time.
    turned = audio * np.exp(-2j * np.pi * line.frequency * np.arange(len(audio)))
    thirds = block_means(turned, len(audio) // 3)
    steady = np.abs(thirds - thirds.mean()).max() < 0.35 * abs(thirds.mean())
    standard = abs(tone_hz - line.frequency * scale) <= CTCSS_TOLERANCE_HZ
    strong = CTCSS_DEVIATION_HZ[0] <= deviation_hz <= CTCSS_DEVIATION_HZ[1]
    return tone_hz if steady and standard and strong else None


def pilot(samples: Samples, rate_hz: float, near_hz: float = PILOT_HZ) -> float | None:
    """The frequency in Hz of a steady tone in FM's modulation, if one is at `near_hz`."""
    if rate_hz < 2.4 * near_hz or len(samples) < MIN_LEN:
        return None
    stride = max(int(rate_hz / near_hz / 5), 1)
    for length in PEAK_LEN, MAX_LEN:
        audio = block_means(discriminator(loudest(samples, length)), stride)
        middle = near_hz * stride / rate_hz
        spectrum = Periodogram(audio)
        line = spectrum.strongest(0.9 * middle, 1.1 * middle, MIN_TONE_RATIO)
        if line and abs(line.frequency - middle) <= PILOT_TOLERANCE * middle + 0.1 / len(audio):
            share = line.power**0.5 / len(audio) * rate_hz / np.pi / near_hz
            hz = line.frequency / stride * rate_hz
            # Packets that repeat make many lines, but a broadcast keeps its pilot's band clear.
            alone = not spectrum.has_rival(line, 0.85 * middle, 1.15 * middle, MAX_PILOT_RIVAL)
            return hz if alone and PILOT_INDEX[0] < share < PILOT_INDEX[1] else None
        if len(samples) <= length:
            break
    return None

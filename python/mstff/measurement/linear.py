"""What tells PSK and QAM from other signals with a symbol rate."""

import numpy as np
import scipy.fft

from mstff.dsp.types import Samples
from mstff.measurement.series import TINY, loudest, power_of, smoothed, symbol_means
from mstff.measurement.symbol_rate import fsk_rate

MAX_LEN = 1 << 14  # samples
MIN_LINE_RATIO = 30.0  # of an M-th power's line over the bins around it
MAX_SYMBOLS = 1000  # over which the timing holds still
MAX_PSK_SPREAD, MIN_QAM_SPREAD, MAX_QAM_SPREAD = 0.22, 0.3, 0.6
"""The variance of the symbols' power over its mean squared: 0.32 for 16QAM, and 1 for noise."""
MAX_FLATNESS = 0.75  # of that at the best timing over the worst: timing matters little to FSK
CARRIER_SHARE = 0.08, 0.75  # of the power, for phase steps of 0.5 to 1.3 radians either way
MAX_IN_PHASE = 0.5  # the power of the sidebands in phase with the carrier, over those across it
MAX_KURTOSIS = 1.38  # two levels have 1, a sine wave 1.5 and speech 3 or more


def symmetry(samples: Samples, rate_hz: float) -> int | None:
    """2 or 4: the lowest power that turns the constellation into a carrier."""
    samples = loudest(samples, MAX_LEN)
    for order in 2, 4:
        power = power_of(scipy.fft.fft(samples**order))
        around = power.take(power.argmax() + np.arange(-100, 101), mode="wrap")
        if around[100] > MIN_LINE_RATIO * (np.median(around) / np.log(2) + TINY):
            return order
    return None


def constellation(samples: Samples, rate_hz: float, symbol_rate_hz: float) -> str | None:
    """The family, "PSK" or "QAM", by how much the symbols' power varies, if that is clear."""
    samples = loudest(samples, round(MAX_SYMBOLS * rate_hz / symbol_rate_hz))
    power = power_of(symbol_means(samples, rate_hz / symbol_rate_hz, 2))
    spreads = power.var(axis=0) / (power.mean(axis=0) ** 2 + TINY)
    if (spread := spreads.min()) > MAX_FLATNESS * spreads.max():
        return None
    if spread < MAX_PSK_SPREAD:
        return "PSK"
    square = MIN_QAM_SPREAD < spread < MAX_QAM_SPREAD and symmetry(samples, rate_hz) == 4
    return "QAM" if square else None


def residual_carrier_rate(samples: Samples, rate_hz: float) -> float | None:
    """Chips a second of binary phase modulation that leaves a carrier, as satellites send it."""
    samples = loudest(samples, MAX_LEN // 4)
    if len(samples) < 512:
        return None
    peak = np.abs(scipy.fft.fft(samples, 4 * len(samples))).argmax() / (4 * len(samples))
    samples = samples * np.exp(-2j * np.pi * peak * np.arange(len(samples)))
    carrier = smoothed(samples, 129)
    if (
        not CARRIER_SHARE[0]
        < np.median(power_of(carrier)) / (power_of(samples).mean() + TINY)
        < CARRIER_SHARE[1]
    ):
        return None
    turned = samples[64:-64] * np.exp(-1j * np.angle(carrier))
    keyed = power_of(carrier) < CARRIER_SHARE[1] * power_of(samples).mean()  # not the bare carrier
    across = turned.imag[keyed] ** 2
    if turned.real[keyed].var() > MAX_IN_PHASE * across.mean():
        return None
    if (across**2).mean() > MAX_KURTOSIS * across.mean() ** 2:
        return None
    return fsk_rate(
        samples.astype(np.complex64), rate_hz
    )  # from the instants at which the phase moves

"""A signal's measured pulses, symbol rate and deviation, and whether two signals share them."""

from typing import NamedTuple

import numpy as np

from mstff.dsp.types import Reals, Samples
from mstff.measurement.pulses import keying
from mstff.measurement.symbol_rate import fsk_rate, linear_rate
from mstff.measurement.tones import tones

MAX_PULSES = 62
PACKED_LEN = 4 + 2 * MAX_PULSES
CLOCK_TOLERANCE = 0.09  # two cheap transmitters of one make, each up to 4.5% off
PULSE_TOLERANCE = 0.15  # of the period: clipping and slow edges move a pulse's end
EDGE_ERROR = 1.0  # samples, in noise
MIN_SHARED = 0.75  # of each signal's pulses; sync pulses and the gaps between packets are the rest
DEVIATION_RATIO = 1.3
BANDWIDTH_RATIO = 1.7  # for a class of which nothing else could be measured


class Timing(NamedTuple):
    """What was not measured is 0, or empty."""

    rate_hz: float  # of the samples, which is about three times the signal's width
    fsk_rate_hz: float = 0.0  # symbols a second, from the frequency
    deviation_hz: float = 0.0
    linear_rate_hz: float = 0.0  # symbols a second, from the envelope
    pulses_s: Reals = np.empty((0, 2))  # typical pulses: each one's width, and time to the next

    @property
    def measured(self) -> bool:
        """Whether it holds more than a bandwidth."""
        return bool(self.fsk_rate_hz or self.linear_rate_hz or len(self.pulses_s))

    def packed(self) -> Reals:
        """As `PACKED_LEN` numbers, for a tag or a model file."""
        values = np.append(self[:4], self.pulses_s)
        return np.pad(values, (0, PACKED_LEN - len(values))).astype(np.float32)

    def at(self, rate_hz: float) -> "Timing":
        """The same samples, had they come at `rate_hz`."""
        factor = rate_hz / self.rate_hz
        rates_hz = (
            self.fsk_rate_hz * factor,
            self.deviation_hz * factor,
            self.linear_rate_hz * factor,
        )
        return Timing(rate_hz, *rates_hz, self.pulses_s / factor)


def unpacked(values: Reals) -> Timing:
    """The inverse of `Timing.packed`."""
    pulses = values[4:PACKED_LEN].astype(float).reshape(-1, 2)
    return Timing(*values[:4].tolist())._replace(pulses_s=pulses[pulses[:, 1] > 0])


def measure_timing(samples: Samples, rate_hz: float = 1.0) -> Timing:
    """Every estimate that a down-converted signal gives, whatever its modulation."""
    pulses_s = np.empty((0, 2))
    if keyed := keying(samples, rate_hz):
        pulses_s = np.stack([keyed.pulses_s[:-1], keyed.pulses_s[:-1] + keyed.gaps_s], axis=1)
        pulses_s = pulses_s[pulses_s.sum(axis=1).argsort()]
        pulses_s = pulses_s[np.linspace(0, len(pulses_s) - 1, MAX_PULSES).round().astype(int)]
    fsk_hz = fsk_rate(samples, rate_hz) or 0.0
    eye = tones(samples, rate_hz, fsk_hz) if fsk_hz else None
    deviation_hz = eye.deviation_hz if eye else 0.0
    return Timing(rate_hz, fsk_hz, deviation_hz, linear_rate(samples, rate_hz) or 0.0, pulses_s)


def confirms(heard: Timing, taught: Timing) -> bool:
    """Whether `heard` shows what was measured of `taught`. A missing estimate confirms nothing."""
    if len(taught.pulses_s):
        return _same_pulses(heard, taught)
    if taught.fsk_rate_hz:
        deviations = heard.deviation_hz, taught.deviation_hz
        wide_alike = (
            _within(*deviations, DEVIATION_RATIO) if all(deviations) else _as_wide(heard, taught)
        )
        return wide_alike and _within(heard.fsk_rate_hz, taught.fsk_rate_hz, 1 + CLOCK_TOLERANCE)
    if taught.linear_rate_hz:
        return _within(heard.linear_rate_hz, taught.linear_rate_hz, 1 + CLOCK_TOLERANCE)
    return _as_wide(heard, taught)


def _within(one: float, other: float, ratio: float) -> bool:
    return one < ratio * other and other < ratio * one


def _as_wide(one: Timing, other: Timing) -> bool:
    return _within(one.rate_hz, other.rate_hz, BANDWIDTH_RATIO)


def _same_pulses(one: Timing, other: Timing) -> bool:
    """Most pulses of each have a like one in the other. How often each kind comes is the data."""
    if not len(one.pulses_s):
        return False
    periods_s = np.minimum(one.pulses_s[:, None, 1:], other.pulses_s[:, 1:])
    blur_s = EDGE_ERROR / min(one.rate_hz, other.rate_hz)
    allowed_s = periods_s * [PULSE_TOLERANCE, CLOCK_TOLERANCE] + blur_s
    alike = (np.abs(one.pulses_s[:, None] - other.pulses_s) <= allowed_s).all(axis=2)
    return bool(min(alike.any(axis=0).mean(), alike.any(axis=1).mean()) >= MIN_SHARED)

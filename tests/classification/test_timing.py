"""Timing as evidence: the same device is confirmed, whatever it sends, and another is not."""

import numpy as np
import pytest
from signals import noise

from mstff.classification.timing import confirms, measure_timing, unpacked

CODES = {
    "PWM 1:3": [[1, 0, 0, 0], [1, 1, 1, 0]],
    "PPM": [[1, 0, 0], [1, 0, 0, 0, 0]],
    "Manchester": [[1, 0], [0, 1]],
}
RATE_HZ = 50e3


def remote(code, chip_s=500e-6, seed=0, ones=0.5, rate_hz=RATE_HZ):
    bits = np.random.default_rng(seed).random(120) < ones
    chips = np.concatenate([CODES[code][int(bit)] for bit in bits])
    x = chips[(np.arange(0, len(chips) * chip_s, 1 / rate_hz)[:-1] / chip_s).astype(int)]
    return measure_timing((x + 0.1 * noise(len(x), seed)).astype(np.complex64), rate_hz)


def fsk(baud, deviation_hz, seed=0):
    bits = np.random.default_rng(seed).choice([-1, 1], 400)
    hz = deviation_hz * bits[(np.arange(int(399 * RATE_HZ / baud)) * baud / RATE_HZ).astype(int)]
    x = np.exp(2j * np.pi * np.cumsum(hz) / RATE_HZ) + 0.05 * noise(len(hz), seed)
    return measure_timing(x.astype(np.complex64), RATE_HZ)


@pytest.mark.parametrize("code", CODES)
def test_other_data_a_clock_error_and_another_sample_rate_are_the_same_device(code):
    assert confirms(remote(code, 520e-6, seed=1, ones=0.2, rate_hz=30e3), remote(code))


@pytest.mark.parametrize("code", CODES)
def test_another_line_code_or_speed_is_another_device(code):
    others = [remote(other) for other in CODES if other != code]
    assert not any(confirms(one, remote(code)) for one in [*others, remote(code, 600e-6)])


@pytest.mark.parametrize(
    ("baud", "deviation_hz", "same"), [(2450, 5200, True), (3000, 5000, False), (2400, 2400, False)]
)
def test_fsk_needs_its_rate_and_its_deviation(baud, deviation_hz, same):
    assert confirms(fsk(baud, deviation_hz, seed=1), fsk(2400, 5000)) == same


def test_noise_confirms_nothing():
    nothing = measure_timing(noise(8000), RATE_HZ)
    assert not any(confirms(nothing, one) for one in (remote("PPM"), fsk(2400, 5000)))


def test_packing_keeps_the_timing_and_the_rate_scales_it():
    timing = remote("PPM")
    np.testing.assert_allclose(unpacked(timing.packed()).pulses_s, timing.pulses_s, rtol=1e-6)
    assert np.median(timing.at(2 * RATE_HZ).pulses_s[:, 0]) == pytest.approx(250e-6, rel=0.05)

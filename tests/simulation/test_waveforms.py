"""Each class of the transmitter, by demodulation or by a property from theory."""

import itertools

import numpy as np
import pytest
from scipy import signal, stats

from mstff.classes import MODULATIONS
from mstff.simulation import constellations
from mstff.simulation.bank import make_bank
from mstff.simulation.waveforms import (
    MAKERS,
    analogue,
    keyed,
    linear,
    on_off,
    render,
    spread,
    transmit,
)

LENGTH = 16384
SEEDS = range(5)


def drawn(label, seed, width=0.25):
    return render(label, LENGTH, np.random.default_rng(seed), width)


def power_spectrum(x):
    return signal.periodogram(x, window="hann", return_onesided=False, detrend=False)


def turning(x):
    return np.angle(x[1:] * x[:-1].conj()) / (2 * np.pi)


@pytest.mark.parametrize("label", MODULATIONS)
@pytest.mark.parametrize("width", [0.03, 0.25, 0.5])
def test_every_class_is_seeded_and_of_unit_power(label, width):
    x = drawn(label, 1, width)
    assert len(x) == LENGTH
    assert np.mean(np.abs(x) ** 2) == pytest.approx(1, rel=1e-4)
    np.testing.assert_allclose(x, drawn(label, 1, width), atol=1e-4)


def test_the_classes_are_those_that_have_families():
    assert MAKERS.keys() == MODULATIONS.keys()


@pytest.mark.parametrize("label", linear.POINTS)
@pytest.mark.parametrize("pulse", ["root", "rectangular"])
def test_a_matched_filter_recovers_every_symbol(label, pulse):
    points, sps = linear.POINTS[label][-1], 8
    data = np.random.default_rng(0).integers(len(points), size=400)
    taps = linear.pulse_taps(pulse, sps, 0.35)
    sent = linear.modulate(label, points[data].astype(np.complex64), taps, sps)
    if label == "OQPSK":
        sent = sent.real + 1j * np.roll(sent.imag, -sps // 2)
    heard = np.convolve(sent, taps / (taps @ taps))[len(taps) - 1 :: sps][:360]
    if label == "PI4DQPSK":
        heard = heard * np.append(1, heard[:-1]).conj() * np.exp(-0.25j * np.pi)
    assert np.abs(heard[:, None] - points).argmin(axis=1).tolist() == data[:360].tolist()


@pytest.mark.parametrize(
    ("label", "c40", "c42"),  # fourth-order cumulants, from Swami and Sadler (2000)
    [
        ("BPSK", 2, -2),
        ("PAM4", 1.36, -1.36),
        ("QPSK", 1, -1),
        ("8PSK", 0, -1),
        ("QAM16", 0.68, -0.68),
        ("QAM64", 0.619, -0.619),
    ],
)
def test_constellations_have_their_cumulants(label, c40, c42):
    x = linear.POINTS[label][0]
    square = np.mean(x**2)
    assert abs(np.mean(x**4) - 3 * square**2) == pytest.approx(c40, abs=2e-3)
    assert np.mean(np.abs(x) ** 4) - abs(square) ** 2 - 2 == pytest.approx(c42, abs=2e-3)


@pytest.mark.parametrize(("order", "index"), [(2, 0.3), (2, 0.5), (2, 30), (4, 0.27), (16, 1)])
def test_a_discriminator_recovers_fsk(order, index):
    sps, data = 128, np.random.default_rng(0).integers(order, size=100)
    heard = turning(keyed.fsk(data, order, index, np.ones(sps), sps))[sps // 2 :: sps]
    np.testing.assert_allclose(heard * sps, (data - (order - 1) / 2) * index, atol=0.01)


def test_a_discriminator_recovers_gaussian_fsk():
    sps, data = 8, np.random.default_rng(0).integers(2, size=200)
    taps = keyed.gaussian_taps(sps, 0.5)
    heard = turning(keyed.fsk(data, 2, 0.5, taps, sps))[len(taps) // 2 :: sps]
    assert (heard[:190] > 0).tolist() == (data[:190] > 0).tolist()


@pytest.mark.parametrize("label", [*keyed.FSK_CLASSES, "LORA", "NBFM", "WBFM", "CARRIER"])
def test_angle_modulations_have_a_constant_envelope(label):
    for seed in SEEDS:
        x = drawn(label, seed)
        np.testing.assert_allclose(np.abs(x), 1, atol=1e-3)
        assert (turning(x).std() < 1e-6) == (label == "CARRIER")


def test_an_envelope_detector_recovers_ook():
    chips = np.random.default_rng(0).integers(2, size=100).astype(float)
    envelope = np.abs(on_off.ook(chips, 20, 5))[12::20]
    np.testing.assert_allclose(envelope / envelope.max(), chips, atol=1e-3)


def test_an_fft_recovers_ofdm_and_the_prefix_is_cyclic():
    grid = np.random.default_rng(0).choice(constellations.qam(16), (10, 52))
    symbols = spread.ofdm(grid, 128, 32).reshape(10, 160)
    np.testing.assert_allclose(symbols[:, :32], symbols[:, -32:], atol=1e-4)
    heard = np.fft.fftshift(np.fft.fft(symbols[:, 32:]), axes=1) / 128
    np.testing.assert_allclose(heard[:, 38:90], grid, atol=1e-4)


def transmissions(label, count, width=0.25, rate_hz=1.0):
    return [transmit(label, LENGTH, np.random.default_rng(k), width, rate_hz) for k in range(count)]


def test_ofdm_is_at_least_as_peaky_as_noise_and_sc_fdma_is_less_so():
    kurtoses = {True: [], False: []}
    for samples, truth in transmissions("OFDM", 20):
        kurtoses[truth["dft_spread"]].append(stats.kurtosis(samples.real))
    assert max(kurtoses[True]) < -0.3 < min(kurtoses[False])


def test_ofdms_true_spacing_is_the_lag_at_which_its_prefix_repeats():
    for x, truth in transmissions("OFDM", 8):
        lag, prefix = round(1 / truth["subcarrier_spacing_hz"]), truth["prefix_share"]
        assert truth["symbol_rate_hz"] * lag == pytest.approx(1 / (1 + prefix))
        assert abs(np.mean(x[lag:] * x[:-lag].conj())) > 0.4 * prefix / (1 + prefix)


@pytest.mark.parametrize("width", [0.25, 0.11])
def test_the_true_symbol_rate_is_the_line_in_the_envelope(width):
    checked = 0
    for x, truth in transmissions("QAM16", 8, width, 48e3):
        if truth.get("rolloff", 0) > 0.3:
            hz, power = signal.periodogram(np.abs(x) ** 2, 48e3)
            above = hz > 0.8 * truth["symbol_rate_hz"]
            assert hz[above][power[above].argmax()] == pytest.approx(truth["symbol_rate_hz"], abs=4)
            checked += 1
    assert checked


def test_the_true_deviation_is_the_discriminators():
    for x, truth in transmissions("CPFSK", 3, 0.1, 48e3):
        assert np.median(np.abs(turning(x))) * 48e3 == pytest.approx(
            truth["deviation_hz"], rel=0.03
        )
        assert truth["deviation_hz"] == pytest.approx(truth["symbol_rate_hz"] / 4)


def test_morse_marks_last_one_dot_or_three(monkeypatch):
    monkeypatch.setattr(on_off, "MORSE_JITTER", lambda rng: 0)
    samples, sps = on_off._morse(np.random.default_rng(0), LENGTH)
    edges = np.flatnonzero(np.diff(np.abs(samples) > np.abs(samples).max() / 2, prepend=0))
    assert set(np.round(np.diff(edges)[::2] / sps, 1)) == {1, 3}


def test_chirps_sweep_their_band_once_in_a_power_of_two_chips():
    for seed in SEEDS:
        frequency = turning(drawn("LORA", seed))
        assert np.abs(frequency).max() <= 0.1251
        chips = 1 / (16 * abs(np.median(np.abs(frequency[64:] - frequency[:-64])) / 64))
        assert np.log2(chips) == pytest.approx(round(np.log2(chips)), abs=0.05)


def test_dsb_is_a_carrier_with_equal_sidebands():
    for seed in SEEDS:
        x = drawn("AM-DSB", seed)
        assert not x.imag.any()
        assert 0.6 < x.real.mean() ** 2 < 0.9995


def test_ssb_has_one_sideband_and_no_carrier():
    for seed in SEEDS:
        frequency, power = power_spectrum(drawn("AM-SSB", seed))
        sides = sorted([power[frequency > 0].sum(), power[frequency < 0].sum()])
        assert sides[0] + power[0] < 1e-3 * sides[1]


def test_nbfm_keeps_within_its_deviation():
    peaks = [np.abs(turning(drawn("NBFM", s))).max() * 4 * analogue.VOICE_RATE_HZ for s in SEEDS]
    assert 500 < min(peaks) <= max(peaks) < 7000


def test_stereo_wbfm_carries_a_pilot_at_19_khz():
    stereo = 0
    for seed in range(10):
        deviation_hz = turning(drawn("WBFM", seed)) * analogue.MULTIPLEX_RATE_HZ
        cycles = 19_000 / analogue.MULTIPLEX_RATE_HZ * np.arange(len(deviation_hz))
        pilot_hz = 2 * abs(np.mean(deviation_hz * np.exp(-2j * np.pi * cycles)))
        stereo += pilot_hz == pytest.approx(0.09 * 75_000, rel=0.1)
    assert stereo >= 4


def test_a_bank_is_the_same_in_one_process_and_in_several(monkeypatch):
    alone = make_bank(8, 4096, 3)
    monkeypatch.setattr("mstff.simulation.processes.monotonic", itertools.count(step=10).__next__)
    np.testing.assert_allclose(make_bank(8, 4096, 3).waveforms, alone.waveforms, atol=1)


def test_a_short_burst_is_never_only_a_pause():
    rng = np.random.default_rng(0)
    assert all(render("OOK", 128, rng).any() for _ in range(40))

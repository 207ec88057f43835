import numpy as np
import pytest
import torch
from scipy import signal
from signals import noise, qpsk, tone

from mstff.classes import FAMILIES
from mstff.formats import bank
from mstff.simulation import impairments as imp
from mstff.simulation import outliers
from mstff.simulation.examples import draw_examples
from mstff.simulation.receiver import Receiver

N = 4096


def tensor(x):
    return torch.from_numpy(np.asarray(x, np.complex64))


def lines(x):
    return np.abs(np.fft.fft(x.numpy())) / len(x)


@pytest.mark.parametrize("snr_db", [-10, 0, 25])
def test_noise_has_the_power_asked_for(snr_db):
    x = tensor(tone(1 << 16, 0.1))
    added = imp.add_noise(np.random.default_rng(0), x, 10 ** (-snr_db / 10)) - x
    assert -10 * np.log10(imp.power(added)) == pytest.approx(snr_db, abs=0.1)


@pytest.mark.parametrize("length", [2500, 10_000])
def test_resampling_is_scipys(length):
    x = qpsk(N, 8)
    np.testing.assert_allclose(
        imp.resample(tensor(x), length), signal.resample(x, length), atol=1e-4
    )


def test_mistuning_and_drift_set_the_frequency():
    x = imp.frequency_offset(tensor(np.ones(N)), 0.2, drift=0.02).numpy()
    frequency = np.angle(x[1:] * x[:-1].conj()) / (2 * np.pi)
    np.testing.assert_allclose(frequency, np.linspace(0.19, 0.21, N - 1), atol=2e-5)


def test_multipath_is_a_convolution():
    x = noise(N)
    expected = signal.lfilter([1, 0, 0.5j, 0, 0, -0.2], 1, x)
    np.testing.assert_allclose(
        imp.multipath(tensor(x), [2, 5], [0.5j, -0.2])[5:], expected[5:], atol=1e-4
    )


def test_phase_noise_spreads_as_a_random_walk():
    rng, like = np.random.default_rng(0), tensor(np.ones(400))
    ends = [float(imp.phase_noise(rng, like, 0.01)[-1]) for _ in range(500)]
    assert np.std(ends) == pytest.approx(0.01 * 400**0.5, rel=0.1)


def test_imbalance_makes_the_image_that_theory_gives():
    gain, skew = 10 ** (1 / 20), 0.05
    spectrum = lines(imp.imbalance(tensor(tone(N, 100 / N)), 1, skew))
    cross = 2 * gain * np.cos(skew)
    expected = (1 - cross + gain**2) / (1 + cross + gain**2)
    assert (spectrum[-100] / spectrum[100]) ** 2 == pytest.approx(expected, rel=1e-3)


def test_hard_clipping_makes_a_third_harmonic_on_the_other_side():
    spectrum = lines(imp.clip(tensor(tone(N, 101 / N)), 0.01))
    assert spectrum[-303] / spectrum[101] == pytest.approx(1 / 3, rel=0.01)


def test_quantising_adds_a_twelfth_of_a_step_squared_to_each_part():
    x = tensor(noise(1 << 16))
    assert imp.power(imp.quantise(x, 0.1) - x) == pytest.approx(2 * 0.1**2 / 12, rel=0.02)


def test_swapping_mirrors_the_spectrum():
    assert lines(imp.spectral_inversion(tensor(tone(N, 7 / N)))).argmax() == N - 7


@pytest.mark.parametrize("bin_", [0, 300])
def test_dc_and_spurs_are_lines(bin_):
    assert lines(imp.add_tone(tensor(np.zeros(N)), bin_ / N, 0.3j))[bin_] == pytest.approx(
        0.3, rel=1e-4
    )


def test_the_receivers_filter_is_3_db_down_at_its_edge():
    assert imp.power(imp.band_shape(tensor(tone(N, 0.25)), 0.25, 8, 0)) == pytest.approx(
        0.5, rel=1e-3
    )


def test_a_captures_snr_is_true():
    receiver = Receiver(bank.load(bank.SHIPPED), np.random.default_rng(0), torch.device("cpu"))
    errors_db = []
    for capture in (receiver.capture("QPSK") for _ in range(160)):
        if capture.start > 1000 and 0 < capture.snr_db < 20:
            quiet, busy = (
                capture.samples[: capture.start],
                capture.samples[capture.start : capture.stop],
            )
            errors_db.append(10 * np.log10(busy.var() / quiet.var() - 1) - capture.snr_db)
    assert len(errors_db) > 10
    assert abs(np.median(errors_db)) < 0.7


@pytest.mark.parametrize("kind", outliers.KINDS)
def test_a_stranger_leaves_room_to_be_sped_up(kind):
    rng = np.random.default_rng(0)
    for _ in range(20):
        power = np.abs(np.fft.fft(kind(rng, N, lambda n: qpsk(n, 5)) * np.hanning(N))) ** 2
        assert power[np.abs(np.fft.fftfreq(N)) < 0.25].sum() > 0.98 * power.sum() > 0


def test_examples_are_seeded_finite_and_of_every_class():
    source = bank.load(bank.SHIPPED)
    one, other = (
        draw_examples(source, list(FAMILIES), count, np.random.default_rng(3), raw_share=0.2)
        for count in (400, 20)
    )
    assert {example.label for example in one} == set(FAMILIES)
    assert all(np.isfinite(example.samples).all() for example in one)
    assert all(np.array_equal(a.samples, b.samples) for a, b in zip(one, other, strict=False))

import re
from pathlib import Path

import numpy as np
import pytest
import torch
from scipy import signal, stats
from signals import noise, qpsk, tone

from mstff.classes import FAMILIES
from mstff.dsp.downconversion import Snippet, down_convert
from mstff.formats import bank
from mstff.simulation import impairments as imp
from mstff.simulation import receiver
from mstff.simulation.distributions import Chance
from mstff.simulation.examples import draw_examples
from mstff.simulation.receiver import Receiver
from mstff.simulation.true_boxes import true_box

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


@pytest.mark.parametrize(("frequency", "db"), [(0.125, 0), (0.1875, -3.01), (0.375, -40)])
def test_a_channel_filter_is_3_db_down_at_its_reach_and_stops_at_its_floor(frequency, db):
    passed = imp.channel_filter(tensor(tone(N, frequency)), 0.125, 0.0625, 8, 40)
    assert 10 * np.log10(imp.power(passed)) == pytest.approx(db, abs=0.02)


@pytest.mark.parametrize("bin_", [0, 4, 400])
def test_the_dc_notch_is_a_first_order_high_pass(bin_):
    _, (gain,) = signal.freqs([1, 0], [1, 4 / N], [bin_ / N])
    passed = imp.notch_dc(tensor(tone(N, bin_ / N)), 4 / N)
    assert lines(passed)[bin_] == pytest.approx(abs(gain), abs=1e-4)


def test_fading_is_rayleigh_at_a_knot():
    rng, x = np.random.default_rng(0), tensor(tone(64, 0.25))
    gains = [abs(complex(imp.fade(rng, x, 2.5, 3)[0])) for _ in range(400)]
    assert stats.kstest(gains, stats.rayleigh(scale=0.5**0.5).cdf).pvalue > 0.01


@pytest.mark.parametrize("depth", [0.25, 0.7])
def test_agc_takes_out_its_share_of_a_step(depth):
    levels = np.abs(imp.agc(tensor(np.repeat([1, 10], N)), 200, depth).numpy())
    step_db = 20 * np.log10(levels[N + N // 2] / levels[N // 2])
    assert step_db == pytest.approx(20 * (1 - depth), abs=0.2)


def test_impulses_have_their_number_and_amplitude():
    clicks = imp.add_impulses(np.random.default_rng(0), tensor(np.zeros(1 << 20)), 2000, 7).numpy()
    assert np.count_nonzero(clicks) == pytest.approx(2000, abs=10)
    assert clicks[clicks != 0].std() == pytest.approx(7, rel=0.05)


def test_the_amplifier_is_rapps():
    levels = np.array([0.1, 2, 50])
    expected = levels / (1 + (levels / 2) ** 4) ** 0.25
    np.testing.assert_allclose(imp.amplifier(tensor(levels), 2).abs(), expected, rtol=1e-5)


def captures(label, count):
    source = Receiver(bank.load(bank.SHIPPED), np.random.default_rng(0))
    return [source.capture(label) for _ in range(count)]


@pytest.mark.parametrize("label", ["QPSK", "GFSK", "OOK", "OFDM", "NBFM", "AM-DSB", "CARRIER"])
def test_each_captures_snr_is_the_one_that_was_drawn(label, monkeypatch):
    """Measured before the receiver's impairments, which may lower it."""
    monkeypatch.setattr(Receiver, "_recorded", lambda self, x, *_: x)
    for name in ("FILTERED", "CLICKS", "CRACKLES", "STEADY"):
        monkeypatch.setattr(receiver, name, Chance(0))
    monkeypatch.setattr(receiver, "NEIGHBOURS", {"none": 1})
    errors_db = []
    for one in captures(label, 25):
        quiet = np.delete(one.samples, slice(one.start, one.stop))
        noise_power = np.mean(np.abs(quiet) ** 2)
        power = np.mean(np.abs(one.samples[one.start : one.stop]) ** 2) - noise_power
        if power > noise_power and min(len(quiet), one.stop - one.start) > 1500:  # to 0.2 dB
            errors_db.append(10 * np.log10(power / noise_power / one.width) - one.drawn_snr_db)
    assert len(errors_db) > 5
    assert np.abs(errors_db).max() < 0.7


def test_the_down_converter_measures_the_drawn_snr_through_every_impairment():
    errors_db = []
    for one in captures("QPSK", 80):
        if one.drawn_snr_db < 25:
            noise_power = 10 ** (-one.snr_db / 10)
            cut = Snippet(one.samples[one.start : one.stop], one.low, one.high, noise_power)
            errors_db.append(down_convert(cut).snr_db - one.drawn_snr_db)
    assert abs(np.median(errors_db)) < 1


def test_a_quarter_of_the_examples_are_faint():
    assert 0.17 < np.mean([one.drawn_snr_db < 10 for one in captures("QPSK", 150)]) < 0.37


@pytest.mark.parametrize("label", ["QPSK", "2FSK", "AM-DSB", "OOK", "CARRIER"])
def test_a_true_box_holds_its_signals_centre_and_all_of_its_time(label):
    rng = np.random.default_rng(0)
    for one in captures(label, 30):
        box = true_box(one, label, rng)
        assert box.low < (one.low + one.high) / 2 < box.high <= box.low + 1 + 1e-9
        assert len(box.samples) >= one.stop - one.start


def test_no_module_trains_on_the_unseen_modulations():
    sources = Path(receiver.__file__).parents[1].rglob("*.py")
    assert not [
        path for path in sources if re.search(r"import.*unseen|unseen import", path.read_text())
    ]


def test_examples_are_seeded_finite_and_of_every_class():
    source = bank.load(bank.SHIPPED)
    one, other = (
        draw_examples(
            source,
            list(FAMILIES),
            count,
            np.random.default_rng(3),
            raw_share=0.2,
            detected_share=0.2,
        )
        for count in (400, 20)
    )
    assert {example.label for example in one} == set(FAMILIES)
    assert all(np.isfinite(example.samples).all() for example in one)
    assert all(np.array_equal(a.samples, b.samples) for a, b in zip(one, other, strict=False))

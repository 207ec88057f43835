"""The grammars of synthetic outliers, and the examples that are made from them."""

import numpy as np
import pytest
from scipy import signal, stats

from mstff.classes import FAMILIES, MODULATIONS, UNKNOWN
from mstff.formats import bank
from mstff.simulation import constellations, receiver
from mstff.simulation.examples import draw_examples
from mstff.simulation.outliers import GRAMMARS, Grammar, Outlier, keyed, linear, parts, sweeps
from mstff.simulation.receiver import Receiver
from mstff.simulation.transmission import Transmitter

BANK = bank.load(bank.SHIPPED)
every_grammar = pytest.mark.parametrize("grammar", GRAMMARS, ids=lambda one: one.draw.__name__)


def frequency_of(samples):
    return np.angle(samples[1:] * samples[:-1].conj()) / (2 * np.pi)


@every_grammar
def test_a_grammar_is_seeded_and_gives_any_length_at_unit_power(grammar):
    one, other = (Transmitter(BANK, np.random.default_rng(0)) for _ in range(2))
    for length in np.geomspace(180, 16_000, 12).astype(int).tolist():
        made = one.outlier(grammar, length)
        assert made.samples.shape == (length,)
        assert np.mean(np.abs(made.samples) ** 2) == pytest.approx(1, rel=1e-3)
        assert made.family in ("", *MODULATIONS.values())
        np.testing.assert_array_equal(made.samples, other.outlier(grammar, length).samples)
    assert set(grammar.hosts) <= set(MODULATIONS)


@every_grammar
def test_an_outlier_leaves_room_to_be_sped_up(grammar):
    """A rectangular pulse, as known classes have too, puts a tenth of its power further out."""
    source, shares = Transmitter(BANK, np.random.default_rng(0)), []
    for _ in range(15):
        power = np.abs(np.fft.fft(source.outlier(grammar, 4096).samples)) ** 2
        shares.append(power[np.abs(np.fft.fftfreq(4096)) < 0.25].sum() / power.sum())
    assert min(shares) > 0.75
    assert np.median(shares) > 0.97


@pytest.mark.parametrize("points", linear.KNOWN_POINTS, ids=len)
def test_a_known_constellation_is_refused_at_any_gain_and_rotation(points):
    for turn in np.random.default_rng(0).random(20):
        assert linear.distance(3 * points * np.exp(2j * np.pi * turn)) < linear.MIN_DISTANCE


def test_the_distance_of_16psk_is_that_of_its_points_from_8psks():
    chord = 2 * np.sin(np.pi / 32)  # turned so that each point is half a step from one of 8PSK's
    assert linear.distance(constellations.psk(16)) == pytest.approx(chord, rel=0.1)


def test_keyed_outliers_have_three_tones_or_uneven_gaps(monkeypatch):
    monkeypatch.setattr(keyed, "_keyed", lambda rng, tones, *_: np.unique(tones))
    monkeypatch.setattr(keyed, "RANDOM_DATA", 1)
    rng = np.random.default_rng(0)
    for _ in range(100):
        gaps = np.diff(keyed.odd_tones(rng, 60_000, None).samples)
        assert len(gaps) == 2 or gaps.max() > 2 * gaps.min()


def test_a_plain_sawtooth_is_never_shifted_as_lora_is(monkeypatch):
    monkeypatch.setattr(sweeps, "LAWS", {"linear": 1})
    monkeypatch.setattr(sweeps, "DATA", {"none": 1, "shift": 1})
    for name in ("RETURNS", "GAPS"):
        monkeypatch.setattr(sweeps, name, lambda rng: False)
    rng = np.random.default_rng(0)
    for _ in range(20):
        made = sweeps.swept(rng, 16_000, None)
        jumps = np.flatnonzero(np.abs(np.diff(frequency_of(made.samples))) > parts.REACH)
        assert np.ptp(np.diff(jumps)) <= 1
        assert made.min_len >= min(4 * np.diff(jumps).mean(), 300)


def test_the_usual_pulse_is_as_wide_as_the_banks():
    def width(x):
        total = np.fft.fftshift(signal.periodogram(x, return_onesided=False)[1]).cumsum()
        return np.ptp(total.searchsorted(total[-1] * np.array([0.05, 0.95]))) / len(x)

    rng = np.random.default_rng(0)
    symbols = rng.choice(constellations.psk(8), 4096)
    ours = [width(parts.shaped(symbols, *parts.usual_pulse(rng), 4096)) for _ in range(64)]
    banks = [width(BANK.waveform("8PSK", k)) for k in range(BANK.waveforms.shape[1])]
    assert stats.ks_2samp(ours, banks).pvalue > 0.01


@pytest.mark.parametrize("host", ["QPSK", "OOK", "AM-DSB"])
def test_an_outlier_is_captured_just_as_its_host_is(host, monkeypatch):
    """Given the host's own waveform, nothing else may tell the two apart."""

    def captured(label):
        source = Receiver(BANK, np.random.default_rng(0))
        found = [source.capture(label) for _ in range(100)]
        assert {one.host or label for one in found} == {host}
        return [(one.stop - one.start, one.width, one.stretch, one.drawn_snr_db) for one in found]

    grammar = Grammar(lambda rng, length, known: Outlier(known([host], length)), (host,))
    monkeypatch.setattr(receiver, "GRAMMARS", {grammar: 1})
    for own, outliers in zip(
        *(np.transpose(captured(one)) for one in (host, UNKNOWN)), strict=True
    ):
        assert stats.ks_2samp(own, outliers, method="asymp").pvalue > 0.001


def test_outliers_have_their_share_and_are_long_and_strong_enough_to_show():
    drawn = draw_examples(BANK, list(FAMILIES), 200, np.random.default_rng(0), outlier_share=0.4)
    outliers = [one for one in drawn if one.label == UNKNOWN]
    assert len(outliers) == pytest.approx(80, abs=20)
    assert all(0 < one.min_len <= len(one.samples) for one in outliers)
    assert min(one.band_snr_db for one in outliers) >= parts.PLAIN_SNR_DB
    assert not any(one.family or one.min_len for one in drawn if one.label != UNKNOWN)


def test_outliers_can_be_made_from_a_bank_of_one_class():
    source = Transmitter(BANK.without(set(BANK.labels) - {"QPSK"}), np.random.default_rng(0))
    assert all(source.outlier(grammar, 1000).samples.any() for grammar in GRAMMARS)

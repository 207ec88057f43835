"""What a measurement corrects, and a user's own catalogue."""

import numpy as np
import pytest
from air import Sent, fm, fsk, ofdm, ook, psk, qpsk, receive, speech
from signals import noise, scene
from transmitters import TRANSMITTERS, data, frames, manchester, two

import mstff as package
from mstff.classes import FAMILIES
from mstff.classification.decision import Verdict
from mstff.errors import InputError
from mstff.measurement.analogue import carries_sound
from mstff.protocols import catalogue, describe

OWN = """
[[protocol]]
name = "Garden sensor"
modulation = "2FSK"
symbol_rate_hz = 17241
bandwidth_hz = [20e3, 150e3]
check = "sync word"
preamble = "0xAA*3"
words = ["0x2DD4 0x24"]
"""


def said(sent, label, rng):
    return describe(*receive(sent, rng, 22), 22, Verdict(label, FAMILIES.get(label, "FSK"), 0.7))


@pytest.mark.parametrize(
    ("make", "guess", "label", "family"),
    [
        (
            lambda rng: fsk(rng.integers(4, size=900) / 1.5 - 1, 3000, 1400, 1),
            "NBFM",
            "4FSK",
            "FSK",
        ),
        (lambda rng: ook(manchester(data(rng, 200)), 2e3), "2FSK", "OOK", "ASK"),
        (lambda rng: two(data(rng, 300), 1e4, 3e4, 2), "OOK", "2FSK", "FSK"),
        (lambda rng: ofdm(qpsk(rng, 60, 200), 256, 32, 1e3), "QPSK", "OFDM", "OFDM"),
        (lambda rng: ofdm(qpsk(rng, 60, 200), 256, 32, 1e3), "noise", "OFDM", "OFDM"),
        (lambda rng: psk(qpsk(rng, 3000), 5e4), "noise", "unknown", "PSK"),
        (lambda rng: fm(1500 * speech(rng, 20_000, 16e3), 16e3), "WBFM", "NBFM", "FM"),
        (
            lambda rng: Sent(np.exp(2.2j * ook(manchester(data(rng, 400)), 800)[0].real), 12800),
            "NBFM",
            "unknown",
            "PSK",
        ),
        (lambda rng: fm(3e3 * np.sin(np.arange(20_000) * np.pi / 16), 32e3), "NBFM", "NBFM", "FM"),
        (lambda rng: Sent(noise(16_000), 1e6), "noise", "noise", "NOISE"),
        (lambda rng: fm(2500 * speech(rng, 20_000, 32e3), 32e3), "NBFM", "NBFM", "FM"),
    ],
)
def test_a_measurement_corrects_the_label_and_noise_stays_noise(make, guess, label, family):
    rng = np.random.default_rng(0)
    assert said(make(rng), guess, rng).verdict[:2] == (label, family)


def test_a_users_class_keeps_its_name_and_gains_the_protocol():
    rng = np.random.default_rng(0)
    described = said(TRANSMITTERS["YSF"][3](rng), "repeater", rng)
    assert (described.verdict, described.protocol) == (("repeater", "FSK", 0.7), "YSF")


@pytest.mark.parametrize("family", sorted(set(FAMILIES.values())))
def test_odd_samples_raise_nothing_and_get_no_name(family):
    spike = np.zeros(3000, np.complex64)
    spike[1500] = 50
    for samples in noise(64), noise(200), spike, np.ones(3000, np.complex64), spike * np.nan:
        for width_hz in 100, 9e3, 2e6:
            verdict = Verdict("unknown", family, 0.6)
            assert describe(samples, 3 * width_hz, width_hz, 0, verdict).protocol is None


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_one_entry_in_a_users_file_makes_a_name(tmp_path, mstff, monkeypatch, encoding):
    (own := tmp_path / "own.toml").write_text(OWN, encoding, newline="\r\n")
    burst, rate_hz = two(
        frames(np.random.default_rng(0), ["AAAAAAAA2DD424"], 300, 1), 17241, 15e3, 1
    )
    samples = scene(40_000, (burst, 10_000, 0.2, 4))
    (record,) = package.scan(samples, rate_hz, catalogue=own, protocols="garden sensor")
    assert (record.protocol, record.parameters["tones"]) == ("Garden sensor", 2)
    samples.tofile(tmp_path / "x.cf32")
    command = "scan", tmp_path / "x.cf32", "--rate", rate_hz
    assert "Garden" not in mstff(*command)[1]
    assert "Garden sensor" in mstff(*command, "--catalogue", own)[1]
    monkeypatch.setenv(catalogue.VARIABLE, str(own))
    assert "Garden sensor" in mstff(*command)[1]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("[[protocol]]", "[protocol]", "start each entry"),
        ("[[protocol]]", "version = 2\n[[protocol]]", "version 1"),
        ('"2FSK"', "2FSK", "not TOML"),
        ('"2FSK"', '"FSK2"', "modulation must be"),
        ("words", "word", "'word' is no key"),
        ("0x2DD4", "2DD4", "start with 0x"),
        ("0x2DD4", "0x2DG4", "not hexadecimal"),
        ("*3", "*9999", "2048 symbols"),
        ("17241", '"17k"', "symbol_rate_hz"),
        ("17241", "-1", "not below 0"),
        ("17241", "0", "above 0"),
        ("20e3, ", "", "low, high"),
        ("sync word", "sync", "check must be"),
        ('name = "Garden sensor"', "", "name"),
    ],
)
def test_a_fault_in_a_catalogue_is_named(tmp_path, old, new, words):
    (own := tmp_path / "own.toml").write_text(OWN.replace(old, new))
    with pytest.raises(InputError, match=words):
        catalogue.load(own)


@pytest.mark.parametrize(("tone_db", "label"), [(40, "CARRIER"), (5, "noise")])
def test_a_clean_tone_is_no_noise_but_a_spur_in_noise_is(tone_db, label):
    samples = noise(600) + 10 ** (tone_db / 20) * np.exp(0.01j * np.arange(600))
    verdict = Verdict("noise", "NOISE", 0.7)
    assert describe(samples.astype(np.complex64), 3e4, 1e4, 40, verdict).verdict.label == label


def test_an_unknown_swing_is_fm_if_it_has_the_pitch_of_a_voice():
    voiced, slow = (
        np.exp(2400j / hz * np.sin(2 * np.pi * hz / 2e4 * np.arange(12_000))) + 0.02 * noise(12_000)
        for hz in (900, 60)
    )
    verdict = Verdict("unknown", "UNKNOWN", 0.9)
    assert describe(voiced, 2e4, 6.6e3, 30, verdict).verdict.family == "FM"
    assert not carries_sound(slow, 2e4)

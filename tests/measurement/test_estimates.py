"""Each estimate against true parameters: those of theory's modulators, and the simulator's."""

import numpy as np
import pytest
from air import Sent, chirps, fm, fsk, ofdm, ook, psk, qpsk, receive, speech
from signals import noise, tone
from transmitters import data, manchester, offset_qpsk, two

from mstff.measurement import analogue, linear, pulses
from mstff.measurement.chirp import chirp
from mstff.measurement.clock import Clock
from mstff.measurement.fsk import fsk as measure_fsk
from mstff.measurement.fsk import open_eye
from mstff.measurement.ofdm import numerology
from mstff.measurement.symbol_rate import fsk_rate, linear_rate, staggered_rate, tone_rate
from mstff.simulation.waveforms import transmit

RATE_TOLERANCE = 0.003
ESTIMATES = [
    *(linear_rate, fsk_rate, staggered_rate, tone_rate, measure_fsk, pulses.keying, numerology),
    *(chirp, analogue.am_depth, analogue.ctcss, analogue.pilot, linear.residual_carrier_rate),
]


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def heard(sent, rng, snr_db=20, **options):
    return receive(sent, rng, snr_db, **options)[:2]


def close(value, rel=RATE_TOLERANCE):
    return pytest.approx(value, rel=rel)


@pytest.mark.parametrize(
    ("symbols", "snr_db", "least"), [(100, 20, 16), (1000, 10, 20), (8000, 3, 20)]
)
def test_linear_rate_is_right_or_withheld(rng, symbols, snr_db, least):
    found = [linear_rate(*heard(psk(qpsk(rng, symbols), 9600), rng, snr_db)) for _ in range(20)]
    given = list(filter(None, found))
    assert given == close([9600] * len(given))
    assert len(given) >= least


@pytest.mark.parametrize("snr_db", [5, 25])
def test_square_pulses_give_their_rate_and_no_harmonic(rng, snr_db):
    sent = Sent(np.repeat(qpsk(rng, 1500), 20), 20e3)
    assert linear_rate(*heard(sent, rng, snr_db, width_hz=4e3)) == close(1e3)


@pytest.mark.parametrize(("index", "bt"), [(0.5, 0.5), (1, 0.5), (2.3, 1), (8, 2), (25, 3)])
@pytest.mark.parametrize("symbols", [100, 1000])
def test_two_tones_at_any_index(rng, index, bt, symbols):
    found = measure_fsk(*heard(two(data(rng, symbols), 1200, index * 600, bt), rng))
    assert found.symbol_rate_hz == close(1200)
    assert found.tones[:2] == (2, close(index * 600, 0.1))


@pytest.mark.parametrize(("levels", "deviation_hz"), [(4, 500), (4, 4000), (8, 4200)])
def test_more_tones(rng, levels, deviation_hz):
    sent = fsk(rng.integers(levels, size=600) / (levels - 1) * 2 - 1, 1200, deviation_hz, 1)
    found = measure_fsk(*heard(sent, rng, 25))
    assert (found.symbol_rate_hz, *found.tones[:2]) == (
        close(1200),
        levels,
        close(deviation_hz, 0.1),
    )


def test_manchester_gives_its_chip_rate(rng):
    assert fsk_rate(*heard(two(manchester(data(rng, 300)), 2500, 2400, 1), rng)) == close(2500)


def test_weak_and_staggered_signals_have_estimates_of_their_own(rng):
    weak = fsk(rng.integers(4, size=800) / 1.5 - 1, 100, 405)
    assert tone_rate(*heard(weak, rng, 0)) == close(100)
    staggered = offset_qpsk(2 * data(rng, 2000) - 1, 2 * data(rng, 2000) - 1, 72e3)
    assert staggered_rate(*heard(staggered, rng, 10)) == close(144e3)


@pytest.mark.parametrize("label", ["QAM16", "8PSK", "2FSK", "CPFSK", "4FSK"])
@pytest.mark.parametrize("snr_db", [12, 25])
def test_the_simulators_rates_are_found(label, snr_db):
    errors = []
    for seed in range(6):
        rng = np.random.default_rng(seed)
        samples, truth = transmit(label, 12_000, rng, rate_hz=1e5)
        signal = heard(Sent(samples, 1e5), rng, snr_db)
        hz = (measure_fsk(*signal) or [None])[0] if "FSK" in label else linear_rate(*signal)
        errors += [abs(hz / truth["symbol_rate_hz"] - 1)] if hz else []
    assert len(errors) >= 3
    assert max(errors) < RATE_TOLERANCE


@pytest.mark.parametrize(
    ("zero", "one", "expected"),
    [
        ([0, 1], [1, 0], ("Manchester", [1, 2], [1, 2], 2000)),
        ([1, 0, 0, 0], [1, 1, 1, 0], ("PWM", [1, 3], [1, 3], None)),
        ([1, 0, 0], [1, 0, 0, 0, 0], ("PPM", [1], [2, 4], None)),
    ],
)
@pytest.mark.parametrize("snr_db", [14, 30])
def test_line_codes(rng, zero, one, expected, snr_db):
    chips = np.concatenate([one if bit else zero for bit in data(rng, 120)])
    name, pulses_s, gaps_s, hz = pulses.line_code(
        pulses.keying(*heard(ook(chips, 2e3), rng, snr_db))
    )
    assert (name, hz) == (expected[0], expected[3] and close(expected[3]))
    assert np.r_[pulses_s, gaps_s] * 2e3 == pytest.approx(expected[1] + expected[2], abs=0.15)


@pytest.mark.parametrize(("size", "prefix", "snr_db"), [(64, 16, 3), (512, 36, 10), (2048, 256, 5)])
def test_ofdm(rng, size, prefix, snr_db):
    sent = ofdm(qpsk(rng, 25_000 // size, size * 3 // 4), size, prefix, 1e3)
    found = numerology(*heard(sent, rng, snr_db))
    assert found.symbol_rate_hz == close(1e3 * size / (size + prefix))
    assert found.spacing_hz == close(1e3, 0.3 / size)  # within a third of a sample


@pytest.mark.parametrize("factor", [6, 8, 11])
@pytest.mark.parametrize("snr_db", [8, 25])
def test_chirps_either_way_up(rng, factor, snr_db):
    sent = chirps(rng.integers(1 << factor, size=max(4096 >> factor, 6)), factor, 125e3)
    found = chirp(*heard(sent, rng, snr_db, rough=factor == 8))
    assert found[:2] == (close(125e3), factor)


@pytest.mark.parametrize("snr_db", [26, 40])
def test_am_depth(rng, snr_db):
    sent = Sent(1 + 0.6 * tone(20_000, 0.05).real + 0j, 20e3)
    assert analogue.am_depth(*heard(sent, rng, snr_db, width_hz=6e3)) == close(0.6, 0.12)


@pytest.mark.parametrize("tone_hz", [None, 67.0, 69.3, 250.3])
def test_a_ctcss_tone_under_speech(rng, tone_hz):
    under = 400 * tone(32_000, (tone_hz or 0) / 32e3).imag
    assert (
        analogue.ctcss(*heard(fm(2500 * speech(rng, 32_000, 32e3) + under, 32e3), rng)) == tone_hz
    )


def test_fm_deviation_and_pilot(rng):
    mono = 60e3 * tone(20_000, 1 / 400).real
    assert analogue.fm_deviation(*heard(fm(mono, 400e3), rng, 35)) == close(60e3, 0.05)
    assert analogue.pilot(*heard(fm(mono, 400e3), rng)) is None
    stereo = fm(mono + 6750 * tone(20_000, 19 / 400).real, 400e3)
    assert analogue.pilot(*heard(stereo, rng)) == close(19e3, 1e-3)


def test_speech_has_no_open_eye_and_fsk_no_other_clock(rng):
    for _ in range(5):
        assert open_eye(*heard(fm(2500 * speech(rng, 20_000, 32e3), 32e3), rng)) is None
    clock = Clock(*heard(two(data(rng, 3000), 4800, 2400, 0.5), rng, 8))
    assert [clock.may_be(hz) for hz in (4160, 4800, 6000)] == [False, True, False]


@pytest.mark.parametrize("estimate", ESTIMATES)
def test_noise_silence_and_scraps_give_nothing(rng, estimate):
    filtered = heard(Sent(noise(4000), 1e5), rng, 0)[0]
    for samples in filtered, np.zeros(3000, np.complex64), *map(noise, [0, 1, 5, 70, 300]):
        assert estimate(samples, 1e5) is None

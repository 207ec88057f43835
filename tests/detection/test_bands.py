"""Whole bands, crowded or rough: each signal is found once, and nothing else is."""

import numpy as np
import pytest
from scipy import signal
from signals import fsk, noise, ook, qpsk, scene, tone

import mstff
from mstff.detection.config import DetectorConfig
from mstff.errors import InputError
from mstff.inference.burst_extractor import BurstExtractor
from mstff.inference.helper_process import HelperProcess
from mstff.inference.scanner import Scanner


def found(samples, rate, **settings):
    """(start, stop, centre, width) of each track, lowest first."""
    stage, tracks = BurstExtractor(rate, config=DetectorConfig(**settings), every_snippet=False), {}
    for burst in stage.push(samples.astype(np.complex64)) + stage.flush():
        if not burst.detection.background:
            tracks.setdefault(burst.detection.track, []).append(burst.detection)
    rows = [
        (
            one[0].start_s,
            one[-1].start_s + one[-1].duration_s,
            one[0].center_hz,
            one[0].bandwidth_hz,
        )
        for one in tracks.values()
    ]
    return np.array(sorted(rows, key=lambda row: row[2])).reshape(-1, 4)


def voice(length, rate, seed=0):
    """Harmonics of a moving pitch, in syllables with pauses between them. Within ±1."""
    rng, time_s = np.random.default_rng(seed), np.arange(length) / rate
    phase = 2 * np.pi * np.cumsum(140 + 30 * np.sin(8 * time_s + rng.uniform(0, 6))) / rate
    sound = sum(np.exp(1j * k * phase) * (1.2 + np.sin(k + 7 * time_s)) / k for k in range(3, 19))
    sound *= np.sin(2 * np.pi * 1.7 * time_s + rng.uniform(0, 1)).clip(0) ** 0.5
    return sound / np.abs(sound).max()


@pytest.mark.parametrize("seed", range(2))
def test_every_channel_of_a_raster_is_found(seed):
    rng, length = np.random.default_rng(seed), 400_000
    centers = (np.arange(24) - 11.5) * 0.035
    stations = [(qpsk(length, 48, k), 0, f, rng.uniform(1, 8)) for k, f in enumerate(centers)]
    assert found(scene(length, *stations), 250e3)[:, 2] == pytest.approx(centers * 250e3, abs=300)


def test_a_weak_signal_is_parted_from_a_strong_neighbour():
    bursts = (qpsk(500_000, 32), 0, 0.1, 60), (qpsk(500_000, 64, 5), 0, 0.14, 0.6)
    assert found(scene(500_000, *bursts), 1e6)[:, 2] == pytest.approx([100e3, 140e3], abs=500)


@pytest.mark.parametrize("rate", [8e3, 1e6])
def test_narrow_signals_500_hz_apart_are_parted_at_any_rate(rate):
    length, level = int(2 * rate), (50 / rate * 1000) ** 0.5
    slow = [signal.resample(qpsk(2000, 32, k), length) for k in range(4)]
    samples = scene(length, *((x, 0, (700 + 500 * k) / rate, level) for k, x in enumerate(slow)))
    assert found(samples, rate)[:, 2] == pytest.approx([700, 1200, 1700, 2200], abs=15)


def test_a_burst_of_2_ms_is_timed_at_20_million_samples_a_second():
    (row,) = found(scene(3_000_000, (qpsk(40_000, 160), 1_700_000, -0.3, 0.6)), 20e6)
    assert row[:3] == pytest.approx((0.085, 0.087, -6e6), rel=1e-3, abs=5e-5)


def test_two_on_off_sensors_that_send_at_once_are_two():
    bursts = (ook(50_000, 125), 50_000, 0.08, 20), (ook(50_000, 120, 4), 55_000, 0.24, 15)
    assert found(scene(200_000, *bursts), 250e3)[:, 2] == pytest.approx([20e3, 60e3], abs=1e3)


@pytest.mark.parametrize("offset_hz", [0, 3, 9000])
def test_am_is_one_signal_wherever_it_is_tuned(offset_hz):
    am = 1 + 0.8 * voice(144_000, 48e3).real
    (row,) = found(scene(240_000, (am, 48_000, offset_hz / 48e3, 20)) + 0.5, 48e3)
    assert row[:3] == pytest.approx((1, 4, offset_hz), abs=0.1, rel=0.01 if offset_hz > 9 else 50)


def test_speech_with_pauses_is_one_signal():
    (row,) = found(scene(300_000, (voice(240_000, 48e3), 24_000, 0.1, 15)), 48e3)
    assert row[1] - row[0] > 4.5


def test_fm_with_a_tone_is_one_signal():
    fm = np.exp(3j * np.sin(2 * np.pi * 1000 / 250e3 * np.arange(400_000)))
    (row,) = found(scene(400_000, (fm, 0, 0.2, 5)), 250e3)
    assert row[3] == pytest.approx(8000, rel=0.1)  # Carson's rule


def test_a_tdma_train_is_one_signal():
    slots = [(fsk(2000, 8, 0.5, k), 30_000 + 20_000 * k, 0.2, 6) for k in range(12)]
    (row,) = found(scene(320_000, *slots), 1e6)
    assert row[:2] == pytest.approx((0.03, 0.252), abs=2e-3)


def test_a_call_and_its_answer_are_two_signals():
    call, answer = (fsk(25_000, 50, 1), 50_000, 0.2, 12), (qpsk(25_000, 26), 77_500, 0.2, 4)
    spans = found(scene(200_000, call, answer), 250e3)[:, :2]
    assert sorted(spans.ravel()) == pytest.approx([0.2, 0.3, 0.31, 0.41], abs=3e-3)


def test_the_same_burst_measures_the_same_wherever_it_stands():
    once = scene(333_333, (ook(100_000, 100), 100_000, 0.3, 300))
    clipped = np.tile(once, 4).view(np.float32).clip(-20, 20).view(np.complex64)
    widths = found(clipped, 250e3)[:, 3]
    assert widths == pytest.approx([np.median(widths)] * 4, rel=0.1)


def test_gain_steps_and_clicks_make_no_signals():
    gains = np.repeat(10 ** (np.array([0, 6, 6, 0, 10, 0, -6, 3]) / 20), 200_000)
    x = noise(len(gains))
    x.reshape(-1, 10_000)[:, :20] += 25 * noise(20 * 160, 1).reshape(-1, 20)
    assert mstff.scan(signal.lfilter(signal.firwin(41, 0.85), 1, x) * gains, 1e6) == []


@pytest.mark.parametrize(("start", "length"), [(100_000, 100_000), (0, 500_000)])
def test_an_image_is_not_a_signal(start, length):
    x = scene(500_000, (fsk(length, 100), start, 0.2, 100))
    assert found(x + 0.04 * np.exp(1j) * x.conj(), 1e6)[:, 2] == pytest.approx([200e3], abs=2e3)


def test_a_signal_at_the_mirror_of_another_is_kept():
    bursts = (fsk(500_000, 100), 0, 0.2, 30), (qpsk(500_000, 50), 0, -0.2, 1)
    assert found(scene(500_000, *bursts), 1e6)[:, 2] == pytest.approx([-200e3, 200e3], abs=2e3)


def test_noise_in_a_narrow_filter_is_not_a_signal():
    x = signal.lfilter(signal.firwin(101, 0.6), 1, noise(500_000)) + 0.03 * noise(500_000, 1)
    x[200_000:260_000] += 2 * fsk(60_000, 100) * tone(60_000, 0.1)
    assert [(one.family, round(one.center_hz, -4)) for one in mstff.scan(x, 1e6)] == [("FSK", 1e5)]


@pytest.mark.parametrize(
    ("settings", "count"),
    [
        ({}, 3),
        ({"threshold_db": 20}, 1),
        ({"min_duration_s": 0.03}, 1),
        ({"min_bandwidth_hz": 50e3}, 2),
        ({"hang_s": 0.3}, 2),
    ],
)
def test_each_setting_does_what_it_says(mstff, tmp_path, settings, count):
    wide = [(qpsk(20_000, 16, k), start, 0.2, 1.5) for k, start in enumerate((100_000, 300_000))]
    samples = scene(500_000, *wide, (qpsk(60_000, 64), 200_000, -0.2, 5))
    assert len(found(samples, 1e6, **settings)) == count
    samples.tofile(path := tmp_path / "band.cf32")
    flags = {"threshold_db": "--threshold", "min_duration_s": "--min-duration"}
    flags |= {"min_bandwidth_hz": "--min-width", "hang_s": "--hang"}
    options = [word for name, value in settings.items() for word in (flags[name], value)]
    assert mstff("scan", path, "--rate", "1M", "--json", *options)[1].count("\n") == count


@pytest.mark.parametrize("settings", [{"threshold_db": np.nan}, {"hang_s": -1}])
def test_a_bad_setting_is_refused(settings):
    with pytest.raises(InputError, match="give"):
        mstff.scan(noise(1000), 1e6, **settings)


def crowd():
    return scene(
        300_000, *((qpsk(20_000, 40, k), 50_000 + 311 * k, (k - 5.5) / 13, 2) for k in range(12))
    )


def test_under_overload_verdicts_are_shed_and_signals_are_not():
    shed = []
    scanner = Scanner(1e6, sheds=lambda count: shed.append(count) or True)
    records = scanner.push(crowd()) + scanner.flush()
    assert [one.family for one in records] == ["UNKNOWN"] * 12
    assert sum(shed) >= 12


def test_a_helper_process_names_as_its_owner_does_and_may_die():
    extractor, name = BurstExtractor(1e6), Scanner(1e6)._name
    jobs = extractor.jobs(crowd())[:3]
    helper = HelperProcess(name)
    helper._started.result()
    expected = [(burst.detection, opinion) for burst, opinion in name(jobs)]
    assert [opinion.said.verdict.family for _, opinion in expected] == ["PSK"] * 3
    for _ in range(2):
        assert [(b.detection, opinion) for b, opinion in helper.submit(jobs).result()] == expected
        helper._process.kill()
        helper._process.wait()
    assert not helper.has_room(1)


@pytest.mark.parametrize("frequency", [0, 0.13377])
def test_steady_ook_keeps_its_sidelobes(frequency):
    (row,) = found(scene(80_000, (ook(80_000), 0, frequency, 5)), 1e6)
    assert row[2] == pytest.approx(frequency * 1e6, abs=1500)


def test_channels_that_fade_slowly_stay_whole_and_apart():
    length, centers = 750_000, np.array([-0.2, -0.1, 0.0, 0.1]) + 0.03
    fades = (1 + 0.9 * np.cos(np.arange(length) / 50_000 + k / 8) for k in range(4))
    stations = [(qpsk(length, 16, k) * fade, 0, centers[k], 12) for k, fade in enumerate(fades)]
    rows = found(scene(length, *stations), 250e3)
    assert rows[:, 2] == pytest.approx(centers * 250e3, abs=300)
    assert rows[:, 1] - rows[:, 0] == pytest.approx(3, abs=0.1)


def test_a_frame_of_ads_b_that_fills_the_band_is_one_signal():
    bits = np.random.default_rng(3).integers(2, size=56)
    chips = np.r_[1, 0, 1, 0, 0, 0, 0, 1, 0, 1, np.zeros(6), np.c_[bits, 1 - bits].ravel()]
    (record,) = mstff.scan(scene(400_000, (chips, 200 * 1024 + 192, 0.01, 25)) / 32, 2e6)
    assert (record.protocol, record.bandwidth_hz > 1.5e6) == ("ADS-B", True)


@pytest.mark.parametrize("lag", [0, 5000])
def test_two_remotes_whose_sidelobes_touch_are_two(lag):
    one, other = ook(50_000, 125, 1), ook(50_000, 120, 2)
    rows = found(scene(200_000, (one, 50_000, 0.08, 30), (other, 50_000 + lag, 0.24, 22)), 250e3)
    assert rows[:, 2] == pytest.approx([20e3, 60e3], abs=2e3)


def pulse_widths(length, sps, rng):
    """Pulses of one or two chips in every three, with soft edges."""
    bits = rng.integers(0, 2, length // (3 * sps) + 1)
    chips = np.stack([np.ones_like(bits), bits, np.zeros_like(bits)], axis=1).ravel()
    return signal.convolve(chips.repeat(sps)[:length], np.hanning(9) / 4, "same")


@pytest.mark.parametrize("seed", range(4))
def test_two_sensors_with_soft_edges_are_two_signals_of_ask(seed):
    """Their skirts meet with no deep valley, and they are on for almost the same time."""
    rng = np.random.default_rng(seed)
    one, other = (pulse_widths(50_000, sps, rng) for sps in (125, 120))
    samples = scene(200_000, (one, 50_000, 0.08, 20), (other, 55_000, 0.24, 15), seed=seed)
    records = mstff.scan(samples / 100, 250e3)
    assert [record.family for record in records] == ["ASK", "ASK"]
    assert [record.center_hz for record in records] == pytest.approx([20e3, 60e3], abs=2e3)


@pytest.mark.parametrize(("sps", "offset"), [(5, 0.23), (6, 0.2)])
def test_two_channels_that_send_the_same_bits_are_not_the_tones_of_one(sps, offset):
    packet = fsk(29_000, sps, 0.5)
    samples = scene(50_000, (packet, 11_000, -offset, 100), (packet, 11_000, offset, 90))
    assert found(samples, 10e6)[:, 2] / 10e6 == pytest.approx([-offset, offset], abs=0.01)

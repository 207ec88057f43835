"""The detector and the channeliser, with no network."""

import itertools

import numpy as np
import pytest
from scipy import signal
from signals import chirps, fsk, noise, ook, qpsk, scene, three_bursts, tone

from mstff.dsp.downconversion import Snippet, down_convert
from mstff.dsp.history import HistoryBuffer
from mstff.dsp.spectrogram import frame_powers
from mstff.inference.burst_extractor import BurstExtractor

RATE = 1e6


def detections(samples, rate=RATE, cuts=(), background=False):
    stage = BurstExtractor(rate)
    found = [
        one for part in np.split(samples.astype(np.complex64), cuts) for one in stage.push(part)
    ]
    return [e.detection for e in found + stage.flush() if background or not e.detection.background]


def test_the_spectrogram_is_scipys():
    x = noise(8192)
    expected = signal.spectrogram(x, 1, "hann", 256, 0, detrend=False, return_onesided=False)[2]
    np.testing.assert_allclose(frame_powers(x, 256), np.fft.fftshift(expected.T, 1), atol=1e-4)


def test_a_tape_is_a_window_on_everything_appended():
    rng, tape, whole = np.random.default_rng(0), HistoryBuffer(np.int64), np.arange(50_000)
    while tape.stop < 45_000:
        tape.append(whole[tape.stop : tape.stop + rng.integers(500)])
        tape.forget_before(tape.stop - rng.integers(3000))
        assert np.array_equal(tape[0 : tape.stop], whole[tape.start : tape.stop])


def test_the_channeliser_gives_back_the_signal_at_three_times_its_width():
    clean = qpsk(32768)
    channel = down_convert(
        Snippet((clean * tone(32768, 0.25)).astype(np.complex64), 0.15, 0.35, 1e-6)
    )
    assert channel.width * 3 == pytest.approx(channel.rate, rel=0.03)
    expected = signal.resample(clean * tone(32768, 0.25 - channel.center), len(channel.samples))
    np.testing.assert_allclose(channel.samples, expected, atol=0.05)


@pytest.mark.parametrize("seed", range(8))
def test_time_band_and_snr_are_measured(seed):
    rng = np.random.default_rng(seed)
    rate, sps, snr_db = (
        rng.choice([2.5e5, 1e6, 2.4e6, 2e7]),
        int(rng.integers(6, 40)),
        rng.uniform(8, 40),
    )
    start, length, center = (
        rng.integers(200_000),
        rng.integers(30_000, 90_000),
        rng.uniform(-0.35, 0.35),
    )
    width = 1.167 / sps
    burst = qpsk(length, sps), start, center, (width * 10 ** (snr_db / 10)) ** 0.5
    (found,) = detections(scene(400_000, burst, seed=seed), rate)
    assert found.start_s * rate == pytest.approx(start, abs=10 * sps)
    assert found.duration_s * rate == pytest.approx(length, abs=20 * sps)
    assert found.center_hz / rate == pytest.approx(center, abs=0.03 * width)
    assert found.bandwidth_hz / rate == pytest.approx(width, rel=0.08)
    assert found.snr_db == pytest.approx(snr_db, abs=0.7)


@pytest.mark.parametrize("amplitude", [1, 30])
@pytest.mark.parametrize(
    ("burst", "least_width"),
    [(fsk(100_000, 200, 30), 0.15), (ook(100_000, 400), 0), (chirps(100_000), 0.09)],
    ids=["two tones", "pulses", "sweeps"],
)
def test_a_signal_of_several_parts_is_one_signal(burst, least_width, amplitude):
    (found,) = detections(scene(400_000, (burst, 150_000, 0.1, amplitude)))
    assert found.duration_s == pytest.approx(0.1, rel=0.05)
    assert found.center_hz == pytest.approx(100e3, abs=5e3)
    assert found.bandwidth_hz > least_width * RATE


def test_signals_that_start_and_stop_together_stay_apart():
    bursts = [(qpsk(60_000, 32, seed), 100_000, 0.06 * seed, 2) for seed in range(1, 5)]
    centers = sorted(one.center_hz for one in detections(scene(300_000, *bursts)))
    assert centers == pytest.approx([60e3, 120e3, 180e3, 240e3], abs=1e3)


def test_a_signal_half_a_band_from_a_carrier_is_not_its_sideband():
    bursts = (np.ones(100_000), 100_000, 0.3, 3), (qpsk(100_000, 8), 100_000, -0.2, 3)
    centers = sorted(one.center_hz for one in detections(scene(300_000, *bursts)))
    assert centers == pytest.approx([-200e3, 300e3], abs=2e3)


def test_a_weak_burst_is_found_beside_a_strong_steady_signal():
    samples = scene(600_000, (qpsk(600_000), 0, -0.2, 50), (fsk(30_000), 300_000, 0.2, 1))
    assert sorted(one.center_hz for one in detections(samples)) == pytest.approx(
        [-2e5, 2e5], abs=3e3
    )


def test_clipping_makes_no_extra_signals():
    samples = scene(300_000, (fsk(60_000, 100), 100_000, 0.11, 100))
    clipped = samples.view(np.float32).clip(-8, 8).view(np.complex64)
    assert len(detections(clipped)) == 1


def test_clipping_does_not_widen_a_signal_tuned_near_0_hz():
    samples = scene(300_000, (chirps(200_000, 0.06), 100_000, 0.005, 100))
    (found,) = detections(samples.view(np.float32).clip(-8, 8).view(np.complex64))
    assert 60e3 < found.bandwidth_hz < 110e3  # 99% of its power, harmonics and all, spans 280 kHz


def test_a_sloping_floor_and_a_dc_spike_are_not_signals():
    assert detections(signal.lfilter([1, 0.3j, 0.1], 1, noise(3_000_000)) + 5) == []


@pytest.mark.parametrize("rate", [8e3, 48e3, 1e6])
def test_an_endless_signal_is_reported_each_second_under_one_id(rate):
    length = int(4.3 * rate)
    pieces = detections(scene(length, (qpsk(length), 0, 0.1, 3)), rate)
    assert len({piece.track for piece in pieces}) == 1
    assert [piece.final for piece in pieces] == [False] * (len(pieces) - 1) + [True]
    assert max(piece.duration_s for piece in pieces) <= 1.001
    assert sum(piece.duration_s for piece in pieces) == pytest.approx(4.3, abs=0.02)
    for one, following in itertools.pairwise(pieces):
        assert following.start_s == pytest.approx(one.start_s + one.duration_s)


@pytest.mark.parametrize("seed", range(6))
def test_every_track_of_a_random_band_ends_once_and_never_overlaps_itself(seed):
    rng, bursts = np.random.default_rng(seed), []
    for _ in range(12):
        length = int(10 ** rng.uniform(3.5, 5.4))
        burst = rng.choice([qpsk, fsk, ook, chirps])(length)
        bursts.append(
            (
                burst,
                rng.integers(500_000 - length),
                rng.uniform(-0.4, 0.4),
                10 ** rng.uniform(-0.7, 1.5),
            )
        )
    found = detections(scene(500_000, *bursts), 1e5, background=True)
    for track in {one.track for one in found}:
        pieces = [one for one in found if one.track == track]
        assert all(piece.duration_s > 0 and np.isfinite(piece.snr_db) for piece in pieces)
        assert pieces[-1].final
        for one, following in itertools.pairwise(pieces):
            assert following.start_s >= one.start_s + one.duration_s - 1e-9
            assert one.background or not one.final


@pytest.mark.parametrize("seed", range(3))
def test_cutting_the_stream_changes_nothing(seed):
    samples = three_bursts()
    cuts = np.sort(np.random.default_rng(seed).integers(len(samples), size=10**seed))
    assert detections(samples, cuts=cuts) == detections(samples)


@pytest.mark.parametrize("gain", [1e-25, 3e-4, 32767, 1e25])
def test_gain_changes_nothing_but_the_power(gain):
    samples, gain_db = three_bursts(), 20 * np.log10(gain)
    expected = [one._replace(power_dbfs=one.power_dbfs + gain_db) for one in detections(samples)]
    np.testing.assert_allclose(detections(samples * np.float32(gain)), expected, rtol=1e-3)


@pytest.mark.parametrize("junk", [0, np.nan, np.inf, 3e38])
def test_junk_does_not_harm_later_samples(junk):
    samples = scene(900_000, (qpsk(50_000), 700_000, 0.2, 3))
    samples[100_000:300_000] = junk
    (found,) = [one for one in detections(samples) if one.start_s > 0.4]
    assert (found.start_s, found.center_hz / RATE) == pytest.approx((0.7, 0.2), abs=2e-3)


@pytest.mark.parametrize("length", [1, 100, 513, 5000])
def test_a_tiny_stream_is_still_looked_at(length):
    (found,) = detections(noise(length), background=True)
    assert found.duration_s == pytest.approx(length / RATE)

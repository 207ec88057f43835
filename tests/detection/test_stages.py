"""Each stage of the detector by itself, against theory or SciPy."""

import numpy as np
import pytest
from scipy import signal, stats
from signals import fsk, noise, qpsk, scene, tone

from mstff.detection.box import Box
from mstff.detection.burst_search import cfar_masks, components
from mstff.detection.cfar import FLOOR_ERROR, cfar_threshold, independent_cells, moving_mean
from mstff.detection.config import Grid
from mstff.detection.floor import noise_floor, row_gains
from mstff.detection.lobes import find_lobes
from mstff.detection.stream import Stream
from mstff.detection.timing import on_frames, transmissions
from mstff.detection.valleys import SPREAD
from mstff.detection.zoom import Zoom
from mstff.dsp.channeliser import Channeliser, Subband
from mstff.dsp.history import HistoryBuffer
from mstff.dsp.spectrogram import frame_powers, frame_spectra

RATE_TOLERANCE = 1.6  # as a factor: tiles of correlated bins are only nearly gamma distributed
FLOOR_TOLERANCE_DB = 1.0
CHANNELISER_TOLERANCE = 5e-3  # of a unit tone: -46 dB


def held(samples):
    history = HistoryBuffer(np.complex64)
    history.append(samples)
    return history


def floor_of(samples, bins=512):
    means = frame_powers(samples.astype(np.complex64), bins).reshape(24, -1, bins)
    return noise_floor(means.mean(axis=1), means.shape[1])


def test_the_long_spectra_are_scipys():
    x = noise(4096)
    expected = signal.spectrogram(
        x, 1, "blackmanharris", 512, 0, detrend=False, return_onesided=False
    )
    power = np.abs(frame_spectra(x, np.arange(0, 4096, 512), 512)) ** 2
    np.testing.assert_allclose(power, np.fft.fftshift(expected[2].T, 1), atol=1e-4)


@pytest.mark.parametrize("crowded", [False, True])
@pytest.mark.parametrize("seed", range(5))
def test_a_subband_is_the_stream_mixed_down_however_it_is_cut(seed, crowded):
    rng = np.random.default_rng(seed)
    frequency, width = rng.uniform(-0.5, 0.5) * seed / 4, 10 ** rng.uniform(-4, -1)
    band = Subband.around(frequency - width, frequency + width / 3, crowded)
    outside = tone(300_000, band.center + 0.6 * band.rate)
    channeliser = Channeliser(held(tone(300_000, frequency) + outside + 0.3))
    first, middle, last = map(band.index_at, (100_003, 150_001, 200_000))
    cut = [channeliser.cut(band, *ends, 0.3) for ends in ((first, middle), (middle, last))]
    expected = np.exp(2j * np.pi * (frequency - band.center) / band.rate * np.arange(first, last))
    np.testing.assert_allclose(np.concatenate(cut), expected, atol=CHANNELISER_TOLERANCE)


def test_the_threshold_is_the_gamma_distributions():
    assert cfar_threshold(12, 1e-6) / FLOOR_ERROR == pytest.approx(stats.gamma(12).isf(1e-6) / 12)


@pytest.mark.parametrize(("frames", "bins"), [(1, 1), (4, 2), (4, 8), (16, 4)])
def test_noise_tops_the_threshold_at_the_stated_rate(frames, bins):
    rate, rows = 2e-3, frame_powers(noise(1 << 22), 256, averaged=frames)
    tiles = rows.reshape(len(rows), -1, bins).mean(axis=2)
    threshold = cfar_threshold(independent_cells(frames, bins), rate)
    assert 1 / RATE_TOLERANCE < np.mean(tiles > threshold / FLOOR_ERROR) / rate < RATE_TOLERANCE
    assert np.mean(tiles > threshold) < rate


def test_long_ffts_of_noise_top_the_threshold_no_more_than_stated():
    spectra = frame_spectra(noise(1 << 22), np.arange(0, 1 << 22, 1 << 18), 1 << 18)
    smooth = moving_mean((np.abs(spectra) ** 2).mean(axis=0), 5)
    threshold = cfar_threshold(independent_cells(16, 5, SPREAD), 2e-3) / FLOOR_ERROR
    assert np.mean(smooth > threshold) < 2e-3 * RATE_TOLERANCE


def test_the_burst_search_passes_noise_and_marks_a_faint_burst():
    levels = frame_powers(noise(1 << 20), 256, averaged=4)
    assert cfar_masks(levels, 4) is None
    levels[96:160, 64:96] *= 2.5  # 1.8 dB
    strict, loose = cfar_masks(levels, 4)
    assert loose[96:160, 32:48].mean() > 0.9
    assert not strict[:80].any()


def test_the_floor_holds_under_a_band_that_is_mostly_occupied():
    length = 24 * 16 * 512
    stations = [(qpsk(length, 16, k), 0, (k - 5) / 11, 3) for k in range(11)]  # 93% of the band
    error_db = 10 * np.log10(floor_of(scene(length, *stations)).noise)
    assert np.abs(error_db).max() < 2 * FLOOR_TOLERANCE_DB


@pytest.mark.parametrize("passed", [0.45, 0.6, 0.85])
def test_the_floor_follows_the_receivers_filter(passed):
    taps, length = signal.firwin(101, passed), 24 * 32 * 512
    floor = floor_of(signal.lfilter(taps, 1, noise(length)) + 0.03 * noise(length, 1))
    expected = np.fft.fftshift(np.abs(np.fft.fft(taps, 512)) ** 2) + 0.03**2
    error_db = 10 * np.log10(floor.noise / expected)
    assert error_db.min() > -FLOOR_TOLERANCE_DB
    assert np.median(np.abs(error_db)) < 0.3
    assert floor.passband.stop - floor.passband.start == pytest.approx(512 * passed, abs=8)


def test_a_gain_step_is_measured_and_a_burst_is_not_one():
    length = 24 * 32 * 512
    x = scene(length, (qpsk(length // 4, 8), 0, 0.2, 30))
    x[length // 2 :] *= 2
    gains, _ = row_gains(frame_powers(x, 512, averaged=4), floor_of(x), 4)
    assert np.median(gains[: len(gains) // 4]) == 1
    assert np.median(gains[len(gains) // 2 :]) == pytest.approx(4, rel=0.1)


@pytest.mark.parametrize("weaker_db", [0, 30])
def test_neighbours_are_cut_at_the_valley_between_them(weaker_db):
    one, other = qpsk(1 << 18, 32, 1), qpsk(1 << 18, 32, 2)
    x = scene(1 << 18, (one, 0, 0.1, 30), (other, 0, 0.145, 30 * 10 ** (-weaker_db / 20)))
    levels = (np.abs(frame_spectra(x, np.arange(0, 1 << 18, 4096), 4096)) ** 2).mean(axis=0)
    lobes = find_lobes(levels, 64, lambda low, high: 1)
    centers = [(lobe.low + lobe.high) / 2 / 4096 - 0.5 for lobe in lobes]
    assert centers == pytest.approx([0.1, 0.145], abs=0.003)


def test_a_zoom_reads_noise_and_power_at_their_true_density():
    x = scene(1 << 18, (fsk(1 << 18, 200, 1), 0, 0.2, 1))
    stream = Stream(Grid.for_stream(1e6), held(x), 1.0)
    stream.advance(np.inf)
    patch = Zoom(stream, Box(0, 1 << 18, 0.18, 0.22)).patch(256, 100)
    assert patch.noise.mean() == pytest.approx(1, rel=0.1)
    power = (patch.power.mean(axis=0) - patch.noise).sum() * patch.bin_width
    assert power == pytest.approx(1, rel=0.05)


def test_a_pause_parts_two_levels_but_not_one():
    def parts(second_level):
        levels = np.repeat([1, 100, 1, second_level, 1], [5, 40, 3, 40, 5]).astype(float)
        return transmissions(levels, on_frames(levels, 50), 50, max_gap=10)

    assert parts(90) == [[5, 88]]
    assert parts(15) == [[5, 45], [48, 88]]


@pytest.mark.parametrize("seed", range(3))
def test_components_are_scipys(seed):
    from scipy.sparse.csgraph import connected_components

    linked = np.random.default_rng(seed).random((60, 60)) < 0.012
    ours, theirs = components(linked), connected_components(linked, directed=False)[1]
    assert np.array_equal(ours[:, None] == ours, theirs[:, None] == theirs)

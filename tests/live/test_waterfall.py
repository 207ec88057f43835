"""The waterfall's rows, the samples behind them, and recordings that can be sought."""

import time

import numpy as np
import pytest
import soundfile
from scipy import signal
from signals import noise, tone

from mstff.formats.seekable import open_seekable
from mstff.formats.sources import open_source
from mstff.inference.tuning import Change, Tuning
from mstff.live import scrollback
from mstff.live.band import LiveBand, RecordedBand
from mstff.live.overview import Overview
from mstff.live.signal_list import SignalList
from mstff.live.waterfall import Waterfall, spectra
from mstff.records import Record


def brightest(pictures):
    picture = max(pictures, key=lambda one: one.power_db.max())
    rows, bins = picture.power_db.shape
    row, column = np.unravel_index(picture.power_db.argmax(), (rows, bins))
    time_s = np.interp(row + 0.5, [0, rows], [picture.start_s, picture.stop_s])
    return time_s, np.interp(column + 0.5, [0, bins], [picture.low_hz, picture.high_hz])


def finished(band, start_s, stop_s):
    band.pictures(start_s, stop_s)
    while band.tiles.busy:
        time.sleep(0.01)
    return band.pictures(start_s, stop_s)


def test_spectra_are_scipys_power_spectra():
    samples = noise(8192) + tone(8192, 0.125).astype(np.complex64)
    wanted = signal.welch(samples, 1, "hann", 256, 156, None, False, False, "spectrum")[1]
    found = spectra(samples, 256, 100).mean(axis=0)
    np.testing.assert_allclose(found, np.fft.fftshift(wanted), rtol=1e-3)


@pytest.mark.parametrize("live", [False, True])
@pytest.mark.parametrize("gain", [1e-25, 1e25])
def test_a_blip_stays_at_its_true_time_and_frequency_across_a_retune(live, gain):
    samples, tuning = noise(1_000_000), Tuning(1e6, 100e6)
    stage = Waterfall(tuning, 2) if live else Overview(tuning)
    samples[700_000:703_000] += 9 * tone(3000, 0.3)
    samples[5] = np.nan
    for part in np.split(samples * np.float32(gain), [7, 1000, 701_000]):
        stage.push(part)
    stage.retune(Change(center_hz=97e6))
    stage.push(noise(100_000) * np.float32(gain))
    pictures = stage.within(0, 9) if live else [stage.picture()]
    assert (pictures[0].start_s, pictures[-1].stop_s) == pytest.approx((0, 1.1), abs=0.005)
    edges = pictures[-1].low_hz, pictures[0].high_hz
    assert edges == pytest.approx((96.5e6, 100.5e6), abs=2e3)
    time_s, center_hz = brightest(pictures)
    assert (time_s, center_hz / 4e5) == pytest.approx((0.7015, 250.75), abs=0.004)


@pytest.mark.parametrize(("rate_hz", "seconds"), [(8e3, 10), (1e6, 0.01), (2e7, 1), (1e4, 3000)])
def test_rows_do_not_depend_on_how_the_stream_is_cut(rate_hz, seconds):
    samples, rows = noise(150_000), []
    for cuts in ([], np.sort(np.random.default_rng(0).integers(150_000, size=90))):
        waterfall = Waterfall(Tuning(rate_hz), seconds)
        for part in np.split(samples, cuts):
            waterfall.push(part)
        rows.append(np.vstack([one.power_db for one in waterfall.within(0, np.inf)]))
    np.testing.assert_allclose(*rows, atol=0.05)


def test_old_samples_go_unless_a_pause_holds_them(monkeypatch):
    monkeypatch.setattr(scrollback, "MAX_SAMPLES", 30_000)
    band, samples = LiveBand(Tuning(1e4), 10), noise(100_000)
    for k, part in enumerate(np.split(samples, 10)):
        band.push(part)
        if k == 3:
            band.pause(True)
    assert band.read(0.2, 0.4) is None
    assert band.read(5.0, 6.0) is None
    np.testing.assert_array_equal(band.read(2.5, 9.5, 3).samples, samples[25_000:40_000])
    np.testing.assert_array_equal(band.read(8.5, 9.5).samples, samples[85_000:95_000])
    band.pause(False)
    assert band.read(2.5, 3.5) is None


@pytest.mark.parametrize("name", ["a.cu8", "a.wav", "mono.flac"])
def test_any_part_of_a_recording_is_what_a_scan_reads(tmp_path, name):
    pairs, path = 0.1 * noise(300_001).view(np.float32).reshape(-1, 2), tmp_path / name
    if name == "a.cu8":
        (128 + 127 * pairs).astype(np.uint8).ravel()[:-1].tofile(path)
    else:
        soundfile.write(path, pairs if name == "a.wav" else pairs[:, 0], 48_000)
    whole = np.concatenate(list(open_source(str(path), None, 48e3)[0].chunks))
    (segment,) = open_seekable(str(path), None, 48e3, None)
    assert segment.length == len(whole)
    for first, count in np.random.default_rng(0).integers(len(whole), size=(8, 2)).tolist():
        np.testing.assert_array_equal(segment.read(first, count), whole[first : first + count])


def test_zooming_into_a_recording_shows_a_pulse_to_the_microsecond(tmp_path):
    samples = noise(1_000_000)
    samples[654_321 - 16 : 654_321 + 16] += 30 * tone(32, -0.25)
    samples.tofile(path := tmp_path / "a.cf32")
    band = RecordedBand(open_seekable(str(path), None, 1e6, 5e6), 10, 64)
    assert brightest(finished(band, 0, 1)) == pytest.approx((0.654321, 4.75e6), abs=1e-3, rel=4e-3)
    assert brightest(finished(band, 0.654, 0.655))[0] == pytest.approx(0.654321, abs=3e-6)


def test_a_signal_that_goes_on_outlives_a_full_list():
    signals, piece = SignalList(4), Record(0, False, 0, 1, 1e6, 1e3, 9, "NBFM", "FM", 1)
    for k in range(20):
        signals.write([piece._replace(start_s=k), piece._replace(id=k + 1, final=True, start_s=k)])
    assert sorted(one.id for _, one in signals.items()) == [0, 18, 19, 20]
    assert signals.get(0).duration_s == 20
    keys, edges = signals.within(19.5, 30, 0, 2e6)
    assert sorted(signals.get(key).id for key in keys) == [0, 20]
    assert sorted(edges[:, 0]) == [0, 19]

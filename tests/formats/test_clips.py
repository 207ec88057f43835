"""Clips: joined, resampled, levelled and named for their decoders, within a shared quota."""

import json
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import sigmf
from recordings import read
from scipy import signal
from signals import noise, tone

from mstff.errors import InputError
from mstff.formats import raw
from mstff.formats.outputs.clips import Clips
from mstff.records import Clip, Record

RATE = 61_234.5
RECORD = Record(7, True, 5.0, 1.0, 433.92e6, 10e3, 30.0, "AM-DSB", "AM", 0.9)


def pieces_of(samples, count, record=RECORD):
    parts = np.split(samples, count)
    length_s = len(parts[0]) / RATE
    places = [(k == count - 1, record.start_s + k * length_s) for k in range(count)]
    return [
        Clip.of(record._replace(final=final, start_s=start_s, duration_s=length_s), part, RATE)
        for (final, start_s), part in zip(places, parts, strict=True)
    ]


def saved(folder, pieces, *settings):
    clips = Clips(folder, 1e9, *settings)
    for piece in pieces:
        clips.write([piece])
    clips.close()
    return sorted(folder.iterdir())


@pytest.mark.parametrize(("rate_hz", "wanted_hz"), [(None, 96e3), (24e3, 24e3), (250e3, 250e3)])
@pytest.mark.parametrize("format", ["cu8", "cs8", "cs16", "cf32", "wav"])
def test_pieces_become_one_file_that_says_its_own_tuning(tmp_path, format, rate_hz, wanted_hz):
    [path] = saved(tmp_path, pieces_of(205 * tone(60_000, 1000 / RATE), 3), format, rate_hz)
    assert path.name.endswith(f"_id7_AM-DSB_iq_433.92M_{wanted_hz / 1e3:g}k.{format}")
    [(rate, center, samples)] = read(path)
    assert (rate, center) == (wanted_hz, 433.92e6)
    assert len(samples) == pytest.approx(60_000 * rate / RATE, abs=1)
    wanted = 0.7 * tone(len(samples), 1000 / rate)
    np.testing.assert_allclose(samples[500:-500], wanted[500:-500], atol=0.01)


def test_sigmf_keeps_the_samples_as_they_are(tmp_path):
    _, meta = saved(tmp_path, pieces_of(samples := 0.01 * noise(60_000), 3))
    (recording := sigmf.fromfile(meta)).validate()
    np.testing.assert_array_equal(recording.read_samples(), samples)
    assert (recording.sample_rate, len(recording.get_annotations())) == (RATE, 1)


@pytest.mark.parametrize("format", ["fm.s16", "am.s16"])
def test_a_demodulated_clip_is_the_sound_that_was_sent(tmp_path, format):
    phase = 2 * np.pi * 700 * np.arange(60_000) / RATE
    sent = np.exp(4j * np.sin(phase)) if format == "fm.s16" else 1 + 0.5 * np.cos(phase)
    [path] = saved(tmp_path, pieces_of(sent, 3), format, 22_050)
    sound = np.fromfile(path, "<i2")
    wanted = np.cos(2 * np.pi * 700 * np.arange(len(sound)) / 22_050)
    assert np.corrcoef(sound[200:-200], wanted[200:-200])[0, 1] > 0.99
    assert 3000 < sound.max() < 32_000


def test_a_gap_starts_a_new_file_and_a_signal_with_no_end_is_kept(tmp_path):
    pieces = pieces_of(noise(40_000), 4)
    paths = saved(tmp_path, [pieces[0], pieces[2]], "cs8", RATE)
    assert [path.stat().st_size for path in paths] == [20_000, 20_000]


def test_runs_that_share_a_folder_share_its_quota(tmp_path):
    def run(clips):
        for id in range(10):
            clips.write(pieces_of(noise(5000), 2, RECORD._replace(id=id)))
        clips.close()
        return clips.refused

    with ThreadPoolExecutor(3) as pool:
        assert sum(pool.map(run, [Clips(tmp_path, 500e3) for _ in range(3)])) > 0
    assert 350e3 < sum(path.stat().st_size for path in tmp_path.iterdir()) <= 500e3
    assert {path.suffix for path in tmp_path.iterdir()} == {".sigmf-data", ".sigmf-meta"}


@pytest.mark.parametrize(("settings", "words"), [(["mp3"], "cu8"), (["cu8", 250], "250k")])
def test_settings_that_no_decoder_wants_are_refused(tmp_path, settings, words):
    with pytest.raises(InputError, match=words):
        Clips(tmp_path, 1e9, *settings)


@pytest.mark.skipif(not shutil.which("rtl_433"), reason="needs rtl-433")
def test_rtl_433_decodes_a_clip_of_a_weak_sensor_in_a_wide_band(mstff, tmp_path):
    bits = f"{0xB5:08b}1000{215:012b}1111{48:08b}"  # a Nexus thermometer: 21.5 °C and 48%
    gaps_us = 6 * [4000, *(2000 if bit == "1" else 1000 for bit in bits)] + [4000]
    keying = np.concatenate([np.repeat([1, 0], [500, gap]) for gap in gaps_us])
    keying = np.pad(keying, 200_000)
    band = 0.005 * noise(len(keying)) + 0.03 * keying * tone(len(keying), 0.31)
    raw.encode(band.astype("c8").view("f4"), np.dtype("<i2")).tofile(path := tmp_path / "a.cs16")
    options = "--clips", tmp_path / "clips", "--clip-format", "cu8", "--clip-rate", "250k"
    assert mstff("scan", path, "--rate", "1M", "--freq", "433.61M", *options)[0] == 0
    command = ["rtl_433", "-c", "0", "-F", "json", "-R", "19", *(tmp_path / "clips").iterdir()]
    lines = subprocess.run(command, capture_output=True, check=True).stdout.splitlines()
    assert {(one["temperature_C"], one["humidity"]) for one in map(json.loads, lines)} == {
        (21.5, 48)
    }


def test_a_long_signal_is_one_unbroken_clip_at_its_true_frequency(mstff, tmp_path):
    phase = 8 * np.sin(2 * np.pi * 310 * np.arange(350_000) / 1e5)
    sent = np.pad(np.exp(1j * phase) * tone(350_000, 0.2), 30_000)
    (sent + 0.02 * noise(len(sent))).astype("c8").tofile(path := tmp_path / "a.cf32")
    options = "--clips", tmp_path / "clips", "--clip-format", "cf32", "--clip-rate", "100k"
    assert mstff("scan", path, "--rate", "100k", *options)[1].count("\n") > 3
    [clip] = (tmp_path / "clips").iterdir()
    [(rate, center, samples)] = read(clip)
    restored = samples * tone(len(samples), center / rate)
    likeness = abs(signal.correlate(sent, restored)).max() / np.linalg.norm(sent)
    assert likeness > 0.98 * np.linalg.norm(restored)

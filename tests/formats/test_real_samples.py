"""Sound files and other real samples: true frequencies, levels and times, and no mirror image."""

import json

import numpy as np
import pytest
import soundfile
from recordings import read
from scipy import signal

from mstff.dsp.analytic import analytic
from mstff.formats import sigmf_files
from mstff.formats.outputs.annotations import Annotations
from mstff.records import Record

RATE = 8000
TIMES = np.arange(3 * RATE) / RATE
SOUND = 0.5 * np.cos(2 * np.pi * 700 * TIMES) * (TIMES >= 1)


def check_sound(path, zero_hz=0.0, **options):
    [(rate, center, samples)] = read(path, **options)
    assert (rate, center, len(samples)) == (RATE / 2, zero_hz + RATE / 4, len(SOUND) // 2)
    assert np.argmax(abs(samples) > 0.25) / rate == pytest.approx(1, abs=1e-3)
    spectrum = abs(np.fft.fft(samples[6000:10000], norm="forward"))
    assert center + np.fft.fftfreq(4000, 1 / rate)[spectrum.argmax()] == zero_hz + 700
    assert spectrum.max() == pytest.approx(0.5, rel=0.05)
    assert np.sort(spectrum)[-2] < 0.01


@pytest.mark.parametrize("chunk_len", [999, 40_001, 10**6])
def test_it_is_the_analytic_signal_however_the_stream_is_cut(chunk_len):
    taps = signal.firwin(301, [0.05, 0.95], pass_zero=False, window=("kaiser", 12))
    real = np.convolve(np.random.default_rng(0).normal(size=70_001), taps)
    chunks = np.split(real.astype(np.float32), range(chunk_len, len(real), chunk_len))
    wanted = (signal.hilbert(real) * (-1j) ** (np.arange(len(real)) % 4))[::2]
    got = np.concatenate(list(analytic(chunks)))
    assert got.dtype == np.complex64
    np.testing.assert_allclose(got, wanted, atol=1e-3)


@pytest.mark.parametrize("cycles", [0.0005, 0.002, 0.498, 0.4995])
def test_a_tone_at_the_edge_has_no_image_at_the_other(cycles):
    got = np.concatenate(list(analytic([np.cos(2 * np.pi * cycles * np.arange(16_000))])))
    spectrum = np.fft.fftshift(abs(np.fft.fft(got[2000:6000], norm="forward")))
    assert spectrum.argmax() == round(cycles * 8000)
    assert np.sort(spectrum)[-2] < 2e-5


@pytest.mark.parametrize("channels", [1, 2])
@pytest.mark.parametrize("name", ["a.wav", "a.FLAC", "a.ogg"])
def test_sound_in_one_channel_or_twice_over(tmp_path, name, channels):
    soundfile.write(tmp_path / name, np.tile(SOUND[:, None], channels), RATE)
    check_sound(tmp_path / name)
    check_sound(tmp_path / name, 14.074e6, center_hz=14.074e6)


def test_flac_may_hold_i_and_q(tmp_path):
    tone = 0.5 * np.exp(-2j * np.pi * 700 * TIMES)
    soundfile.write(tmp_path / "a.flac", np.c_[tone.real, tone.imag], RATE)
    [(rate, center, samples)] = read(tmp_path / "a.flac")
    assert (rate, center) == (RATE, 0)
    np.testing.assert_allclose(samples, tone, atol=1e-4)


@pytest.mark.parametrize("name", ["a.wav", "a.rs16"])
def test_annotations_count_the_real_samples(tmp_path, name):
    kind = "RAW" if name == "a.rs16" else "WAV"
    soundfile.write(tmp_path / name, SOUND, RATE, "PCM_16", format=kind)
    check_sound(tmp_path / name, rate_hz=RATE)
    annotations = Annotations(tmp_path / name, RATE, 7e6)
    annotations.write([Record(0, True, 1.0, 2.0, 7e6 + 700, 10.0, 30.0, "CW", "CARRIER", 1.0)])
    annotations.close()
    check_sound(meta := tmp_path / "a.sigmf-meta", 7e6)
    stored = json.loads(meta.read_text())
    assert stored["global"]["core:datatype"] == "ri16_le"
    assert stored["annotations"][0]["core:sample_start"] == RATE
    [note] = sigmf_files.annotations(meta, *read(meta)[0][:2])
    assert note[:4] == (1, 2, 7e6 + 695, 7e6 + 705)

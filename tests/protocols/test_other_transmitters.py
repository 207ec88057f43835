"""Transmitters that nobody here wrote, through the whole scan."""

import shutil
import subprocess

import numpy as np
import pytest
import soundfile
from gnuradio import blocks, digital, dtv, gr
from signals import noise

import mstff

TEXT = b"THE QUICK BROWN FOX JUMPS OVER THE LAZY DOG 0123456789\n"


def run(program, *arguments, folder, text=b""):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")
    subprocess.run([program, *arguments], input=text, cwd=folder, check=True, capture_output=True)


def named(records):
    return {
        (record.protocol, record.symbol_rate_hz and round(record.symbol_rate_hz, -1))
        for record in records
        if record.family != "CARRIER"
    }


def in_noise(path, level):
    """Rewrite a sound file with a second of quiet at each end, and noise of that RMS level."""
    sound, rate_hz = soundfile.read(path)
    sound = (
        np.pad(sound / sound.std(), rate_hz) + level * 2**0.5 * noise(len(sound) + 2 * rate_hz).real
    )
    soundfile.write(path, sound / 8, rate_hz)
    return path


@pytest.mark.parametrize("baud", [1200, 9600])
def test_direwolfs_packets_on_fm_are_ax25(tmp_path, baud):
    def heard(*options):
        run("gen_packets", "-B", str(baud), "-r", "96000", "-o", "x.wav", *options, folder=tmp_path)
        sound, rate_hz = soundfile.read(tmp_path / "x.wav")
        hz = 20e3 + 3e3 * sound / np.abs(sound).max()
        samples = np.pad(np.exp(2j * np.pi * np.cumsum(hz) / rate_hz), 30_000)
        return mstff.scan((samples + 0.2 * noise(len(samples))) / 4, rate_hz)

    (tmp_path / "one.txt").write_text("N0CALL>TEST:" + "0123456789" * 12)
    assert named(heard("one.txt")) == {("AX.25", baud)}
    # Each of the four default packets starts its clock anew, which moves their joint rate.
    (train,) = heard()
    assert (train.protocol, train.symbol_rate_hz) == ("AX.25", pytest.approx(baud, rel=1e-3))


def test_minimodems_rtty_in_a_noisy_sound_file_is_rtty(tmp_path):
    run("minimodem", "--tx", "rtty", "-R", "8000", "-f", "x.wav", folder=tmp_path, text=TEXT)
    (record,) = mstff.scan(in_noise(tmp_path / "x.wav", 0.5))
    assert (record.protocol, record.family) == ("RTTY", "FSK")
    assert record.symbol_rate_hz == pytest.approx(45.45, rel=0.003)


def test_gnu_radios_dvb_t_is_dvb_t():
    mode = dtv.MOD_16QAM, dtv.NH, dtv.C2_3, dtv.C2_3, dtv.GI_1_8, dtv.T2k
    levels = np.random.default_rng(0).choice([-3, -1, 1, 3], 2 * 1512 * 40) / 10**0.5
    source, sink = blocks.vector_source_c(levels.view(complex), vlen=1512), blocks.vector_sink_c()
    pilots = dtv.dvbt_reference_signals(gr.sizeof_gr_complex, 1512, 2048, *mode, 1, 0)
    prefixer, graph = digital.ofdm_cyclic_prefixer(2048, 2304), gr.top_block()
    graph.connect(source, pilots, prefixer, sink)
    graph.run()
    samples = np.array(sink.data()) / np.std(sink.data())
    records = mstff.scan((samples + 0.1 * noise(len(samples))) / 8, 64e6 / 7)
    assert named(records) == {("DVB-T", 3970)}

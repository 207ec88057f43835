"""Files as other programs leave them. Names and layouts follow each program's own source."""

import io
import json
import os
import struct
import tarfile
import threading
import zlib

import numpy as np
import pmt
import pytest
import sigmf
import soundfile
from flowgraphs import source
from gnuradio import blocks, gr
from recordings import PARTS, SAMPLES, read, scaled

from mstff.errors import InputError
from mstff.formats import sigmf_files
from mstff.formats.outputs.annotations import Annotations
from mstff.formats.sources import open_source, start_time_of

FRAMES = PARTS.reshape(-1, 2) / 128


def same_but_for_gain(samples, count=None):
    """Unsigned integers may also be half a step off."""
    wanted = SAMPLES[:count]
    gain = np.vdot(wanted, samples).real / np.vdot(wanted, wanted).real
    np.testing.assert_allclose(samples / gain, wanted, atol=0.8)


def wav_bytes(chunk=b"", sizes=None, after=b""):
    data = PARTS.astype("<i2").tobytes()
    form = struct.pack("<4sIHHIIHH", b"fmt ", 16, 1, 2, 2_000_000, 8_000_000, 4, 16) + chunk
    riff, size = sizes or (len(form) + len(data) + len(after) + 12, len(data))
    head = struct.pack("<4sI4s", b"RIFF", riff, b"WAVE") + form + struct.pack("<4sI", b"data", size)
    return head + data + after


def auxi(center_hz):
    return struct.pack("<4sIH30xI128x", b"auxi", 164, 2024, center_hz)


def sdriq_bytes(bits):
    header = struct.pack("<IQQII", 2_000_000, 5_800_000_000, 1_700_000_000_000, bits, 0)
    samples = PARTS.astype("<i2" if bits == 16 else "<i4").tobytes()
    return header + struct.pack("<I", zlib.crc32(header)) + samples


@pytest.mark.parametrize(
    ("name", "part", "tuning"),
    [
        ("gqrx_20240102_030405_433920000_1800000_fc.raw", "<f4", (1.8e6, 433.92e6)),
        ("GQRX_20240102_030405_7100000_250000_FC (1).RAW", "<f4", (250e3, 7.1e6)),
        ("sigdigger_20240102_030405Z_250000_433920000_float32_iq.raw", "<f4", (250e3, 433.92e6)),
        ("sigdigger_250000_7100000_float32_iq.raw", "<f4", (250e3, 7.1e6)),
        ("2024-01-11_19-43-10_1024000SPS_1544500000Hz.s16", "<i2", (1.024e6, 1544.5e6)),
        ("2024-01-11_19-43-10_1024000SPS_137900000Hz.cs8", "i1", (1.024e6, 137.9e6)),
        ("name-f4.339200e+08-s2.400000e+06-t20240102030405.cfile", "<f4", (2.4e6, 433.92e6)),
        ("g001_433.92M_250k.cu8", "u1", (250e3, 433.92e6)),
        ("g012_868M_1024k.cs16", "<i2", (1.024e6, 868e6)),
        ("HackRF-20240102_030405-433_92MHz-2MSps-1_75MHz.complex16s", "i1", (2e6, 433.92e6)),
        ("RTL-SDR-20240102_030405-1_09GHz-250KSps.complex16u", "u1", (250e3, 1.09e9)),
        ("USRP-868MHz-1MSps-1MHz.complex", "<f4", (1e6, 868e6)),
        ("PlutoSDR-20240102_030405-2_4GHz-2_5MSps.complex32u", "<u2", (2.5e6, 2.4e9)),
    ],
)
def test_raw_files_are_tuned_by_their_names(tmp_path, name, part, tuning):
    offset = (np.iinfo(part).max + 1) / 2 if "u" in part else 0
    (PARTS + offset).astype(part).tofile(tmp_path / name)
    [(rate, center, samples)] = read(tmp_path / name)
    assert (rate, center) == tuning
    same_but_for_gain(samples)
    assert read(tmp_path / name, rate_hz=5, center_hz=0)[0][:2] == (5, 0)


@pytest.mark.parametrize("name", ["fsk_8sps.cf32", "bw_200kHz.cf32", "1M_10kbps.cf32"])
def test_a_stray_number_in_a_name_is_no_tuning(tmp_path, name):
    SAMPLES.tofile(tmp_path / name)
    assert read(tmp_path / name, rate_hz=5)[0][1] == 0
    with pytest.raises(InputError, match="--rate"):
        read(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "chunk", "center_hz"),
    [
        ("SDRSharp_20240102_030405Z_137500000Hz_IQ.wav", b"", 137.5e6),
        ("SDRuno_20240102_030405Z_7075kHz.wav", auxi(7_075_250), 7_075_250),
        ("HackRF_20240102_030405Z_433920kHz_IQ.wav", b"", 433.92e6),
        ("baseband_100100000Hz_03-04-05_02-01-2024.wav", b"", 100.1e6),
        ("baseband_5800000000Hz_03-04-05_02-01-2024.wav", auxi(5_800_000_000 % 2**32), 5.8e9),
        ("rec0_2024-01-02T03_04_05_678.wav", auxi(145_000_000), 145e6),
        ("HDSDR_20140419_185856Z_8500kHz_RF.wav", b"", 8.5e6),
        ("SDRconnect_IQ_20250520_164031_137110000HZ.wav", b"", 137.11e6),
        ("29-Dec-2018 134952.478 433.920MHz 000.wav", b"", 433.92e6),
        ("a.wav", b"auxi\x30\0\0\0" + 'RadioCenterFreq="7100" /'.encode("utf-16-le"), 7100),
        ("20230819_064211_451250000_Net_Control_29_baseband.wav", b"", 451.25e6),
        ("named as raw.cs16", b"", 0),
        ("café au lait.WAV", b"auxi\x41\0\0\0" + b"<?xml".ljust(66), 0),
    ],
)
def test_wav_is_tuned_by_its_header_or_name(tmp_path, name, chunk, center_hz):
    (tmp_path / name).write_bytes(wav_bytes(chunk))
    [(rate, center, samples)] = read(tmp_path / name)
    assert (rate, center) == (2e6, center_hz)
    np.testing.assert_array_equal(samples, scaled("i2"))


@pytest.mark.parametrize("container", ["WAV", "WAVEX", "RF64"])
@pytest.mark.parametrize("subtype", ["PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE"])
def test_wav_as_libsndfile_writes_it(tmp_path, container, subtype):
    soundfile.write(path := tmp_path / "a.wav", FRAMES, 96_000, subtype, format=container)
    same_but_for_gain(read(path)[0][2])
    path.write_bytes(path.read_bytes()[:-1])
    same_but_for_gain(read(path)[0][2], -1)


@pytest.mark.parametrize(
    "content",
    [
        *(wav_bytes(sizes=sizes) for sizes in [(0, 0), (36, 0), (436, 400), (2**32 - 1,) * 2]),
        wav_bytes(after=b"LIST\x08\0\0\0INFOabcd"),
        wav_bytes() + b"TAG".ljust(128),
    ],
    ids=["zeros", "no samples yet", "stale", "streamed", "chunk after", "tag after"],
)
def test_wav_holds_all_its_samples_and_no_more(tmp_path, content):
    (path := tmp_path / "a.wav").write_bytes(content)
    np.testing.assert_array_equal(read(path)[0][2], scaled("i2"))
    Annotations(path, 2e6, 0.0)
    np.testing.assert_array_equal(read(tmp_path / "a.sigmf-meta")[0][2], scaled("i2"))


@pytest.mark.parametrize("cut", [0, 1, 3])
def test_kiwisdr_has_a_data_chunk_for_each_512_samples(tmp_path, cut):
    data = PARTS.astype("<i2").tobytes()
    blocks = (data[at : at + 2048] for at in range(0, len(data), 2048))
    body = b"".join(struct.pack("<4sI10x4sI", b"kiwi", 10, b"data", len(b)) + b for b in blocks)
    path = tmp_path / "20240102T030405Z_7040000_G0ABC_iq.wav"
    path.write_bytes(wav_bytes()[:36] + body[: len(body) - cut])
    [(_, center, samples)] = read(path)
    assert (center, start_time_of(path, None, None)) == (7.04e6, 1704164645)
    np.testing.assert_array_equal(samples, scaled("i2")[: len(SAMPLES) - bool(cut)])


@pytest.mark.parametrize(
    ("name", "part", "sidecar", "text"),
    [
        ("BBD_1.C16", "<i2", "BBD_1.TXT", "sample_rate=250000\r\ncenter_frequency=433920000\r\n"),
        ("a.c8", "i1", "a.txt", "\ufeffcenter_frequency = 433920000\nsample_rate=250000"),
        (
            *("a.iq", "<i2", "a.xml"),
            "<DataType>Complex Short</DataType><SampleRate>250000</SampleRate>"
            "<CenterFrequency>433920000.000</CenterFrequency>",
        ),
    ],
)
def test_a_sidecar_tunes_its_recording_by_any_of_their_names(tmp_path, name, part, sidecar, text):
    PARTS.astype(part).tofile(path := tmp_path / name)
    (tmp_path / sidecar).write_text(text, "utf-8")
    for given in (name, sidecar, path.stem, f"{path.stem}."):
        [(rate, center, samples)] = read(tmp_path / given)
        assert (rate, center) == (250e3, 433.92e6)
        np.testing.assert_array_equal(samples, scaled(part))
    (tmp_path / sidecar).write_text(text.replace("250000", "250,000"), "utf-8")
    with pytest.raises(InputError, match=f"{sidecar} is not a plain number"):
        read(path)


@pytest.mark.parametrize("given", ["a[1].b", "a[1].b.", "a[1].b.sigmf-", "a[1].b.sigmf"])
def test_sigmf_by_as_much_of_its_name_as_a_shell_completes(tmp_path, given):
    sigmf_files.write(tmp_path / "a[1].b.sigmf-meta", SAMPLES, 5, 0, [])
    np.testing.assert_array_equal(read(tmp_path / given)[0][2], SAMPLES)
    with pytest.raises(InputError, match="no file"):
        read(tmp_path / "a[")


def test_file_meta_sink_with_pairs_of_shorts(tmp_path):
    flowgraph, path = gr.top_block(), str(tmp_path / "a.dat")
    sink = blocks.file_meta_sink(4, path, 1e5, 1, blocks.GR_FILE_SHORT, False, 300)
    flowgraph.connect(blocks.vector_source_s(PARTS.astype(int).tolist(), vlen=2), sink)
    flowgraph.run()
    sink.close()
    np.testing.assert_array_equal(read(path)[0][2], scaled("i2"))


@pytest.mark.parametrize("bits", [16, 24])
def test_sdrangel(tmp_path, bits):
    (path := tmp_path / "a.sdriq").write_bytes(sdriq_bytes(bits))
    Annotations(path, 2e6, 5.8e9)
    for [(rate, center, samples)] in read(path), read(tmp_path / "a.sigmf-meta"):
        assert (rate, center) == (2e6, 5.8e9)
        same_but_for_gain(samples)
    np.testing.assert_array_equal(read(path)[0][2], SAMPLES / 2 ** (bits - 1))


def test_a_compressed_capture_of_universal_radio_hacker(tmp_path):
    SAMPLES.tofile(tmp_path / "inner")
    with tarfile.open(path := tmp_path / "USRP-868MHz-1MSps.coco", "w:bz2") as archive:
        archive.add(tmp_path / "inner")
    np.testing.assert_array_equal(read(path)[0][2], SAMPLES)


def write_meta(path, tags, detached=False, kind=blocks.GR_FILE_FLOAT, is_complex=True):
    flowgraph = gr.top_block()
    sink = blocks.file_meta_sink(
        8, str(path), 1e5, 1, kind, is_complex, 300, pmt.make_dict(), detached
    )
    flowgraph.connect(source(SAMPLES, tags), sink)
    flowgraph.run()
    sink.close()


@pytest.mark.parametrize("detached", [False, True])
@pytest.mark.parametrize("name", ["a.cf32", "a.dat"])
def test_file_meta_sink_breaks_only_at_a_retune_or_a_gap(tmp_path, name, detached):
    later = pmt.make_tuple(pmt.from_uint64(9), pmt.from_double(0.5))
    tags = [(0, "rx_freq", 1e8), (50, "other", 1), (400, "rx_freq", 2e8), (900, "rx_time", later)]
    write_meta(tmp_path / name, tags, detached)
    found = read(tmp_path / name)
    wanted = [(1e5, 1e8, 400), (1e5, 2e8, 500), (1e5, 2e8, 101)]
    assert [(rate, center, len(x)) for rate, center, x in found] == wanted
    np.testing.assert_array_equal(np.concatenate([x for *_, x in found]), SAMPLES)


@pytest.mark.parametrize("detached", [False, True])
def test_file_meta_sink_that_was_killed(tmp_path, detached):
    write_meta(path := tmp_path / "a.bin", [], detached)
    headers = tmp_path / "a.bin.hdr" if detached else path
    before, key, after = headers.read_bytes().rpartition(b"bytes\x0b")
    headers.write_bytes(before + key + bytes(8) + after[8:])
    np.testing.assert_array_equal(read(path)[0][2], SAMPLES)


@pytest.mark.parametrize("order", ["_le", "_be"])
@pytest.mark.parametrize("datatype", ["cf32", "cf64", "ci32", "ci16", "cu32", "cu16", "ci8", "cu8"])
def test_every_complex_sigmf_type_in_capitals_and_cut_short(tmp_path, datatype, order):
    part = np.dtype(f"{'<' if order == '_le' else '>'}{datatype[1]}{int(datatype[2:]) // 8}")
    offset = (np.iinfo(part).max + 1) / 2 if part.kind == "u" else 0
    data = (PARTS.astype(float) + offset).astype(part).tobytes()
    (tmp_path / "É B.SIGMF-DATA").write_bytes(data[:-1])
    fields = {"core:datatype": datatype + order * (part.itemsize > 1), "core:sample_rate": 5}
    metadata = json.dumps({"global": fields, "captures": [], "annotations": []})
    (tmp_path / "É B.SIGMF-META").write_text(metadata)
    for name in ("É B.SIGMF-META", "É B.SIGMF-DATA"):
        same_but_for_gain(read(tmp_path / name)[0][2], -1)


@pytest.mark.parametrize("ending", [".sigmf", ".sigmf.gz", ".sigmf.xz", ".sigmf.zip"])
def test_a_sigmf_archive_in_capitals_or_cut_short(tmp_path, ending):
    fields = {"core:datatype": "cf32_le", "core:sample_rate": 2e6}
    recording = sigmf.SigMFFile(global_info=fields)
    recording.set_data_file(data_buffer=io.BytesIO(SAMPLES.tobytes()))
    recording.archive(name=tmp_path / f"a{ending}")
    path = (tmp_path / f"a{ending}").rename(tmp_path / f"A{ending.upper()}")
    np.testing.assert_array_equal(read(path)[0][2], SAMPLES)
    (cut := tmp_path / f"cut{ending}").write_bytes(path.read_bytes()[: path.stat().st_size // 3])
    with pytest.raises(InputError, match="not a whole"):
        read(cut)


@pytest.mark.parametrize("other", ["._a", "b"])
def test_an_archive_may_have_macos_files_but_no_second_recording(tmp_path, other):
    with tarfile.open(path := tmp_path / "all.sigmf", "w") as archive:
        for name, samples in (("a", SAMPLES), (other, SAMPLES[:9])):
            sigmf_files.write(tmp_path / f"{name}.sigmf-meta", samples, 5, 0, [])
            for suffix in (".sigmf-meta", ".sigmf-data"):
                archive.add(tmp_path / (name + suffix), f"all/{name}{suffix}")
    if other == "b":
        with pytest.raises(InputError, match="holds 2 recordings"):
            read(path)
    else:
        np.testing.assert_array_equal(read(path)[0][2], SAMPLES)


def test_a_named_pipe_loses_no_sample(tmp_path):
    os.mkfifo(path := tmp_path / "a.cf32")
    threading.Thread(target=path.write_bytes, args=[SAMPLES.tobytes()], daemon=True).start()
    np.testing.assert_array_equal(read(path, rate_hz=5)[0][2], SAMPLES)


def test_what_cannot_be_read_names_its_cause(tmp_path):
    soundfile.write(tmp_path / "three.wav", FRAMES[:, [0, 0, 1]], 48_000)
    soundfile.write(tmp_path / "law.wav", FRAMES, 48_000, "ALAW")
    write_meta(tmp_path / "real.bin", [], kind=blocks.GR_FILE_BYTE, is_complex=False)
    (tmp_path / "a.sdriq").write_bytes(b"\1" + sdriq_bytes(16)[1:])
    for name in ("a.coco", "hackrf.iq", "a.cu8.gz"):
        SAMPLES.tofile(tmp_path / name)
    causes = {"three.wav": "3 channels", "law.wav": "compressed", "real.bin": "neither"}
    causes |= {"a.sdriq": "damaged", "a.coco": "archive", "hackrf.iq": "hackrf_transfer cs8"}
    causes |= {"a.cu8.gz": "unpack", "": "folder"}
    for name, cause in causes.items():
        with pytest.raises(InputError, match=cause):
            read(tmp_path / name, rate_hz=5)


@pytest.mark.parametrize("name", ["a.wav", "a.sdriq", "a.bin"])
def test_a_spoilt_header_is_read_or_refused_but_never_crashes(tmp_path, name):
    write_meta(tmp_path / "a.bin", [(0, "rx_freq", 1e8)])
    whole = {"a.wav": wav_bytes(auxi(1)), "a.sdriq": sdriq_bytes(16)}.get(name)
    whole = np.frombuffer(whole or (tmp_path / name).read_bytes(), "u1")
    rng, outcomes = np.random.default_rng(0), set()
    for _ in range(400):
        spoilt = whole[: rng.choice([len(whole), rng.integers(1, 300)])].copy()
        spoilt[rng.integers(min(len(spoilt), 220), size=2)] = rng.integers(256, size=2)
        spoilt.tofile(tmp_path / name)
        try:
            with np.errstate(all="ignore"):
                segments = open_source(str(tmp_path / name))
                assert sum(len(x) for one in segments for x in one.chunks) <= len(whole)
            outcomes.add("read")
        except InputError:
            outcomes.add("refused")
    assert outcomes == {"read", "refused"}

import sys

import numpy as np
import pytest
from processes import lacking, running
from scipy.io import wavfile
from signals import chirps, fsk, json_lines, noise, ook, qpsk, scene, three_bursts, tone

from mstff.cli.options import hertz
from mstff.inference.scanner import Scanner
from mstff.inference.tokenizer import Tokenizer
from mstff.records import Record


@pytest.fixture
def records_of(mstff, tmp_path):
    def run(command, samples, *options):
        samples.astype(np.complex64).tofile(tmp_path / "x.cf32")
        status, out, errors = mstff(
            command, tmp_path / "x.cf32", "--rate", "1M", "--json", *options
        )
        assert (status, errors) == (0, "")
        return json_lines(out)

    return run


@pytest.mark.parametrize("text", ["2400000", "2.4e6", "2.4M", "2400k", "2.4 MHz", "0.0024G"])
def test_rates_are_read_as_people_write_them(text):
    assert hertz(text) == 2.4e6


@pytest.mark.parametrize("model", ["air", "air-batok", "air+air-batok"])
@pytest.mark.parametrize("command", ["classify", "scan"])
def test_bursts_are_named(records_of, command, model):
    records = records_of(command, three_bursts(), "--freq", "433M", "--model", model)
    assert [tuple(record) for record in records] == [Record._fields] * 3
    assert [r["family"] for r in records] == ["PSK", "FSK", "ASK"]
    assert [r["center_hz"] for r in records] == pytest.approx(
        [433.2e6, 432.75e6, 433.05e6], abs=3e3
    )


@pytest.mark.parametrize(
    ("burst", "family"),
    [
        (qpsk(80_000), "PSK"),
        (fsk(80_000, 200, 20), "FSK"),
        (ook(80_000), "ASK"),
        (chirps(80_000), "CHIRP"),
    ],
)
def test_a_signal_tuned_to_exactly_0_hz_is_not_taken_for_dc(records_of, burst, family):
    assert [r["family"] for r in records_of("scan", scene(80_000, (burst, 0, 0, 5)))] == [family]


@pytest.mark.parametrize(
    "burst",
    [
        np.exp(450j * tone(80_000, 1 / 9000).real + 111j * tone(80_000, 1 / 3700).real),
        qpsk(80_000) + fsk(80_000) * tone(80_000, 0.01),
    ],
    ids=["a wandering tone", "two at once"],
)
def test_a_signal_of_no_class_is_unknown(records_of, burst):
    records = records_of("scan", scene(200_000, (burst, 50_000, 0.2, 4)))
    assert [(r["label"], r["family"]) for r in records] == [("unknown", "UNKNOWN")]


def test_classify_names_only_the_strongest_and_scan_names_both(records_of):
    samples = scene(200_000, (qpsk(200_000), 0, -0.2, 3), (fsk(200_000), 0, 0.2, 8))
    assert [r["family"] for r in records_of("classify", samples)] == ["FSK"]
    assert sorted(r["family"] for r in records_of("scan", samples)) == ["FSK", "PSK"]


def test_noise_reads_as_noise(records_of):
    assert {r["label"] for r in records_of("classify", noise(4_000_000) + 0.3)} == {"noise"}
    labels = [r["label"] for r in records_of("classify", noise(128_000), "--per-window")]
    assert labels.count("noise") > 900


def test_a_minute_of_noise_gives_at_most_one_record():
    scanner = Scanner(2.4e6)
    records = [record for seed in range(60) for record in scanner.push(noise(2_400_000, seed))]
    assert len(records + scanner.flush()) <= 1


@pytest.mark.parametrize("junk", [0, np.nan])
def test_zeros_and_nans_get_no_class(records_of, junk):
    samples = np.full(300_000, junk, np.complex64)
    assert {r["label"] for r in records_of("classify", samples)} == {"unknown"}
    assert {r["label"] for r in records_of("classify", samples, "--per-window")} == {"unknown"}
    samples[100_000:150_000] = noise(50_000)
    assert records_of("scan", samples) == []


def test_per_window_gives_one_record_for_each_128_samples(records_of):
    samples = qpsk(300_000, 4) + 0.05 * noise(300_000)
    clean = records_of("classify", samples, "--per-window")
    assert [r["start_s"] for r in clean] == pytest.approx(np.arange(2343) * 128e-6)
    assert np.mean([r["family"] == "PSK" for r in clean]) > 0.8
    assert np.median([r["snr_db"] for r in clean]) == pytest.approx(26, abs=5)
    samples[130] = np.nan
    hurt = records_of("classify", samples, "--per-window")
    assert [k for k in range(2343) if hurt[k] != clean[k]] == [1]


def test_torch_gives_the_fast_paths_records(records_of):
    for fast, slow in zip(
        *(records_of("scan", three_bursts(), "--device", d) for d in ("cpu", "torch")), strict=True
    ):
        assert slow == {**fast, "confidence": pytest.approx(fast["confidence"], abs=1e-3)}


def test_standard_input_needs_neither_torch_nor_gnu_radio(records_of):
    options = "--format", "cf32", "--rate", "1M", "--json"
    with running("scan", "-", *options, python=lacking("torch", "gnuradio", "pmt")) as process:
        out = process.communicate(three_bursts().tobytes())[0]
    assert json_lines(out.decode()) == records_of("scan", three_bursts())


def test_a_long_signal_is_tokenized_without_torch(tmp_path):
    noise(600_000).tofile(path := tmp_path / "x.cf32")
    with running("tokenize", path, "--out", tmp_path / "t.npz", python=lacking("torch")) as process:
        assert process.wait() == 0
    assert np.load(tmp_path / "t.npz")["tokens"].shape == (96, 64)


def test_people_get_a_table(mstff, tmp_path):
    three_bursts().tofile(tmp_path / "x.cf32")
    header, *rows = mstff("scan", tmp_path / "x.cf32", "--rate", "1M")[1].splitlines()
    assert "confidence" in header
    assert [row.split()[6] for row in rows] == ["PSK", "FSK", "ASK"]


def test_tokenize_writes_tokens_and_overwrites_nothing_unasked(mstff, tmp_path):
    noise(10_000).tofile(tmp_path / "x.cf32")
    command = "tokenize", tmp_path / "x.cf32", "--out", tmp_path / "t.npz"
    assert [mstff(*command)[0], mstff(*command)[0], mstff(*command, "--force")[0]] == [0, 1, 0]
    np.testing.assert_array_equal(np.load(tmp_path / "t.npz")["tokens"], Tokenizer()(noise(10_000)))


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("classify x.dat --rate 1M", "--format"),
        ("classify x.cf32 --rate 1M --format jpeg", "unknown format"),
        ("classify x.cf32", "--rate"),
        ("classify x.cf32 --rate fast", "2.4M"),
        ("classify x.cf32 --rate 0", "above 0"),
        ("classify three.wav", "3 channels"),
        ("classify x.dat --format wav", "not a WAV"),
        ("classify empty.cu8 --rate 1M", "no samples"),
        ("classify absent.cf32 --rate 1M", "no file"),
        ("classify x.cf32 --rate 1M --per-window", "shorter than one window"),
        ("classify x.cf32 --rate 1M --model absent", "no model"),
        ("classify x.cf32 --rate 1M --model x.dat", "damaged"),
        ("scan bad.sigmf-meta", "not valid SigMF"),
        ("scan alone.sigmf-data", "missing"),
        ("scan - --rate 1M", "--format"),
        ("tokenize x.cf32 --out t.npz", "128"),
        ("train --out m --preset huge", "no mstffnet preset"),
        ("train --out m --bank x.dat", "bank"),
        ("train --out nowhere/m", "no folder"),
        ("generate scenes --out s --classes QAM3", "no modulation"),
        ("grc absent.grc", "no file"),
    ],
)
def test_bad_input_gets_one_line_and_a_failure(mstff, tmp_path, monkeypatch, arguments, words):
    monkeypatch.chdir(tmp_path)
    for name in ("x.cf32", "x.dat", "bad.sigmf-meta", "alone.sigmf-data"):
        noise(100).tofile(name)
    (tmp_path / "empty.cu8").touch()
    wavfile.write("three.wav", 8000, np.ones((500, 3), np.int16))
    status, out, errors = mstff(*arguments.split())
    assert (status, out, errors.count("\n")) == (1, "", 1)
    assert words in errors


def test_the_demo_names_what_was_sent(mstff):
    status, out, _ = mstff("demo")
    assert status == 0
    assert sum(line.endswith("right") for line in out.splitlines()) >= 9
    assert len(out.splitlines()) == 12  # a heading, each transmission once, and a summary


def test_doctor_finds_everything_and_says_what_is_not(mstff, monkeypatch):
    status, out, _ = mstff("doctor")
    assert (status, "MISSING" in out) == (0, False)
    monkeypatch.setitem(sys.modules, "soundfile", None)
    status, out, _ = mstff("doctor")
    assert (status, "MISSING  soundfile" in out) == (1, True)

"""No command writes over its input or another run's output, or leaves half a file."""

import os
import signal
from pathlib import Path

import numpy as np
import pytest
from signals import noise

from mstff.formats import sigmf_files
from mstff.formats.atomic import claim, writing


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("captures/bell").mkdir(parents=True)
    for name in ("a.cf32", "m.mstff", "set.h5", "captures/bell/1.cf32"):
        noise(1000).tofile(name)
    sigmf_files.write(Path("b.sigmf-meta"), noise(1000), 1e6, 0, [])
    os.link("a.cf32", "hard.npz")
    os.symlink("a.cf32", "soft.png")
    return tmp_path


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "command",
    [
        "tokenize a.cf32 --out ./a.cf32",
        "tokenize a.cf32 --out hard.npz",
        "tokenize b.sigmf- --out b.sigmf-data",
        "scan a.cf32 --rate 1M --plot soft.png",
        "scan a.cf32 --rate 1M --plot x.csv --log x.csv",
        "scan a.cf32 --rate 1M --log x.csv --log ./x.csv",
        "scan a.cf32 --rate 1M --annotate --plot a.sigmf-meta",
        "scan a.cf32 --rate 1M --model air+m.mstff --plot m.mstff",
        "train --data set.h5 --out set.h5",
        "train --start m.mstff --out m.mstff",
        "teach captures --model m.mstff --out m.mstff",
        "teach captures --out captures/bell/1.cf32",
    ],
)
def test_an_output_that_is_an_input_or_another_output_is_refused(mstff, folder, command):
    before = contents(folder)
    status, _, errors = mstff(*command.split(), "--force")
    assert (status, "is also" in errors, contents(folder)) == (1, True, before)


def test_a_second_writer_is_refused_at_its_start(mstff, folder):
    with claim(Path("t.npz")):
        assert "another run is writing" in mstff("tokenize", "a.cf32", "--out", "t.npz")[2]
    assert mstff("tokenize", "a.cf32", "--out", "t.npz")[0] == 0


def test_two_writers_of_one_file_each_leave_it_whole(tmp_path):
    with writing(path := tmp_path / "a") as first:
        first.write(b"first")
        with writing(path) as second:
            second.write(b"2")
        assert path.read_bytes() == b"2"
    assert contents(tmp_path) == {path: b"first"}


@pytest.mark.parametrize(("trouble", "status"), [("signal", 143), ("disk", 1)])
def test_sigterm_or_a_full_disk_leaves_nothing(mstff, folder, monkeypatch, trouble, status):
    def save(file, *_, **__):
        file.write(b"half")
        if trouble == "disk":
            raise OSError(28, "No space left on device")
        signal.raise_signal(signal.SIGTERM)

    monkeypatch.setattr(np.lib.format, "write_array", save)
    before, result = contents(folder), mstff("tokenize", "a.cf32", "--out", "t.npz")
    assert (result[0], contents(folder)) == (status, before)
    assert trouble == "signal" or "t.npz: No space" in result[2]


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("scan a.cf32 --rate 2.4", "2.4M"),
        ("scan a.cf32 --rate 1024", "1024k"),
        ("scan a.cf32 --rate 2.4Hz", "only 2.4"),
        ("scan a.cf32 --rate 1M --clip-rate 250k", "--clips"),
        ("scan \x1b[2J.cf32 --rate 1M", "\\x1b[2J.cf32"),
        ("generate scenes --out s --count 4000000000", "at most"),
        ("generate scenes --out s --snr 0 nan", "dB"),
        ("generate bank --out s --variants 99999999", "8 GiB"),
        ("generate radioml --out s.h5 --length 99999999", "at most"),
        ("generate bank --out s --seed 99999999999999999999999", "4 billion"),
    ],
)
def test_a_slip_or_an_extreme_option_is_named(mstff, folder, command, words):
    status, _, errors = mstff(*command.split())
    assert (status, errors[:-1].isprintable()) == (1, True)
    assert words in errors


def test_a_low_rate_that_is_meant_is_taken(mstff, folder):
    assert mstff("scan", "a.cf32", "--rate", "375Hz")[0] == 0


def test_a_pipe_or_device_is_never_replaced_by_a_file(mstff, folder):
    os.mkfifo("pipe")
    assert "a device or a pipe" in mstff("tokenize", "a.cf32", "--out", "pipe", "--force")[2]
    assert Path("pipe").is_fifo()

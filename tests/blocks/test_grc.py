import inspect
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import yaml
from processes import running
from signals import three_bursts

import mstff.blocks
from mstff.cli import main
from mstff.formats import datasets
from mstff.inference.tokenizer import Tokenizer

ROOT = Path(__file__).parents[2]
EXAMPLES = sorted((ROOT / "examples").glob("*.grc"))
DESCRIPTIONS = {path.name: yaml.safe_load(path.read_text()) for path in (ROOT / "grc").iterdir()}


@pytest.fixture(scope="module")
def compiled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("grc")
    environment = {**os.environ, "GRC_BLOCKS_PATH": str(ROOT / "grc"), "HOME": str(folder)}
    command = [sys.executable, shutil.which("grcc"), "-o", folder, *EXAMPLES]
    subprocess.run(command, env=environment, check=True)
    three_bursts().tofile(folder / "capture.cf32")
    return folder


def output_of(folder, name):
    command = [sys.executable, f"mstff_{name}.py"]
    return subprocess.run(
        command, cwd=folder, capture_output=True, text=True, check=True, timeout=100
    ).stdout


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.stem)
def test_every_example_compiles(compiled, example):
    assert "mstff.blocks." in (compiled / f"mstff_{example.stem}.py").read_text()


def test_the_demo_prints_truth_and_verdicts(compiled):
    out = output_of(compiled, "demo")
    assert out.count("Key: mstff_truth") == 6
    assert all(f"(family . {family})" in out for family in ("PSK", "ASK", "FSK", "OFDM"))


@pytest.mark.parametrize("name", ["classify_file", "tokenize_file"])
def test_the_file_examples_name_every_burst(compiled, name):
    out = output_of(compiled, name)
    assert [out.count(f"(family . {family})") for family in ("PSK", "FSK", "ASK")] == [1, 1, 1]
    if name == "tokenize_file":
        assert np.fromfile(compiled / "capture.cf32.tokens.f32", np.float32).size == 586 * 32 * 64


def test_the_data_set_example_writes_a_set_that_splits(compiled):
    output_of(compiled, "make_dataset")
    parts = datasets.load(compiled / "radioml.h5").parts
    assert [len(rows) / (11 * 4) for rows in parts.values()] == [120, 40, 40]


@pytest.mark.parametrize("name", ["scan_rtlsdr", "scan_hackrf"])
def test_the_radio_examples_log_what_is_on_the_air(compiled, radio, tmp_path, name):
    environment = {
        **radio,
        "REPLAY_HZ": "433.92e6",
        "QT_QPA_PLATFORM": "offscreen",
        "HOME": tmp_path,
    }
    log = tmp_path / "signals.csv"
    with running(python=[compiled / f"mstff_{name}.py"], env=environment, cwd=tmp_path) as process:
        while process.poll() is None and not (log.exists() and ",PSK," in log.read_text()):
            time.sleep(0.1)
        process.terminate()
        assert process.wait() == 0, process.stderr.read()
    assert ",PSK," in log.read_text()


@pytest.mark.parametrize("name", sorted(set(mstff.blocks.__all__) - {"record_sink"}))
def test_descriptions_match_their_blocks(name):
    description, block = DESCRIPTIONS[f"mstff_{name}.block.yml"], getattr(mstff.blocks, name)
    templates = description["templates"]
    assert all(
        f"{argument}=" in templates["make"] for argument in inspect.signature(block).parameters
    )
    assert all(hasattr(block, call.partition("(")[0]) for call in templates.get("callbacks", []))
    assert description["asserts"]
    assert "Parameters:" in description["documentation"]


@pytest.mark.parametrize("length", [128, 1023, 1024, 8191, 8192, 65536, 262144])
def test_the_tokenizers_port_is_as_wide_as_its_tokens(length):
    formula = DESCRIPTIONS["mstff_tokenizer.block.yml"]["outputs"][0]["vlen"].strip("${} ")
    assert eval(formula, {"signal_len": length, "width": 64}) == np.prod(Tokenizer().shape(length))


def test_companion_is_started_with_our_python_and_our_blocks(monkeypatch):
    calls = []
    monkeypatch.setattr(os, "execv", lambda *call: calls.append(call))
    monkeypatch.setenv("DISPLAY", ":0")
    monkeypatch.setenv("GRC_BLOCKS_PATH", "theirs")
    assert main(["grc", str(EXAMPLES[0])]) == 0
    assert calls == [
        (sys.executable, [sys.executable, shutil.which("gnuradio-companion"), str(EXAMPLES[0])])
    ]
    assert os.environ["GRC_BLOCKS_PATH"].split(os.pathsep) == [str(ROOT / "grc"), "theirs"]

import inspect
import os
import re
import runpy
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pmt
import pytest
import yaml
from processes import running
from signals import three_bursts
from windows import APPLICATION, until

import mstff.blocks
from mstff.cli import main
from mstff.formats import datasets
from mstff.inference.tokenizer import Tokenizer

ROOT = Path(__file__).parents[2]
EXAMPLES = sorted((ROOT / "examples").glob("*.grc"))
RELEASED = ROOT / "tests/released"
DESCRIPTIONS = {path.name: yaml.safe_load(path.read_text()) for path in (ROOT / "grc").iterdir()}


@pytest.fixture(scope="module")
def compiled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("grc")
    environment = {**os.environ, "GRC_BLOCKS_PATH": str(ROOT / "grc"), "HOME": str(folder)}
    command = [sys.executable, shutil.which("grcc"), "-o", folder, *EXAMPLES]
    own = yaml.safe_load((ROOT / "examples/classify_file.grc").read_text())
    own["options"]["parameters"]["id"] = "mstff_own_model"
    (block,) = (one for one in own["blocks"] if one["name"] == "classifier")
    block["parameters"].update(model="own", model_file="/models/my own.mstff")
    (folder / "own.grc").write_text(yaml.safe_dump(own))
    command += [folder / "own.grc", RELEASED / "flowgraph.grc"]
    subprocess.run(command, env=environment, check=True)
    three_bursts().tofile(folder / "capture.cf32")
    return folder


def output_of(folder, name, *arguments):
    command = [sys.executable, f"mstff_{name}.py", *arguments]
    return subprocess.run(
        command, cwd=folder, capture_output=True, text=True, check=True, timeout=100
    ).stdout


@contextmanager
def window_of(folder, name):
    """A Qt example, running in this process."""
    flowgraph = runpy.run_path(folder / f"mstff_{name}.py")[f"mstff_{name}"]()
    flowgraph.start()
    flowgraph.show()
    try:
        yield flowgraph
    finally:
        flowgraph.stop()
        flowgraph.wait()
        flowgraph.hide()
    assert not any(getattr(block, "error", None) for block in vars(flowgraph).values())


def families_in(table):
    return [line.split()[6] for line in table.splitlines() if line.split()[0].isdigit()]


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.stem)
def test_every_example_compiles_prints_no_raw_pdu_and_is_run_here(compiled, example):
    code = (compiled / f"mstff_{example.stem}.py").read_text()
    assert "mstff.blocks." in code
    assert "_debug(" not in code
    assert example.stem == "scan_usrp" or example.stem in Path(__file__).read_text()


def test_the_radio_examples_come_from_their_template():
    made = runpy.run_path(ROOT / "examples/make_radio_examples.py")["examples"]()
    assert len(made) == 4
    for name, text in made.items():
        assert yaml.safe_load(text) == yaml.safe_load((ROOT / "examples" / name).read_text())


def test_the_demo_prints_truth_and_verdicts(compiled):
    out = output_of(compiled, "demo")
    assert re.findall(r"sent: (\w+)", out) == ["BPSK", "QPSK", "OOK", "GFSK", "OFDM", "NBFM"]
    assert {"PSK", "ASK", "FSK", "OFDM"} <= set(families_in(out))


@pytest.mark.parametrize("name", ["classify_file", "tokenize_file"])
def test_the_file_examples_name_every_burst_as_they_open(compiled, name):
    families = [one for one in families_in(output_of(compiled, name)) if one != "NOISE"]
    assert list(dict.fromkeys(families)) == ["PSK", "FSK", "ASK", "OFDM", "FM"]
    if name == "tokenize_file":
        assert np.fromfile(compiled / "example.tokens.f32", np.float32).size == 1953 * 32 * 64


def test_a_flowgraph_of_the_first_release_still_runs(compiled):
    out = output_of(compiled, "first_release")
    assert [out.count(f"(family . {family})") for family in ("PSK", "FSK", "ASK")] == [1, 1, 1]


def test_every_parameter_and_choice_of_the_first_release_is_still_there():
    for name, parameters in yaml.safe_load((RELEASED / "blocks.yml").read_text()).items():
        now = {one["id"]: one for one in DESCRIPTIONS[f"{name}.block.yml"]["parameters"]}
        for key, choices in parameters.items():
            assert (now[key]["dtype"] == "enum") == bool(choices)
            assert set(choices) <= set(now[key].get("options", []))


def test_a_model_can_be_picked_as_a_file(compiled):
    assert "model='/models/my own.mstff'" in (compiled / "mstff_own_model.py").read_text()


def test_the_waterfall_example_opens_large_and_lists_signals(compiled):
    with window_of(compiled, "waterfall") as flowgraph:
        until(lambda: len(flowgraph._display_win.table.rows) >= 2)
        assert flowgraph.size() == APPLICATION.primaryScreen().availableSize()  # a small one


def test_the_live_example_follows_its_sliders(compiled):
    with window_of(compiled, "classify_live") as flowgraph:
        shown = flowgraph._verdict_win
        assert [flowgraph.top_grid_layout.rowStretch(row) for row in range(4)] == [0, 0, 1, 1]
        until(lambda: shown.bars.shown and shown.bars.shown[0][0] == "QPSK")
        flowgraph.set_choice(flowgraph.names.index("BPSK"))
        flowgraph.set_snr_db(10)
        until(lambda: shown.verdict.text().startswith("BPSK") and abs(shown.snr.yData[0] - 10) < 3)


def test_the_token_example_shows_an_image_beside_the_waterfall(compiled):
    with window_of(compiled, "show_tokens") as flowgraph:
        images = flowgraph._tokens_win.images
        until(lambda: flowgraph._display_win.table.rows and images[0].image is not None)
        assert images[0].image.shape[1] == 64


def test_the_ask_example_answers_in_words(compiled, capsys):
    try:
        from_cache = pytest.importorskip("huggingface_hub").hf_hub_download
        from_cache("HuggingFaceTB/SmolVLM-256M-Instruct", "config.json", local_files_only=True)
    except FileNotFoundError:
        pytest.skip("needs SmolVLM in the cache")
    with window_of(compiled, "ask_file") as flowgraph:
        until(lambda: flowgraph.asker.nitems_read(0) > 800_000)
        flowgraph.asker.handle(pmt.intern("Find the signals"))
        until(lambda: flowgraph.answers._headed)
    out = capsys.readouterr().out
    assert out.startswith("question: Find the signals\nanswer: ")
    assert families_in(out)


def test_the_channel_example_classifies_where_it_is_tuned(compiled, radio, tmp_path):
    script = """
from PyQt5.QtWidgets import QApplication
application = QApplication([])
from mstff_classify_rtlsdr import mstff_classify_rtlsdr
(flowgraph := mstff_classify_rtlsdr()).start()
flowgraph._display_win.tuned.emit(434.4e6)  # what a double click there does
facts = flowgraph._verdict_win.facts
while "Family PSK" not in facts.text():
    application.processEvents()
    application.thread().msleep(20)
print(facts.text())
flowgraph.stop()
flowgraph.wait()
"""
    environment = {**radio, "REPLAY_HZ": "433.92e6", "QT_QPA_PLATFORM": "offscreen"}
    with running(python=["-c", script], env=environment, cwd=compiled) as process:
        out, errors = process.communicate()
    assert re.search(rb"434\.(39|40)\d+ MHz", out), errors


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
    if description.get("parameters"):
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

import subprocess
import sys
import time

import numpy as np
import pytest
from devices import DEVICES

from mstff.classes import FAMILIES
from mstff.classification.classifier import SignalClassifier
from mstff.evaluation.scores import calibration_error, summarise
from mstff.formats import bank
from mstff.models import file
from mstff.simulation.bank import make_bank
from mstff.simulation.examples import draw_examples

KEPT = ("OOK", "GFSK", "QPSK")


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("network", ["mstffnet", "batok"])
def test_a_short_run_learns(mstff, tmp_path, network, device):
    without = [label for label in bank.load(bank.SHIPPED).labels if label not in KEPT]
    options = "--rounds=3", "--examples=256", "--batch=16", "--without", *without
    options += "--network", network, "--device", device
    assert mstff("train", "--out", tmp_path / "m", *options)[0] == 0
    card = file.load(tmp_path / "m").card
    assert list(card.classes) == ["OOK", "QPSK", "GFSK", "noise", "unknown"]
    assert card.training["scores"]["family_right"] > 0.6
    assert [path.name for path in tmp_path.iterdir()] == ["m"]


def test_a_killed_run_resumes_to_the_same_weights(mstff, tmp_path):
    options = ["train", "--rounds=6", "--examples=48", "--passes=1", "--device=cpu", "--out"]
    command = [sys.executable, "-m", "mstff", *options, tmp_path / "killed"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        while not (tmp_path / "killed.checkpoint").exists() and process.poll() is None:
            time.sleep(0.01)
        process.kill()
    assert not (tmp_path / "killed").exists()
    assert "other settings" in mstff(*options, tmp_path / "killed", "--seed", 1)[2]
    assert [mstff(*options, tmp_path / name)[0] for name in ("killed", "whole")] == [0, 0]
    resumed, whole = (file.load(tmp_path / name).weights for name in ("killed", "whole"))
    for name, value in whole.items():
        np.testing.assert_allclose(resumed[name], value, atol=1e-5)


def test_calibration_error_of_a_worked_example():
    confidence, right = np.repeat([0.9, 0.6], 10), np.tile(np.arange(10) < 6, 2)
    assert calibration_error(confidence, right) == pytest.approx(0.15)


@pytest.mark.parametrize("model", ["air", "air-batok"])
def test_shipped_models_are_accurate_and_calibrated_on_fresh_signals(model):
    examples = draw_examples(
        make_bank(8, 16384, seed=77), list(FAMILIES), 1000, np.random.default_rng(77)
    )
    classifier = SignalClassifier(model)
    scores = summarise(
        [one.label for one in examples], [classifier(one.samples) for one in examples]
    )
    assert scores["family_right"] > 0.85
    assert scores["calibration_error"] < 0.05

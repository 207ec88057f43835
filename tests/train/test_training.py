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
from mstff.simulation.unseen import unseen_bank

KEPT = ("OOK", "GFSK", "QPSK")


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("network", ["mstffnet", "batok"])
def test_a_short_run_learns(mstff, tmp_path, network, device):
    without = [label for label in bank.load(bank.SHIPPED).labels if label not in KEPT]
    options = "--rounds=4", "--examples=256", "--batch=16", "--without", *without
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


@pytest.fixture(scope="module")
def fresh():
    waveforms = make_bank(8, 16384, seed=77)
    return draw_examples(waveforms, list(FAMILIES), 1000, np.random.default_rng(77))


@pytest.mark.parametrize(("model", "when_faint"), [("air", 0.55), ("air-batok", 0.72)])
def test_shipped_models_are_accurate_and_calibrated_on_fresh_signals(fresh, model, when_faint):
    classifier = SignalClassifier(model)
    verdicts = [classifier(one.samples) for one in fresh]
    labels, near = [one.label for one in fresh], [one.family for one in fresh]
    pairs = zip(verdicts, fresh, strict=True)
    right = np.array([v.family in (FAMILIES[e.label], e.family) for v, e in pairs])
    faint = np.array([one.band_snr_db < 10 and one.label != "noise" for one in fresh])
    assert right[~faint].mean() > 0.85
    assert right[faint].mean() > when_faint
    assert summarise(labels, verdicts, near=near)["calibration_error"] < 0.05


def test_air_batok_says_unknown_to_modulations_that_it_never_saw():
    source, classifier = unseen_bank(4, 8192, seed=77), SignalClassifier("air-batok")
    examples = draw_examples(source, source.labels, 200, np.random.default_rng(77))
    said = [classifier(one.samples).label for one in examples if one.band_snr_db >= 10]
    assert said.count("unknown") / len(said) > 0.71  # 0.81, less three standard errors

"""The options of `mstff train`, its forecast and its calibration."""

import argparse
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from scipy.special import softmax
from torch.distributed.run import get_args_parser

from mstff.classification.classifier import WindowClassifier
from mstff.cli import train as command
from mstff.dsp.windows import unit_power
from mstff.flowgraphs.radioml import make_radioml
from mstff.formats import bank, datasets
from mstff.models import file, networks
from mstff.simulation.examples import Example
from mstff.train import calibration, loop, rounds
from mstff.train.air_task import AirTask
from mstff.train.dataset_task import DatasetTask
from mstff.train.optimiser import Muon
from mstff.train.process_group import ProcessGroup
from mstff.train.recipe import Recipe

CPU = ProcessGroup(torch.device("cpu"))
RECIPE = Recipe("mstffnet", "fast", 2, 32, 1, 16, 2e-3, 0)
SCRIPTS = sorted((Path(__file__).parents[2] / "training").glob("*.sh"))


@pytest.fixture(scope="module")
def replica(tmp_path_factory):
    path = tmp_path_factory.mktemp("replica") / "set.h5"
    make_radioml(path, "2016.10b", 20, snrs_db=[12], seed=5)
    return datasets.load(path)


def fitted(task, checkpoint, workers=0):
    torch.manual_seed(0)
    network = networks.build(task.card)
    loop.fit(
        network, task, task.draw("validation", 8, np.random.default_rng(0)), checkpoint, workers
    )
    return network.state_dict()


def test_workers_do_not_change_the_weights(tmp_path):
    task = AirTask(replace(RECIPE, examples=16), CPU, bank.load(bank.SHIPPED))
    alone, helped = (fitted(task, tmp_path / str(workers), workers) for workers in (0, 2))
    torch.testing.assert_close(alone, helped)


def test_muon_steps_a_stack_of_matrices_as_torch_steps_each():
    torch.manual_seed(0)
    first = [torch.randn(shape) for shape in ((16, 24), (16, 24), (40, 12))]
    ours, theirs = ([torch.nn.Parameter(one.clone()) for one in first] for _ in range(2))
    stock = torch.optim.Muon(theirs, 0.01, 0.03, adjust_lr_fn="match_rms_adamw")
    (muon := Muon(ours, weight_decay=0.03)).param_groups[0]["lr"] = 0.01
    for _ in range(3):
        for one, twin in zip(ours, theirs, strict=True):
            one.grad = torch.randn_like(one)
            twin.grad = one.grad.clone()
        muon.step()
        stock.step()
    for start, one, twin in zip(first, ours, theirs, strict=True):
        assert (one - twin).norm() < 0.05 * (twin - start).norm()  # torch's is in bfloat16


def test_bfloat16_runs_the_network_in_it_and_keeps_full_weights(replica, tmp_path):
    task, seen = DatasetTask(replace(RECIPE, bfloat16=True, rounds=1), CPU, replica), set()

    def note(layer, inputs, output):
        if isinstance(layer, torch.nn.Linear) and layer.training:
            seen.add(output.dtype)

    with torch.nn.modules.module.register_module_forward_hook(note):
        weights = [one for one in fitted(task, tmp_path / "c").values() if one.is_floating_point()]
    assert torch.bfloat16 in seen
    assert all(one.dtype == torch.float32 and one.isfinite().all() for one in weights)


def test_a_teacher_adds_the_cross_entropy_with_its_answers(replica):
    teacher, rng = file.load("radioml-fast"), np.random.default_rng(0)
    plain, taught = (DatasetTask(RECIPE, CPU, replica, one) for one in (None, teacher))
    batch = plain.batch((128, plain.draw("training", 16, rng)), rng)
    student = networks.build(plain.card).eval()
    with torch.no_grad():
        added = float(taught.loss(student, batch) - plain.loss(student, batch))
        own = softmax(student(batch.iq[:, 0])[0].numpy(), axis=1)
    planes = batch.iq[:, 0].numpy()
    target = softmax(WindowClassifier(teacher)(planes[:, 0] + 1j * planes[:, 1])[0], axis=1)
    expected = -DatasetTask.LOSS_WEIGHTS["teacher"] * (target * np.log(own)).sum(axis=1).mean()
    assert added == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("model", ["radioml", "radioml-fast"])
def test_the_radioml_models_name_fresh_windows_of_their_replica(replica, model):
    classifier = WindowClassifier(model)
    logits = classifier(unit_power(replica.take(np.arange(len(replica)))))[0]
    assert list(classifier.card.classes) == list(replica.classes)
    assert np.mean(logits.argmax(axis=1) == replica.labels) > 0.86  # 0.93, less 4 standard errors


def test_calibration_finds_the_temperature_that_made_the_labels(monkeypatch):
    rng, model = np.random.default_rng(0), file.load("air-batok")
    labels = list(model.card.classes)
    logits = rng.normal(0, 6, (1500, len(labels)))
    truth = (logits / 2.5 + rng.gumbel(size=logits.shape)).argmax(axis=1)
    examples = [Example(np.ones(128, np.complex64), labels[k], 0, 0) for k in truth]
    answers = iter([*logits, *logits])  # for each example, and then for one window of each
    monkeypatch.setattr(calibration.Scorer, "pooled", lambda *_: (next(answers)[None], 128))
    found = calibration.calibrate(model, examples).card.calibration
    assert found.temperatures[0] == pytest.approx(2.5, rel=0.08)


def test_the_forecast_adds_up_drawing_steps_and_the_rest(monkeypatch, capsys):
    clock = iter([0, 60, 65, *np.arange(70, 200, 0.5)])  # a minute of drawing, and two slow steps
    monkeypatch.setattr(rounds, "monotonic", clock.__next__)
    forecast = rounds.Forecast(rounds=20, silent=False)
    for done in range(100):
        forecast.step(done, steps=600, other_steps=1200)
    assert capsys.readouterr().err == "20 rounds will take about 2 h 10 min.\n"


def options_of_train():
    command.add_arguments(parser := argparse.ArgumentParser())
    return set(re.findall(r"--[\w-]+", parser.format_usage()))


def test_torchrun_hands_on_every_option_and_those_of_the_scripts():
    texts = [text for path in SCRIPTS if "torch.distributed.run" in (text := path.read_text())]
    used = set(
        re.findall(r"--[\w-]+", " ".join(text.partition("mstff train")[2] for text in texts))
    )
    assert "--from" in used
    for option in options_of_train() | used:
        given = get_args_parser().parse_args(["-m", "mstff", "train", option])
        assert given.training_script_args == ["train", option]

"""How `unknown` is taught, calibrated and decided."""

import math

import numpy as np
import pytest
import torch
from scipy.special import softmax

from mstff.classes import FAMILIES, UNKNOWN
from mstff.classification.decision import Verdict, decide
from mstff.evaluation.scores import summarise
from mstff.formats import bank
from mstff.models.file import Calibration
from mstff.simulation.examples import Example
from mstff.train import calibration, losses
from mstff.train.air_task import AirTask
from mstff.train.process_group import ProcessGroup
from mstff.train.recipe import Recipe

CLASSES = {label: FAMILIES[label] for label in ("BPSK", "QPSK", "OOK", "noise", UNKNOWN)}
MEMBERS = torch.tensor([[1, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1], [0, 0, 0]]).bool()


@pytest.mark.parametrize(
    ("probabilities", "expected"),
    [
        ([0.85, 0.05, 0, 0, 0.1], ("BPSK", "PSK", 0.9189)),  # 0.85 / (0.9 + 0.1 / 4)
        ([0.36, 0.33, 0.3, 0, 0.01], ("unknown", "PSK", 0.69)),
        ([0.6, 0.1, 0, 0, 0.3], ("unknown", "PSK", 0.91)),  # 0.7 + 0.7 * 0.3
        ([0.004, 0.004, 0.002, 0, 0.99], ("unknown", "PSK", 0.5624)),
        ([0.003, 0.003, 0.004, 0, 0.99], ("unknown", "UNKNOWN", 0.994)),
        ([0, 0, 0, 0.7, 0.3], ("noise", "NOISE", 0.9032)),
        ([0, 0, 0, 0.1, 0.9], ("unknown", "UNKNOWN", 0.9)),
        ([0, 0, 0, 0, 0], ("unknown", "UNKNOWN", 1)),
    ],
)
def test_an_outlier_is_refused_and_keeps_a_plain_family(probabilities, expected):
    thresholds = Calibration(class_threshold=0.4, outlier_threshold=0.2)
    assert decide(np.array([probabilities], float), CLASSES, thresholds) == [expected]


@pytest.mark.parametrize(("family", "right"), [("PSK", 1), ("UNKNOWN", 1), ("FSK", 0)])
def test_a_near_miss_is_scored_right_with_its_own_family_or_none(family, right):
    verdicts = [Verdict("BPSK", "PSK", 1), Verdict(UNKNOWN, family, 1)]
    scores = summarise(["BPSK", UNKNOWN], verdicts, near=["", "PSK"])
    assert scores["family_recall"] == {"PSK": 1, "UNKNOWN": right}
    assert scores["calibration_error"] == (1 - right) / 2


@pytest.mark.parametrize(("family", "cost"), [(0, -math.log(0.8)), (1, -math.log(0.1))])
def test_an_outliers_family_is_scored_among_the_known_classes_alone(family, cost):
    logits, label = torch.tensor([[0.004, 0.004, 0.001, 0.001, 0.99]]).log(), torch.tensor([4])
    loss = losses.class_and_family(logits, label, torch.tensor([family]), MEMBERS)
    of_class = torch.nn.functional.cross_entropy(logits, label, label_smoothing=0.01)
    assert float(loss - of_class) == pytest.approx(cost, abs=1e-4)


def test_an_outlier_of_no_family_should_resemble_none():
    even, leaning = (
        losses.class_and_family(
            torch.tensor([row]).log(), torch.tensor([4]), torch.tensor([-1]), MEMBERS
        )
        for row in ([1.0, 1, 2, 2, 1000], [2.9, 2.9, 0.1, 0.1, 1000])
    )
    assert even < 0.1 < leaning


@pytest.mark.parametrize("lead", [5, 7])
def test_the_thresholds_withhold_their_allowance_of_fresh_right_answers(lead):
    rng, labels = np.random.default_rng(0), list(CLASSES)
    fitted, fresh = softmax(rng.normal(0, 2, (2, 8000, 5)) + lead * np.eye(5)[0], axis=-1)
    examples = [Example(np.empty(0), "BPSK", 20, 20)] * len(fitted)
    found = calibration.with_thresholds(Calibration(), fitted, examples, labels)
    right = fresh[fresh[:, :-1].argmax(axis=1) == 0]
    withheld = np.mean([one.label == UNKNOWN for one in decide(right, CLASSES, found)])
    assert withheld == pytest.approx(calibration.MAX_WITHHELD, abs=0.005)


@pytest.fixture(scope="module")
def task():
    recipe = Recipe("batok", "fast", 1, 8, 1, 8, 1e-3, 0)
    return AirTask(recipe, ProcessGroup(torch.device("cpu")), bank.load(bank.SHIPPED))


def test_an_outliers_rows_are_long_enough_to_show_it(task):
    rng, example = np.random.default_rng(0), Example(np.ones(5000), UNKNOWN, 20, 20, "", 1100)
    assert min(task.row_len(example, rng) for _ in range(50)) == 1536


def test_no_row_of_am_is_cut_from_a_pause(task):
    time = np.arange(8192)
    samples = (1 + 0.7 * np.sin(0.6 * time) * (time > 6000)).astype(np.complex64)
    rows = task.rows(512, [Example(samples, "AM-DSB", 20, 20)] * 50, np.random.default_rng(0))
    assert np.abs(rows).std(axis=-1).min() > 0.2
    np.testing.assert_allclose(np.mean(np.abs(rows) ** 2, axis=-1), 1, rtol=1e-4)

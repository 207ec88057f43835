import json

import numpy as np
import pytest
import sigmf

from mstff.evaluation.detection import Scene, family_of, report, whole_signals
from mstff.formats.sigmf_files import Annotation
from mstff.records import Record


def found(start_s, duration_s, label="QPSK", family="PSK", number=0):
    return Record(number, True, start_s, duration_s, 50.0, 100.0, 10.0, label, family, 0.9)


def test_scores_of_a_worked_example():
    truth = [Annotation(start, 1, 0, 100, "qpsk") for start in (0, 10, 20, 30)]
    detections = [
        found(0, 1),
        found(0, 0.9),  # a duplicate
        found(10, 0.6, "BPSK"),
        found(20, 0.8, "OOK", "ASK"),
        found(30, 0.4),  # too little overlap
    ]
    scores = report([Scene(truth, detections)])
    assert scores["any"] == pytest.approx({"precision": 3 / 5, "recall": 3 / 4, "f1": 2 / 3})
    assert (scores["family"]["f1"], scores["class"]["f1"]) == pytest.approx((4 / 9, 2 / 9))
    assert (scores["mean_iou"], scores["family_right"]) == pytest.approx((0.8, 2 / 3))


def test_the_pieces_of_one_id_count_once():
    (whole,) = whole_signals([found(1, 0.75), found(1.75, 0.5)])
    assert (whole.start_s, whole.duration_s) == (1, 1.25)


def test_other_tools_labels_find_their_family():
    labels = {
        "16qam": "QAM",
        "32APSK": "QAM",
        "ofdm-64": "OFDM",
        "4gmsk": "FSK",
        "PAM4": "ASK",
        "am-lsb": "AM",
        "fm": "FM",
        "wifi": "",
    }
    assert {label: family_of(label) for label in labels} == labels


def test_generated_scenes_are_valid_seeded_and_found(mstff, tmp_path):
    options = "--count", 8, "--length", 300_000, "--freq", "100M"
    options += "--classes", "QPSK", "QAM16", "OFDM", "GFSK"
    for folder in ("a", "b"):
        assert mstff("generate", "scenes", "--out", tmp_path / folder, *options)[0] == 0
    one, other = (sigmf.fromfile(tmp_path / folder / "scene-00003.sigmf-meta") for folder in "ab")
    one.validate()
    np.testing.assert_allclose(one.read_samples(), other.read_samples(), atol=1e-3)
    assert mstff("generate", "scenes", "--out", tmp_path / "a", *options)[0] == 1

    scores = json.loads(mstff("evaluate", tmp_path / "a", "--json")[1])
    assert scores["any"]["f1"] > 0.85
    assert scores["family_right"] > 0.85
    assert "mean IoU" in mstff("evaluate", tmp_path / "a" / "scene-00000.sigmf-meta")[1]

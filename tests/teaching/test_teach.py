import json

import numpy as np
import pytest
from flowgraphs import records_of, source
from signals import fsk, json_lines, noise, ook, scene, three_bursts

import mstff.blocks as ours
from mstff.classification.classifier import SignalClassifier
from mstff.classification.decision import Verdict
from mstff.cli import main
from mstff.cli.teach import _warnings
from mstff.formats import sigmf_files
from mstff.models import file
from mstff.teaching import negatives, teach
from mstff.teaching.kinds import family_of_class, taught_bursts
from mstff.teaching.recordings import Reading, gather

CHIPS = {"=gate, left": 40, "bell": 65}


def capture(sps, seed):
    rng = np.random.default_rng([sps, seed])
    return scene(
        60_000,
        (ook(30_000, sps, seed), 15_000, rng.uniform(-0.3, 0.3), rng.uniform(2, 9)),
        seed=seed,
    )


@pytest.fixture(scope="module")
def taught(tmp_path_factory):
    """One class comes as a folder of raw captures, and the other as annotated recordings."""
    folder = tmp_path_factory.mktemp("recordings")
    (folder / "=gate, left").mkdir()
    (folder / "=gate, left/notes.txt").write_text("not a capture")
    (folder / "__MACOSX").mkdir()
    note = sigmf_files.Annotation(0.05, 0.15, 433e6 - 1e5, 433e6 + 1e5, "bell")
    for seed in range(3):
        capture(40, seed).tofile(folder / f"=gate, left/{seed}.cf32")
        sigmf_files.write(folder / f"{seed}.sigmf-meta", capture(65, seed), 250e3, 433e6, [note])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(teach, "VARIANTS", teach.VARIANTS // 3)
        assert main(["teach", str(folder), "--rate", "250k", "--out", str(folder / "m.mstff")]) == 0
    return folder / "m.mstff"


def test_it_is_tested_on_whole_recordings_and_keeps_the_shipped_network(taught):
    model = file.load(taught)
    assert model.card.taught == dict.fromkeys(CHIPS, "ASK")
    scores = model.card.training["taught"]
    assert scores["held_out"] == {name: {"recordings": 3, "right": 3} for name in CHIPS}
    assert max(scores["shipped_taken"], scores["noise_taken"]) <= 0.02
    assert model.graph == file.load("air-batok").graph


@pytest.mark.parametrize(("name", "sps"), [*CHIPS.items(), ("OOK", 150)])
def test_commands_and_blocks_name_new_captures(mstff, taught, tmp_path, name, sps):
    (samples := capture(sps, 10)).tofile(path := tmp_path / "a.cf32")
    for command in ("scan", "classify"):
        out = mstff(command, path, "--rate", "250k", "--model", taught, "--json")[1]
        assert [record["label"] for record in json_lines(out)] == [name]
    then = ours.burst_classifier(str(taught)), "records"
    for records in (
        records_of(source(samples), ours.scanner(250e3, model=str(taught))),
        records_of(source(samples), ours.detector(250e3), port="bursts", then=then),
        records_of(source(samples), ours.front_end(250e3), ours.classifier(str(taught))),
    ):
        assert [record.label for record in records] == [name]


def test_the_shipped_negatives_are_the_shipped_models_and_another_model_gets_its_own(monkeypatch):
    monkeypatch.setattr(negatives, "TRAINING_NEGATIVES", 6)
    monkeypatch.setattr(negatives, "TEST_NEGATIVES", 4)
    shipped, other = (
        negatives.negatives_for(negatives.FeatureExtractor(file.load(name)))
        for name in ("air-batok", "radioml-fast")
    )
    assert shipped.said.shape == (2000, 1, 24), "run training/negatives.sh"
    assert (other.said.shape, other.held_out.sum()) == ((10, 1, 10), 4)


def test_timing_counts_in_seconds_whatever_the_sample_rate(mstff, taught, tmp_path):
    scene(240_000, (ook(120_000, 4 * 65), 60_000, 0.1, 3)).tofile(path := tmp_path / "a.cf32")
    out = mstff("scan", path, "--rate", "1M", "--model", taught, "--json", "--class", "bell")[1]
    assert json.loads(out)["label"] == "bell"


def test_other_signals_and_noise_are_as_before(mstff, taught, tmp_path):
    np.concatenate([three_bursts()[:400_000], noise(2_000_000)]).tofile(path := tmp_path / "a.cf32")
    arguments = "classify", path, "--rate", "1M"
    assert mstff(*arguments, "--model", taught) == mstff(*arguments)


@pytest.mark.parametrize(
    ("captures", "cause"),
    [([], "holds no capture"), ([noise(60_000)], "no signal")],
)
def test_too_little_to_learn_from_is_named(mstff, tmp_path, captures, cause):
    (tmp_path / "gate").mkdir()
    for samples in captures:
        samples.tofile(tmp_path / "gate/a.cf32")
    status, _, errors = mstff("teach", tmp_path, "--rate", "250k", "--out", tmp_path / "m")
    assert (status, cause in errors) == (1, True)


def test_one_capture_of_four_bursts_is_enough_and_they_are_listed(mstff, tmp_path, monkeypatch):
    monkeypatch.setattr(teach, "VARIANTS", teach.VARIANTS // 5)
    monkeypatch.setattr(teach, "FOLDS", 2)
    presses = [(ook(20_000, 40, k), 50_000 + 300_000 * k, 0.1, 5) for k in range(4)]
    scene(1_100_000, *presses).tofile(path := tmp_path / "presses.cf32")
    options = "--rate", "250k", "--json"
    status, out, errors = mstff("teach", path, "--name", "gate", "--out", tmp_path / "m", *options)
    report = json.loads(out)
    assert (status, errors) == (0, "")
    assert report["held_out"] == {"gate": {"recordings": 0, "bursts": 4, "right": 4}}
    assert [one["start_s"] for one in report["bursts"]] == pytest.approx(
        [0.2, 1.4, 2.6, 3.8], abs=0.02
    )
    assert b"presses" not in (tmp_path / "m").read_bytes()
    capture(40, 10).tofile(path)
    out = mstff("scan", path, "--model", tmp_path / "m", *options)[1]
    assert [record["label"] for record in json_lines(out)] == ["gate"]


def test_a_folder_of_two_devices_gets_a_warning_that_names_their_files(tmp_path):
    for name, sps in (("a", 40), ("b", 41), ("c", 65)):
        capture(sps, 0).tofile(tmp_path / f"{name}.cf32")
    classifier = SignalClassifier()
    given = gather([tmp_path], Reading(None, 250e3), classifier, "gate")
    (warning,) = _warnings(taught_bursts(given, classifier))
    assert "holds 2 kinds" in warning
    assert [line.rpartition(": ")[2] for line in warning.splitlines()[1:]] == [
        "a.cf32, b.cf32",
        "c.cf32",
    ]
    assert not _warnings(taught_bursts(given[:2], classifier))


@pytest.mark.parametrize(
    ("signal", "said", "family"), [(ook(30_000, 40), "FSK", "ASK"), (fsk(30_000), "ASK", "FSK")]
)
def test_measurements_overrule_a_wrong_family(tmp_path, signal, said, family):
    scene(60_000, (signal, 15_000, 0.1, 5)).tofile(path := tmp_path / "a.cf32")

    class Mistaken(SignalClassifier):
        def __call__(self, samples, rate_hz=0.0):
            return Verdict("unknown", said, 0.99)

    given = gather([path], Reading(None, 250e3), Mistaken(), "gate")
    assert family_of_class(taught_bursts(given, Mistaken())["gate"]) == family

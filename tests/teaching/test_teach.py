import json

import numpy as np
import pytest
from flowgraphs import records_of, source
from signals import json_lines, noise, ook, scene, three_bursts

import mstff.blocks as ours
from mstff.cli import main
from mstff.formats import sigmf_files
from mstff.models import file
from mstff.teaching import negatives, teach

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


def test_the_shipped_backdrop_is_the_shipped_models_and_another_model_gets_its_own(monkeypatch):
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
    [([], "holds no capture"), ([capture(40, 0)], "two or more"), ([noise(60_000)], "no signal")],
)
def test_too_little_to_learn_from_is_named(mstff, tmp_path, captures, cause):
    (tmp_path / "gate").mkdir()
    for samples in captures:
        samples.tofile(tmp_path / "gate/a.cf32")
    status, _, errors = mstff("teach", tmp_path, "--rate", "250k", "--out", tmp_path / "m")
    assert (status, cause in errors) == (1, True)

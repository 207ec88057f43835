"""`mstff generate radioml`, and training and reports on what it makes."""

import json
import os
import pickle
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
import scipy.signal
import soundfile
import torch
from flowgraphs import finish
from gnuradio import gr

import mstff.blocks as ours
from mstff.classification.classifier import WindowClassifier
from mstff.evaluation.report import cost, metrics
from mstff.flowgraphs.radioml import make_radioml
from mstff.formats import datasets
from mstff.models import file
from mstff.models.mstffnet.config import PRESETS
from mstff.models.mstffnet.network import MSTFFNet
from mstff.train.optimiser import make_optimiser
from mstff.train.recipe import Recipe


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    make_radioml(
        path := tmp_path_factory.mktemp("data") / "small.h5", "correct", 200, snrs_db=[0, 20]
    )
    return path


def windows_of(path, name, snr_db):
    data = datasets.load(path)
    chosen = (data.labels == data.classes.index(name)) & (data.snr_db == snr_db)
    return data.take(np.flatnonzero(chosen))


def spectrum(windows):
    power = scipy.signal.periodogram(windows, 1, "blackmanharris", None, False, False)[1]
    return np.fft.fftshift(power.mean(axis=0))


def measured_snr_db(windows):
    """Each window's power over its noise, which is read where no class has any signal."""
    noise = np.array([np.roll(spectrum(window[None]), 32)[:64].mean() for window in windows])
    # The mean of 1 / noise is too high by 1 / (n - 1), for these 23 independent bins.
    return 10 * np.log10(np.mean(np.mean(np.abs(windows) ** 2, axis=1) / noise) * 22 / 23 - 1)


def test_the_label_is_the_measured_snr(small):
    for name in datasets.load(small).classes:
        assert measured_snr_db(windows_of(small, name, 0)) == pytest.approx(0, abs=0.7), name
    for name in ("QAM64", "PAM4", "GFSK", "AM-DSB"):
        assert measured_snr_db(windows_of(small, name, 20)) == pytest.approx(20, abs=0.7), name


def test_ssb_is_real_and_no_audio_is_silent(small):
    ssb = spectrum(windows_of(small, "AM-SSB", 20))
    assert ssb[65:72].sum() > 3 * ssb[57:64].sum()
    runs = [windows_of(small, name, 20).reshape(10, -1, 16).mean(2) for name in ("AM-DSB", "WBFM")]
    assert np.abs(runs[0]).std(axis=1).min() > 0.04
    assert np.unwrap(np.angle(runs[1])).std(axis=1).min() > 0.5


def test_runs_share_neither_fading_nor_noise(tmp_path):
    tilts = {}
    for profile in ("correct", "2016.10a"):
        make_radioml(path := tmp_path / f"{profile}.h5", profile, 500, snrs_db=[40], seed=3)
        runs = np.array([spectrum(run) for run in np.split(windows_of(path, "CPFSK", 40), 20)])
        tilts[profile] = np.log10(runs[:, 90:110].sum(1) / runs[:, 18:38].sum(1)).std()
    assert tilts["correct"] > 4 * tilts["2016.10a"]
    noise = windows_of(path, "AM-SSB", 40).reshape(20, -1)
    assert len(np.unique(np.angle(noise))) > 0.99 * noise.size
    assert np.abs(np.corrcoef(noise) - np.eye(20)).max() < 0.08


def test_the_2016_profile_has_the_published_defects_and_layout(mstff, tmp_path):
    arguments = "--profile", "2016.10a", "--windows", 50, "--snrs", -2, 4, "--out"
    path = tmp_path / "a.pkl"
    assert mstff("generate", "radioml", *arguments, path)[0] == 0
    stored = pickle.loads(path.read_bytes(), encoding="latin1")
    assert len(stored) == 22
    assert (stored["QAM16", -2].shape, stored["QAM16", -2].dtype) == ((50, 2, 128), np.float32)
    np.testing.assert_allclose(np.hypot(*stored["WBFM", 4].swapaxes(0, 1)).sum(1), 1, rtol=1e-4)
    for name, extra_db in (("QPSK", 0), ("PAM4", 7), ("QAM64", 16.2)):
        assert measured_snr_db(windows_of(path, name, 4)) == pytest.approx(13 + extra_db, abs=1)
    assert np.ptp(np.log10(spectrum(windows_of(path, "AM-SSB", 4)))) < 0.5
    assert datasets.load(path).about["profile"] == "2016.10a"


def test_only_the_published_profiles_keep_one_phase(tmp_path):
    """Genuine carriers point to -80 degrees, and the fourth powers of QPSK and QAM agree."""
    means = {}
    for profile in ("correct", "2016.10b"):
        make_radioml(path := tmp_path / f"{profile}.h5", profile, 500, snrs_db=[18])
        for name, power in (("AM-DSB", 1), ("QPSK", 4), ("QAM16", 4)):
            turned = windows_of(path, name, 18) ** power
            means[profile, name] = turned.sum() / np.abs(turned).sum()
    assert abs(means["correct", "AM-DSB"]) < 0.45 < abs(means["2016.10b", "AM-DSB"])
    assert np.angle(means["2016.10b", "AM-DSB"], deg=True) == pytest.approx(-80, abs=35)
    assert (means["2016.10b", "QPSK"] / means["2016.10b", "QAM16"]).real > 0


def test_a_seed_gives_one_data_set(tmp_path):
    made = []
    for seed in (5, 5, 6):
        make_radioml(
            path := tmp_path / "set.pkl", windows=10, snrs_db=[6], seed=seed, overwrite=True
        )
        made.append(datasets.load(path).take(np.arange(110)))
    np.testing.assert_allclose(made[0], made[1], atol=2e-3)
    assert np.abs(made[0] - made[2]).mean() > 0.5


def test_a_users_wav_is_the_audio(mstff, tmp_path):
    tone = np.sin(2 * np.pi * 12_500 / 48_000 * np.arange(48_000))
    soundfile.write(wav := tmp_path / "a b.wav", np.stack([tone, tone], 1) / 2, 48_000)
    arguments = "generate", "radioml", "--windows", 20, "--snrs", 30, "--audio", wav, "--out"
    assert mstff(*arguments, tmp_path / "set.h5")[0] == 0
    assert spectrum(windows_of(tmp_path / "set.h5", "AM-SSB", 30)).argmax() == 64 + 8
    soundfile.write(wav, 0 * tone, 48_000)
    assert "silent" in mstff(*arguments, tmp_path / "other.h5")[2]


@pytest.mark.parametrize("way", [signal.SIGKILL, signal.SIGINT])
def test_an_interrupted_generate_leaves_nothing(tmp_path, way):
    command = [sys.executable, "-m", "mstff", "generate", "radioml", "--out", tmp_path / "set.h5"]
    with subprocess.Popen(command) as process:
        time.sleep(3)
        process.send_signal(way)
        assert process.wait(30)
    assert not list(tmp_path.iterdir())


def test_nothing_is_overwritten_unasked(mstff, small):
    before = small.read_bytes()
    status, _, errors = mstff("generate", "radioml", "--out", small)
    assert (status, "--force" in errors, small.read_bytes()) == (1, True, before)


def test_a_stream_that_ends_early_writes_nothing(tmp_path):
    flowgraph, sink = gr.top_block(), ours.dataset_sink(tmp_path / "set.h5", 12)
    source = ours.transmitter("all", burst_len=1000, repeat=False, profile="correct")
    flowgraph.connect(source, ours.channel(run_len=1000), sink)
    finish(flowgraph)
    assert "11 of 12" in str(sink.error)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("network", ["mstffnet", "batok"])
def test_a_model_learns_a_data_set_and_gets_its_report(mstff, small, tmp_path, network):
    model, folder = tmp_path / "m", tmp_path / "report"
    options = "--rounds", 3, "--batch", 64, "--network", network, "--device", "cpu"
    assert mstff("train", "--data", small, *options, "--out", model)[0] == 0
    status, out, _ = mstff("evaluate", small, "--model", model, "--out", folder, "--json")
    report = json.loads(out)
    assert (status, report) == (0, json.loads((folder / "report.json").read_text()))
    accuracy = report["accuracy"]
    assert accuracy["by_snr"][1] > max(accuracy["by_snr"][0], 0.4)
    assert np.trace(accuracy["confusion"]["all"]) == round(880 * accuracy["overall"])
    for plot in folder.glob("*.png"):
        assert plot.name in (folder / "report.md").read_text()
    if network == "mstffnet":
        assert len(report["interventions"]) == 7
        assert report["interventions"]["predicted_soft"] == pytest.approx(
            accuracy["overall"], abs=2e-3
        )
        groups = [group for group in report["error_propagation"].values() if group["share"]]
        assert sum(g["share"] * g["soft"] for g in groups) == pytest.approx(
            accuracy["overall"], abs=2e-3
        )
    assert "exists" in mstff("evaluate", small, "--model", model, "--out", folder)[2]


def test_two_processes_train_one_model(small, tmp_path):
    launch = "-m", "torch.distributed.run", "--nproc-per-node=2", "--local-addr=127.0.0.1"
    meeting = "--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0"
    options = "--rounds=3", "--batch=32", "--device=cpu", "--data", small, "--out", tmp_path / "m"
    command = [sys.executable, *launch, *meeting, "-m", "mstff", "train", *options]
    environment = {**os.environ, "GLOO_SOCKET_IFNAME": "lo"}
    done = subprocess.run(command, capture_output=True, check=True, timeout=200, env=environment)
    assert json.loads(done.stdout) == file.load(tmp_path / "m").card.training["scores"]
    data = datasets.load(small)
    rows = data.parts["test"][data.snr_db[data.parts["test"]] == 20]
    answers = WindowClassifier(tmp_path / "m")(data.take(rows))[0].argmax(axis=1)
    assert np.mean(answers == data.labels[rows]) > 0.4
    assert [path.name for path in tmp_path.iterdir()] == ["m"]


def test_the_papers_schedule_restarts_after_20_and_60_rounds():
    network = torch.nn.Linear(2, 2)
    recipe = Recipe("mstffnet", "paper", 100, 1, 1, 1, 1e-3, 0, optimiser="paper")
    optimiser, rates = make_optimiser(network, recipe), []
    for rounds in (0, 10, 19.99, 20, 40, 60):
        optimiser.step(network.bias.sum(), rounds)
        rates.append(optimiser.state_dict()[0]["param_groups"][0]["lr"])
    assert rates == pytest.approx([1e-3, 5e-4, 1e-6, 1e-3, 5e-4, 1e-3], abs=1e-6)


def test_the_estimators_measures_on_a_worked_example():
    scores = metrics.estimator(np.array([[0.8, 0.2, 0], [0.6, 0, 0.4]]), np.array([0, 2]))
    expected = {"top_1": 0.5, "mae_bins": 1, "brier": 0.4, "nll": -np.log(0.32) / 2, "ece_15": 0.4}
    assert {key: scores[key] for key in expected} == pytest.approx(expected)


@torch.no_grad()
def test_the_paper_preset_has_the_papers_macs():
    macs = cost.macs(MSTFFNet(PRESETS["paper"]).eval(), torch.randn(1, 2, 128))
    assert macs == pytest.approx(124.43e6, rel=0.04)

"""Model files, and the fast path against torch."""

import json
from dataclasses import replace

import numpy as np
import pytest
import torch
from devices import DEVICES
from signals import noise, qpsk

from mstff.classes import FAMILIES
from mstff.classification.decision import decide
from mstff.classification.engines.graph import make_engine
from mstff.dsp.windows import as_planes, unit_power
from mstff.errors import InputError
from mstff.inference.tokenizer import Tokenizer
from mstff.models import file, networks
from mstff.models.batok.chunks import CHUNKED_FROM
from mstff.models.quantise import quantised


def untrained(network, preset):
    torch.manual_seed(0)
    card = file.Card(network, networks.preset(network, preset, len(FAMILIES)), FAMILIES)
    return networks.pack(networks.build(card), card)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(
    ("model", "shapes"),
    [
        ("air", [(1, 128), (1000, 128)]),
        ("air-batok", [(1, 128), (3, 1023), (5, 4096), (1, 70_001)]),
        (("mstffnet", "paper"), [(5, 128)]),
        (("batok", "paper"), [(2, 777), (1, 8192), (2, CHUNKED_FROM + 5)]),
    ],
    ids=str,
)
def test_the_graph_agrees_with_torch(model, shapes, device):
    model = file.load(model) if isinstance(model, str) else untrained(*model)
    graph, eager = make_engine(model), make_engine(model, device.replace("cpu", "torch"))
    for count, length in shapes:
        rows = unit_power(
            (qpsk(count * length, 4) + 0.2 * noise(count * length)).reshape(count, -1)
        )
        for fast, slow in zip(graph(rows), eager(rows), strict=True):
            np.testing.assert_allclose(fast, slow, atol=5e-3 if device == "cpu" else 0.1)


def test_tokens_do_not_jump_where_the_graph_hands_over_to_chunks():
    x = qpsk(CHUNKED_FROM, 4)
    whole, chunked = Tokenizer()(x[:-1]), Tokenizer()(x)
    assert np.linalg.norm(whole - chunked) < 0.01 * np.linalg.norm(whole)


def test_a_model_survives_saving(tmp_path):
    model = file.load("air-batok")
    model.save(tmp_path / "copy")
    copy = file.load(tmp_path / "copy")
    assert (copy.card, copy.graph, copy.stages) == (model.card, model.graph, model.stages)
    assert all(np.array_equal(copy.weights[name], value) for name, value in model.weights.items())


@pytest.mark.parametrize("seed", range(12))
def test_any_damage_is_noticed(tmp_path, seed):
    data = bytearray((file.SHIPPED / "air.mstff").read_bytes())
    place = int(len(data) ** np.random.default_rng(seed).random())
    if seed % 3:
        data[place] ^= 0x11
    else:
        del data[place:]
    (tmp_path / "hurt").write_bytes(data)
    with pytest.raises(InputError, match="damaged"):
        file.load(tmp_path / "hurt")


def test_a_newer_model_asks_for_an_upgrade(tmp_path, monkeypatch):
    model = file.load("air")
    with monkeypatch.context() as patch:
        patch.setattr(file, "VERSION", file.VERSION + 1)
        model.save(tmp_path / "new")
    with pytest.raises(InputError, match="upgrade"):
        file.load(tmp_path / "new")


@pytest.mark.parametrize(
    ("probabilities", "expected"),
    [
        ([0.9, 0.05, 0.05, 0], ("BPSK", "PSK", 0.9)),
        ([0.45, 0.45, 0.1, 0], ("unknown", "PSK", 0.9)),
        ([0.2, 0.2, 0.3, 0.3], ("unknown", "UNKNOWN", 0.6)),
        ([0, 0, 0.1, 0.9], ("unknown", "UNKNOWN", 0.9)),
        ([0, 0, 0, 0], ("unknown", "UNKNOWN", 1)),
    ],
)
def test_the_answer_is_as_specific_as_the_evidence(probabilities, expected):
    classes = {label: FAMILIES[label] for label in ("BPSK", "QPSK", "OOK", "unknown")}
    assert decide(np.array([probabilities], float), classes, file.Calibration()) == [expected]


def test_a_class_name_stays_text_in_json(mstff, tmp_path):
    model, name = file.load("air"), 'a "b",\n\\'
    classes = {f"{name}{label}": family for label, family in model.card.classes.items()}
    replace(model, card=replace(model.card, classes=classes)).save(tmp_path / "odd")
    noise(1280).tofile(tmp_path / "x.cf32")
    options = "--rate", 1, "--per-window", "--json", "--model", tmp_path / "odd"
    _, out, _ = mstff("classify", tmp_path / "x.cf32", *options)
    assert f"{name}noise" in {json.loads(line)["label"] for line in out.splitlines()}


def test_an_int8_graph_is_smaller_and_nearly_agrees():
    rows = unit_power((qpsk(40 * 128, 4) + 0.2 * noise(40 * 128)).reshape(40, -1))
    card = file.Card("mstffnet", networks.preset("mstffnet", "paper", 11), {})
    network = networks.build(card)
    network(torch.from_numpy(as_planes(rows)))  # so that no two layers have the same biases
    model = networks.pack(network, card)
    small = quantised(model, as_planes(rows[:32]))
    assert len(small.graph) < 0.4 * len(model.graph)
    rough, exact = (make_engine(one)(rows[32:])[0] for one in (small, model))
    assert 0 < np.abs(rough - exact).max() < 0.05 * exact.std()

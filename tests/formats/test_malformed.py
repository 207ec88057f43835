"""Small files that claim to be huge, and files whose contents disagree, are refused by name."""

import copy
import io
import json
import pickle
import tarfile
import tracemalloc
import zipfile
from contextlib import contextmanager
from dataclasses import asdict, replace

import h5py
import numpy as np
import pytest
import safetensors.numpy
from recordings import SAMPLES, read
from signals import noise

from mstff.classification.classifier import SignalClassifier
from mstff.errors import InputError
from mstff.formats import bank, datasets, instructions, sigmf_files
from mstff.formats.outputs.annotations import Annotations
from mstff.models import file

ODD_VALUES = [None, True, -1, 0, 1.5, 10**30, float("nan"), "", "x\x1b[2J", [], [None], {}, {"": 1}]
METADATA = {
    "global": {
        **{"core:datatype": "cf32_le", "core:sample_rate": 1e6, "core:version": "1.2.0"},
        **{"core:offset": 0, "core:num_channels": 1, "core:dataset": "a.sigmf-data"},
        **{"core:trailing_bytes": 0, "core:extensions": []},
    },
    "captures": [
        {"core:sample_start": 0, "core:frequency": 1e8, "core:datetime": "2024-01-02T03:04:05Z"},
        {"core:sample_start": 500, "core:header_bytes": 8},
    ],
    "annotations": [
        {"core:sample_start": 1, "core:sample_count": 9, "core:label": "a"}
        | {"core:freq_lower_edge": 1.0, "core:freq_upper_edge": 2.0}
    ],
}


def mutations(value):
    """Copies of a JSON value, each with one part, at any depth, changed or missing."""
    yield from ODD_VALUES
    if isinstance(value, dict | list | tuple):
        value = list(value) if isinstance(value, tuple) else value
        for key in value if isinstance(value, dict) else range(len(value)):
            del (without := copy.copy(value))[key]
            yield without
            for part in mutations(value[key]):
                (changed := copy.copy(value))[key] = part
                yield changed


class Outcomes(set):
    @contextmanager
    def of(self, name):
        try:
            yield
            self.add("read")
        except InputError as error:
            self.add("refused" if name in str(error) and str(error).isprintable() else str(error))


def test_sigmf_with_any_one_value_wrong(tmp_path):
    SAMPLES.tofile(tmp_path / "a.sigmf-data")
    meta, outcomes = tmp_path / "a.sigmf-meta", Outcomes()
    for text in [*map(json.dumps, mutations(METADATA)), "[" * 10**5, "[" + "[]," * 10**7]:
        meta.write_text(text)
        with outcomes.of(meta.name):
            rate, center, _ = read(meta)[0]
            assert np.isfinite(
                [note[:4] for note in sigmf_files.annotations(meta, rate, center)]
            ).all()
            Annotations(meta)
    assert outcomes == {"read", "refused"}
    meta.write_text(json.dumps(METADATA | {"annotations": None}).replace("1000000.0", '"1e6"'))
    assert [one[:2] for one in read(meta)] == [(1e6, 1e8), (1e6, 1e8)]


def test_a_model_with_any_one_value_wrong(tmp_path):
    model, path, outcomes = file.load("air"), tmp_path / "a.mstff", Outcomes()
    card = asdict(replace(model.card, training={}))
    tensors = {file.GRAPH: np.frombuffer(model.graph, "u1")}
    cards = list(mutations(card))
    cards = [cards[k] for k in np.random.default_rng(0).choice(len(cards), 60)]
    fewer = card | {"classes": {"a": "AM"}, "config": card["config"] | {"classes": 1}}
    for fields in [*cards, fewer, card | {"taught": {"a": "AM"}}]:
        text = json.dumps(fields)
        header = {"version": 1, "crc32": file._checksum(text, tensors), "card": text}
        path.write_bytes(safetensors.numpy.save(tensors, {"mstff": json.dumps(header)}))
        with outcomes.of(path.name):
            assert 0 <= SignalClassifier(str(path))(noise(1024), 1e6).confidence <= 1
    assert outcomes == {"read", "refused"}
    replace(model, graph=b"not a graph").save(path)
    with pytest.raises(InputError, match=r"a\.mstff is an inconsistent model"):
        SignalClassifier(str(path))


def test_a_bank_with_any_one_array_wrong(tmp_path):
    waveforms, path = np.ones((2, 2, 4096, 2), "i1"), tmp_path / "a.npz"
    whole = {"version": 1, "labels": ["BPSK", "OOK"], "waveforms": waveforms}
    shapes = [waveforms[:1], waveforms[:, :1], waveforms[:, :, :9], waveforms[0], waveforms * 0.5]
    wrong = [{"waveforms": one} for one in (*shapes, 0 * waveforms, *ODD_VALUES)]
    wrong += [{"labels": one} for one in (["OOK"] * 2, ["OOK", "x"], *ODD_VALUES)]
    for change in [*wrong, {"version": 2}, {"version": "1"}, {"version": [1, 1]}]:
        np.savez(path, **whole | change)
        with pytest.raises(InputError, match=r"a\.npz"):
            bank.load(path)
    np.savez(path, **whole)
    assert bank.load(path).labels == ("BPSK", "OOK")


@pytest.mark.parametrize("name", ["a.h5", "a.pkl"])
def test_a_data_set_with_any_one_value_wrong(tmp_path, name):
    path, outcomes = tmp_path / name, Outcomes()
    note = {"version": 1, "classes": ["a", "b"], "runs": [0, 1]}
    arrays = {"X": np.ones((2, 2, 2), "f4"), "Y": np.eye(2), "Z": np.zeros(2), "run": np.arange(2)}
    odd = [np.nan, np.zeros(3), np.full(2, np.nan), np.zeros((2, 2)), np.array([b"a", b"b"])]
    changes = [(one, {}) for one in mutations(note)]
    for about, change in changes + [(note, {key: one}) for key in arrays for one in odd]:
        if name == "a.h5":
            path.unlink(missing_ok=True)
            with h5py.File(path, "w") as stored:
                stored.update(arrays | change)
                stored.attrs["mstff"] = json.dumps(about)
        else:
            cells = {("a\x1b", 0): (arrays | change)["X"]}
            path.write_bytes(pickle.dumps(cells) + b"\nmstff " + json.dumps(about).encode())
        with outcomes.of(name):
            dataset = datasets.load(path)
            assert dataset.take(np.concatenate(dataset.cells())).shape == (2, 2)
            assert all(map(str.isprintable, dataset.classes))
    assert outcomes == {"read", "refused"}


def test_instructions_with_any_one_value_wrong(tmp_path):
    item = instructions.Item("a", "b", "test", "grounding", "c", "both", "d", "f", "g")
    outcomes = Outcomes()
    for lines in mutations([{"version": 1, "items": 1, "classes": {"a": "AM"}}, asdict(item)]):
        text = "\n".join(map(json.dumps, lines if isinstance(lines, list) else [lines]))
        (tmp_path / instructions.INDEX).write_text(text)
        with outcomes.of(instructions.INDEX):
            for one in instructions.load(tmp_path).items:
                assert all(isinstance(value, str) for value in asdict(one).values())
    assert outcomes == {"read", "refused"}


def tar_with(path, name="a.sigmf-data", size=0, **attributes):
    member = tarfile.TarInfo(name)
    member.size, member.pax_headers = size, attributes
    with tarfile.open(path, "w:gz", compresslevel=1) as tar:
        tar.fileobj.write(member.tobuf())


def zip_with(path, method, size):
    with zipfile.ZipFile(path, "w", method) as zipped:
        zipped.writestr("a.sigmf-meta", "{}")
        zipped.filelist[0].file_size = size


def bank_with(path):
    header = {"descr": "|i1", "fortran_order": False, "shape": (22, 10**5, 10**8, 2)}
    np.lib.format.write_array_header_1_0(stream := io.BytesIO(), header)
    np.savez(path, version=1, labels=["OOK"])
    with zipfile.ZipFile(path, "a") as zipped:
        zipped.writestr("waveforms.npy", stream.getvalue())


def set_with(path, rows, length=128, **layout):
    with h5py.File(path, "w") as stored:
        for name, shape in {"X": (length, 2), "Y": (24,), "Z": (1,)}.items():
            stored.create_dataset(name, (rows, *shape), "f4", **layout)


SPARSE = {"GNU.sparse.size": str(10**12), "GNU.sparse.map": "0,0"}


@pytest.mark.parametrize(
    ("name", "make", "words"),
    [
        ("a.sigmf.gz", lambda path: tar_with(path, size=10**12), "would unpack"),
        ("a.sigmf.gz", lambda path: tar_with(path, **SPARSE), "sparse"),
        ("a.coco", lambda path: tar_with(path, "x" * 10**6), "too long a name"),
        ("a.sigmf.zip", lambda path: zip_with(path, zipfile.ZIP_BZIP2, 2), "not Deflate"),
        ("a.sigmf.zip", lambda path: zip_with(path, zipfile.ZIP_DEFLATED, 10**9), "would unpack"),
        ("a.npz", lambda path: zip_with(path, zipfile.ZIP_DEFLATED, 10**9), "would unpack"),
        ("a.npz", bank_with, "not a whole bank"),
        ("a.h5", lambda path: set_with(path, 400_000_000), "at most 10,000,000"),
        ("a.h5", lambda path: set_with(path, 10_000_000), "far more than it holds"),
        ("a.h5", lambda path: set_with(path, 10, 10**9), "at most"),
    ],
)
def test_a_tiny_file_that_claims_to_be_huge_takes_no_memory(tmp_path, name, make, words):
    make(path := tmp_path / name)
    load = {".npz": bank.load, ".h5": datasets.load}.get(path.suffix, read)
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=f"{name}.*{words}"):
            load(path)
        assert make is bank_with or tracemalloc.get_traced_memory()[1] < 20e6
    finally:
        tracemalloc.stop()

"""What users stored with version 0.1.0 still opens whole, and works."""

import csv
import json
import lzma
import pickle
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
from flowgraphs import records_of, source
from signals import json_lines, ook, scene, three_bursts

import mstff.blocks as ours
from mstff import load_model, scan
from mstff.formats import datasets

FOLDER = Path(__file__).parent


def test_a_taught_model_names_new_captures_of_its_classes(tmp_path):
    (path := tmp_path / "m.mstff").write_bytes(
        lzma.decompress((FOLDER / "taught.mstff.xz").read_bytes())
    )
    model = load_model(path)
    for name, samples_a_chip in (("gate", 40), ("bell", 65)):
        samples = scene(60_000, (ook(30_000, samples_a_chip, 10), 15_000, 0.17, 5), seed=10)
        assert [record.label for record in scan(samples, 250e3, model=model)] == [name]
        records = records_of(source(samples), ours.front_end(250e3), ours.classifier(str(path)))
        assert [record.label for record in records] == [name]


def rows_of(path):
    if path.suffix == ".jsonl":
        return json_lines(path.read_text())
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("name", ["log.csv", "log.jsonl"])
def test_a_log_is_added_to_and_keeps_its_records(mstff, tmp_path, name):
    log = Path(shutil.copy(FOLDER / name, tmp_path))
    three_bursts().tofile(path := tmp_path / "x.cf32")
    assert mstff("scan", path, "--rate", "1M", "--log", log)[0] == 0
    before, after = rows_of(FOLDER / name), rows_of(log)
    assert [row["family"] for row in after] == 2 * ["PSK", "FSK", "ASK"]
    assert not any(None in row for row in after)  # as a cell with no column would give
    for old, kept in zip(before, after[:3], strict=True):
        assert all(kept[key] == value for key, value in old.items() if key != "version")


def test_data_sets_hold_every_window_that_their_own_libraries_read():
    with h5py.File(FOLDER / "windows.h5") as file:
        parts, labels = file["X"][:], file["Y"][:].argmax(axis=1)
    dataset = datasets.load(FOLDER / "windows.h5")
    np.testing.assert_array_equal(dataset.take(np.arange(55)), parts[..., 0] + 1j * parts[..., 1])
    np.testing.assert_array_equal(dataset.labels, labels)

    cells = pickle.loads((FOLDER / "windows.pkl").read_bytes())
    dataset = datasets.load(FOLDER / "windows.pkl")
    assert len(dataset) == 5 * len(cells) == 50
    for (label, _), parts in cells.items():
        rows = np.flatnonzero(dataset.labels == dataset.classes.index(label))
        np.testing.assert_array_equal(dataset.take(rows), parts[:, 0] + 1j * parts[:, 1])


def test_a_data_set_is_scored(mstff, tmp_path):
    options = "--part", "all", "--out", tmp_path / "report", "--json"
    status, out, _ = mstff("evaluate", FOLDER / "windows.pkl", *options)
    assert status == 0
    assert json.loads(out)["accuracy"]["overall"] > 0.8

"""Reading the public sets. Each file here is written from its documented layout alone."""

import os
import pickle
import struct

import h5py
import numpy as np
import pytest

from mstff.errors import InputError
from mstff.formats import datasets

RNG = np.random.default_rng(0)
CELLS = {
    (name, snr_db): RNG.standard_normal((10, 2, 128), np.float32)
    for name in ("QPSK", "AM-DSB")
    for snr_db in (-2, 18)
}


def python_2_pickle(cells):
    """Protocol 2 as Python 2 wrote it, with the arrays' bytes as `str`."""

    def text(data):
        return b"T" + struct.pack("<i", len(data)) + data

    def numbers(*values):
        return b"".join(b"J" + struct.pack("<i", value) for value in values)

    dtype = b"cnumpy\ndtype\n(" + text(b"f4") + numbers(0, 1) + b"tR(" + numbers(3) + text(b"<")
    dtype += b"NNN" + numbers(-1, -1, 0) + b"tb"
    out = b"\x80\x02}"
    for (name, snr_db), x in cells.items():
        out += b"(" + text(name.encode()) + numbers(snr_db) + b"t"
        out += b"cnumpy.core.multiarray\n_reconstruct\n(cnumpy\nndarray\n(" + numbers(0) + b"t"
        out += text(b"b") + b"tR(" + numbers(1) + b"(" + numbers(*x.shape) + b"t" + dtype
        out += b"\x89" + text(x.tobytes()) + b"tbs"
    return out + b"."


def cells_of(dataset):
    found = {}
    for rows in dataset.cells():
        key, x = (
            (dataset.classes[dataset.labels[rows[0]]], dataset.snr_db[rows[0]]),
            dataset.take(rows),
        )
        found[key] = np.stack([x.real, x.imag], axis=1)
    return found


@pytest.mark.parametrize("protocol", ["python 2", 0, 2, 4, 5])
def test_pickles_of_every_age_are_read(tmp_path, protocol):
    if protocol == "python 2":
        data = python_2_pickle(CELLS)
        np.testing.assert_equal(pickle.loads(data, encoding="latin1"), CELLS)
    else:
        data = pickle.dumps({(n, np.int64(db)): x for (n, db), x in CELLS.items()}, protocol)
    (path := tmp_path / "RML22.01A").write_bytes(data)
    np.testing.assert_equal(cells_of(datasets.load(path)), CELLS)


def test_a_pickle_that_holds_code_is_refused_and_not_run(tmp_path):
    class Maker:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    (path := tmp_path / "set.pkl").write_bytes(pickle.dumps({**CELLS, ("FM", 0): Maker()}))
    with pytest.raises(InputError, match="mkdir, which was not run"):
        datasets.load(path)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("stored", "cause"),
    [
        ([1, 2], "not a dictionary"),
        ({"QPSK": np.zeros((3, 2, 128))}, "does not map"),
        ({("QPSK", 0): np.zeros((3, 128, 2))}, "shape"),
        ({**CELLS, ("FM", 0): np.zeros((3, 2, 64))}, "shape"),
        ({("QPSK", 0): np.array([None])}, "object"),
    ],
)
def test_a_pickle_of_the_wrong_shape_is_named(tmp_path, stored, cause):
    (path := tmp_path / "set.pkl").write_bytes(pickle.dumps(stored))
    with pytest.raises(InputError, match=cause):
        datasets.load(path)


@pytest.mark.parametrize("suffix", [".pkl", ".h5"])
def test_a_saved_set_reads_back_and_a_cut_one_is_named(tmp_path, suffix):
    (source := tmp_path / "set.dat").write_bytes(pickle.dumps(CELLS))
    datasets.save(datasets.load(source), path := tmp_path / f"own{suffix}")
    np.testing.assert_equal(cells_of(datasets.load(path)), CELLS)
    for share in (0.1, 0.5, 0.9):
        (cut := tmp_path / f"cut{suffix}").write_bytes(path.read_bytes()[: int(40_000 * share)])
        with pytest.raises(InputError, match="truncated"):
            datasets.load(cut)


def test_rml2018_is_read_in_its_true_order_without_loading_its_windows(tmp_path):
    count, row = 2_555_904, 2_000_000
    with h5py.File(path := tmp_path / "GOLD_XYZ_OSC.0001_1024.hdf5", "w") as file:
        x = file.create_dataset(
            "X", (count, 1024, 2), "f4", chunks=(1, 1024, 2)
        )  # 21 GB, unwritten
        y = file.create_dataset("Y", (count, 24), "i8", chunks=(4096, 24))
        z = file.create_dataset("Z", (count, 1), "i8", chunks=(4096, 1))
        x[row], y[row, 3], z[row] = CELLS["QPSK", 18][:8].reshape(1024, 2), 1, 30
    dataset = datasets.load(path)
    assert (dataset.classes[dataset.labels[row]], dataset.snr_db[row]) == ("BPSK", 30)
    assert np.array_equal(
        dataset.take(np.array([row]))[0].imag, CELLS["QPSK", 18][:8].ravel()[1::2]
    )


def test_hdf5_of_the_wrong_shape_is_named(tmp_path):
    with h5py.File(path := tmp_path / "set.h5", "w") as file:
        file["X"], file["Y"], file["Z"] = np.zeros((4, 2, 128)), np.zeros((4, 24)), np.zeros((4, 1))
    with pytest.raises(InputError, match=r"shapes \(4, 2, 128\)"):
        datasets.load(path)


def test_hisarmod_is_read_and_a_cut_one_is_named(tmp_path):
    windows = RNG.standard_normal((3, 2048)).round(4).view(complex)
    for part, rows, codes in (("train", windows[:2], "10\n24\n"), ("test", windows[2:], "61\n")):
        (folder := tmp_path / part.title()).mkdir()
        lines = (",".join(f"{z.real}{z.imag:+}i" for z in row) + "\r\n" for row in rows)
        (folder / f"{part}_data.csv").write_text("".join(lines))
        (folder / f"{part}_labels.csv").write_text(codes)
        (folder / f"{part}_snr.csv").write_text("-20\n" * len(rows))
    dataset = datasets.load(tmp_path)
    assert [dataset.classes[k] for k in dataset.labels] == ["QPSK", "AM-USB", "256QAM"]
    np.testing.assert_allclose(dataset.take(np.array([2, 1])), windows[[2, 1]], rtol=1e-6)
    os.truncate(tmp_path / "Train/train_data.csv", 20_000)
    with pytest.raises(InputError, match="truncated"):
        datasets.load(tmp_path)


@pytest.mark.parametrize("run_len", [1, 7])
def test_the_split_is_6_2_2_in_each_cell_and_keeps_runs_whole(run_len):
    runs = RNG.permutation(np.arange(12 * 20 * run_len) // run_len)
    dataset = datasets.Dataset(None, tuple("abc"), runs % 3, runs // 3 % 4 * 2.0, runs)
    for cell in dataset.cells():
        counts = [np.isin(cell, rows).sum() / run_len for rows in dataset.parts.values()]
        assert counts == [12, 4, 4]
    assert sum(len(set(runs[rows])) for rows in dataset.parts.values()) == len(set(runs))

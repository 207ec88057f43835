"""Annotated recordings open in viewers, and no writer's annotations are lost."""

import json
import warnings

import numpy as np
import pytest
import sigmf
import soundfile
from recordings import PARTS, SAMPLES, read

from mstff.errors import InputError
from mstff.formats.outputs.annotations import Annotations
from mstff.records import Parameters, Record

RECORD = Record(0, True, 1e-3, 2e-3, 1e8, 1e3, 10.0, "4FSK", "FSK", 0.9)


def annotated(path, *records, **tuning):
    annotations = Annotations(path, **tuning)
    annotations.write(records)
    annotations.close()
    return path.with_suffix(".sigmf-meta")


def labels_in(meta):
    return sorted(one["core:label"] for one in json.loads(meta.read_text())["annotations"])


@pytest.mark.parametrize(
    ("name", "subtype"),
    [("a.wav", "FLOAT"), ("a.wav", "PCM_U8"), ("a.wav", "PCM_24"), ("a.flac", None), ("a.bin", "")],
)
def test_a_viewer_that_knows_only_the_pair_of_files_sees_the_samples(tmp_path, name, subtype):
    path, tuning = tmp_path / name, {"rate_hz": 48e3, "center_hz": 1e8}
    if name == "a.bin":
        (SAMPLES / 128).tofile(path)
        tuning["format"] = "cf32"
    else:
        soundfile.write(path, PARTS.reshape(-1, 2) / 128, 48_000, subtype)
    meta = annotated(path, RECORD, **tuning)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        (recording := sigmf.fromfile(meta)).validate()
    assert not any(word in meta.read_text() for word in ("core:dataset", "_bytes"))
    np.testing.assert_allclose(recording.read_samples() * 128, SAMPLES, atol=1e-3)
    assert path.with_suffix(".sigmf-data").is_symlink() == (name == "a.bin")
    for given in (path, meta):  # with no rate, frequency or format
        [(rate, center, samples)] = read(given)
        assert (rate, center) == (48e3, 1e8)
        np.testing.assert_allclose(samples * 128, SAMPLES, atol=0.8)
    assert labels_in(annotated(path, RECORD)) == ["4FSK"]


def test_measurements_are_in_the_comment_and_in_fields(tmp_path):
    SAMPLES.tofile(path := tmp_path / "a.cf32")
    measured = {"power_dbfs": 0.0, "symbol_rate_hz": 4800.0, "protocol": "P25"}
    record = RECORD._replace(**measured, parameters=Parameters(tones=4))
    [entry] = json.loads(annotated(path, record, rate_hz=48e3).read_text())["annotations"]
    assert {name: entry[f"mstff:{name}"] for name in measured} == measured
    assert entry["mstff:parameters"] == {"tones": 4}
    assert entry["core:comment"].startswith("P25, FSK, 4800 baud")


def test_two_scans_and_an_editor_all_land(tmp_path):
    SAMPLES.tofile(path := tmp_path / "a.cf32")
    first, second = Annotations(path, 48e3), Annotations(path)
    loaded = json.loads((meta := tmp_path / "a.sigmf-meta").read_text())
    first.write([RECORD._replace(label="first")])
    loaded["annotations"].append({"core:sample_start": 5, "core:label": "user"})
    meta.write_text(json.dumps(loaded)[:-9])  # caught half-way through saving
    second.write([RECORD._replace(label="second")])
    meta.write_text(json.dumps(loaded))
    second.close()
    first.close()
    assert labels_in(meta) == ["first", "second", "user"]
    assert {one.name for one in tmp_path.iterdir()} == {"a.cf32", "a.sigmf-data", "a.sigmf-meta"}


@pytest.mark.parametrize("name", ["a.cf32", "a.sigmf-data"])
def test_the_first_releases_annotations_open_also_if_the_file_was_renamed(tmp_path, name):
    SAMPLES.tofile(path := tmp_path / name)
    fields = {"core:datatype": "cf32_le", "core:sample_rate": 48e3, "core:version": "1.2.0"}
    note = {"core:sample_start": 0, "core:sample_count": 9, "core:label": "old"}
    captures = [{"core:sample_start": 0, "core:frequency": 1e8}]
    stored = {"global": fields | {"core:dataset": "a.cf32"}, "captures": captures}
    path.with_suffix(".sigmf-meta").write_text(json.dumps(stored | {"annotations": [note]}))
    assert read(path)[0][:2] == (48e3, 1e8)
    meta = annotated(path, RECORD)
    assert labels_in(meta) == ["4FSK", "old"]
    np.testing.assert_array_equal(sigmf.fromfile(meta).read_samples(), SAMPLES)


def test_another_recordings_files_are_left_alone(tmp_path):
    for name in ("a.cf32", "a.cs16", "b.cf32", "b.sigmf-data"):
        SAMPLES.tofile(tmp_path / name)
    annotated(tmp_path / "a.cf32", rate_hz=48e3)
    for name, words in ("a.cs16", "describes a.cf32"), ("b.cf32", "in the way"):
        with pytest.raises(InputError, match=words):
            Annotations(tmp_path / name, 48e3)

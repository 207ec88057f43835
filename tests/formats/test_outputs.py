"""Logs, annotations, clips, the plot and the filters."""

import csv
import json
import resource
import shutil

import numpy as np
import pytest
import sigmf
from flowgraphs import records_of, source
from processes import running
from scipy.io import wavfile
from signals import json_lines, qpsk, scene, three_bursts, tone

import mstff.blocks as ours
from mstff.formats.outputs.clips import Clips
from mstff.formats.outputs.log import Log
from mstff.query import Query, band_of, time_of
from mstff.records import Clip, Record

TUNING = "--rate", "1M", "--freq", "433M"
RECORD = Record(0, True, 0.0, 1.0, -5e3, 1e3, 10.0, "QPSK", "PSK", 0.9)
NAMES = ["a, b", '"q"\nr', "<b>x</b>", "../../up", "=1+1", "-2", "@A1", "télé/門"]


@pytest.fixture
def capture(tmp_path):
    three_bursts().tofile(path := tmp_path / "a b.cf32")
    return path


def test_logs_hold_what_is_printed_and_are_added_to(mstff, capture, tmp_path):
    logs = "--log", tmp_path / "a.csv", "--log", tmp_path / "a.jsonl"
    printed = [
        r for _ in range(2) for r in json_lines(mstff("scan", capture, *TUNING, *logs, "--json")[1])
    ]
    assert len(printed) == 6
    lines = json_lines((tmp_path / "a.jsonl").read_text())
    assert [{key: line[key] for key in Record._fields} for line in lines] == printed
    with open(tmp_path / "a.csv", newline="") as file:
        assert [float(row["center_hz"]) for row in csv.DictReader(file)] == [
            r["center_hz"] for r in printed
        ]


def test_someone_elses_file_is_not_added_to(mstff, capture, tmp_path):
    (other := tmp_path / "bills.csv").write_text("a,b\n")
    assert mstff("scan", capture, *TUNING, "--log", other)[0] == 1
    assert other.read_text() == "a,b\n"


def test_a_line_cut_by_a_kill_spoils_no_other(tmp_path):
    Log(path := tmp_path / "a.jsonl").write([RECORD] * 2)
    path.write_bytes(path.read_bytes()[:-30])
    Log(path).write([RECORD._replace(id=7)])
    assert [json.loads(line)["id"] for line in path.read_text().splitlines()[::2]] == [0, 7]


@pytest.mark.parametrize("output", ["log", "annotations"])
def test_a_full_disk_is_an_error_and_earlier_records_still_read(capture, tmp_path, output):
    np.tile(three_bursts(), 8).tofile(capture)
    path = tmp_path / "a.jsonl" if output == "log" else capture.with_suffix(".sigmf-meta")
    options = ["--log", path] if output == "log" else ["--annotate"]

    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1500, 1500))

    with running("scan", capture, *TUNING, *options, preexec_fn=small_disk) as process:
        assert process.wait() == 1
        assert len(process.stderr.readlines()) == 1
    kept = (
        json_lines(path.read_text())
        if output == "log"
        else json.loads(path.read_text())["annotations"]
    )
    assert len(kept) < 24
    assert kept or output == "annotations"
    assert set(tmp_path.iterdir()) - {capture.with_suffix(".sigmf-data")} == {capture, path}


def test_class_names_stay_text(tmp_path):
    Log(tmp_path / "a.csv").write([RECORD._replace(label=name) for name in NAMES])
    with open(tmp_path / "a.csv", newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert [row["label"] for row in rows] == [*NAMES[:4], "'=1+1", "'-2", "'@A1", NAMES[-1]]
    assert rows[0]["center_hz"] == "-5000.0"
    clips = [Clip.of(RECORD._replace(label=name), tone(100, 0), 1e3) for name in 2 * NAMES]
    Clips(folder := tmp_path / "x/y/clips").write(clips)
    metas = list(tmp_path.rglob("*.sigmf-meta"))
    assert {meta.parent for meta in metas} == {folder}
    labels = [sigmf.fromfile(meta).get_annotations()[0]["core:label"] for meta in metas]
    assert sorted(labels) == sorted(2 * NAMES)


@pytest.mark.parametrize("kind", ["raw", "wav", "sigmf"])
def test_annotations_are_valid_and_keep_what_was_there(mstff, capture, kind):
    meta, theirs = capture.with_suffix(".sigmf-meta"), []
    if kind == "wav":
        parts = (three_bursts().view(np.float32) * 2000).astype(np.int16).reshape(-1, 2)
        wavfile.write(capture := capture.with_suffix(".wav"), 1_000_000, parts)
    elif kind == "sigmf":
        capture = capture.rename(capture.with_suffix(".sigmf-data"))
        theirs = [
            {"core:sample_start": 100_000, "core:sample_count": 9, "core:label": "é", "x:y": [1]}
        ]
        fields = {"core:datatype": "cf32_le", "core:version": "1.0.0", "core:author": "someone"}
        stored = {"global": fields, "captures": [{"core:sample_start": 0}], "annotations": theirs}
        meta.write_text(json.dumps(stored), encoding="utf-8-sig")
    before = capture.read_bytes(), capture.stat().st_mtime_ns
    runs = [mstff("scan", capture, *TUNING, "--annotate", "--json") for _ in range(2)]
    assert (capture.read_bytes(), capture.stat().st_mtime_ns) == before
    assert mstff("scan", meta, "--json") == runs[0] == runs[1]

    sigmf.validate.validate(stored := json.loads(meta.read_text()))
    ours_ = [entry for entry in stored["annotations"] if entry not in theirs]
    assert len(stored["annotations"]) == len(theirs) + 3
    assert [entry["core:sample_start"] for entry in ours_] == pytest.approx(
        [30e3, 250e3, 540_323], abs=300
    )
    assert ours_[0]["core:label"] == "QPSK"
    assert ours_[0]["core:freq_lower_edge"] < 433.2e6 < ours_[0]["core:freq_upper_edge"]
    assert "fix it" in mstff("scan", capture, "--rate", "2M", "--annotate")[2]


def test_a_clip_is_the_whole_signal_at_its_own_level(mstff, tmp_path):
    scene(900_000, (qpsk(600_000, 8), 100_000, 0.2, 10)).tofile(capture := tmp_path / "a.cf32")
    assert mstff("scan", capture, *TUNING, "--clips", tmp_path / "clips")[0] == 0
    (meta,) = (tmp_path / "clips").glob("*.sigmf-meta")
    (clip := sigmf.fromfile(meta)).validate()
    samples = clip.read_samples()
    [box] = clip.get_annotations()
    before, signal, after = np.split(
        samples, np.cumsum([box["core:sample_start"], box["core:sample_count"]])
    )
    assert len(signal) / clip.sample_rate == pytest.approx(0.6, abs=0.001)
    assert np.mean(np.abs(signal) ** 2) == pytest.approx(100, rel=0.05)
    for margin in before, after:
        assert len(margin) / clip.sample_rate > 0.01
        assert np.median(np.abs(margin) ** 2) < 1
    (record,) = json_lines(mstff("scan", meta, "--json")[1])
    assert (record["label"], record["center_hz"]) == ("QPSK", pytest.approx(433.2e6, abs=2e3))


def test_clips_stay_under_their_quota_and_nothing_is_deleted(mstff, capture, tmp_path, caplog):
    (folder := tmp_path / "clips").mkdir()
    shutil.copy(__file__, folder / "theirs")
    for _ in range(3):
        assert mstff("scan", capture, *TUNING, "--clips", folder, "--quota", "400kB")[0] == 0
    assert 200e3 < sum(path.stat().st_size for path in folder.iterdir()) < 400e3
    assert (folder / "theirs").exists()
    assert "quota" in caplog.text


def test_the_blocks_write_what_the_command_does(mstff, capture, tmp_path):
    assert mstff("scan", capture, *TUNING, "--annotate")[0] == 0
    other = capture.rename(tmp_path / "other.cf32")
    sinks = (
        ours.annotation_sink(other, 1e6, 433e6),
        ours.log_sink(tmp_path / "a.jsonl"),
        ours.clip_sink(tmp_path / "c"),
    )
    for sink in sinks:
        scanner = ours.scanner(1e6, 433e6, keep_samples=sink is sinks[2])
        assert len(records_of(source(three_bursts()), scanner, then=(sink, "out"))) == 3
    stored = [json.loads(path.with_suffix(".sigmf-meta").read_text()) for path in (capture, other)]
    assert stored[0]["annotations"] == stored[1]["annotations"]
    assert len(json_lines((tmp_path / "a.jsonl").read_text())) == 3
    assert len(list((tmp_path / "c").iterdir())) == 6


@pytest.mark.parametrize(
    ("options", "families"),
    [
        (["--class", "qpsk"], ["PSK"]),
        (["--family", "FSK", "--family", "ask"], ["FSK", "ASK"]),
        (["--band", "-300k", "60k"], ["FSK", "ASK"]),
        (["--time", 0, 0.26], ["PSK", "FSK"]),
        (["--longest"], ["ASK"]),
        (["--longest", "--time", 0, 0.3], ["PSK"]),
        (["--strongest", "--band", "0", "1M"], ["ASK"]),
        (["--overlap", "time"], []),
    ],
)
def test_filters(mstff, capture, options, families):
    status, out, _ = mstff("scan", capture, "--rate", "1M", "--json", *options)
    assert (status, [record["family"] for record in json_lines(out)]) == (0, families)


def test_a_misspelt_class_is_refused(mstff, capture):
    assert "never says 'QPKS'" in mstff("scan", capture, *TUNING, "--class", "QPKS")[2]


@pytest.mark.parametrize(("overlap", "span"), [("time", time_of), ("frequency", band_of)])
def test_overlap_agrees_with_comparing_every_pair(overlap, span):
    places = np.random.default_rng(0).random((200, 4)) * [100, 0.5, 100, 0.5]
    records = [Record(k, True, *place, 0.0, "", "", 1.0) for k, place in enumerate(places)]
    expected = [
        one
        for one in records
        if any(
            o is not one and span(o)[0] < span(one)[1] and span(one)[0] < span(o)[1]
            for o in records
        )
    ]
    assert 0 < len(expected) < 200
    assert Query(overlap=overlap).select(records) == expected


def test_annotations_never_grow_past_what_can_be_read_again(mstff, capture, monkeypatch):
    monkeypatch.setattr("mstff.formats.sigmf_metadata.MAX_BYTES", 600)
    status, _, err = mstff("scan", capture, "--rate", "1M", "--annotate")
    assert (status, "would pass 64 MiB" in err) == (1, True)
    assert mstff("scan", capture.with_suffix(".sigmf-meta"))[0] == 0

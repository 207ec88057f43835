"""Logs are read back, and added to, whichever release or spreadsheet last saved them."""

import csv
import io
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from mstff.errors import InputError
from mstff.formats.logs import read_log
from mstff.formats.outputs.log import Log
from mstff.formats.outputs.stamp import Origin
from mstff.records import Parameters, Record

EPOCH_S = 1_700_000_000
PLAIN = Record(0, True, 0.25, 1.5, 433_920_125.5, 1234.0, -3.5, "2FSK", "FSK", 0.875)
MEASURED = Parameters(deviation_hz=1800.5, tones=4, line_code='a, "b"')
RECORDS = [
    PLAIN,
    PLAIN._replace(id=1, final=False, label="=télé;\n門", parameters=MEASURED, protocol="P25"),
    PLAIN._replace(id=1, start_s=2.0, confidence=1.0, power_dbfs=-20.25, symbol_rate_hz=4800.0),
]
FIRST_RELEASE = (
    "id,final,start_s,duration_s,center_hz,bandwidth_hz,snr_db,label,family,confidence,time,version"
    "\r\n0,True,0.25,1.5,433920125.5,1234.0,-3.5,2FSK,FSK,0.875,2023-11-14T22:13:21.750+00:00,1\r\n"
)


def logged(path, records=RECORDS):
    Log(path, Origin("a b.cu8", EPOCH_S)).write(records)
    return path


def records_in(path):
    return [entry.record for entry in read_log(path)]


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl"])
def test_a_log_gives_back_its_records_with_their_times_and_runs(tmp_path, name):
    entries = list(read_log(logged(logged(tmp_path / name))))
    assert [entry.record for entry in entries] == 2 * RECORDS
    assert [entry.time_s - EPOCH_S for entry in entries] == 2 * [0.25, 0.25, 2]
    assert {entry.source for entry in entries} == {"a b.cu8"}
    assert [entry.run == entries[0].run for entry in entries] == 3 * [True] + 3 * [False]


def test_with_no_clock_a_signal_is_timed_from_its_end(tmp_path, monkeypatch):
    log = Log(path := tmp_path / "a.csv")
    for now_s, record in (EPOCH_S + 1.75, RECORDS[0]), (EPOCH_S + 60, RECORDS[2]):
        monkeypatch.setattr(time, "time", lambda now_s=now_s: now_s)
        log.write([record])
    assert [entry.time_s - EPOCH_S for entry in read_log(path)] == [0.25, 2]


def test_a_log_of_the_first_release_gains_columns_and_loses_nothing(tmp_path):
    old = FIRST_RELEASE + FIRST_RELEASE.splitlines()[1]  # two runs, and no last line end
    (path := tmp_path / "a.csv").write_bytes(old.encode())
    entries = list(read_log(logged(path)))
    assert [entry.record for entry in entries] == [PLAIN, PLAIN, *RECORDS]
    assert entries[0].time_s == EPOCH_S + 0.25
    assert len({entry.run for entry in entries}) == 3
    with open(path, newline="", encoding="utf-8") as file:
        rows = list(csv.reader(file))
    assert [row[:12] for row in rows[:3]] == list(csv.reader(old.splitlines()))
    assert {len(row) for row in rows} == {18}


@pytest.mark.parametrize(
    ("delimiter", "quoting", "mark", "thousands"),
    [
        (",", csv.QUOTE_ALL, ".", ""),
        (",", csv.QUOTE_MINIMAL, ".", ","),
        (";", csv.QUOTE_MINIMAL, ",", "."),
        ("\t", csv.QUOTE_MINIMAL, ",", "\xa0"),
    ],
)
def test_a_log_that_a_spreadsheet_saved_again(tmp_path, delimiter, quoting, mark, thousands):
    def shown(cell):
        try:
            return f"{float(cell):,.12g}".translate({44: thousands, 46: mark})
        except ValueError:
            return {"True": "WAHR", "False": "FALSE"}.get(cell, cell)

    with open(logged(path := tmp_path / "a.csv"), newline="", encoding="utf-8") as file:
        names, *rows = csv.reader(file)
    table = [["Night watch"], ["Notes", *(name.upper() for name in names[::-1])]]
    table += [["seen", *map(shown, row[::-1])] for row in rows] + [[""] * 19]
    csv.writer(text := io.StringIO(), delimiter=delimiter, quoting=quoting).writerows(table)
    path.write_bytes(before := text.getvalue().encode("utf-8-sig"))
    assert records_in(logged(path)) == 2 * RECORDS
    assert path.read_bytes().startswith(before)
    assert f"0{mark}875".encode() in path.read_bytes()[len(before) :]


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl"])
def test_a_line_cut_anywhere_spoils_no_other(tmp_path, name, caplog):
    first = len(logged(path := tmp_path / name, [PLAIN]).read_bytes())
    whole = logged(path, [PLAIN._replace(parameters=MEASURED)]).read_bytes()
    for size in range(first + 1, len(whole) - 30):
        path.write_bytes(whole[:size])
        assert records_in(logged(path, RECORDS[2:])) == [PLAIN, RECORDS[2]]
    assert "cut short" in caplog.text


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("0.875", "875", "line 2 .*confidence is '875'"),
        ("433920125.5", "433.920.125.5", "center_hz is '433.920.125.5'"),
        ("-3.5", "nan", "snr_db"),
        ("2023-11-14T", "11/14/2023 ", "time is '11/14/2023"),
        (":00,1", ":00,3", "upgrade"),
        ("label", "name", "no column label"),
        ("2FSK", "x" * 10**6, "characters"),
    ],
    ids=range(7),
)
def test_a_wrong_value_is_named(tmp_path, old, new, words):
    (path := tmp_path / "a.csv").write_text(FIRST_RELEASE.replace(old, new))
    with pytest.raises(InputError, match=words):
        records_in(path)


def test_runs_that_share_a_log_lose_no_row(tmp_path):
    (path := tmp_path / "a.csv").write_text(FIRST_RELEASE)

    def run(_):
        log = Log(path)
        for number in range(50):
            log.write([PLAIN._replace(id=number)])

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(run, range(4)))
    assert len({(entry.run, entry.record.id) for entry in read_log(path)}) == 201


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl"])
def test_a_spoilt_log_is_read_or_refused_but_never_crashes(tmp_path, name):
    whole = np.fromfile(logged(path := tmp_path / name), "u1")
    rng, refusals = np.random.default_rng(0), []
    for _ in range(300):
        spoilt = whole.copy()
        spoilt[rng.integers(len(whole), size=2)] = rng.choice(list(b'\0\n",{}[9e-. \xff'), 2)
        spoilt.tofile(path)
        try:
            records_in(logged(path))
        except InputError as error:
            refusals.append(str(error))
    assert 0 < len(refusals) < 300
    assert all(name in refusal for refusal in refusals)


def test_a_label_in_another_case_and_numbers_as_text(tmp_path):
    path = logged(tmp_path / "a.jsonl")
    path.write_text(path.read_text().replace("2FSK", "2fsk").replace("1800.5", '"1800.5"'))
    assert records_in(path) == RECORDS

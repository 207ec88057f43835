"""SoapySDR radios, played by `replay_radio.cpp`. Its air is `three_bursts`, over and over."""

import signal
from datetime import datetime

import numpy as np
import pytest
from processes import PATIENT, next_records, running
from signals import json_lines

from mstff.receivers.soapy import hackrf_gains

PERIOD_S = 0.600123
STARTS_S = {"PSK": 0.03, "FSK": 0.25, "ASK": 0.5403}
CENTRES_HZ = {"PSK": 433.2e6, "FSK": 432.75e6, "ASK": 433.05e6}
TUNED = "--rate", "1M", "--freq", "433M", "--json"


@pytest.fixture
def scan(radio, tmp_path):
    def start(driver, *options, command="scan", **variables):
        steering = {f"REPLAY_{name.upper()}": value for name, value in variables.items()}
        files = {"REPLAY_LOG": tmp_path / "settings", "REPLAY_RESUME": tmp_path / "resume"}
        environment = {**radio, **steering, **files}
        return running(command, f"soapy:driver={driver}", *options, python=PATIENT, env=environment)

    return start


@pytest.fixture
def settings(tmp_path):
    """What the radio was told, in order, as (name, value)."""

    def read():
        lines = (tmp_path / "settings").read_text().splitlines()
        return [(name, float(value)) for name, value in map(str.split, lines)]

    return read


def stopped(process):
    """Press Ctrl-C, and give standard error. All of standard output must be records."""
    process.send_signal(signal.SIGINT)
    out, errors = process.stdout.read(), process.stderr.read()
    assert process.wait() == 130
    json_lines(out.decode())
    return errors.decode()


def assert_in_place(records):
    assert records
    for record in records:
        assert record["center_hz"] == pytest.approx(CENTRES_HZ[record["family"]], abs=4e3)


def until(process, start_s):
    """The records up to the first whole PSK burst that starts after `start_s`."""
    records = next_records(process, 1)
    while (
        (last := records[-1])["start_s"] < start_s
        or last["family"] != "PSK"
        or last["duration_s"] < 0.049
    ):
        records += next_records(process, 1)
    return records


@pytest.mark.parametrize("command", ["scan", "classify"])
def test_a_radio_is_received_until_ctrl_c(scan, settings, command):
    with scan("rtlsdr", *TUNED, "--gain", 20, command=command) as process:
        records = next_records(process, 3)
        errors = stopped(process)
    assert [record["family"] for record in records] == list(CENTRES_HZ)
    assert_in_place(records)
    assert {("automatic", 0), ("TUNER", 20), ("close", 0)} <= set(settings())
    assert "Drivers may print" in errors
    assert errors.count("the radio clips") == 1  # its air is far above full scale


def test_a_sweep_finds_signals_at_their_true_frequency_and_keeps_its_correction(scan, settings):
    sweep = "--sweep", "431.8M", "434.2M", "--dwell", 0.7, "--ppm", 31
    with scan("rtlsdr", "--rate", "1M", "--json", *sweep) as process:
        records = next_records(process, 8)
    assert_in_place([record for record in records if record["duration_s"] > 0.03])
    starts = [record["start_s"] for record in records]
    assert 0.85 < starts[0] < 2  # the second of three steps
    assert np.diff(starts).max() > 2 * 0.85
    assert [value for name, value in settings() if name == "ppm"] == [31]


def test_a_hackrf_gets_a_gain_a_filter_steps_that_fit_it_and_a_correction(scan, settings):
    options = "--rate", "4M", "--sweep", "430M", "436M", "--dwell", 0.01, "--ppm", -2.5
    with scan("hackrf", *options, "--json") as process:
        assert any(b"no automatic gain, so it gets 44 dB" in line for line in process.stderr)
        assert any(b"clips" in line for line in process.stderr)  # so samples flow
        stopped(process)
    told = dict(settings())
    assert [told[name] for name in ("AMP", "LNA", "VGA", "bandwidth")] == [0, 24, 20, 2.5e6]
    steps_hz = [value for name, value in settings() if name == "frequency"]
    assert steps_hz[1] == pytest.approx(431e6 / (1 - 2.5e-6), abs=1)  # the first of three


def test_a_hackrfs_stages_add_up_to_any_gain_in_their_own_steps():
    for gain_db in np.arange(0, 116.1, 0.5):
        stages = hackrf_gains(gain_db)
        assert sum(stages.values()) == pytest.approx(gain_db, abs=1)
        assert stages["LNA"] in range(0, 41, 8)
        assert stages["VGA"] in range(0, 63, 2)


@pytest.mark.parametrize(
    ("driver", "fault", "back_s", "words"),
    [
        ("rtlsdr", "overflow", 1.3, "have not reached us"),  # with a doubled clock
        ("hackrf", "overflow", 1.3, "have not reached us"),  # with none
        ("rtlsdr", "stall", 2.7, "has stopped sending"),
        ("rtlsdr", "replug", 4.7, "trying again"),
    ],
)
def test_times_stay_true_across_a_fault(scan, settings, tmp_path, driver, fault, back_s, words):
    with scan(driver, *TUNED, "--log", tmp_path / "log.jsonl", fault=fault) as process:
        assert any(words.encode() in line for line in process.stderr)
        (tmp_path / "resume").touch()
        last = until(process, back_s)[-1]
        stopped(process)
    assert last["start_s"] % PERIOD_S == pytest.approx(STARTS_S["PSK"], abs=0.002)
    row = next(r for r in json_lines((tmp_path / "log.jsonl").read_text()) if r["id"] == last["id"])
    on_air_s = datetime.fromisoformat(row["time"]).timestamp() - dict(settings())["start"]
    assert on_air_s == pytest.approx(last["start_s"], abs=0.002)
    assert (
        settings().count(("open", 0)) == settings().count(("close", 0)) >= 1 + (fault == "replug")
    )


@pytest.mark.parametrize(
    ("fault", "cause"), [("vanish", "cannot open the radio"), ("hang", "has hung")]
)
def test_a_radio_that_is_gone_ends_its_signals_and_then_the_command(scan, fault, cause):
    with scan("rtlsdr", *TUNED, "--wait", 4, fault=fault) as process:
        records, errors = json_lines(process.stdout.read().decode()), process.stderr.readlines()
        assert process.wait() == 1
    assert [(r["family"], r["final"]) for r in records] == [
        (family, True) for family in (*STARTS_S, "PSK")
    ]
    assert cause.encode() in errors[-1]
    assert len(errors) < 10


@pytest.mark.parametrize(
    ("driver", "options", "refuse", "cause"),
    [
        ("", "--rate 1M --freq 1M", "", "name the radio's driver"),
        ("absent", "--rate 1M --freq 1M", "", "soapysdr-module-absent"),
        ("rtlsdr", "--rate 1M", "", "--freq"),
        ("rtlsdr", "--rate 1G --freq 433M", "", "choose from 100,000 to 20,000,000 Hz"),
        ("rtlsdr", "--rate 1M --freq 433M --gain 60", "", "choose from 0 to 49.6 dB"),
        ("rtlsdr", "--rate 1M --sweep 1G 2.4G", "", "refuses a frequency of 1,76"),
        ("rtlsdr", "--rate 1M --freq 433M --gain 20", "gain", "refuses this gain (I2C"),
    ],
)
def test_a_setting_that_cannot_be_had_is_refused_by_name(scan, driver, options, refuse, cause):
    with scan(driver, *options.split(), refuse=refuse) as process:
        assert (process.stdout.read(), process.wait()) == (b"", 1)
        assert any(cause in line for line in process.stderr.read().decode().splitlines())

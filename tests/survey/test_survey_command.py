"""`mstff survey`, and its report in a real browser."""

import fcntl
import html
import json
import os
import pty
import re
import shutil
import signal
import struct
import subprocess
import sys
import termios
from contextlib import suppress

import numpy as np
import pytest
from signals import fsk, json_lines, ook, qpsk, scene, three_bursts

from mstff.cli import main
from mstff.formats.outputs.log import Log
from mstff.records import Record

RATE = 2_400_000
TUNING = "--rate", "2.4M", "--freq", "433.92M"
HOSTILE = "<img src=x onerror=alert(1)>\"'$style\x1b[2J"


def fm_call(length):
    """Two tones that swell and fade, 2.5 kHz of deviation."""
    time_s = np.arange(length) / RATE
    low = np.sin(2 * np.pi * 430 * time_s + 9 * np.sin(2 * np.pi * 3 * time_s))
    high = np.sin(2 * np.pi * 1130 * time_s) * np.sin(2 * np.pi * 2 * time_s)
    return np.exp(1j * (3 * low + 1.2 * high))


@pytest.fixture(scope="module")
def four(tmp_path_factory):
    """3 s: a steady FSK link, an OOK sensor once a second, a QPSK burst and an FM call."""
    path = tmp_path_factory.mktemp("survey") / "four.cf32"
    sensor = [(ook(192_000, 1000, k), int((0.3 + k) * RATE), 200e3 / RATE, 1.5) for k in range(3)]
    link, call = (
        (fsk(3 * RATE, 250, 1), 0, -600e3 / RATE, 1),
        (fm_call(2_880_000), 2_160_000, -200e3 / RATE, 1),
    )
    samples = scene(3 * RATE, link, *sensor, (qpsk(120_000, 24), 3_840_000, 700e3 / RATE, 2), call)
    (samples * np.float32(0.02)).tofile(path)
    assert main(["scan", str(path), *TUNING, "--log", str(path.with_suffix(".csv"))]) == 0
    return path


def test_four_emitters_from_a_recording_and_from_its_log_alike(mstff, four):
    page = four.with_suffix(".html")
    scanned = json_lines(mstff("survey", four, *TUNING, "--json", "--report", page)[1])
    logged = json_lines(mstff("survey", four.with_suffix(".csv"), "--json")[1])
    for found in (scanned, logged):
        assert [(one["family"], one["transmissions"]) for one in found] == [
            ("FSK", 1),
            ("FM", 1),
            ("ASK", 3),
            ("PSK", 1),
        ]
        assert [one["center_hz"] for one in found] == pytest.approx(
            [433.32e6, 433.72e6, 434.12e6, 434.62e6], abs=2e3
        )
        assert [one["duty"] for one in found] == pytest.approx([1, 0.4, 0.08, 0.05 / 3], rel=0.05)
        assert [one["period_s"] for one in found] == [None, None, pytest.approx(1, rel=0.05), None]
    assert page.read_text().count('<img alt="Spectrogram"') == 4


def test_bad_arguments_are_refused_before_any_work(mstff, four, tmp_path):
    log = four.with_suffix(".csv")
    (far := tmp_path / "far.jsonl").write_text(
        json.dumps(Record(0, True, 0, 1, 1e17, 1, 1, "OOK", "ASK", 1)._asdict())
    )
    for arguments, cause in [
        ((log, tmp_path / "missing.csv"), "no file"),
        ((log, log), "twice"),
        ((log, "--baseline", four), "not a log"),
        ((log, "--report", tmp_path / "a.png"), ".html"),
        ((far,), "1e+17 Hz"),
    ]:
        status, out, errors = mstff("survey", *arguments)
        assert (status, out) == (1, "")
        assert cause in errors


def test_an_empty_log_has_no_emitters_and_still_a_report(mstff, tmp_path):
    Log(log := tmp_path / "a.csv")
    assert mstff("survey", log, "--report", tmp_path / "a.html") == (0, "No signals found.\n", "")
    assert "0 emitters" in (tmp_path / "a.html").read_text()


def test_on_a_terminal_the_table_is_redrawn_in_place_until_ctrl_c():
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, 120, 0, 0))
    command = [sys.executable, "-m", "mstff", "survey", "-", "--format", "cf32", "--rate", "1M"]
    environment, screen = {**os.environ, "TERM": "xterm"}, b""
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=theirs, env=environment) as run:
        os.close(theirs)
        os.set_blocking(ours, False)
        for _ in range(500):
            run.stdin.write(three_bursts().tobytes())
            try:
                screen += os.read(ours, 1 << 16)
            except BlockingIOError:
                continue
            if screen.count(b"QPSK") >= 2:
                break
        run.send_signal(signal.SIGINT)
        os.set_blocking(ours, True)
        with suppress(OSError):  # which is how a terminal ends
            while more := os.read(ours, 1 << 16):
                screen += more
        assert run.wait(60) == 130
    os.close(ours)
    assert screen.count(b"Ctrl-C ends") >= 2
    assert b"\x1b[1A" in screen  # the cursor goes up
    assert b"QPSK" in screen.rpartition(b"\x1b[")[2]  # and the last table stays


DRIVER = """<iframe src="report.html" width="1300"></iframe><pre></pre><script>
onload = () => {
  const page = frames[0].document, seen = {};
  const titles = [...page.querySelectorAll("th")].map((cell) => cell.textContent);
  const column = (title) => [...page.querySelectorAll("tbody tr:not([hidden])")]
    .map((row) => row.cells[titles.indexOf(title)].textContent);
  const click = (title) => page.querySelectorAll("th button")[titles.indexOf(title)].click();
  seen.names = column("Class"), seen.statuses = column("Status");
  click("Count"), seen.rising = column("Count");
  click("Count"), seen.falling = column("Count");
  click("Period"), seen.periods = column("Period");
  const filter = page.querySelector("#filter");
  filter.value = "GONE", filter.dispatchEvent(new Event("input"));
  seen.filtered = column("Class");
  seen.images = [...page.images].map((image) => image.naturalWidth > 0);
  seen.fetched = frames[0].performance.getEntriesByType("resource").map((entry) => entry.name);
  document.querySelector("pre").textContent = JSON.stringify(seen);
};</script>"""


def test_the_report_sorts_and_filters_in_a_browser_and_names_stay_text(mstff, tmp_path):
    if not (browser := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs Chromium")
    sensor = Record(0, True, 0, 0.1, 433.92e6, 10e3, 20, "OOK", "ASK", 0.99)
    other = sensor._replace(
        center_hz=434e6, label=HOSTILE, protocol=HOSTILE, parameters={HOSTILE: HOSTILE}
    )
    Log(now := tmp_path / "<b>.jsonl").write(
        [sensor._replace(id=k, start_s=k * 9.0) for k in range(9)]
        + [other._replace(id=9 + k, start_s=k * 0.5) for k in range(100)]
    )
    left = sensor._replace(id=1, center_hz=434.1e6, label="NBFM", family="FM")
    Log(before := tmp_path / "before.csv").write([sensor, left])
    status, out, _ = mstff(
        "survey", now, "--baseline", before, "--report", tmp_path / "report.html"
    )
    assert (status, "\x1b" in out) == (0, False)
    (tmp_path / "driver.html").write_text(DRIVER)
    flags = """--headless --disable-gpu --disable-quic --no-first-run --disable-sync --dump-dom
        --disable-background-networking --disable-component-update --allow-file-access-from-files"""
    command = [browser, *flags.split(), *["--no-sandbox"] * (os.geteuid() == 0)]
    command += [f"--user-data-dir={tmp_path / 'profile'}", (tmp_path / "driver.html").as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120).stdout
    assert json.loads(html.unescape(re.search("<pre>(.*)</pre>", dom)[1])) == {
        "names": ["OOK", HOSTILE, "NBFM"],
        "statuses": ["known", "new", "gone"],
        "rising": ["1", "9", "100"],
        "falling": ["100", "9", "1"],
        "periods": ["500 ms", "9 s", ""],
        "filtered": ["NBFM"],
        "images": [True],
        "fetched": [],
    }
    assert "<b>" not in (tmp_path / "report.html").read_text()

"""A live source, in real time: the delay of a record, a long watch, and ten times too much."""

import argparse
import json
import os
import subprocess
import tempfile
import threading
import time
from pathlib import Path

import numpy as np
from timing import MSTFF, noise, table

from mstff.simulation.distributions import log_uniform
from mstff.simulation.waveforms import render

RATE = 2_400_000
LOOP_S = 10
LABELS = ("BPSK", "QPSK", "GFSK", "2FSK", "OFDM", "OOK", "LORA", "NBFM")


def band(rng, bursts_a_second=4):
    """Bursts of 5 to 200 ms and 10 to 200 kHz, at 15 to 30 dB."""
    samples = noise(rng, LOOP_S * RATE)
    for k in range(LOOP_S * bursts_a_second):
        length, width = int(log_uniform(rng, 0.005, 0.2) * RATE), log_uniform(rng, 1e4, 2e5) / RATE
        start = int((k + rng.uniform(0, 0.15)) / bursts_a_second * RATE)
        start = min(start, len(samples) - length)
        shift = np.exp(2j * np.pi * rng.uniform(-0.4, 0.4) * np.arange(length))
        gain = (width * 10 ** rng.uniform(1.5, 3)) ** 0.5
        samples[start : start + length] += gain * render(LABELS[k % 8], length, rng, width) * shift
    return samples


def megabytes(pid="self"):
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * 4096 / 1e6


def delay(samples, seconds):
    """From a burst's last sample entering a pipe to its record leaving `mstff scan - --live`."""
    call = [MSTFF, "scan", "-", "--live", "--format", "cs8", "--rate", str(RATE), "--json"]
    data = (
        np.rint(10 * samples.view(np.float32)).clip(-127, 127).astype(np.int8).reshape(-1, 48_000)
    )
    with subprocess.Popen(call, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as scan:
        start = time.monotonic() + 2

        def feed():
            for k in range(100 * seconds):
                time.sleep(max(start + (k + 1) / 100 - time.monotonic(), 0))
                scan.stdin.write(data[k % len(data)])
            scan.stdin.close()

        threading.Thread(target=feed).start()
        printed = [(time.monotonic() - start, json.loads(line)) for line in scan.stdout]
    delays_ms = [1e3 * (at - r["start_s"] - r["duration_s"]) for at, r in printed if r["final"]]
    row = table("Records", "Median delay, ms", "99th percentile", "Most")
    row(len(delays_ms), *(f"{ms:.0f}" for ms in np.percentile(delays_ms, [50, 99, 100])))


def stall():
    """From starting `mstff scan - --live` to the record of a burst, after which the pipe stalls."""
    rng, seconds = np.random.default_rng(0), []
    samples = noise(rng, RATE // 10)
    samples[RATE // 20 :] += 3 * render("GFSK", RATE // 20, rng, 0.05)
    call = [MSTFF, "scan", "-", "--live", "--format", "cf32", "--rate", str(RATE), "--json"]
    for _ in range(5):
        start = time.monotonic()
        with subprocess.Popen(call, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as scan:
            scan.stdin.write(samples.tobytes())
            scan.stdin.flush()
            assert json.loads(scan.stdout.readline())["final"]
            seconds.append(time.monotonic() - start)
    table("Slowest of 5, with start-up, s")(f"{max(seconds):.1f}")


def watch(samples, seconds, speed):
    """The scanner and the waterfall, fed at `speed` times real time, or at their fastest for 0."""
    from gnuradio import blocks, gr
    from PyQt5 import sip
    from PyQt5.QtCore import QTimer
    from PyQt5.QtWidgets import QApplication

    import mstff.blocks as ours

    if "DISPLAY" not in os.environ:
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    application = QApplication.instance() or QApplication([])
    with tempfile.NamedTemporaryFile() as file:
        samples.tofile(file.name)
        graph, source = gr.top_block(), blocks.file_source(8, file.name, True)
    paced = blocks.throttle(8, speed * RATE) if speed else blocks.copy(8)
    scanner, display = ours.scanner(RATE, live=bool(speed)), ours.waterfall(RATE)
    counted = []
    graph.connect(source, paced, scanner)
    if speed <= 1:
        graph.connect(paced, display)
        graph.msg_connect(scanner, "records", display, "records")
    graph.msg_connect(scanner, "records", ours.record_sink(lambda _: counted.append(0)), "records")
    (widget := display.widget()).resize(1100, 720)
    widget.setVisible(speed <= 1)
    memory, timer = [], QTimer()
    timer.timeout.connect(lambda: memory.append(megabytes()))
    timer.start(1000)
    QTimer.singleShot(1000 * seconds, 0, application.quit)
    start, cpu = time.monotonic(), time.process_time()
    graph.start()
    application.exec_()
    graph.stop()
    elapsed, cpu = time.monotonic() - start, time.process_time() - cpu
    graph.wait()
    sip.delete(widget)  # else the garbage collector would, in any thread or after Qt has gone
    fed = scanner.nitems_read(0) / elapsed / RATE
    if backlog := scanner.backlog:
        assert backlog.heard + backlog.skipped == backlog.received == scanner.nitems_read(0)
        thirds = " / ".join(f"{part.max():.0f}" for part in np.array_split(np.array(memory), 3))
        row = table(
            "Seconds", "Fed, × real time", "Skipped", "Records", "Cores", "Peak MB, by thirds"
        )
        skipped = f"{backlog.skipped:,} of {backlog.received:,}"
        row(seconds, f"{fed:.3f}", skipped, len(counted), f"{cpu / elapsed:.2f}", thirds)
    return fed


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=["delay", "stall", "watch", "overload"])
    parser.add_argument("--seconds", type=int, default=120)
    args = parser.parse_args()
    # A crowded band, or no source here could give ten times what the scanner holds.
    samples = band(np.random.default_rng(0), 24 if args.job == "overload" else 4)
    if args.job == "delay":
        delay(samples, args.seconds)
    elif args.job == "stall":
        stall()
    elif args.job == "watch":
        watch(samples, args.seconds, 1)
    else:
        most = watch(samples, 5, 0)
        table("It holds, × real time")(f"{most:.1f}")
        watch(samples, args.seconds, 10 * most)


if __name__ == "__main__":
    main()

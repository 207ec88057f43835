"""The window's frame rate with 300 signals in view, beside a live scanner at 2.4 MS/s.

The band holds 20 bursts a second for the scanner. The window also gets the records of 300 steady
signals, a piece of each every second. With no screen, it draws off the screen.
Usage: ./run python benchmarks/window.py [--seconds 20]
"""

import argparse
import os
import tempfile
import time

import numpy as np
from gnuradio import blocks, gr
from PyQt5.QtCore import QEvent, QObject, QTimer
from PyQt5.QtWidgets import QApplication

import mstff.blocks as ours
from mstff.records import Record
from mstff.simulation.waveforms import render

RATE_HZ, SIGNALS, BURSTS = 2.4e6, 300, 20


class Frames(QObject):
    """Notes the time of each paint."""

    def __init__(self):
        super().__init__()
        self.times = []

    def eventFilter(self, _, event):
        if event.type() == QEvent.Paint:
            self.times.append(time.monotonic())
        return False


def one_second():
    rng, length = np.random.default_rng(0), int(RATE_HZ)
    samples = 0.01 * rng.standard_normal(2 * length, np.float32).view(np.complex64)
    for k in range(BURSTS):
        burst = render(("QPSK", "GFSK", "OOK")[k % 3], length // 40, rng, 0.02)
        shift = np.exp(2j * np.pi * (k * 0.37 % 0.8 - 0.4) * np.arange(len(burst)))
        samples[k * length // BURSTS :][: len(burst)] += 0.02 * burst * shift
    return samples


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=20)
    seconds = parser.parse_args().seconds
    if not {"DISPLAY", "WAYLAND_DISPLAY"} & set(os.environ):
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
    application, graph = QApplication([]), gr.top_block()
    with tempfile.NamedTemporaryFile() as file:
        one_second().tofile(file.name)
        source, pace = blocks.file_source(8, file.name, True), blocks.throttle(8, RATE_HZ)
    scanner, display = ours.scanner(RATE_HZ, live=True), ours.waterfall(RATE_HZ)
    graph.connect(source, pace, scanner)
    graph.connect(pace, display)
    graph.msg_connect(scanner, "records", display, "records")
    window, frames, timer = display.widget(), Frames(), QTimer()
    window.canvas.viewport().installEventFilter(frames)
    window.show()
    window.resize(window.sizeHint())

    def add_steady_signals():
        start_s = display.band.span_s()[1] - 1
        places = enumerate(np.linspace(-1.19e6, 1.19e6, SIGNALS), 100_000)
        display.band.signals.write(
            Record(k, False, start_s, 1, hertz, 6e3, 20, "NBFM", "FM", 0.9) for k, hertz in places
        )

    timer.timeout.connect(add_steady_signals)
    timer.start(1000)
    QTimer.singleShot(1000 * seconds, 0, application.quit)
    graph.start()
    cpu, own = time.process_time(), time.thread_time()
    application.exec_()
    cpu, own = time.process_time() - cpu, time.thread_time() - own
    graph.stop()
    graph.wait()
    gaps = np.diff([at for at in frames.times if at > frames.times[0] + 2])
    print("| Signals | Frames a second | 99% within, ms | CPU ms a frame | Cores | Skipped |")
    print("|---" * 6 + "|")
    print(
        f"| {len(window.table.rows)} | {1 / gaps.mean():.1f} |"
        f" {1e3 * np.quantile(gaps, 0.99):.0f} |"
        f" {1e3 * own / len(frames.times):.1f} | {cpu / seconds:.2f} | {scanner.backlog.skipped} |"
    )


if __name__ == "__main__":
    main()

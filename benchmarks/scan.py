"""Scanning a HackRF's 20 MS/s, against a bare spectrogram and `rtl_433 -A`."""

import argparse
import json
import shutil
import tempfile
from pathlib import Path

import numpy as np
import scipy.fft
from timing import MSTFF, best_seconds, command, flowgraph, noise, table

import mstff.blocks
from mstff.inference.scanner import Scanner
from mstff.records import Record
from mstff.simulation.distributions import log_uniform
from mstff.simulation.waveforms import render

RATE = 20_000_000
BURST_LEN = RATE // 100
LABELS = ("BPSK", "QPSK", "QAM16", "GFSK", "2FSK", "4FSK", "OFDM", "OOK")


def write_band(path, seconds, bursts_a_second, rng):
    """Bursts of 10 ms and 50 to 500 kHz, at 10 to 30 dB. Gives each one's middle, centre, width."""
    widths = [log_uniform(rng, 50e3, 500e3) / RATE for _ in range(32)]
    stock = [(render(LABELS[k % 8], BURST_LEN, rng, w), w) for k, w in enumerate(widths)]
    truth = []
    with open(path, "wb") as floats, open(path.with_suffix(".cs8"), "wb") as bytes_:
        for second in range(seconds):
            samples = noise(rng, RATE)
            while len(truth) < bursts_a_second * (second + 1):
                burst, width = stock[rng.integers(len(stock))]
                start, center = rng.integers(RATE - BURST_LEN), rng.uniform(-0.45, 0.45)
                middle_s = second + (start + BURST_LEN / 2) / RATE
                if any(
                    abs(middle_s - t) < 0.02 and abs(center * RATE - f) < 1e6 for t, f, _ in truth
                ):
                    continue
                gain = (width * 10 ** rng.uniform(1, 3)) ** 0.5
                shift = np.exp(2j * np.pi * center * np.arange(BURST_LEN))
                samples[start : start + BURST_LEN] += gain * burst * shift
                truth.append((middle_s, center * RATE, width * RATE))
            samples.tofile(floats)
            np.rint(8 * samples.view(np.float32)).clip(-127, 127).astype(np.int8).tofile(bytes_)
    return truth


def found(truth, records):
    """The share of bursts with a record of about their time, length and frequency."""
    hits = (
        any(
            abs(r.start_s + r.duration_s / 2 - middle_s) < 0.0025
            and 0.005 < r.duration_s < 0.02
            and abs(r.center_hz - center_hz) < width_hz / 2
            for r in records
        )
        for middle_s, center_hz, width_hz in truth
    )
    return f"{sum(hits) / len(truth):.1%}"


def spectrogram_rate(path):
    """One core, from memory, at the best of a few batch sizes."""
    frames = np.fromfile(path, np.complex64, 1 << 24).reshape(-1, 1024)
    window = np.hanning(1024).astype(np.float32)

    def run(batch):
        for first in range(0, len(frames), batch):
            spectra = scipy.fft.fft(frames[first : first + batch] * window, overwrite_x=True)
            spectra.real**2 + spectra.imag**2

    return frames.size / min(best_seconds(lambda n=n: run(n)) for n in (16, 64, 256, 1024))


def in_python(path):
    scanner, records = Scanner(RATE), []
    with open(path, "rb") as file:
        while len(samples := np.fromfile(file, np.complex64, 1 << 18)):
            records += scanner.push(samples)
    return records + scanner.flush()


def measure(path, seconds, bursts_a_second, seed):
    truth = write_band(path, seconds, bursts_a_second, np.random.default_rng(seed))
    baseline = spectrogram_rate(path)
    row = table(f"{bursts_a_second} bursts/s for {seconds} s", "MS/s", "Ratio", "Found", "Peak MB")

    def show(name, elapsed, records=None, megabytes=None):
        rate = seconds * RATE / elapsed
        rest = (
            "" if records is None else found(truth, records),
            f"{megabytes:.0f}" if megabytes else "",
        )
        row(name, f"{rate / 1e6:.0f}", f"{rate / baseline:.2f}", *rest)

    show("Bare spectrogram, one core", seconds * RATE / baseline)
    for file in (path, path.with_suffix(".cs8")):
        run = command(MSTFF, "scan", file, "--rate", RATE, "--json")
        records = [Record(**json.loads(line)) for line in run.lines]
        show(f"Command, `{file.suffix}`", run.seconds, records, run.megabytes)
    show("`scanner` block", *flowgraph(path, lambda: [mstff.blocks.scanner(RATE)]))
    halves = flowgraph(path, lambda: [mstff.blocks.detector(RATE), mstff.blocks.burst_classifier()])
    show("`detector` and `burst_classifier`", *halves)
    show("Python", best_seconds(lambda: in_python(path), 2), in_python(path))
    if shutil.which("rtl_433"):
        run = command("rtl_433", "-A", "-s", RATE, "-r", path.with_suffix(".cs8"), repeats=1)
        show("`rtl_433 -A`, `.cs8`", run.seconds, None, run.megabytes)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=10)
    parser.add_argument("--bursts", type=int, nargs="+", default=[20, 200], help="in a second")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for bursts in args.bursts:
            measure(Path(folder) / "band.cf32", args.seconds, bursts, args.seed)


if __name__ == "__main__":
    main()

"""Teach three OOK remotes that differ only in timing, from five captures each; test on others."""

import argparse
import json
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
from timing import MSTFF, command, noise, table

from mstff.classes import FAMILIES, NOISE
from mstff.classification.classifier import SignalClassifier
from mstff.inference.scanner import Scanner
from mstff.simulation.bank import make_bank
from mstff.simulation.examples import draw_examples
from mstff.simulation.waveforms.on_off import ook

RATE = 250e3
CHIPS_S = {"gate": 300e-6, "doorbell": 420e-6, "blinds": 600e-6}
UNTAUGHT_S = 1100e-6


def capture(chip_s, rng):
    """One press: a new code, clock error, tuning and SNR, and a receiver that may clip."""
    frame = np.append(
        np.where(rng.random((24, 1)) < 0.5, [1, 0, 0, 0], [1, 1, 1, 0]), [1] + [0] * 10
    )
    burst = ook(
        np.tile(frame, rng.integers(3, 6)), round(chip_s * RATE * rng.uniform(0.97, 1.03)), 5
    )
    burst *= np.exp(2j * np.pi * rng.uniform(-0.3, 0.3) * np.arange(len(burst))) / abs(burst).max()
    samples = noise(rng, len(burst) + 80_000)
    samples[40_000:-40_000] += burst * 10 ** rng.uniform(0.15, 1.5)
    return samples.view(np.float32).clip(-16, 16).view(np.complex64)


def answer(samples, classifier):
    scanner = Scanner(RATE, model=classifier, strongest=True)
    records = scanner.push(samples) + scanner.flush()
    return max(records, key=lambda r: r.snr_db + 10 * np.log10(r.duration_s * r.bandwidth_hz)).label


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    rng = np.random.default_rng(seed := parser.parse_args().seed)
    with tempfile.TemporaryDirectory() as name:
        folder, model = Path(name) / "captures", Path(name) / "taught.mstff"
        for label, chip_s in CHIPS_S.items():
            (folder / label).mkdir(parents=True)
            for number in range(5):
                capture(chip_s, rng).tofile(folder / label / f"{number}.cf32")
        run = command(MSTFF, "teach", folder, "--rate", RATE, "--out", model, "--json", repeats=1)
        taught = SignalClassifier(model)
    row = table("Measure", "Result")
    row("Time", f"{run.seconds:.0f} s")
    held_out = json.loads(run.lines[0])["held_out"].values()
    row("Its own report, on held-out recordings", f"{sum(one['right'] for one in held_out)} of 15")
    said = [
        (k, answer(capture(chip_s, rng), taught))
        for k, chip_s in CHIPS_S.items()
        for _ in range(40)
    ]
    row("Right on other captures", f"{sum(label == given for label, given in said)} of {len(said)}")
    outliers = Counter(answer(capture(UNTAUGHT_S, rng), taught) for _ in range(40))
    row("A fourth remote stays `OOK`", f"{outliers['OOK']} of 40")

    examples = draw_examples(make_bank(10, 16384, seed + 100), list(FAMILIES)[:-1], 1500, rng)
    rates_hz = 10 ** rng.uniform(3.7, 5.3, len(examples))  # around the remotes' own
    for title, classifier in (("before", SignalClassifier()), ("after", taught)):
        right = [
            classifier(e.samples, hz).label == e.label
            for e, hz in zip(examples, rates_hz, strict=True)
        ]
        is_noise = np.array([one.label == NOISE for one in examples])
        shares = np.mean(right, where=~is_noise), np.mean(right, where=is_noise)
        row(f"Shipped classes right, and noise, {title}", "{:.1%}, {:.1%}".format(*shares))


if __name__ == "__main__":
    main()

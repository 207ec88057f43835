"""Windows a second through each interface, against the same network in eager torch."""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import torch
from timing import MSTFF, best_seconds, command, flowgraph, noise, table

import mstff.blocks
from mstff.dsp.threads import CORES
from mstff.inference.per_window import PerWindow
from mstff.models import file, networks
from mstff.simulation.waveforms import render

WINDOWS = {"air": 300_000, "radioml-fast": 300_000, "radioml": 6000}


@torch.inference_mode()
def eager_rate(model):
    torch.set_num_threads(CORES)
    network, rates = networks.restore(file.load(model)).eval(), []
    for batch in (4, 8, 16, 32, 64, 128, 256):
        iq = torch.randn(batch, 2, 128)
        rates.append(batch / best_seconds(lambda iq=iq: network(iq), 2 + 512 // batch))
    return max(rates)


def every_window(folder, model, windows):
    """One row of the table."""
    path, samples = folder / "windows.cf32", noise(np.random.default_rng(0), 128 * windows)
    samples.tofile(path)

    def in_python():
        stage = PerWindow(2.4e6, model=model)
        for part in np.array_split(samples, max(windows // 2048, 1)):
            stage.push(part)

    eager = eager_rate(model)
    call = MSTFF, "classify", path, "--rate", "2.4M", "--per-window", "--json", "--model", model
    run = command(*call)
    assert len(run.lines) == windows
    block, _ = flowgraph(path, lambda: [mstff.blocks.iq_window(), mstff.blocks.classifier(model)])
    rates = eager, *(windows / one for one in (block, run.seconds, best_seconds(in_python)))
    return f"`{model}`", *(f"{rate:,.0f}" for rate in rates), f"{rates[2] / eager:.1f}"


def one_channel(folder):
    rng, row = np.random.default_rng(1), table("`mstff classify`", "Seconds", "Peak MB")
    signal = render("QPSK", 1 << 17, rng, 0.1)
    for name, copies in (("1 MB", 1), ("2 GB", 2048)):
        with open(path := folder / "channel.cf32", "wb") as file:
            for _ in range(copies):
                (signal + 0.3 * noise(rng, len(signal))).tofile(file)
        run = command(MSTFF, "classify", path, "--rate", "2.4M", repeats=3 if copies == 1 else 1)
        assert "PSK" in run.lines[1]
        row(name, f"{run.seconds:.2f}", f"{run.megabytes:.0f}")


def main():
    argparse.ArgumentParser(description=__doc__).parse_args()
    with tempfile.TemporaryDirectory() as folder:
        row = table("Model", "Eager torch", "Block", "Command", "Python", "Command against torch")
        for model, windows in WINDOWS.items():
            row(*every_window(Path(folder), model, windows))
        one_channel(Path(folder))


if __name__ == "__main__":
    main()

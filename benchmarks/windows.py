"""Windows a second through each interface, against the paper's network in eager torch."""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import torch
from timing import MSTFF, best_seconds, command, flowgraph, noise, table

import mstff.blocks
from mstff.classification.engines.graph import CORES
from mstff.inference.per_window import PerWindow
from mstff.models.mstffnet.config import PRESETS
from mstff.models.mstffnet.network import MSTFFNet


@torch.inference_mode()
def eager_paper_rate():
    torch.set_num_threads(CORES)
    network, rates = MSTFFNet(PRESETS["paper"]).eval(), []
    for batch in (4, 8, 16, 32, 64, 128):
        iq = torch.randn(batch, 2, 128)
        rates.append(batch / best_seconds(lambda iq=iq: network(iq), 1 + 512 // batch))
    return max(rates)


def every_window(folder, model, windows):
    path, samples = folder / "windows.cf32", noise(np.random.default_rng(0), 128 * windows)
    samples.tofile(path)

    def in_python():
        stage = PerWindow(2.4e6, model=model)
        for part in np.array_split(samples, max(windows // 2048, 1)):
            stage.push(part)

    baseline = eager_paper_rate()
    call = MSTFF, "classify", path, "--rate", "2.4M", "--per-window", "--json", "--model", model
    run = command(*call)
    assert len(run.lines) == windows
    block, _ = flowgraph(path, lambda: [mstff.blocks.iq_window(), mstff.blocks.classifier(model)])
    row = table(f"{windows:,} windows", "Windows/s", "Against the paper's")
    row("`paper` preset, eager torch", f"{baseline:,.0f}", "1")
    for name, seconds in (
        ("Block", block),
        ("Command", run.seconds),
        ("Python", best_seconds(in_python)),
    ):
        row(name, f"{windows / seconds:,.0f}", f"{windows / seconds / baseline:.3g}")


def one_channel(folder):
    rng, row = np.random.default_rng(1), table("`mstff classify`", "Seconds", "Peak MB")
    signal = mstff.simulation.waveforms.render("QPSK", 1 << 17, rng, 0.1)
    for name, copies in (("1 MB", 1), ("2 GB", 2048)):
        with open(path := folder / "channel.cf32", "wb") as file:
            for _ in range(copies):
                (signal + 0.3 * noise(rng, len(signal))).tofile(file)
        run = command(MSTFF, "classify", path, "--rate", "2.4M", repeats=3 if copies == 1 else 1)
        assert "PSK" in run.lines[1]
        row(name, f"{run.seconds:.2f}", f"{run.megabytes:.0f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="air")
    parser.add_argument("--windows", type=int, default=300_000)
    parser.add_argument("--windows-only", action="store_true", help="leave out plain `classify`")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        every_window(Path(folder), args.model, args.windows)
        if not args.windows_only:
            one_channel(Path(folder))


if __name__ == "__main__":
    main()

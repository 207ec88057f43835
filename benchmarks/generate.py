"""How fast data is made: a RadioML-style set, and wideband scenes against TorchSig's."""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
from timing import MSTFF, command, table

from mstff.formats import sigmf_files
from mstff.simulation.scenes import Plan, make_scene

LIKE_TORCHSIGS = ("BPSK", "QPSK", "8PSK", "QAM16", "QAM64", "2FSK", "GFSK", "CPFSK", "4FSK", "OFDM")
SCENES = 60


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", help="that of an environment with TorchSig")
    args, row = parser.parse_args(), table("Job", "Result")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        run = command(MSTFF, "generate", "radioml", "--out", folder / "set.h5", repeats=1)
        row("`generate radioml`, 220,000 windows", f"{run.seconds:.0f} s")

        script = Path(__file__).with_name("torchsig_scenes.py")
        said = command(args.python, script, folder / "theirs", "--count", SCENES, repeats=1)
        theirs = float(said.lines[-1].split()[0].replace(",", ""))
        plan, rng = Plan(length=1 << 18, labels=LIKE_TORCHSIGS), np.random.default_rng(1)
        start = time.process_time()
        for number in range(SCENES):
            samples, truth = make_scene(plan, rng)
            sigmf_files.write(folder / f"{number}.sigmf-meta", samples, plan.rate_hz, 0, truth)
        ours = SCENES * plan.length / (time.process_time() - start)
    row("TorchSig's scenes, samples a CPU second", f"{theirs:,.0f}")
    row("Ours", f"{ours:,.0f}, or {ours / theirs:.1f} times that")


if __name__ == "__main__":
    main()

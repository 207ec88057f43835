"""BATok's time and memory against length, and its fast path against eager torch."""

import tempfile
from pathlib import Path

import numpy as np
import torch
from timing import MSTFF, best_seconds, command, noise, table

from mstff.dsp.threads import CORES
from mstff.dsp.windows import as_planes
from mstff.inference.tokenizer import TOKEN_MODEL, Tokenizer
from mstff.models import file, networks

RNG = np.random.default_rng(0)


@torch.inference_mode()
def against_eager(name, model):
    """Torch gets its best number of threads, and for many signals its best batch."""
    network, tokenizer = networks.restore(model), Tokenizer(model)

    def eager(signals):
        iq, times = torch.from_numpy(as_planes(signals)), []
        for threads in {1, CORES}:
            torch.set_num_threads(threads)
            for batch in {1, max(len(iq) // 8, 1), len(iq)}:
                times.append(best_seconds(lambda n=batch: [network(x) for x in iq.split(n)], 5))
        return min(times)

    row = table(f"{name}: samples", "Signals", "Eager torch, ms", "Fast path, ms", "Ratio")
    for length in (1024, 4096, 32768):
        for count in (1, (1 << 17) // length):
            signals = noise(RNG, count * length).reshape(count, length)
            slow, fast = eager(signals), best_seconds(lambda x=signals: tokenizer(x), 20)
            row(
                f"{length:,}", count, f"{slow * 1e3:.2f}", f"{fast * 1e3:.2f}", f"{slow / fast:.1f}"
            )


def against_length(folder):
    tokenizer = Tokenizer()
    row = table("Samples", "Python, ns a sample", "Command, seconds", "Command, peak MB")
    for length in (15_000, 150_000, 1_500_000, 15_000_000):
        samples = noise(RNG, length)
        samples.tofile(path := folder / "long.cf32")
        run = command(MSTFF, "tokenize", path, "--out", folder / "t.npz", "--force", repeats=1)
        each = best_seconds(lambda x=samples: tokenizer(x), 2) / length
        row(f"{length:,}", f"{each * 1e9:.0f}", f"{run.seconds:.1f}", f"{run.megabytes:.0f}")


def main():
    against_eager(f"`{TOKEN_MODEL}`", file.load(TOKEN_MODEL))
    with tempfile.TemporaryDirectory() as folder:
        against_length(Path(folder))


if __name__ == "__main__":
    main()

"""Each feature through each interface: on a small input, a usual one, and ten times that."""

import argparse
import shutil
import tempfile
import time
from functools import cache
from pathlib import Path

import numpy as np
from gnuradio import blocks as stock
from gnuradio import gr
from timing import MSTFF, best_seconds, command, flowgraph, table

import mstff.blocks as ours
from mstff.flowgraphs.radioml import make_radioml
from mstff.formats import sigmf_files
from mstff.inference.per_window import PerWindow
from mstff.inference.scanner import Scanner
from mstff.inference.tokenizer import Tokenizer
from mstff.simulation.scenes import Plan, make_scene

RATE, SCENE_LEN = 2.4e6, 240_000
FOLDER = Path(tempfile.mkdtemp())
SEED = time.time_ns()  # so that nothing can be tuned to these inputs


@cache
def stock_scenes():
    rng = np.random.default_rng(SEED)
    return [make_scene(Plan(length=SCENE_LEN, signals=(1, 3)), rng) for _ in range(40)]


@cache
def band(seconds, name="band"):
    """A SigMF recording with 20 signals a second. Those with an F have a class of the user's."""
    scenes = [stock_scenes()[k % 40] for k in range(round(seconds * RATE / SCENE_LEN))]
    truth = [
        one._replace(start_s=one.start_s + k * SCENE_LEN / RATE, label="mine" * ("F" in one.label))
        for k, (_, notes) in enumerate(scenes)
        for one in notes
    ]
    meta = FOLDER / f"{name}-{seconds}.sigmf-meta"
    sigmf_files.write(meta, np.concatenate([samples for samples, _ in scenes]), RATE, 0.0, truth)
    return meta.with_suffix(".sigmf-data")


def run(*arguments):
    out = FOLDER / "out"
    out.mkdir()
    seconds = command(MSTFF, *(str(a).replace("OUT", str(out)) for a in arguments), repeats=1)[0]
    shutil.rmtree(out)
    return seconds


def block(path, *makers):
    return flowgraph(path, lambda: [make() for make in makers], repeats=1)[0]


def streamed(*chain):
    graph = gr.top_block()
    graph.connect(*chain)
    return best_seconds(graph.run, 1)


def source(path):
    return stock.file_source(8, str(path))


def pushed(stage, path):
    chunks = np.array_split(samples := np.fromfile(path, np.complex64), len(samples) >> 18 or 1)
    return best_seconds(lambda: [*map(stage.push, chunks), stage.retune()], 1)


def tokenized(path):
    tokenizer, samples = Tokenizer(), np.fromfile(path, np.complex64)
    return best_seconds(lambda: tokenizer(samples), 1)


def sent(runs):
    sender = ours.transmitter("all", profile="correct")
    sink = ours.dataset_sink(FOLDER / "sent.h5", runs, overwrite=True)
    return streamed(sender, ours.channel(), sink)


@cache
def windows(count):
    path = FOLDER / f"windows-{count}.h5"
    make_radioml(path, "2016.10b", count // 200)
    return path


BAND, TOKENS = (0.2, 2, 20), (0.1, 0.6, 6)
OUTPUTS = "--log", "OUT/a.csv", "--clips", "OUT/clips", "--plot", "OUT/a.png", "--annotate"
TRAIN = "--rounds", 1, "--passes", 1, "--out", "OUT/a", "--examples"
JOBS = {
    "`scan`, command": ("s", BAND, lambda n: run("scan", band(n))),
    "`scan`, block": ("s", BAND, lambda n: block(band(n), lambda: ours.scanner(RATE))),
    "`scan`, Python": ("s", BAND, lambda n: pushed(Scanner(RATE), band(n))),
    "`scan` with all outputs": ("s", BAND, lambda n: run("scan", band(n, "own"), *OUTPUTS)),
    "`scan` with filters": (
        "s",
        BAND,
        lambda n: run("scan", band(n), "--overlap", "time", "--widest"),
    ),
    "`detector`, `burst_classifier`": (
        "s",
        BAND,
        lambda n: block(band(n), lambda: ours.detector(RATE), ours.burst_classifier),
    ),
    "`classify`, command": ("s", BAND, lambda n: run("classify", band(n))),
    "`front_end`, `classifier`": (
        "s",
        BAND,
        lambda n: block(band(n), lambda: ours.front_end(RATE), ours.classifier),
    ),
    "`classify`, Python": ("s", BAND, lambda n: pushed(Scanner(RATE, strongest=True), band(n))),
    "Every window, command": ("s", TOKENS, lambda n: run("classify", band(n), "--per-window")),
    "Every window, blocks": (
        "s",
        TOKENS,
        lambda n: block(band(n), ours.iq_window, ours.classifier),
    ),
    "Every window, Python": ("s", TOKENS, lambda n: pushed(PerWindow(RATE), band(n))),
    "`tokenize`, command": ("s", TOKENS, lambda n: run("tokenize", band(n), "--out", "OUT/a.npz")),
    "`tokenize`, block": (
        "s",
        TOKENS,
        lambda n: streamed(
            source(band(n)), ours.iq_window(4096), ours.tokenizer(4096), stock.null_sink(8192)
        ),
    ),
    "`tokenize`, Python": ("s", TOKENS, lambda n: tokenized(band(n))),
    "`waterfall`": ("s", BAND, lambda n: streamed(source(band(n)), ours.waterfall(RATE))),
    "`evaluate`, recording": ("s", BAND, lambda n: run("evaluate", band(n))),
    "`teach`, two recordings": (
        "s",
        (1, 2, 20),
        lambda n: run("teach", band(n), band(n, "other"), "--out", "OUT/a"),
    ),
    "`generate scenes`": (
        "scenes",
        (1, 5, 50),
        lambda n: run("generate", "scenes", "--count", n, "--out", "OUT"),
    ),
    "`generate instructions`": (
        "scenes",
        (2, 20, 200),
        lambda n: run("generate", "instructions", "--count", n, "--out", "OUT"),
    ),
    "`generate bank`": (
        "variants",
        (2, 10, 100),
        lambda n: run("generate", "bank", "--variants", n, "--out", "OUT/a.npz"),
    ),
    "`generate radioml`": (
        "windows",
        (1100, 11_000, 110_000),
        lambda n: run("generate", "radioml", "--windows", n // 220, "--out", "OUT/a.h5"),
    ),
    "`transmitter`, `channel`, `dataset_sink`": ("runs", (2, 20, 200), sent),
    "`evaluate`, data set": (
        "windows",
        (1000, 4000, 40_000),
        lambda n: run("evaluate", windows(n), "--part", "all", "--out", "OUT/report"),
    ),
    "`train`": ("signals", (32, 128, 1280), lambda n: run("train", *TRAIN, n)),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="only the jobs that have one of these")
    words = parser.parse_args().words
    row = table("Job", "Sizes", "Small, s", "Usual, s", "Tenfold, s", "Growth")
    try:
        for name, (unit, sizes, job) in JOBS.items():
            if not words or any(word in name for word in words):
                seconds = list(map(job, sizes))
                shown = f"{' / '.join(f'{size:,}' for size in sizes)} {unit}"
                row(name, shown, *(f"{s:.2f}" for s in seconds), f"{seconds[2] / seconds[1]:.1f}")
    finally:
        shutil.rmtree(FOLDER)


if __name__ == "__main__":
    main()

"""`ask`: questions in free wording, speed, and the direct way with and without BATok."""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
from timing import MSTFF, best_seconds, command, table

from mstff.errors import InputError
from mstff.formats.logs import read_log
from mstff.inference.asker import Asker
from mstff.inference.tuning import Tuning
from mstff.language.limits import Scene
from mstff.simulation.scenes import Plan, make_scene

MEASURES = {
    "Recognition, accuracy": ("recognition", "accuracy"),
    "Recognition, says `unknown`": ("recognition", "unknown"),
    "Detection, class-aware F1": ("detection", "class_f1"),
    "Detection, F1": ("detection", "f1"),
    "Grounding, F1": ("grounding", "f1"),
    "Empty-set accuracy": ("no match", "accuracy"),
}
OUTCOMES = "right", "refused", "wrong"
SCENES, QUESTIONS = 1000, 150  # the test part has 150 scenes
QUESTION = "Which FSK signal above 433.5 MHz lasts the longest?"


def mstff(*arguments):
    return subprocess.check_output([MSTFF, *map(str, arguments)], text=True)


def questions(folder):
    """Its scenes are other than those that the shipped adapter learnt from."""
    if not (folder / "set/instructions.jsonl").exists():
        plan = "--count", SCENES, "--length", 1 << 17, "--signals", 1, 3, "--freq", "433.92M"
        mstff("generate", "scenes", *plan, "--seed", 100, "--out", folder / "scenes", "--force")
        asked = folder / "scenes", "--questions", 2
        mstff("generate", "instructions", *asked, "--out", folder / "set", "--force")
    return folder / "set"


def scores(folder, *options):
    return json.loads(mstff("evaluate", questions(folder), "--json", *options))


def cell(group, key):
    return f"{group[key]:.3f} ({group['questions']})" if group else ""


def side_by_side(title, columns):
    row = table(f"{title} (questions)", *columns)
    for name, (job, key) in MEASURES.items():
        row(name, *(cell(one.get(job), key) for one in columns.values()))


def wording(_):
    """A refusal is right only where one is wanted."""
    asker, here = Asker(), Path(__file__).with_name("questions")
    signals = asker.from_log(read_log(here / "band.csv")).signals
    scene = Scene(signals, (432.72e6, 435.12e6), (0.0, 4.0))
    named = {"all": {one.id for one in signals}, "none": set(), "refuse": None}
    row = table("Set", "Questions", "Right", "Refused", "Silently wrong")
    for name in ("held_out", "development"):
        counts = Counter()
        for line in (here / f"{name}.txt").read_text("utf-8").splitlines():
            if line.startswith("#"):
                continue
            ids, question = line.split(" | ")
            wanted, given = named[ids] if ids in named else {*map(int, ids.split())}, None
            with suppress(InputError):
                given = {one.id for one in asker.answer(question, scene).records}
            counts["right" if given == wanted else "refused" if given is None else "wrong"] += 1
            if given != wanted:
                print(f"{question!r} gave {given}, not {wanted}", file=sys.stderr)
        row(name.replace("_", " ").capitalize(), counts.total(), *(counts[k] for k in OUTCOMES))


def accuracy(folder):
    report = scores(folder, "--count", QUESTIONS)
    side_by_side("Measure", {"Measured way": report["measured"], "Direct way": report["direct"]})

    row = table("Recognition from I/Q alone", "Accuracy", "Parse rate")
    names = {"head": "BATok's own head", "tokens": "Language model", "shuffled": "Signals swapped"}
    for key, name in names.items():
        row(name, *(cell(report["signal_only"][key], part) for part in ("accuracy", "parsed")))


def comparison(folder):
    budget = "--start", "air-batok", "--rounds", 2, "--examples", 160, "--learning-rate", 2e-3
    columns = {}
    for name, modality, more in (
        ("Image only", "image", ["modality=image"]),
        ("With BATok", "both", []),
    ):
        if not (out := folder / f"{modality}.mstff").exists():
            shares = "--set", "recognition=0.65", "boxes=0.35", *more
            mstff("train", "--instructions", questions(folder), *budget, *shares, "--out", out)
        options = "--way", "direct", "--modality", modality, "--count", 60
        columns[name] = scores(folder, "--adapter", out, *options)["direct"]
    side_by_side("320 examples each", columns)


def through_the_block(path, seconds):
    import pmt
    from gnuradio import blocks, gr

    import mstff.blocks

    graph, store = gr.top_block(), blocks.message_debug()
    block = mstff.blocks.ask(2.4e6, 433.92e6, seconds)
    graph.connect(blocks.file_source(8, str(path), True), blocks.throttle(8, 2.4e6), block)
    graph.msg_connect(block, "answers", store, "store")

    def ask():
        before = store.num_messages()
        block.to_basic_block()._post(pmt.intern("questions"), pmt.intern(QUESTION))
        while store.num_messages() == before:
            time.sleep(0.01)

    graph.start()
    time.sleep(seconds + 0.5)
    best = best_seconds(ask)
    graph.stop()
    graph.wait()
    return best


def speed(folder):
    asker, rng, tuning = Asker(), np.random.default_rng(0), Tuning(2.4e6, 433.92e6)
    row = table("Seconds of 2.4 MS/s", "Python, s", "Block, s", "Command, s")
    for scenes in (1, 6, 60):
        plan = Plan(center_hz=433.92e6, length=240_000)
        samples = np.concatenate([make_scene(plan, rng)[0] for _ in range(scenes)])
        samples.tofile(path := folder / "band.cf32")
        measured = best_seconds(partial(asker.ask, QUESTION, [samples], tuning))
        whole = command(MSTFF, "ask", path, QUESTION, "--rate", "2.4M", "--freq", "433.92M")
        times = measured, through_the_block(path, scenes / 10), whole.seconds
        row(scenes / 10, *(f"{seconds:.2f}" for seconds in times))


def main():
    jobs = {job.__name__: job for job in (wording, accuracy, comparison, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=jobs)
    parser.add_argument("folder", nargs="?", type=Path, help="keeps the set and the adapters")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        jobs[args.job](args.folder or Path(scratch))


if __name__ == "__main__":
    main()

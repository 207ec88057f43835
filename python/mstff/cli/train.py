"""Train a model. The same command resumes after an interruption."""

import argparse
import ast
import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from mstff.cli import options
from mstff.errors import InputError

MAX_ROUND_SAMPLES = 1 << 24  # of a data set by default, which bounds a round's time and memory
MAX_WORKERS = 8  # each holds a round's examples


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_out(parser, "the model file to write")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--bank", type=Path, help="from `mstff generate bank`; default: a small one that ships")
    add("--data", type=Path, help="a data set, such as RadioML, in place of a bank")
    add("--instructions", type=Path, metavar="FOLDER", help="train an adapter for `ask` on these")
    add = parser.add_argument
    add("--network", choices=["mstffnet", "batok"], default="mstffnet")
    add("--preset", default="fast", help="fast (default), paper, or for batok, language")
    pairs: dict[str, Any] = {"nargs": "+", "type": _pair, "default": (), "metavar": "NAME=VALUE"}
    add("--set", dest="settings", help="change the preset, as in width=64", **pairs)
    add("--loss-weights", help="change MSTFFNet's, as in snr=0", **pairs)
    add("--rounds", type=options.count, default=20, help="each ends in a checkpoint")
    add(
        "--examples",
        type=options.count,
        help="in a round; default: 2048, or up to 2^24 samples of --data",
    )
    add("--passes", type=options.count, help="over each round's; default: 3 for a bank, else 1")
    add("--batch", type=options.count, help="in a step; default: 32, or 256 with --data")
    add("--learning-rate", type=options.positive, default=2e-3)
    add("--optimiser", choices=["muon", "paper"], default="muon", help="paper: AdamW with restarts")
    add("--no-augment", dest="augment", action="store_false", help="use --data's windows as is")
    add("--teacher", metavar="MODEL", help="also learn this model's answers on --data")
    start = "these weights, or for an adapter, this BATok; torchrun refuses the name --start"
    add("--from", "--start", dest="start", metavar="MODEL", help=start)
    add("--detected", type=_share, default=0.0, help="share cut by the detector, not by the truth")
    add("--without", nargs="+", default=(), metavar="CLASS", help="leave these classes out")
    add("--seed", type=options.seed, default=0)
    add("--device", choices=["auto", "cpu", "cuda"], default="auto")
    add("--bfloat16", action="store_true", help="faster for large networks on recent hardware")
    add("--int8", action="store_true", help="a faster CPU path for a large MSTFFNet")
    add("--threads", type=options.count, default=1, help="torch's; more seldom help small networks")
    add("--workers", type=options.seed, help="that draw examples; default: 0, or with CUDA up to 8")


def _share(text: str) -> float:
    with suppress(ValueError):
        if 0 <= float(text) <= 1:
            return float(text)
    raise argparse.ArgumentTypeError(f"{text!r} is no share: give 0 to 1")


def _pair(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"cannot read {text!r}: write it as NAME=VALUE")
    with suppress(ValueError, SyntaxError):
        return name, ast.literal_eval(value)
    return name, value


def run(args: argparse.Namespace) -> None:
    from dataclasses import fields

    from mstff.dsp.threads import CORES
    from mstff.formats import bank, datasets, instructions
    from mstff.formats.atomic import check_target
    from mstff.models import file

    check_target(args.out, args.force)
    if not args.data and (args.teacher or not args.augment):
        raise InputError("--teacher and --no-augment are for data sets: pass --data")
    if args.detected and (args.data or args.instructions):
        raise InputError("--detected is for a bank: leave it out")
    if args.int8 and (args.network != "mstffnet" or args.instructions):
        raise InputError("--int8 is for MSTFFNet: leave it out")
    data = datasets.load(args.data) if args.data else None
    waveforms = bank.load(args.bank) if args.bank else None

    import torch  # which takes seconds, so bad input is refused first

    from mstff.models import networks
    from mstff.train.air_task import AirTask
    from mstff.train.dataset_task import DatasetTask
    from mstff.train.loop import train
    from mstff.train.process_group import joined
    from mstff.train.recipe import Recipe

    torch.set_num_threads(min(args.threads, os.cpu_count() or 1))
    usual = (2048, 3, 32)
    if data:  # the paper's schedule counts whole epochs
        most = len(data) if args.optimiser == "paper" else MAX_ROUND_SAMPLES // data.window_len
        usual = (min(len(data.parts["training"]), max(most, 1)), 1, 256)
    start = file.load(args.start, adapter=None) if args.start else None
    if args.instructions:
        args.network, usual = "language", (512, 1, 8)
    given = {field.name: getattr(args, field.name) for field in fields(Recipe)}
    given |= {k: given[k] or v for k, v in zip(("examples", "passes", "batch"), usual, strict=True)}
    given |= {name: dict(given[name]) for name in ("settings", "loss_weights")}
    given["without"] = tuple(args.without)
    recipe = Recipe(**given)
    checkpoint = args.out.with_name(f"{args.out.name}.checkpoint")
    spent = [checkpoint]
    with joined(networks.device_named(args.device)) as group:
        workers = args.workers
        if workers is None:
            spare = CORES // int(os.environ.get("LOCAL_WORLD_SIZE", 1)) - 1
            workers = min(max(spare, 1), MAX_WORKERS) if group.device.type == "cuda" else 0
        if args.instructions:
            from mstff.train.language_task import LanguageTask, early_checkpoints, train_adapter

            spent += early_checkpoints(checkpoint)
            questions = instructions.load(args.instructions)
            model = train_adapter(LanguageTask(recipe, group, questions, start), checkpoint)
        elif data:
            teacher = args.teacher and file.load(args.teacher)
            model = train(DatasetTask(recipe, group, data, teacher), checkpoint, start, workers)
        else:
            waveforms = waveforms or bank.load(bank.SHIPPED)
            model = train(AirTask(recipe, group, waveforms), checkpoint, start, workers)
    if model:
        model.save(args.out)
        for path in spent:
            path.unlink(missing_ok=True)
        scores = model.card.training.get("scores")
        print(json.dumps(scores, indent=2) if scores else f"Wrote {args.out}")

"""Train a model. The same command resumes after an interruption."""

import argparse
import json
from pathlib import Path

from mstff.cli import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_out(parser, "the model file to write")
    add = parser.add_argument
    add("--network", choices=["mstffnet", "batok"], default="mstffnet")
    add("--preset", default="fast", help="fast (default), paper, or for batok, language")
    add("--bank", type=Path, help="from `mstff generate bank`; default: a small one that ships")
    add("--rounds", type=options.count, default=20, help="each ends in a checkpoint")
    add("--examples", type=options.count, default=2048, help="fresh signals in a round")
    add("--passes", type=options.count, default=3, help="over each round's signals")
    add("--batch", type=options.count, default=32, help="signals in a step")
    add("--learning-rate", type=float, default=2e-3)
    add("--without", nargs="+", default=(), metavar="CLASS", help="leave these classes out")
    add("--seed", type=options.seed, default=0)
    add("--device", choices=["auto", "cpu", "cuda"], default="auto")
    add("--threads", type=options.count, default=1, help="torch's; more seldom help small networks")


def run(args: argparse.Namespace) -> None:
    from dataclasses import fields

    import torch

    from mstff.formats import bank
    from mstff.formats.atomic import check_target
    from mstff.models.networks import device_named
    from mstff.train.loop import Recipe, train

    check_target(args.out, args.force)
    torch.set_num_threads(args.threads)
    args.without = tuple(args.without)
    recipe = Recipe(**{field.name: getattr(args, field.name) for field in fields(Recipe)})
    checkpoint = args.out.with_name(f"{args.out.name}.checkpoint")
    banks = bank.load(args.bank or bank.SHIPPED).split()
    model = train(recipe, *banks, checkpoint, device_named(args.device))
    model.save(args.out)
    checkpoint.unlink()
    print(json.dumps(model.card.training["scores"], indent=2))

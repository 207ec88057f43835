"""Add your own classes to a model, from a few captures of each."""

import argparse
import json
from pathlib import Path

from mstff.cli import options
from mstff.cli.printing import printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    sources = "a folder with one subfolder of captures a class, or annotated SigMF recordings"
    add("paths", nargs="+", type=Path, metavar="FOLDER", help=sources)
    options.add_out(parser, "the model file to write")
    add("--rate", type=options.hertz, help="of raw captures; WAV and SigMF give their own")
    add("--format", help="of raw captures; else by extension")
    add("--model", metavar="NAME_OR_PATH", help="the model to add to; default: as for scan")
    add("--seed", type=options.seed, default=0)
    options.add_json(parser)


def run(args: argparse.Namespace) -> None:
    from mstff.classification.classifier import SIGNAL_MODEL, SignalClassifier
    from mstff.formats.atomic import check_target
    from mstff.models import file
    from mstff.teaching.recordings import Reading, gather
    from mstff.teaching.teach import teach

    check_target(args.out, args.force)
    base = file.load(args.model or SIGNAL_MODEL)
    recordings = gather(args.paths, Reading(args.format, args.rate), SignalClassifier(base))
    model = teach(base, recordings, args.seed)
    model.save(args.out)
    scores = model.card.training["taught"]
    if args.json:
        print(json.dumps(scores))
        return
    print("Right on recordings that were held out, each in turn:")
    for name, one in scores["held_out"].items():
        family = model.card.taught[name]
        print(f"{one['right']:5} of {one['recordings']:<4}{printable(name)} ({family})")
    others = (
        f"{scores['shipped_taken']:.1%} of other signals and {scores['noise_taken']:.1%} of noise"
    )
    print(f"Your classes also claim {others}. Wrote {args.out}")

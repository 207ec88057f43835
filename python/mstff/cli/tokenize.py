"""Write a recording's BATok tokens."""

import argparse

from mstff.cli import options
from mstff.errors import escaped

VERSION = 1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_source(parser)
    options.add_model(parser, "air-batok")
    options.add_out(parser, "the .npz file to write")
    parser.set_defaults(rate=1.0, any_rate=True)  # tokens do not depend on it


def run(args: argparse.Namespace) -> None:
    from mstff.formats.atomic import check_target
    from mstff.formats.npz import save_arrays
    from mstff.inference.tokenizer import TOKEN_MODEL, Tokenizer, gathered

    check_target(args.out, args.force)
    tokenizer = Tokenizer(args.model or TOKEN_MODEL, args.device)
    samples = gathered(chunk for segment in options.segments(args) for chunk in segment.chunks)
    tokens = tokenizer(samples)
    save_arrays(args.out, False, tokens=tokens, samples=len(samples), version=VERSION)
    out = escaped(str(args.out))
    print(f"{len(samples):,} samples as {len(tokens)} tokens of {tokens.shape[1]} in {out}")

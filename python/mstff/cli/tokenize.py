"""Write a recording's BATok tokens."""

import argparse

from mstff.cli import options
from mstff.errors import InputError

VERSION = 1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_source(parser)
    options.add_model(parser, "air-batok")
    options.add_out(parser, "the .npz file to write")
    parser.set_defaults(rate=1.0)  # tokens do not depend on it


def run(args: argparse.Namespace) -> None:
    import numpy as np

    from mstff.formats.atomic import check_target, writing
    from mstff.inference.tokenizer import TOKEN_MODEL, Tokenizer
    from mstff.models.batok.config import MAX_LEN

    check_target(args.out, args.force)
    tokenizer = Tokenizer(args.model or TOKEN_MODEL, args.device)
    samples, length = np.empty(MAX_LEN, np.complex64), 0  # pages are taken only as they fill
    for chunk in (chunk for segment in options.segments(args) for chunk in segment.chunks):
        if length + len(chunk) > MAX_LEN:
            raise InputError(f"{args.source} is over {MAX_LEN:,} samples: tokenize it in parts")
        samples[length : length + len(chunk)] = chunk
        length += len(chunk)
    tokens = tokenizer(samples[:length])
    with writing(args.out) as file:
        np.savez(file, tokens=tokens, samples=length, version=VERSION)
    print(f"{length:,} samples as {len(tokens)} tokens of {tokens.shape[1]} in {args.out}")

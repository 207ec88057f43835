"""Find and name every signal in a wide band."""

import argparse

from mstff.cli import options
from mstff.cli.printing import print_records


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_source(parser)
    options.add_model(parser, "air-batok")
    options.add_json(parser)


def run(args: argparse.Namespace) -> None:
    from mstff.inference.classifier import SIGNAL_MODEL
    from mstff.inference.listening import listen
    from mstff.inference.scanner import Scanner

    segments = options.segments(args)
    scanner = Scanner(segments[0].rate_hz, model=args.model or SIGNAL_MODEL, device=args.device)
    if not print_records(listen(scanner, segments), args.json) and not args.json:
        print("No signals found.")

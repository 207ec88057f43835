"""Name the strongest signal in one channel."""

import argparse

from mstff.cli import options
from mstff.cli.printing import print_records
from mstff.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_source(parser)
    options.add_model(parser, "as for scan, or air with --per-window")
    options.add_json(parser)
    parser.add_argument(
        "--per-window", action="store_true", help="no front end: one record for each 128 samples"
    )


def run(args: argparse.Namespace) -> None:
    from mstff.inference.classifier import SIGNAL_MODEL, WINDOW_MODEL
    from mstff.inference.listening import Listener, listen

    segments = options.segments(args)
    rate_hz = segments[0].rate_hz
    listener: Listener
    if args.per_window:
        from mstff.inference.per_window import PerWindow

        listener = PerWindow(rate_hz, model=args.model or WINDOW_MODEL, device=args.device)
    else:
        from mstff.inference.scanner import Scanner

        listener = Scanner(rate_hz, 0, args.model or SIGNAL_MODEL, args.device, strongest=True)
    if not print_records(listen(listener, segments), args.json):
        raise InputError(f"{args.source} is shorter than one window: record for longer")

"""Name the strongest signal in one channel."""

import argparse

from mstff.cli import options
from mstff.cli.printing import print_records
from mstff.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_source(parser)
    options.add_model(parser, "as for scan, or air with --per-window")
    options.add_json(parser)
    options.add_live(parser)
    parser.add_argument(
        "--per-window", action="store_true", help="no detection: one record for each 128 samples"
    )


def run(args: argparse.Namespace) -> None:
    from mstff.api import classify_stream
    from mstff.cli.sources import opened

    with opened(args) as source:
        settings = source.tuning.rate_hz, args.model, args.device, args.per_window
        records = print_records(classify_stream(source.events, *settings), args.json)
    if not records:
        raise InputError(f"{args.source} is shorter than one window: record for longer")

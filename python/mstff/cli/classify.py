"""Name the strongest signal in one channel."""

import argparse
from typing import TYPE_CHECKING

from mstff.cli import options
from mstff.cli.printing import print_records
from mstff.errors import InputError
from mstff.records import Record

if TYPE_CHECKING:
    from mstff.inference.stage import Stage


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_source(parser)
    options.add_model(parser, "as for scan, or air with --per-window")
    options.add_json(parser)
    options.add_live(parser)
    parser.add_argument(
        "--per-window", action="store_true", help="no front end: one record for each 128 samples"
    )


def run(args: argparse.Namespace) -> None:
    from mstff.cli.sources import opened
    from mstff.inference.stage import play

    with opened(args) as source:
        records = print_records(
            play(_listener(args, source.tuning.rate_hz), source.events), args.json
        )
    if not records:
        raise InputError(f"{args.source} is shorter than one window: record for longer")


def _listener(args: argparse.Namespace, rate_hz: float) -> "Stage[Record]":
    from mstff.classification.classifier import SIGNAL_MODEL, WINDOW_MODEL

    if args.per_window:
        from mstff.inference.per_window import PerWindow

        return PerWindow(rate_hz, model=args.model or WINDOW_MODEL, device=args.device)
    from mstff.inference.scanner import Scanner

    return Scanner(rate_hz, 0, args.model or SIGNAL_MODEL, args.device, strongest=True)

"""The options that choose signals, and the `Query` that they make."""

import argparse
import math
import shlex
from typing import Any

from mstff.cli import options
from mstff.errors import InputError
from mstff.query import EVERYTHING, RANK_NAMES, Query


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """The group of filters, which `query_of` reads back."""
    span: dict[str, Any] = {"nargs": 2, "metavar": ("LOW", "HIGH")}
    group = parser.add_argument_group("filters")
    add, names = group.add_argument, {"action": "append", "default": [], "metavar": "NAME"}
    add("--class", dest="labels", help="this class; repeat it for more", **names)  # type: ignore[arg-type]
    add("--family", dest="families", help="this family; likewise", **names)  # type: ignore[arg-type]
    add("--band", type=options.edge, default=EVERYTHING, help="reaching into these Hz", **span)
    add("--time", type=float, default=EVERYTHING, help="on the air within these seconds", **span)
    add("--protocol", dest="protocols", help="this protocol; likewise", **names)  # type: ignore[arg-type]
    add("--symbol-rate", type=options.edge, default=EVERYTHING, help="in this many baud", **span)
    add("--width", type=options.edge, default=EVERYTHING, help="this many Hz wide", **span)
    add("--duration", type=float, default=EVERYTHING, help="lasting this many seconds", **span)
    add("--min-snr", type=float, default=EVERYTHING[0], metavar="DB", help="at least this strong")
    add("--min-confidence", type=float, default=0.0, metavar="P", help="at least this sure, 0 to 1")
    add("--max-snr", type=float, default=math.inf, metavar="DB", help="at most this strong")
    add("--max-confidence", type=float, default=1.0, metavar="P", help="at most this sure")
    add("--power", type=float, default=EVERYTHING, help="of this many dBFS", **span)
    add("--starts", type=float, default=EVERYTHING, help="starting within these seconds", **span)
    add("--ends", type=float, default=EVERYTHING, help="ending within these seconds", **span)
    nested: dict[str, Any] = {"action": "append", "default": [], "metavar": "'FILTERS'"}
    add("--either", nargs="+", help="passing any one of these sets of filters", **nested)
    add("--not", dest="without", help="failing these filters, as in '--family FSK'", **nested)
    add("--overlap", choices=["time", "frequency"], help="sharing this with another signal")
    ranks = group.add_mutually_exclusive_group()
    for rank in RANK_NAMES:
        note = f"only the {rank} signal"
        ranks.add_argument(f"--{rank}", dest="rank", action="store_const", const=rank, help=note)
    note = "only the signal whose centre is nearest to this"
    ranks.add_argument("--nearest", type=options.frequency, metavar="HZ", help=note)
    add("--top", type=options.count, default=1, metavar="N", help="so many signals by that rank")
    add("--skip", type=options.seed, default=0, metavar="N", help="after passing over so many")


def query_of(args: argparse.Namespace) -> Query:
    """The filters that the options ask for."""
    return Query(
        labels=tuple(args.labels),
        families=tuple(args.families),
        band_hz=tuple(args.band),
        time_s=tuple(args.time),
        overlap=args.overlap,
        rank=args.rank,
        protocols=tuple(args.protocols),
        symbol_rate_hz=tuple(args.symbol_rate),
        bandwidth_hz=tuple(args.width),
        duration_s=tuple(args.duration),
        min_snr_db=args.min_snr,
        min_confidence=args.min_confidence,
        max_snr_db=args.max_snr,
        max_confidence=args.max_confidence,
        power_dbfs=tuple(args.power),
        start_s=tuple(args.starts),
        stop_s=tuple(args.ends),
        nearest_hz=args.nearest,
        top=args.top,
        skip=args.skip,
        either=tuple(tuple(map(_nested, group)) for group in args.either),
        without=tuple(map(_nested, args.without)),
    )


def _nested(text: str) -> Query:
    add_arguments(parser := options.Parser(prog="mstff scan", add_help=False))
    try:
        words = shlex.split(text)
    except ValueError as error:
        raise InputError(f"cannot read the filters {text!r}: close their quotes") from error
    return query_of(parser.parse_args(words))

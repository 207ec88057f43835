"""Answer a question in words about a recording."""

import argparse
import atexit
import gc
import sys
from pathlib import Path

from mstff.cli import options
from mstff.cli.printing import print_records, printable
from mstff.errors import ASK_EXTRA, InputError, fix_for


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_source(parser)
    parser.add_argument("question", metavar="QUESTION", help='as in "Any FSK above 434 MHz?"')
    options.add_model(parser, "air-batok")
    options.add_json(parser)
    options.add_adapter(parser, "default: measured")
    parser.add_argument("--plot", type=Path, metavar="PNG", help="draw the answer on the waterfall")
    parser.add_argument("--force", action="store_true", help="replace that picture if it exists")


def run(args: argparse.Namespace) -> None:
    from mstff.classification.classifier import SIGNAL_MODEL
    from mstff.inference.stage import events
    from mstff.inference.tuning import Tuning
    from mstff.language.slots import check_question

    check_question(args.question)
    segments, plot = options.segments(args), None
    tuning, stream = Tuning(*segments[0][:2]), events(segments)
    if args.plot:
        from mstff.gui.plot import Plot

        plot = Plot(args.plot, tuning, args.force)
        stream = plot.watching(stream)

    # Searching torch's and transformers' objects for garbage would take a quarter of the time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    try:
        from mstff.inference.asker import ADAPTER, WAYS, Asker  # takes seconds, so it comes last
    except ModuleNotFoundError as error:
        raise InputError(fix_for(error, ASK_EXTRA)) from None
    asker = Asker(args.adapter or ADAPTER, args.model or SIGNAL_MODEL, args.device, args.backbone)
    answer = asker.ask(args.question, stream, tuning, args.way or WAYS[0])
    out = sys.stderr if args.json else sys.stdout
    print(f"{printable(answer.words)}\nQuery: {printable(answer.asked)}", file=out)
    print_records([answer.records], args.json)
    if plot:
        plot.write(answer.records)
        plot.close()

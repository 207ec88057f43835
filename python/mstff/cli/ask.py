"""Answer questions in words about a recording or a log."""

import argparse
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from mstff.cli import options
from mstff.cli.printing import print_records, printable
from mstff.errors import InputError

if TYPE_CHECKING:
    from mstff.inference.asker import Answer, Asker
    from mstff.language.limits import Scene


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_source(parser)
    note = 'as in "Any FSK above 434 MHz?"; with none, a prompt opens. SOURCE may be a log'
    # With nargs="?", argparse would refuse a question that comes after an option.
    parser.add_argument("question", metavar="[QUESTION]", help=note).required = False
    options.add_model(parser, "air-batok")
    options.add_json(parser)
    options.add_adapter(parser, "default: measured")
    parser.add_argument("--plot", type=Path, metavar="PNG", help="draw the answer on the waterfall")
    parser.add_argument("--force", action="store_true", help="replace that picture if it exists")


def run(args: argparse.Namespace) -> None:
    from mstff.classification.classifier import SIGNAL_MODEL
    from mstff.formats.logs import is_log, read_log
    from mstff.inference.asker import ADAPTER, WAYS, Asker
    from mstff.inference.stage import events
    from mstff.inference.tuning import Tuning

    logged, prompts = is_log(args.source), args.question is None
    if (logged or prompts) and (args.plot or args.way == "direct"):
        raise InputError("--plot and --way direct need a recording and a question: give both")
    if prompts and args.source == "-":
        raise InputError("standard input cannot carry samples and questions: give a QUESTION")
    if (args.adapter or args.backbone) and args.way != "direct":
        print("mstff: only --way direct uses --adapter and --backbone", file=sys.stderr)
    asker = Asker(args.adapter or ADAPTER, args.model or SIGNAL_MODEL, args.device, args.backbone)
    if logged:
        _about(asker, asker.from_log(read_log(args.source)), args)
        return
    segments, plot = options.segments(args), None
    tuning, stream = Tuning(*segments[0][:2]), events(segments)
    if prompts:
        _about(asker, asker.scan(stream, tuning), args)
        return
    if args.plot:
        from mstff.gui.plot import Plot

        plot = Plot(args.plot, tuning, args.force)
        stream = plot.watching(stream)
    answer = asker.ask(args.question, stream, tuning, args.way or WAYS[0])
    _print(answer, args.json)
    if plot:
        plot.write(answer.records)
        plot.close()


def _about(asker: "Asker", scene: "Scene", args: argparse.Namespace) -> None:
    """Answer the question, or else each that is typed. A script's refused question fails it."""
    if args.question is not None:
        _print(asker.answer(args.question, scene), args.json)
        return
    refused = 0
    for question in _typed(len(scene.signals)):
        try:
            _print(asker.answer(question, scene), args.json)
        except InputError as error:
            refused += 1
            print(f"mstff: {error}", file=sys.stderr)
    if refused and not sys.stdin.isatty():
        raise InputError(f"{refused} of the questions got no answer")


def _typed(signals: int) -> Iterator[str]:
    if terminal := sys.stdin.isatty():
        with suppress(ImportError):
            import readline  # noqa: F401  # gives input() editing and history
        print(f"Signals found: {signals}. Ask about them, or type quit.", file=sys.stderr)
    with suppress(EOFError):
        while (line := input("ask> " if terminal else "").strip()).lower() not in ("quit", "exit"):
            yield from [line] if line else []


def _print(answer: "Answer", as_json: bool) -> None:
    out = sys.stderr if as_json else sys.stdout
    print(f"{printable(answer.words)}\nQuery: {printable(answer.asked)}", file=out, flush=True)
    print_records([answer.records], as_json)

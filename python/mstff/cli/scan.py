"""Find and name every signal in a wide band."""

import argparse
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING

from mstff.cli import filters, options
from mstff.cli.printing import print_records
from mstff.errors import InputError
from mstff.records import Record

if TYPE_CHECKING:
    from mstff.cli.sources import Source
    from mstff.formats.outputs import Output


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_source(parser)
    options.add_model(parser, "air-batok")
    options.add_json(parser)
    options.add_catalogue(parser)
    options.add_detector(parser)
    options.add_sweep(options.add_live(parser))

    add = parser.add_argument_group("outputs").add_argument
    add(
        "--log", type=Path, action="append", default=[], help="add records to a .jsonl or .csv file"
    )
    add("--annotate", action="store_true", help="add them to the recording's .sigmf-meta")
    add("--clips", type=Path, metavar="FOLDER", help="keep each signal's samples, as a file")
    formats = "sigmf (default), cu8, cs8, cs16, cf32 or wav; or demodulated, fm.s16 or am.s16"
    add("--clip-format", metavar="EXTENSION", help=formats)
    add("--clip-rate", type=options.hertz, metavar="RATE", help="default: to suit each signal")
    add("--quota", type=options.size, default=1e9, help="bytes in that folder (default: 1G)")
    address = "tcp://127.0.0.1:5590"
    add("--publish", nargs="?", const=address, metavar="ADDRESS", help=f"on ZeroMQ, at {address}")
    add("--sensor", default="mstff", help="this sensor's name in what is published")
    add("--plot", type=Path, metavar="PNG", help="draw the labelled waterfall")
    add("--force", action="store_true", help="replace that picture if it exists")

    filters.add_arguments(parser)


def run(args: argparse.Namespace) -> None:
    from mstff.api import load_model, scan_stream
    from mstff.classification.classifier import SIGNAL_MODEL
    from mstff.cli.sources import opened
    from mstff.protocols.catalogue import load

    query, config = filters.query_of(args), options.detector_config(args)
    catalogue = load(args.catalogue)
    query.check_protocols(entry.name for entry in catalogue)
    if not args.clips and (args.clip_format or args.clip_rate is not None):
        raise InputError("--clip-format and --clip-rate need a folder: add --clips FOLDER")
    if query.needs_all and args.clips:
        raise InputError(
            "--clips cannot wait for the stream's end: drop it, or the filter that does"
        )
    classifier = load_model(args.model or SIGNAL_MODEL, args.device)
    query.check(classifier.names)
    with opened(args) as source, ExitStack() as stack:
        outputs = [stack.enter_context(closing(one)) for one in _outputs(args, source)]
        stream = source.events
        if args.plot:
            from mstff.gui.plot import Plot

            plot = stack.enter_context(closing(Plot(args.plot, source.tuning, args.force)))
            outputs, stream = [*outputs, plot], plot.watching(stream)
        settings = {"keep_samples": bool(args.clips), "config": config, "sheds": source.sheds}
        found = scan_stream(
            stream, source.tuning.rate_hz, classifier, catalogue=catalogue, **settings
        )
        batches = _written(query.stream(found), outputs)
        if not print_records(batches, args.json) and not args.json:
            print("No signals found.")


def _outputs(args: argparse.Namespace, source: "Source") -> Iterator["Output"]:
    """Each is imported only if it is wanted, to keep start-up short."""
    from mstff.formats.outputs.log import Log
    from mstff.formats.outputs.stamp import Origin
    from mstff.formats.sidecars import recording_at
    from mstff.formats.sources import start_time_of

    path, epoch_s = recording_at(Path(args.source)), None
    if path.is_file() and (args.log or args.clips or args.publish):
        epoch_s = start_time_of(path, args.format, args.rate)
    origin = Origin(args.source, epoch_s, source.utc_s)
    if args.annotate:
        from mstff.formats.outputs.annotations import Annotations

        if not path.is_file():
            raise InputError("only a file can be annotated: for a live source, use --log")
        yield Annotations(args.source, args.rate, args.freq, args.format)
    yield from (Log(one, origin) for one in args.log)
    if args.clips:
        from mstff.formats.outputs.clips import Clips

        yield Clips(args.clips, args.quota, args.clip_format or "sigmf", args.clip_rate, origin)
    if args.publish:
        from mstff.formats.outputs.feed import Feed

        yield Feed(args.publish, args.sensor, origin)


def _written(batches: Iterable[list[Record]], outputs: list["Output"]) -> Iterator[list[Record]]:
    for records in filter(None, batches):
        for output in outputs:
            output.write(records)
        yield records

"""Say what is here: group the transmissions of a recording, a radio or logs into emitters."""

import argparse
import json
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from mstff.cli import options
from mstff.cli.printing import printable
from mstff.errors import InputError, Stopped

if TYPE_CHECKING:
    from mstff.inference.stage import Event
    from mstff.live.scrollback import SampleScrollback
    from mstff.records import Record
    from mstff.survey.emitters import Emitter
    from mstff.survey.survey import Survey

REFRESH_S = 0.5  # of the live table
REFRESH_SHARE = 0.05  # of the time, at most, goes to it
HELD_S = 4.0  # of samples, for thumbnails: longer than a record takes to arrive
THUMBNAIL_S = 0.5  # of a long signal
MAX_THUMBNAILS = 2000  # 8 MB of the report


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_source(parser, "recordings, logs (.csv or .jsonl), - or a radio")
    options.add_model(parser, "air-batok")
    options.add_catalogue(parser)
    options.add_detector(parser)
    options.add_json(parser)
    live = options.add_live(parser)
    options.add_sweep(live)
    note = "of each source; else a radio goes on until Ctrl-C"
    live.add_argument("--stop-after", type=options.positive, metavar="SECONDS", help=note)
    add = parser.add_argument_group("outputs").add_argument
    add("--report", type=Path, metavar="HTML", help="write a page with occupancy and thumbnails")
    add("--force", action="store_true", help="replace that page if it exists")
    note = "mark what is new, and what has gone, since this log; repeat it for more"
    add("--baseline", action="append", default=[], metavar="LOG", help=note)


def run(args: argparse.Namespace) -> None:
    from mstff.formats.atomic import writing
    from mstff.formats.logs import is_log
    from mstff.survey.emitters import compared
    from mstff.survey.survey import Survey

    _check(args)
    earlier = Survey()
    for path in args.baseline:
        _read(path, earlier)
    baseline, thumbnails = earlier.emitters(), _Thumbnails()
    survey = Survey(bool(args.report), thumbnails.make if args.report else None)

    def emitters() -> list["Emitter"]:
        found = survey.emitters()
        return compared(found, baseline, survey.listened()) if args.baseline else found

    stopped: BaseException | None = None
    try:
        for number, source in enumerate(args.sources):
            if is_log(source):
                _read(source, survey)
            else:
                one = argparse.Namespace(**vars(args), source=source)
                _scan(one, survey, str(number), thumbnails, emitters)
    except Stopped as stop:  # which is how a live survey ends
        stopped = stop
    except InputError as error:  # a radio that is lost must not take the night's survey with it
        if is_log(source) or not survey.emitters():
            raise
        stopped = error
    found = emitters()
    if args.report:
        from mstff.survey.report import report

        with writing(args.report) as file:
            file.write(report(survey, found, args.sources).encode(errors="replace"))
    if args.json:
        sys.stdout.write("".join(map(_json_line, found)))
    else:
        print("\n".join(table(found)))
    if survey.dropped:
        rare = f"{survey.dropped:,} transmissions of the rarest"
        print(
            f"mstff: there are too many emitters to keep, so {rare} are left out", file=sys.stderr
        )
    if stopped:
        raise stopped


def _check(args: argparse.Namespace) -> None:
    """Refuse before any work what would otherwise fail after it."""
    from mstff.cli.sources import RADIOS
    from mstff.formats.atomic import check_target
    from mstff.formats.logs import is_log
    from mstff.formats.sidecars import recording_at

    for path in args.baseline:
        if not is_log(path):
            raise InputError(f"{path} is not a log: make one with `mstff scan --log FILE.csv`")
    files = [one for one in args.sources if one != "-" and one.partition(":")[0] not in RADIOS]
    for path in [*files, *args.baseline]:
        if not recording_at(Path(path).expanduser()).exists():
            raise InputError(f"there is no file {path}: check the path")
    if len({recording_at(Path(one)).resolve() for one in files}) < len(files):
        raise InputError("a file is named twice, and would count twice: name each once")
    if args.report:
        if args.report.suffix.lower() not in (".html", ".htm"):
            raise InputError(f"{args.report} would be a web page: end its name in .html")
        check_target(args.report, args.force)


def _read(path: str, survey: "Survey") -> None:
    from mstff.formats.logs import read_log

    for record, utc_s, _, name in read_log(path):
        survey.add(record, name, utc_s)


class _Thumbnails:
    """Makes them from the `samples` of the source that is being scanned."""

    def __init__(self) -> None:
        self.samples: SampleScrollback | None = None
        self._made = 0

    def make(self, r: "Record") -> bytes:
        from mstff.survey.images import thumbnail

        stop_s, length_s = r.start_s + r.duration_s, min(r.duration_s, THUMBNAIL_S)
        span_s = stop_s - 1.1 * length_s, stop_s + 0.1 * length_s
        if self._made >= MAX_THUMBNAILS or not (
            excerpt := self.samples and self.samples.read(*span_s)
        ):
            return b""
        self._made, (samples, tuning) = self._made + 1, excerpt
        offset_hz = r.center_hz - tuning.center_hz
        return thumbnail(samples, offset_hz / tuning.rate_hz, r.bandwidth_hz / tuning.rate_hz)


def _scan(
    args: argparse.Namespace,
    survey: "Survey",
    name: str,
    thumbnails: _Thumbnails,
    emitters: Callable[[], list["Emitter"]],
) -> None:
    from mstff.api import load_model, scan_stream
    from mstff.classification.classifier import SIGNAL_MODEL
    from mstff.cli.sources import opened
    from mstff.formats.sidecars import recording_at
    from mstff.formats.sources import start_time_of
    from mstff.inference.stage import deliver
    from mstff.inference.tuning import Change
    from mstff.live.scrollback import SampleScrollback
    from mstff.protocols.catalogue import load

    def listened(stream: Iterable["Event"]) -> Iterator["Event"]:
        tuning, seen = source.tuning, 0
        for event in stream:
            if isinstance(event, Change):
                tuning, seen = tuning.after(seen, event), 0
            elif len(event):
                if args.stop_after:
                    left = round((args.stop_after - tuning.time_s(seen)) * tuning.rate_hz)
                    if left <= 0:
                        return
                    event = event[:left]
                span_s = tuning.time_s(seen), tuning.time_s(seen + len(event))
                low_hz = tuning.center_hz - tuning.rate_hz / 2
                survey.run(name).listen(*span_s, low_hz, low_hz + tuning.rate_hz, broken=not seen)
                seen += len(event)
            if thumbnails.samples:
                deliver(thumbnails.samples, event)
            yield event

    classifier = load_model(args.model or SIGNAL_MODEL, args.device)
    catalogue = load(args.catalogue)
    with opened(args) as source, _live_table(survey, emitters, args.json) as update:
        thumbnails.samples = SampleScrollback(source.tuning, HELD_S) if args.report else None
        path = recording_at(Path(args.source))
        epoch_s = start_time_of(path, args.format, args.rate) if path.is_file() else None
        stream, rate_hz = listened(source.events), source.tuning.rate_hz
        for records in scan_stream(
            stream,
            rate_hz,
            classifier,
            catalogue=catalogue,
            config=options.detector_config(args),
            sheds=source.sheds,
        ):
            for record in records:
                utc_s = (
                    source.utc_s(record.start_s) if epoch_s is None else epoch_s + record.start_s
                )
                survey.add(record, name, utc_s)
            update()


@contextmanager
def _live_table(
    survey: "Survey", emitters: Callable[[], list["Emitter"]], quiet: bool
) -> Iterator[Callable[[], None]]:
    """On a terminal, a function that redraws the table in place when that is due."""
    if quiet or not sys.stdout.isatty():
        yield lambda: None
        return
    from rich.live import Live
    from rich.text import Text

    from mstff import units

    due = 0.0

    def update() -> None:
        nonlocal due
        if (began := time.monotonic()) < due:
            return
        found, room = emitters(), max(live.console.height - 3, 1)
        shown = sorted(
            sorted(found, key=lambda one: -one.last_s)[:room], key=lambda one: one.center_hz
        )
        some = f", of which the {len(shown)} latest are shown" if len(shown) < len(found) else ""
        status = f"{len(found):,} emitters in {units.duration(survey.length_s)}{some}. Ctrl-C ends."
        lines = [*(table(shown) if shown else ()), status]
        live.update(Text("\n".join(lines), no_wrap=True, overflow="crop"), refresh=True)
        due = began + max(REFRESH_S, (time.monotonic() - began) / REFRESH_SHARE)

    with Live(auto_refresh=False, transient=True, redirect_stdout=False) as live:
        yield update


def table(emitters: Sequence["Emitter"]) -> list[str]:
    """A header and a line for each emitter. What was not measured is a dash."""
    from mstff.survey.columns import columns_for

    columns = []
    for column in columns_for(emitters):
        cells = [column.title, *(printable(column.text(one)) or "-" for one in emitters)]
        width = max(map(len, cells))
        columns.append(
            [cell.rjust(width) if column.numeric else cell.ljust(width) for cell in cells]
        )
    return ["  ".join(cells) for cells in zip(*columns, strict=True)] or ["No signals found."]


def _json_line(emitter: "Emitter") -> str:
    fields = emitter._asdict()
    del fields["thumbnail"]
    return json.dumps(fields) + "\n"

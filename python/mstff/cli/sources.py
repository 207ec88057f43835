"""A command's SOURCE as a stream of events, which a signal ends cleanly."""

import argparse
import signal
import sys
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

from mstff.cli import options
from mstff.errors import InputError, Stopped
from mstff.formats.sources import Segment
from mstff.inference.stage import Event, Stage, events, hear
from mstff.inference.tuning import Change, Tuning
from mstff.live.backlog import Backlog
from mstff.live.sweep import Sweep, centres

RADIOS = ("soapy", "zmq", "zmq-pull")
REPORT_S = 10


class Source(NamedTuple):
    tuning: Tuning  # at the start
    events: Iterable[Event]  # a radio starts when these are first asked for


@contextmanager
def opened(args: argparse.Namespace) -> Iterator[Source]:
    """After Ctrl-C or SIGTERM the stream ends, the caller finishes, and then the command exits."""
    kind = args.source.partition(":")[0]
    sweep = getattr(args, "sweep", None)
    if kind != "soapy" and (sweep or args.gain is not None):
        raise InputError("--sweep and --gain are for a radio, such as soapy:driver=rtlsdr")
    with ExitStack() as stack:
        if kind in RADIOS:
            tuning, backlog, running = _radio(args, sweep)
        else:
            segments = options.segments(args)
            tuning, backlog = Tuning(*segments[0][:2]), Backlog(segments[0].rate_hz)
            running = _reading(segments, backlog)
        live = kind in RADIOS or args.live
        stopper = stack.enter_context(_stopping())
        stream = _reported(backlog, running, stack) if live else events(segments)
        yield Source(tuning, stopper.until_stopped(stream))
        backlog.check()
    if stopper.signal:
        raise Stopped(stopper.signal)


def _radio(args: argparse.Namespace, sweep: list[float] | None) -> tuple[Tuning, Backlog, Any]:
    from mstff.blocks.runtime.retuning import Retuning
    from mstff.flowgraphs import radio

    kind, _, address = args.source.partition(":")
    if args.rate is None and not (args.tags and kind != "soapy"):
        raise InputError(f"{args.source} does not give its sample rate: pass --rate, such as 2.4M")
    rate_hz, center_hz = 0.0 if args.rate is None else Tuning(args.rate).rate_hz, args.freq or 0.0
    if kind == "soapy":
        if (args.freq is None) == (sweep is None):
            raise InputError("tune the radio with either --freq or --sweep, as in --freq 433.92M")
        center_hz = centres(sweep[0], sweep[1], rate_hz)[0] if sweep else center_hz
        source = radio.soapy_source(address, rate_hz, center_hz, args.gain)
        rate_hz, center_hz = source.get_sample_rate(0), source.get_frequency(0)
    else:
        source = radio.zeromq_source(address, kind == "zmq-pull", args.tags)
    retuning = Retuning(rate_hz, center_hz)
    stage: Stage[Any]
    stage = backlog = Backlog(retuning.initial.rate_hz)
    backlog.retune(Change(retuning.initial.rate_hz, center_hz))
    if sweep:
        steps = centres(sweep[0], sweep[1], rate_hz)
        stage = Sweep(radio.tuner(source), steps, rate_hz, args.dwell, backlog)
    return retuning.initial, backlog, radio.playing(source, retuning, stage, backlog)


@contextmanager
def _reading(segments: list[Segment], backlog: Backlog) -> Iterator[None]:
    def read() -> None:
        try:
            for event in events(segments):
                hear(backlog, event)
        except Exception as error:
            backlog.close(error)
        backlog.close()

    threading.Thread(target=read, daemon=True).start()
    yield


def _reported(backlog: Backlog, running: Any, stack: ExitStack) -> Iterator[Event]:
    reported, due = 0, 0.0

    def report() -> None:
        nonlocal reported, due
        if backlog.skipped > reported:
            reported, due = backlog.skipped, time.monotonic() + REPORT_S
            print(f"mstff: {backlog.summary()}", file=sys.stderr)

    stack.callback(report)
    stack.enter_context(running)
    for event in backlog:
        yield event
        if time.monotonic() > due:
            report()


class _Stopper:
    """Breaks into a wait for samples, but never into the work on them. A second signal does."""

    def __init__(self) -> None:
        self.signal, self._waiting = 0, False

    def handle(self, number: int, _: object) -> None:
        again, self.signal = self.signal, number
        if again or self._waiting:
            raise KeyboardInterrupt

    def until_stopped(self, stream: Iterator[Event]) -> Iterator[Event]:
        while not self.signal:
            try:
                self._waiting = True
                event = next(stream)
                self._waiting = False
            except (StopIteration, KeyboardInterrupt):
                self._waiting = False
                return
            yield event


@contextmanager
def _stopping() -> Iterator[_Stopper]:
    stopper = _Stopper()
    before = {n: signal.signal(n, stopper.handle) for n in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield stopper
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)

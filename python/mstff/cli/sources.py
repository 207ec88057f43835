"""A command's SOURCE as a stream of events, which a signal ends cleanly."""

import argparse
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from mstff.cli import options
from mstff.errors import InputError, Stopped
from mstff.formats.sources import Segment
from mstff.inference.stage import Event, Stage, deliver, events
from mstff.inference.tuning import Change, Tuning
from mstff.live.backlog import Backlog
from mstff.live.notice import log
from mstff.live.ticks import with_ticks

if TYPE_CHECKING:
    from mstff.receivers.link import Receiver

TUNABLE = ("soapy", "rtl_tcp")
RADIOS = (*TUNABLE, "zmq", "zmq-pull")
FIRST_SAMPLES_S = 3.0  # a pipe's writer may take a second or two to start


class Source(NamedTuple):
    """An open SOURCE."""

    tuning: Tuning  # at the start
    events: Iterable[Event]  # a radio starts when these are first asked for
    utc_s: Callable[[float], float | None]  # a record's `start_s` as seconds since 1970, if known
    sheds: Callable[[int], bool]  # as `Scanner` takes it


@contextmanager
def opened(args: argparse.Namespace) -> Iterator[Source]:
    """After Ctrl-C or SIGTERM the stream ends, the caller finishes, and then the command exits."""
    kind = args.source.partition(":")[0]
    sweep = getattr(args, "sweep", None)
    if kind not in TUNABLE and (sweep or args.gain is not None or args.ppm is not None):
        raise InputError("--sweep, --gain and --ppm are for a radio, such as soapy:driver=rtlsdr")
    with ExitStack() as stack:
        if kind in RADIOS:
            tuning, backlog, running = _receiving(args, sweep, stack)
        else:
            segments = _segments(args)
            name = "standard input" if args.source == "-" else args.source
            tuning, backlog = Tuning(*segments[0][:2]), Backlog(segments[0].rate_hz, name)
            running = _reading(segments, backlog)
        live = kind in RADIOS or args.live
        stopper = stack.enter_context(_stopping())
        stream = _started(backlog, running, stack) if live else events(segments)
        if not live and (args.source == "-" or Path(args.source).is_fifo()):
            stream = with_ticks(stream)
        yield Source(tuning, stopper.until_stopped(stream), backlog.utc_s, backlog.sheds)
        backlog.check()
    if stopper.signal:
        raise Stopped(stopper.signal)


def _segments(args: argparse.Namespace) -> list[Segment]:
    """Opening a pipe waits for its first samples."""
    timer = threading.Timer(FIRST_SAMPLES_S, log.warning, ["mstff: waiting for the first samples"])
    if args.live:
        timer.start()
    try:
        return options.segments(args)
    finally:
        timer.cancel()


def _receiver(args: argparse.Namespace, sweep: list[float] | None) -> "Receiver":
    kind, _, address = args.source.partition(":")
    if args.rate is None and (kind in TUNABLE or not args.tags):
        raise InputError(f"{args.source} does not give its sample rate: pass --rate, such as 2.4M")
    rate_hz = 0.0 if args.rate is None else Tuning(args.rate).rate_hz
    if kind not in TUNABLE:
        from mstff.receivers.zeromq import ZeroMq

        return ZeroMq(address, kind == "zmq-pull", rate_hz, args.freq or 0.0)
    if (args.freq is None) == (sweep is None):
        raise InputError("tune the radio with either --freq or --sweep, as in --freq 433.92M")
    from mstff.receivers.radio import Settings

    settings = Settings(rate_hz, sum(sweep) / 2 if sweep else args.freq, args.gain, args.ppm)
    if kind == "rtl_tcp":
        from mstff.receivers.rtl_tcp import RtlTcp

        return RtlTcp(address, settings)
    _keep_stdout_for_records()
    from mstff.receivers.soapy import SoapyRadio

    return SoapyRadio(address, settings)


def _keep_stdout_for_records() -> None:
    """What a driver prints goes to standard error from now on, even as the process ends."""
    if sys.__stdout__ is sys.stdout:
        sys.stdout = os.fdopen(os.dup(1), "w")
        os.dup2(2, 1)


def _receiving(
    args: argparse.Namespace, sweep: list[float] | None, stack: ExitStack
) -> tuple[Tuning, Backlog, AbstractContextManager[None]]:
    """A radio's samples pass a gap finder, any sweep and a clipping alarm on their way."""
    from mstff.live.clock import GapFinder
    from mstff.live.sweep import Sweep, centres
    from mstff.receivers.link import Link
    from mstff.receivers.radio import ClipAlarm, Radio

    receiver = _receiver(args, sweep)
    stack.callback(receiver.close)
    receiver.open()
    rate_hz = receiver.rate_hz
    stage: Stage[Any]
    stage = backlog = Backlog(rate_hz, receiver.name)
    backlog.retune(Change(rate_hz, receiver.center_hz))
    if isinstance(receiver, Radio):
        stage = ClipAlarm(stage)
        if sweep:
            steps = centres(sweep[0], sweep[1], receiver.usable * rate_hz)
            receiver.check_frequencies(*steps)
            stage = Sweep(receiver.tune, steps, rate_hz, args.dwell, receiver.settling_s, stage)
        stage = GapFinder(rate_hz, stage, receiver.jitter_s)
    link = Link(receiver, stage, backlog, receiver.patience_s if args.wait is None else args.wait)
    return Tuning(rate_hz, receiver.center_hz), backlog, link.running()


@contextmanager
def _reading(segments: list[Segment], backlog: Backlog) -> Iterator[None]:
    def read() -> None:
        try:
            for event in events(segments):
                deliver(backlog, event)
        except Exception as error:
            backlog.close(error)
        backlog.close()

    threading.Thread(target=read, daemon=True).start()
    yield


def _started(
    backlog: Backlog, running: AbstractContextManager[None], stack: ExitStack
) -> Iterator[Event]:
    stack.callback(backlog.report, last=True)
    stack.enter_context(running)
    yield from backlog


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

"""Open a window on a recording or a radio: its waterfall, its signals, and a close look at each."""

import argparse
import os
import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING

from mstff.cli import options
from mstff.cli.grc import check_screen
from mstff.errors import Stopped

if TYPE_CHECKING:
    from mstff.inference.stage import Event
    from mstff.live.band import Band

ENDING_S = 5  # to wait for the threads once the window has closed


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_source(parser)
    options.add_model(parser, "air-batok")
    options.add_catalogue(parser)
    options.add_detector(parser)
    options.add_sweep(options.add_live(parser))
    add = parser.add_argument_group("window").add_argument
    add("--seconds", type=options.positive, default=10.0, help="on one screen (default: 10)")
    add("--fft", type=options.count, default=1024, help="the FFT's size (default: 1024)")


class _Threads:
    """Jobs behind the window. The first failure is kept as `error`."""

    def __init__(self) -> None:
        self.error: Exception | None = None
        self._threads: list[threading.Thread] = []
        self._closed = False

    def start(self, job: Callable[[], None]) -> None:
        def guarded() -> None:
            try:
                job()
            except Exception as error:
                self.error = self.error or error

        self._threads.append(threading.Thread(target=guarded, daemon=True))
        self._threads[-1].start()

    @property
    def running(self) -> bool:
        return any(thread.is_alive() for thread in self._threads)

    def until_closed(self, stream: Iterable["Event"]) -> Iterator["Event"]:
        return takewhile(lambda _: not self._closed, stream)

    def close(self) -> None:
        self._closed = True
        for thread in self._threads:
            thread.join(ENDING_S)


def run(args: argparse.Namespace) -> None:
    if not os.environ.get("QT_QPA_PLATFORM"):
        check_screen("the window")
    from PyQt5.QtWidgets import QApplication

    from mstff.api import load_model, scan_stream
    from mstff.classification.classifier import SIGNAL_MODEL
    from mstff.gui.widget import WaterfallWidget
    from mstff.live.backlog import Backlog
    from mstff.protocols.catalogue import load

    classifier, threads = load_model(args.model or SIGNAL_MODEL, args.device), _Threads()
    catalogue, config = load(args.catalogue), options.detector_config(args)
    application = QApplication.instance() or QApplication(["mstff"])
    received: list[int] = []

    def on_signal(number: int, _: object) -> None:
        received.append(number)
        application.quit()

    def scan() -> None:
        for records in scan_stream(
            threads.until_closed(stream),
            band.rate_hz,
            classifier,
            catalogue=catalogue,
            config=config,
            sheds=lambda count: isinstance(stream, Backlog) and stream.sheds(count),
        ):
            band.signals.write(records)

    def tick() -> str:
        if threads.error:
            return f"failed: {threads.error}"
        return progress() if threads.running else "the stream has ended" if band.live else ""

    with ExitStack() as stack:
        stack.callback(threads.close)
        band, stream, progress = _open(args, stack, threads)
        for number in (signal.SIGINT, signal.SIGTERM):
            stack.callback(signal.signal, number, signal.signal(number, on_signal))
        window = WaterfallWidget(band, lambda: classifier, tick)
        window.setWindowTitle(f"{args.source} – mstff view")
        window.show()
        threads.start(scan)
        application.exec_()
        window.close()
    if threads.error:
        raise threads.error
    if received:
        raise Stopped(received[0])


def _open(
    args: argparse.Namespace, stack: ExitStack, threads: _Threads
) -> tuple["Band", Iterable["Event"], Callable[[], str]]:
    """The band to show, the stream to scan, and a note on how the scan is doing."""
    from mstff.cli.sources import opened
    from mstff.formats.seekable import open_seekable
    from mstff.formats.sidecars import recording_at
    from mstff.inference.stage import deliver
    from mstff.live.backlog import Backlog
    from mstff.live.band import LiveBand, RecordedBand

    tunes = args.sweep or args.gain is not None or args.ppm is not None  # which `opened` refuses
    if recording_at(Path(args.source)).is_file() and not (args.live or tunes):
        segments = open_seekable(args.source, args.format, args.rate, args.freq)
        whole = RecordedBand(segments, args.seconds, args.fft)
        return whole, whole.events(), lambda: f"scanned {whole.played:.0%}"
    source = stack.enter_context(opened(args))
    band = LiveBand(source.tuning, args.seconds, args.fft, args.sweep and tuple(args.sweep))

    def drawn() -> Iterator["Event"]:
        for event in threads.until_closed(source.events):
            deliver(band, event)
            yield event

    if not args.live and (args.source == "-" or Path(args.source).exists()):
        return band, drawn(), str  # a pipe can wait for the scan
    backlog = Backlog(source.tuning.rate_hz)

    def draw() -> None:  # in a thread of its own, so that the picture never waits for the scan
        try:
            for event in drawn():
                deliver(backlog, event)
        finally:
            backlog.close()

    def skipped() -> str:
        return f"skipped {backlog.skipped / backlog.received:.1%}" if backlog.skipped else ""

    threads.start(draw)
    return band, backlog, skipped

"""A radio or a ZeroMQ stream, played into a backlog for the command line."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from gnuradio import gr

from mstff.blocks.runtime.retuning import Retuning
from mstff.blocks.runtime.stream_sink import StreamSink
from mstff.errors import InputError
from mstff.inference.stage import Stage
from mstff.live.backlog import Backlog


def soapy_source(arguments: str, rate_hz: float, center_hz: float, gain_db: float | None) -> Any:
    """With no gain given, the radio's automatic control is used if it has one."""
    from gnuradio import soapy

    keys = dict(part.strip().partition("=")[::2] for part in arguments.split(","))
    if not keys.get("driver"):  # without one, SoapySDR would search the network
        raise InputError("name the radio's driver, as in soapy:driver=rtlsdr")
    try:
        source = soapy.source(f"driver={keys['driver']}", "fc32", 1, arguments, "", [""], [""])
    except (RuntimeError, ValueError) as error:
        raise InputError(
            f"cannot open the radio {arguments} ({error}): plug it in, close other programs that"
            f" use it, and install soapysdr-module-{keys['driver']}"
        ) from error
    with _asking():
        source.set_sample_rate(0, rate_hz)
        source.set_frequency(0, center_hz)
        if source.has_gain_mode(0):
            source.set_gain_mode(0, gain_db is None)
        if gain_db is not None:
            source.set_gain(0, gain_db)
    return source


def tuner(source: Any) -> Callable[[float], float]:
    def tune(center_hz: float) -> float:
        with _asking():
            source.set_frequency(0, center_hz)
        return float(source.get_frequency(0))

    return tune


@contextmanager
def _asking() -> Iterator[None]:
    try:
        yield
    except (RuntimeError, ValueError) as error:
        raise InputError(f"the radio refuses a setting ({error}): choose another") from error


def zeromq_source(address: str, pull: bool, tags: bool) -> Any:
    """The other end is GNU Radio's ZMQ PUB Sink, or its PUSH Sink, of complex samples."""
    from gnuradio import zeromq

    try:
        kind = zeromq.pull_source if pull else zeromq.sub_source
        return kind(gr.sizeof_gr_complex, 1, address, 100, tags, 64)
    except RuntimeError as error:
        raise InputError(
            f"cannot connect to {address!r} ({error}): write it as tcp://127.0.0.1:5555"
        ) from error


@contextmanager
def playing(source: Any, retuning: Retuning, stage: Stage[Any], backlog: Backlog) -> Iterator[None]:
    """Run `source` into `stage`, which fills `backlog`. That is closed when the flowgraph ends."""
    flowgraph, tap = gr.top_block(), StreamSink("tap", "none", retuning, stage, lambda item: item)
    flowgraph.connect(source, tap)

    def wait() -> None:
        flowgraph.wait()
        backlog.close(tap.error)

    flowgraph.start()
    waiter = threading.Thread(target=wait, daemon=True)
    waiter.start()
    try:
        yield
    finally:
        flowgraph.stop()
        waiter.join(5)

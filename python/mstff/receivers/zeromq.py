"""Complex samples from GNU Radio's ZMQ PUB Sink or PUSH Sink, with or without a key or tags.

A message is its samples. If the sink passes tags, a header comes first, and then each tag as its
offset and three serialised PMTs: key, value and source.
"""

import math
import struct
import time
from typing import Any, NamedTuple

import numpy as np
import pmt
import zmq
from zmq.utils.monitor import recv_monitor_message

from mstff.blocks.runtime.retuning import Retuning
from mstff.dsp.types import Samples
from mstff.errors import InputError
from mstff.inference.tuning import Change
from mstff.live.notice import log
from mstff.receivers.link import LOST_S, POLL_S, Link, Lost, Receiver

MAGIC = b"\xf0\x5f\x01"  # and the version
HEADER = struct.Struct("<3sQQ")  # that, the first sample's offset, and the number of tags
OFFSET = struct.Struct("<Q")
UNTIL_TAGGED_HZ = 1e6  # stands in for the rate, under which no sample is passed on
MAX_WAITING = 64  # messages
HEARTBEAT_MS, HEARTBEAT_TIMEOUT_MS = 2000, 10_000  # to notice a host that went without a word


class Tag(NamedTuple):
    """A stream tag, whose key and value are PMTs."""

    offset: int  # in samples
    key: Any
    value: Any


class ZeroMq(Receiver):
    """Connects to `address`, with a PULL socket if `pull`. A `rate_hz` of 0 follows `rx_rate`."""

    def __init__(self, address: str, pull: bool, rate_hz: float, center_hz: float) -> None:
        self.name, self._address, self._pull = address, address, pull
        self._retuning, self._has_rate = Retuning(rate_hz, center_hz), bool(rate_hz)
        self.rate_hz, self.center_hz = rate_hz or UNTIL_TAGGED_HZ, center_hz
        self._context: zmq.Context | None = None

    def open(self) -> None:
        self._context = zmq.Context()
        self._socket = socket = self._context.socket(zmq.PULL if self._pull else zmq.SUB)
        socket.rcvhwm = MAX_WAITING
        socket.heartbeat_ivl, socket.heartbeat_timeout = HEARTBEAT_MS, HEARTBEAT_TIMEOUT_MS
        if not self._pull:
            socket.subscribe(b"")
        self._monitor = socket.get_monitor_socket(
            zmq.EVENT_HANDSHAKE_SUCCEEDED | zmq.EVENT_DISCONNECTED
        )
        try:
            socket.connect(self._address)
        except zmq.ZMQError as error:
            self.close()
            raise InputError(
                f"cannot connect to {self._address!r} ({zmq.strerror(error.errno)}): write it as"
                " tcp://127.0.0.1:5555"
            ) from error
        self._tagged: bool | None = None  # the first message tells
        self._next_offset: int | None = None

    def stream(self, link: Link) -> None:
        connected, told, rate_due_s = False, False, math.inf
        while link.active:
            if self._socket.poll(1000 * POLL_S):
                if self._tagged is None and link.idle_s < math.inf:
                    link.retune(Change(lost_s=link.idle_s))  # for as long as it was away
                self._take(self._socket.recv_multipart()[-1], link)  # a key comes ahead of it
                rate_due_s = min(rate_due_s, time.monotonic() + LOST_S * bool(self._tagged))
                if not self._has_rate and time.monotonic() >= rate_due_s:
                    raise InputError(f"{self.name} sends no rx_rate tag: pass --rate, such as 2.4M")
            elif self._monitor.poll(0):
                if recv_monitor_message(self._monitor)["event"] == zmq.EVENT_DISCONNECTED:
                    raise self._disconnected(connected or link.idle_s < math.inf)
                connected = True
            elif link.is_silent and not connected:
                raise Lost(f"nothing answers at {self.name}: start its flowgraph")
            elif link.is_silent and link.idle_s == math.inf and not told:
                log.warning("mstff: %s is connected, but has sent no samples yet", self.name)
                told = True

    def _disconnected(self, has_worked: bool) -> InputError:
        if has_worked:
            return Lost(f"the sender at {self.name} has gone: start its flowgraph again")
        kind, other = (
            ("PUSH", "PUB Sink needs zmq:") if self._pull else ("PUB", "PUSH Sink needs zmq-pull:")
        )
        return InputError(f"{self.name} is no ZMQ {kind} Sink: check the port; a {other}")

    def _take(self, message: bytes, link: Link) -> None:
        if self._tagged is None:
            self._tagged = message.startswith(MAGIC)
        try:
            offset, tags, samples = parse(message, self._tagged)
        except (ValueError, RuntimeError, struct.error) as error:
            raise InputError(
                f"{self.name} does not send complex samples: set its sink's type to complex"
            ) from error
        if self._tagged:
            if self._has_rate and (dropped := offset - (self._next_offset or offset)) > 0:
                link.retune(Change(lost_s=dropped / self.rate_hz))  # a PUB socket never waits
            self._next_offset = offset + len(samples)
        done = 0
        for tag in sorted(tags, key=lambda tag: tag.offset):
            place = max(tag.offset - offset, done)
            link.push(samples[done : place if self._has_rate else done])
            done = place
            for change in self._retuning.tagged(tag):
                self.rate_hz = change.rate_hz or self.rate_hz
                self._has_rate |= bool(change.rate_hz)
                link.retune(change)
        if self._has_rate:
            link.push(samples[done:])

    def close(self) -> None:
        if self._context:
            self._context.destroy(linger=0)


def parse(message: bytes, tagged: bool) -> tuple[int, list[Tag], Samples]:
    """The first sample's offset in the stream (0 without tags), the tags, and the samples."""
    offset, place, tags = 0, 0, []
    if tagged:
        magic, offset, count = HEADER.unpack_from(message)
        if magic != MAGIC:
            raise ValueError("no header")
        place = HEADER.size
        for _ in range(count):
            fields = [*OFFSET.unpack_from(message, place)]
            place += OFFSET.size
            for _ in range(3):
                fields.append(pmt.deserialize_str(message[place:]))
                place += len(pmt.serialize_str(fields[-1]))
            tags.append(Tag(*fields[:3]))
    return offset, tags, np.frombuffer(message, np.complex64, offset=place).copy()

"""rtl_tcp and ZeroMQ, on the loopback interface. The receivers run in this process."""

import os
import socket
import struct
import threading
import time
from argparse import ArgumentParser
from contextlib import contextmanager, suppress

import numpy as np
import pytest
import zmq
from flowgraphs import source
from gnuradio import gr, zeromq
from patient import stall_only
from processes import PATIENT, next_records, running
from signals import noise, three_bursts
from waiting import DEADLINE_S, until

from mstff.cli import options
from mstff.cli.sources import opened
from mstff.errors import InputError
from mstff.inference.scanner import Scanner
from mstff.inference.stage import play
from mstff.inference.tuning import Change
from mstff.live.ticks import TICK

R820T = b"RTL0" + struct.pack(">II", 5, 29)


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    stall_only(set_attribute=monkeypatch.setattr)
    for module in ("rtl_tcp", "zeromq", "link"):
        monkeypatch.setattr(f"mstff.receivers.{module}.LOST_S", DEADLINE_S)


@contextmanager
def receiving(*arguments):
    options.add_source(parser := ArgumentParser())
    options.add_live(parser)
    with opened(parser.parse_args(list(map(str, arguments)))) as live:
        yield (event for event in live.events if event is not TICK)


def take(events, count):
    """The events up to the one that brings so many samples."""
    taken = []
    while count > 0:
        taken.append(event := next(events))
        count -= 0 if isinstance(event, Change) else len(event)
    return taken


def samples_of(events):
    return np.concatenate([event for event in events if not isinstance(event, Change)])


@contextmanager
def rtl_tcp(*sessions, header=R820T):
    """Serves each of `sessions`, as bytes, to one client. Gives its SOURCE, and the commands."""
    commands = []

    def serve():
        with suppress(OSError), server:
            for data in sessions:
                with server.accept()[0] as client, client.makefile("rb") as file:
                    client.sendall(header + data)
                    client.shutdown(socket.SHUT_WR)
                    commands.append(list(struct.iter_unpack(">Bi", file.read())))

    server = socket.create_server(("127.0.0.1", 0))
    server.settimeout(DEADLINE_S)
    (thread := threading.Thread(target=serve)).start()
    yield f"rtl_tcp:127.0.0.1:{server.getsockname()[1]}", commands
    thread.join()


def test_rtl_tcp_is_set_up_drops_stale_samples_and_is_joined_again(caplog):
    stale = bytes([255]) * 2 * round(0.15e6 + 2**18)
    data = np.random.default_rng(0).integers(64, 192, 200_000, np.uint8)
    settings = "--rate", "1M", "--freq", "433M", "--gain", 20.7, "--ppm", -12
    with rtl_tcp(*2 * [stale + data.tobytes()]) as (name, commands):  # noqa: SIM117
        with receiving(name, *settings) as events:
            samples = samples_of(take(events, 200_000))
    np.testing.assert_allclose(samples.view(np.float32), np.tile((data - 127.5) / 128, 2))
    assert commands == 2 * [[(5, -12), (2, 1_000_000), (1, 433_000_000), (3, 1), (4, 207)]]
    assert "closed the connection; trying again" in caplog.text
    assert "clips" not in caplog.text


@pytest.mark.parametrize(
    ("more", "header", "cause"),
    [
        ("--gain 60", R820T, "0 to 49.6 dB"),
        ("--freq 2G", R820T, "24,000,000 to 1,766,000,000 Hz"),
        ("--wait 0", R820T, "gave up after 0 s"),
        ("", b"HTTP/1.1 400 Bad", "does not answer as rtl_tcp"),
    ],
)
def test_rtl_tcp_fails_with_the_cause(mstff, more, header, cause):
    with rtl_tcp(b"", header=header) as (name, _):
        status, _, errors = mstff("scan", name, "--rate", "1M", "--freq", "433M", *more.split())
    assert (status, cause in errors) == (1, True)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("rtl_tcp:127.0.0.1:{port} --rate 1M --freq 433M", "start rtl_tcp there"),
        ("rtl_tcp:127.0.0.1:{port} --rate 500k --freq 433M", "900,001 to 3,200,000 Hz"),
        ("rtl_tcp:127.0.0.1:{port} --rate 1M --freq 433M --ppm nan", "-500 to 500"),
        ("rtl_tcp:127.0.0.1:port --rate 1M --freq 433M", "write it as"),
        ("zmq:nowhere --rate 1M", "tcp://"),
        ("zmq:tcp://127.0.0.1:{port} --rate 1M --wait 0", "nothing answers"),
        ("zmq:tcp://127.0.0.1:{port} --rate 1M --ppm 3", "for a radio"),
    ],
)
def test_a_source_that_is_not_there_is_named(mstff, monkeypatch, arguments, cause):
    monkeypatch.setattr("mstff.receivers.link.LOST_S", 0.2)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        status, _, errors = mstff("scan", *arguments.format(port=closed.getsockname()[1]).split())
    assert (status, cause in errors) == (1, True)


@pytest.mark.parametrize(
    ("tagged", "flags"),
    [(False, "--rate 1M --freq 433M --tags"), (True, "--rate 1M"), (True, "--tags")],
)
def test_gnu_radios_sink_is_read_whether_or_not_it_passes_tags(tagged, flags):
    samples = np.concatenate([three_bursts(), noise(100_000)])
    sender = zeromq.push_sink(8, 1, "tcp://127.0.0.1:*", 100, tagged)
    marks = [(0, "rx_rate", 1e6), (0, "rx_freq", 433e6), (200_000, "note", {"a": [1, 2]})]
    (flowgraph := gr.top_block()).connect(source(samples, marks), sender)
    with receiving(f"zmq-pull:{sender.last_endpoint()}", *flags.split()) as events:
        flowgraph.start()
        taken = take(events, len(samples))
    flowgraph.wait()
    np.testing.assert_array_equal(samples_of(taken), samples)
    first = next(record for records in play(Scanner(1), taken) for record in records)
    assert first.center_hz == pytest.approx(433.2e6, abs=4e3)
    assert first.start_s == pytest.approx(0.03, abs=1e-3)


def test_the_command_takes_its_rate_from_a_tag():
    sender, marks = zeromq.push_sink(8, 1, "tcp://127.0.0.1:*", 100, True), [(0, "rx_rate", 5e5)]
    (flowgraph := gr.top_block()).connect(source(three_bursts(), marks), sender)
    arguments = "scan", f"zmq-pull:{sender.last_endpoint()}", "--tags", "--json"
    environment = {**os.environ, "STALL_AFTER": str(len(three_bursts()))}
    with running(*arguments, python=PATIENT, env=environment) as process:
        flowgraph.start()
        records = next_records(process, 3)
    flowgraph.wait()
    assert [r["start_s"] for r in records] == pytest.approx([0.06, 0.5, 1.0806], abs=2e-3)


@contextmanager
def publishing(*messages, address="tcp://127.0.0.1:*"):
    """Sends each message, a list of frames, once someone has subscribed."""
    with zmq.Context() as context, context.socket(zmq.XPUB) as sender:

        def send():
            if sender.poll(1000 * DEADLINE_S):
                for message in messages:
                    sender.send_multipart(message)

        sender.bind(address)
        (thread := threading.Thread(target=send)).start()
        yield sender.last_endpoint.decode()
        thread.join()


def tagged(offset, samples):
    return struct.pack("<HBQQ", 0x5FF0, 1, offset, 0) + samples.tobytes()


def test_a_key_is_passed_over_and_dropped_messages_keep_their_time():
    part = noise(1000)
    with (
        publishing([b"key", tagged(5000, part)], [b"key", tagged(9000, part)]) as address,
        receiving(f"zmq:{address}", "--rate", "1M") as events,
    ):
        _, first, gap, second = take(events, 2000)
    np.testing.assert_array_equal([first, second], [part, part])
    assert gap.lost_s == pytest.approx(0.003)


def test_a_publisher_that_dies_is_missed_and_joined_again(caplog):
    message = [noise(1000).tobytes()]
    first = publishing(message)
    with receiving(f"zmq:{(address := first.__enter__())}", "--rate", "1M") as events:
        began_s = time.monotonic()
        take(events, 1000)
        first.__exit__(None, None, None)
        until(lambda: "has gone" in caplog.text)
        with publishing(message, address=address):
            *breaks, _ = take(events, 1000)
    assert 0.5 < sum(one.lost_s for one in breaks) < time.monotonic() - began_s


@pytest.mark.parametrize(
    ("flags", "message", "cause"),
    [
        ("--tags", bytes(800), "no rx_rate tag"),
        ("--rate 1M", bytes(804), "complex samples"),
        ("--rate 1M", b"\xf0\x5f\x01" + bytes(8) + b"\xff" * 40, "complex samples"),
    ],
)
def test_a_stream_that_cannot_be_used_is_named(flags, message, cause):
    with publishing([message]) as address, pytest.raises(InputError, match=cause):  # noqa: SIM117
        with receiving(f"zmq:{address}", *flags.split()) as events:
            list(events)


def test_the_wrong_kind_of_socket_is_named(mstff):
    with zmq.Context() as context, context.socket(zmq.PUSH) as sender:
        sender.bind("tcp://127.0.0.1:*")
        status, _, errors = mstff("scan", f"zmq:{sender.last_endpoint.decode()}", "--rate", "1M")
    assert (status, "needs zmq-pull:" in errors) == (1, True)

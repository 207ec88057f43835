"""Pipes and published records; overload and slow subscribers; and being stopped."""

import csv
import json
import os
import queue
import signal
import threading
import time
from datetime import datetime
from functools import partialmethod

import numpy as np
import pmt
import pytest
import zmq
from flowgraphs import dribble, finish, records_of, source
from gnuradio import blocks, gr, zeromq
from patient import stall_only
from processes import PATIENT, next_records, running
from signals import json_lines, ook, qpsk, scene, three_bursts, tone
from waiting import DEADLINE_S, until

import mstff.blocks as ours
from mstff.inference.scanner import Scanner
from mstff.inference.tuning import Change
from mstff.live.backlog import STALL_S, Backlog
from mstff.live.clock import GapFinder
from mstff.records import Record

FAMILIES = ["PSK", "FSK", "ASK"]


def test_our_pdus_pass_through_gnu_radios_zeromq_blocks():
    sender, heard = zeromq.push_msg_sink("tcp://127.0.0.1:*"), []
    receiver, scanner = (
        zeromq.pull_msg_source(sender.last_endpoint()),
        ours.scanner(1e6, keep_samples=True),
    )
    near, far = gr.top_block(), gr.top_block()
    near.connect(source(three_bursts()), scanner)
    near.msg_connect(scanner, "records", sender, "in")
    far.msg_connect(receiver, "out", ours.record_sink(heard.append), "records")
    far.start()
    finish(near)
    until(lambda: len(heard) >= 3)
    far.stop()
    far.wait()
    assert heard == records_of(source(three_bursts()), ours.scanner(1e6, keep_samples=True))
    assert all(len(clip.samples) > 1000 for clip in heard)


@pytest.mark.parametrize("live", [[], ["--live"]])
@pytest.mark.parametrize("way", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_flushes_open_signals_and_leaves_valid_files(tmp_path, way, live):
    options = "--format", "cf32", "--rate", "1M", "--json", "--log", tmp_path / "log.csv", *live
    samples = three_bursts()[:500_000]
    samples[100_000:] += 5 * ook(400_000) * tone(400_000, 0.05)  # open when the FSK burst ends
    with running("scan", "-", *options, python=PATIENT) as process:
        process.stdin.write(samples.tobytes())
        process.stdin.flush()
        records = next_records(process, 2)
        time.sleep(0.3)  # most often, the signal then finds it waiting on the silent pipe
        process.send_signal(way)
        records += json_lines(process.stdout.read().decode())
        assert process.wait() == 128 + way
        assert not process.stderr.read()
    assert [(r["family"], r["final"]) for r in records] == [(family, True) for family in FAMILIES]
    with open(tmp_path / "log.csv", newline="") as log:
        assert [row["family"] for row in csv.DictReader(log)] == FAMILIES


def test_sensors_are_merged_and_an_absent_subscriber_blocks_nothing():
    scanner, flowgraph = ours.scanner(1e6), gr.top_block()
    feeds = [ours.json_publisher("tcp://127.0.0.1:*", name) for name in ("roof", 'a "b"')]
    flowgraph.connect(blocks.vector_source_c(three_bursts().tolist(), True), scanner)
    for feed in feeds:
        flowgraph.msg_connect(scanner, "records", feed, "records")
    flowgraph.start()
    script = os.path.join(os.path.dirname(__file__), "../../examples/merge_sensors.py")
    try:
        with running(*(feed.output.address for feed in feeds), python=[script]) as process:
            records = next_records(process, 12)
            while len({record["id"].partition("/")[0] for record in records}) < 2:
                records += next_records(process, 1)  # one subscription may take longer
    finally:
        flowgraph.stop()
        flowgraph.wait()
    assert {record["id"].partition("/")[0] for record in records} == {"roof", 'a "b"'}


def test_a_subscriber_that_never_reads_blocks_nothing():
    feed = ours.json_publisher("tcp://127.0.0.1:*").output
    with zmq.Context() as context, context.socket(zmq.SUB) as idle:
        idle.subscribe(b"")
        idle.connect(feed.address)
        record = Record(0, True, *[1.0] * 5, "", "", 1.0)
        until(lambda: feed.write([record]) or idle.poll(0))
        writer = threading.Thread(target=feed.write, args=[50_000 * [record]])
        writer.start()
        writer.join(DEADLINE_S)
        assert not writer.is_alive()
        assert json.loads(idle.recv())["sensor"] == "mstff"
    feed.close()


@pytest.mark.parametrize("seed", range(5))
def test_a_backlog_is_bounded_and_every_sample_keeps_its_time(seed):
    rng, backlog = np.random.default_rng(seed), Backlog(1e6)
    stream, clock = iter(backlog), 0

    def take():
        nonlocal clock
        event = next(stream)
        if isinstance(event, Change):
            clock += round(event.lost_s * 1e6)
        else:
            assert event[0] == clock
            clock += len(event)

    for _ in range(400):
        backlog.push(np.full(rng.integers(1, 100_000), backlog.received, complex))
        if rng.random() < 0.3:
            take()
        assert backlog.waiting < 1_200_000
        assert backlog.received == backlog.heard + backlog.skipped + backlog.waiting
    backlog.close()
    with pytest.raises(StopIteration):  # noqa: PT012
        while True:
            take()
    assert clock == backlog.received > backlog.skipped > 0


@pytest.mark.parametrize("live", [False, True])
def test_a_slow_scanner_skips_only_if_told_to(monkeypatch, caplog, live):
    push, block = Scanner.push, ours.scanner(1e6, live=live)

    def slowly(scanner, samples):
        until(lambda: not live or block.backlog.skipped > 400_000)  # a burst at least
        time.sleep(len(samples) / 4e6)
        return push(scanner, samples)

    monkeypatch.setattr(Scanner, "push", slowly)
    period = scene(300_000, (qpsk(50_000), 100_000, 0.2, 4))
    chain = blocks.vector_source_c(period.tolist(), True), blocks.head(8, 6_000_000)
    records = records_of(*chain, block)
    whole = [r for r in records if r.duration_s > 0.049]
    assert [r.start_s % 0.3 for r in whole] == pytest.approx([0.1] * len(whole), abs=1e-3)
    assert 0 < len(whole) < 20 if live else len(whole) == 20
    if live:
        assert block.backlog.heard + block.backlog.skipped == 6_000_000
        assert f"skipped {block.backlog.skipped:,} of 6,000,000" in caplog.text


@pytest.mark.parametrize("live", [False, True])
def test_rx_time_moves_the_clock_only_across_a_real_gap(monkeypatch, live):
    """A live block does not believe in seven seconds that the host's clock never saw."""
    monkeypatch.setattr(GapFinder, "__init__", partialmethod(GapFinder.__init__, now=lambda: 0.0))
    stall_only(set_attribute=monkeypatch.setattr)

    def at(offset, seconds):
        clock = pmt.make_tuple(pmt.from_uint64(int(seconds)), pmt.from_double(seconds % 1))
        return gr.python_to_tag((offset, pmt.intern("rx_time"), clock, pmt.PMT_F))

    tags = [at(0, 1.8e9 + 0.5), at(50_000, 1.8e9 + 0.55), at(200_000, 1.8e9 + 7.7)]
    records = records_of(
        blocks.vector_source_c(three_bursts().tolist(), tags=tags), ours.scanner(1e6, live=live)
    )
    gap_s = 0 if live else 7
    starts_s = [0.03, 0.25 + gap_s, 0.5403 + gap_s]
    assert [r.start_s for r in records] == pytest.approx(starts_s, abs=1e-3)


def test_a_stalled_pipe_gives_up_its_last_burst_and_later_samples_count(tmp_path):
    samples, log = scene(100_000, (qpsk(50_000), 50_000, 0.2, 4)), tmp_path / "log.jsonl"
    options = "--format", "cf32", "--rate", "1M", "--json", "--live", "--log", log
    environment = {**os.environ, "STALL_AFTER": str(len(samples))}
    with running("scan", "-", *options, python=PATIENT, env=environment) as process:
        process.stdin.write(samples.tobytes())
        process.stdin.flush()
        (first,) = next_records(process, 1)  # while the pipe is still open
        resumed_s = time.time()
        out, errors = process.communicate(samples.tobytes())
    assert (first["family"], first["final"], process.returncode) == ("PSK", True, 0)
    assert [r["start_s"] for r in json_lines(out.decode())] == pytest.approx([0.15], abs=1e-3)
    assert errors.decode().splitlines() == [
        "mstff: standard input has stopped sending, so its open signals end",
        "mstff: standard input is sending again",
    ]
    times = [datetime.fromisoformat(row["time"]).timestamp() for row in json_lines(log.read_text())]
    assert times[0] < resumed_s - STALL_S < resumed_s - 0.06 < times[1]


def test_a_live_block_publishes_its_last_signal_when_its_source_stalls(monkeypatch):
    stall_only(lambda heard: heard == 100_000, monkeypatch.setattr)
    samples, records = scene(100_001, (qpsk(50_000), 50_000, 0.2, 4)), queue.Queue()
    flowgraph, scanner = gr.top_block(), ours.scanner(1e6, live=True)
    flowgraph.connect(dribble(samples, limit=100_000), scanner)
    flowgraph.msg_connect(scanner, "records", ours.record_sink(records.put), "records")
    flowgraph.start()
    try:
        assert records.get(timeout=DEADLINE_S).family == "PSK"
    finally:
        flowgraph.stop()
        flowgraph.wait()


@pytest.mark.parametrize("live", [False, True])
def test_a_stuck_subscriber_holds_up_the_scanner_and_loses_no_record(monkeypatch, live):
    """A live scanner skips samples instead, and counts them."""
    record = Record(0, True, *[1.0] * 5, "QPSK", "PSK", 1.0)
    made, taken, release = [], [], threading.Event()
    monkeypatch.setattr(
        Scanner, "push", lambda self, x: made.extend([record] * 20) or [record] * 20
    )
    flowgraph, scanner = gr.top_block(), ours.scanner(1e6, live=live)
    sink = ours.record_sink(lambda one: release.wait(DEADLINE_S) and taken.append(one))
    flowgraph.connect(blocks.null_source(8), blocks.head(8, 20_000_000), scanner)
    flowgraph.msg_connect(scanner, "records", sink, "records")
    flowgraph.start()
    until(lambda: len(made) >= 40 and (not live or scanner.backlog.received == 20_000_000))
    time.sleep(0.5)  # for a scanner that is not held up to show it
    waiting, held = sink.nmsgs(pmt.intern("records")), len(made)
    release.set()
    finish(flowgraph, started=True)
    assert waiting <= held <= 100
    assert len(taken) == len(made)
    assert scanner.backlog.skipped > 0 if live else len(made) > 1000


def test_a_live_scanner_is_held_up_after_its_stream_has_ended_too(monkeypatch):
    record, made, release = Record(0, True, *[1.0] * 5, "QPSK", "PSK", 1.0), [], threading.Event()
    flowgraph, scanner, taken = gr.top_block(), ours.scanner(1e6, live=True), []

    def after_the_end(_, samples):
        until(lambda: scanner.detail().done())
        made.extend([record] * 20)
        return [record] * 20

    monkeypatch.setattr(Scanner, "push", after_the_end)
    sink = ours.record_sink(lambda one: release.wait(DEADLINE_S) and taken.append(one))
    flowgraph.connect(source(np.zeros(100_000), [(k, "rx_freq", k) for k in range(20)]), scanner)
    flowgraph.msg_connect(scanner, "records", sink, "records")
    flowgraph.start()
    until(lambda: len(made) >= 40)
    time.sleep(0.5)  # for a scanner that is not held up to show it
    held = len(made)
    release.set()
    finish(flowgraph, started=True)
    assert held <= 100 < len(made) == len(taken)

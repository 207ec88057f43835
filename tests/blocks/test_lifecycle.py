"""Properties of every stream block: any snippet, any gain, lock and unlock, stop and restart."""

import json
import threading
import time

import numpy as np
import pytest
import zmq
from flowgraphs import dribble, finish
from gnuradio import blocks, gr
from patient import make_room, stall_only
from signals import three_bursts
from waiting import DEADLINE_S, until

import mstff.blocks as ours
from mstff.blocks.runtime.base import Guarded, _alive
from mstff.dsp import fft
from mstff.formats import datasets
from mstff.records import Record

RATE = 1e6
SAMPLES = np.concatenate([three_bursts(), three_bursts()])
HALF = len(SAMPLES) // 2  # between two bursts


def stream_chain(flowgraph, head, *chain, vlen, kind=blocks.vector_sink_f):
    sink = kind(vlen)
    flowgraph.connect(head, *chain, sink)
    return lambda: np.reshape(sink.data(), (-1, vlen))


def record_chain(flowgraph, head, *chain, then=()):
    records, port = [], "bursts" if then else "records"
    sink = ours.record_sink(records.append)
    flowgraph.connect(head, *chain)
    for one, other in zip((chain[-1], *then), (*then, sink), strict=True):
        flowgraph.msg_connect(one, port, other, port)
        port = "records"
    return lambda: [(r.family, round(r.start_s, 2), round(r.center_hz, -4)) for r in records]


def waterfall_chain(flowgraph, head):
    flowgraph.connect(head, block := ours.waterfall(RATE))

    def rows():
        power = 10 ** (np.vstack([one.power_db for one in block.band.pictures(0, np.inf)]) / 10.0)
        return power / power.max()

    return rows


def windows(hop):
    return ours.iq_window(128, hop)


CHAINS = {
    "iq_window": lambda *a: stream_chain(*a, windows(999), vlen=128, kind=blocks.vector_sink_c),
    "classifier": lambda *a: stream_chain(*a, windows(3000), ours.classifier(), vlen=24),
    "tokenizer": lambda *a: stream_chain(*a, windows(30_000), ours.tokenizer(128), vlen=16 * 64),
    "front_end": lambda *a: record_chain(*a, ours.front_end(RATE), ours.classifier()),
    "scanner": lambda *a: record_chain(*a, ours.scanner(RATE)),
    "live scanner": lambda *a: record_chain(*a, ours.scanner(RATE, live=True)),
    "detector": lambda *a: record_chain(*a, ours.detector(RATE), then=[ours.burst_classifier()]),
    "waterfall": waterfall_chain,
}


def lock_and_unlock(flowgraph):
    flowgraph.lock()
    flowgraph.unlock()


def stop_and_restart(flowgraph):
    flowgraph.stop()
    flowgraph.wait()
    flowgraph.start()


def interrupted(flowgraph, head, interrupt, reader, is_through=lambda: True):
    """GNU Radio drops what is in its buffers at a restart, so this waits until they are empty."""
    flowgraph.start()
    until(lambda: reader.nitems_read(0) == HALF and is_through())
    interrupt(flowgraph)
    head.limit = len(SAMPLES)
    finish(flowgraph, started=True)


def assert_same(found, wanted):
    assert len(wanted)
    if isinstance(wanted, list):
        assert found == wanted
    else:
        np.testing.assert_allclose(found, wanted, atol=2e-3)


@pytest.fixture(scope="module", autouse=True)
def patient():
    """`dribble` is faster than a radio, and may pause for longer than one."""
    with pytest.MonkeyPatch.context() as patch:
        make_room(patch.setattr)
        stall_only(set_attribute=patch.setattr)
        yield


@pytest.fixture(scope="module", params=CHAINS)
def chain(request):
    """A way to build a chain, and what that gives when nothing disturbs it."""
    flowgraph = gr.top_block()
    result = CHAINS[request.param](flowgraph, dribble(SAMPLES))
    finish(flowgraph)
    return CHAINS[request.param], result()


@pytest.mark.parametrize(("seed", "gain"), [(1, 1e-12), (2, 3e9)])
def test_neither_cutting_nor_gain_matters(chain, seed, gain):
    flowgraph = gr.top_block()
    result = chain[0](flowgraph, dribble(SAMPLES * np.float32(gain), seed))
    finish(flowgraph)
    assert_same(result(), chain[1])


def test_ffts_are_not_planned_again_for_each_call_of_work(monkeypatch):
    """A scheduler's thread loses its locals after each call, and only one thread may plan."""
    planned, plan = [], fft.BatchFft
    monkeypatch.setattr(fft, "BatchFft", lambda *shape: planned.append(shape) or plan(*shape))
    flowgraph = gr.top_block()
    flowgraph.connect(dribble(SAMPLES), ours.waterfall(RATE))
    finish(flowgraph)
    assert len(planned) == len(set(planned))


@pytest.mark.parametrize("interrupt", [lock_and_unlock, stop_and_restart])
def test_an_interruption_between_signals_changes_nothing(chain, interrupt):
    flowgraph, head = gr.top_block(), dribble(SAMPLES, limit=HALF)
    made, (build, wanted) = len(_alive), chain
    result = build(flowgraph, head)
    reader = next(one for one in _alive[made:] if one.input_signature().max_streams())
    half = len(wanted) // 2 - isinstance(wanted, list)  # the third burst is still open
    is_last = not reader.output_signature().max_streams()
    interrupted(flowgraph, head, interrupt, reader, lambda: is_last or len(result()) >= half)
    assert_same(result(), wanted)


@pytest.mark.parametrize("interrupt", [lock_and_unlock, stop_and_restart])
def test_every_output_goes_on_after_an_interruption(tmp_path, interrupt):
    flowgraph, head = gr.top_block(), dribble(SAMPLES, limit=HALF)
    SAMPLES.tofile(recording := tmp_path / "a.cf32")
    sinks = [
        ours.log_sink(tmp_path / "log.jsonl"),
        ours.annotation_sink(recording, RATE),
        ours.clip_sink(tmp_path / "clips"),
        ours.json_publisher(address := f"ipc://{tmp_path}/feed"),
    ]
    flowgraph.connect(head, scanner := ours.scanner(RATE, keep_samples=True))
    for sink in sinks:
        flowgraph.msg_connect(scanner, "records", sink, "records")
    with zmq.Context() as context, context.socket(zmq.SUB) as subscriber:
        subscriber.subscribe("")
        subscriber.connect(address)
        probe = Record(-1, True, *[1.0] * 5, "", "", 1.0)
        until(lambda: sinks[-1].output.write([probe]) or subscriber.poll(0))  # it has subscribed
        interrupted(flowgraph, head, interrupt, scanner)
        published = 0
        while subscriber.poll(1000 * DEADLINE_S if published < 6 else 200):
            published += subscriber.recv_json()["id"] != probe.id
    assert [sink.error for sink in sinks] == 4 * [None]
    logged = (tmp_path / "log.jsonl").read_text().splitlines()
    annotated = json.loads((tmp_path / "a.sigmf-meta").read_text())["annotations"]
    clips = list((tmp_path / "clips").glob("*.sigmf-meta"))
    assert [len(logged), len(annotated), len(clips), published] == 4 * [6]


@pytest.mark.parametrize("halves", [False, True])
def test_a_signal_that_is_open_at_a_stop_reaches_the_outputs(tmp_path, halves):
    flowgraph, head = gr.top_block(), dribble(SAMPLES, limit=70_000)
    SAMPLES.tofile(recording := tmp_path / "a.cf32")
    first = [ours.detector(RATE), ours.burst_classifier()] if halves else [ours.scanner(RATE)]
    log, notes = ours.log_sink(tmp_path / "log.jsonl"), ours.annotation_sink(recording, RATE)
    flowgraph.connect(head, first[0])
    if halves:
        flowgraph.msg_connect(first[0], "bursts", first[1], "bursts")
    flowgraph.msg_connect(first[-1], "records", log, "records")
    flowgraph.msg_connect(log, "out", notes, "records")
    flowgraph.start()
    until(lambda: first[0].nitems_read(0) == head.limit)
    flowgraph.stop()
    flowgraph.wait()
    assert json.loads((tmp_path / "log.jsonl").read_text())["family"] == "PSK"
    assert len(json.loads((tmp_path / "a.sigmf-meta").read_text())["annotations"]) == 1


def test_a_scanner_may_join_a_running_flowgraph():
    flowgraph, head = gr.top_block(), dribble(SAMPLES, limit=HALF)
    flowgraph.connect(head, sink := blocks.null_sink(8))
    results = []

    def join(flowgraph):
        flowgraph.lock()
        results.append(record_chain(flowgraph, head, ours.scanner(RATE)))
        flowgraph.unlock()

    interrupted(flowgraph, head, join, sink)
    assert [family for family, *_ in results[0]()] == ["PSK", "FSK", "ASK"]


class gate(Guarded, gr.basic_block):
    """Passes samples and tags in pieces of random sizes, and waits at `limit`."""

    def __init__(self, seed=0, limit=np.inf, gain=1):
        gr.basic_block.__init__(self, "gate", [np.complex64], [np.complex64])
        self.rng, self.sent, self.limit, self.gain = np.random.default_rng(seed), 0, limit, gain

    def general_work(self, input_items, output_items):
        sizes = 2 ** self.rng.uniform(0, 12), len(input_items[0]), len(output_items[0])
        size = int(min(*sizes, self.limit - self.sent))
        output_items[0][:size] = input_items[0][:size] * np.float32(self.gain)
        self.consume(0, size)
        self.sent += size
        time.sleep(0 if size else 0.005)
        return size


RUN_LEN, RUNS = 2048, 40


def data_set_chain(path, before, after, snrs_db=(10, 20)):
    flowgraph = gr.top_block()
    sender = ours.transmitter("BPSK,GFSK", burst_len=RUN_LEN, profile="correct")
    sink = ours.dataset_sink(path, RUNS)
    flowgraph.connect(sender, before, ours.channel(snrs_db, RUN_LEN), after, sink)
    return flowgraph, sink


def contents(path):
    data = datasets.load(path)
    return data.take(np.arange(len(data))), np.array(data.classes)[data.labels], data.snr_db


def test_a_data_set_depends_on_neither_cutting_nor_gain(tmp_path):
    finish(data_set_chain(tmp_path / "a.h5", blocks.copy(8), blocks.copy(8))[0])
    finish(data_set_chain(tmp_path / "b.h5", gate(1, gain=1e-6), gate(2, gain=1e9))[0])
    (plain, *labels), (cut, *cut_labels) = (contents(tmp_path / f"{name}.h5") for name in "ab")
    np.testing.assert_allclose(cut, plain, atol=1e-3)
    np.testing.assert_array_equal(cut_labels, labels)


@pytest.mark.parametrize("interrupt", [lock_and_unlock, stop_and_restart])
@pytest.mark.parametrize("place", [0, 1])
@pytest.mark.parametrize("pause_s", [0, 0.2])
def test_a_data_set_stays_true_across_an_interruption(
    monkeypatch, tmp_path, interrupt, place, pause_s
):
    """GNU Radio empties its buffers then, so a run may be lost, but none is mislabelled."""
    monkeypatch.setattr(
        ours.channel, "_faded", lambda _, samples, label: samples
    )  # it ripples GFSK
    gates = [blocks.copy(8), blocks.copy(8)]
    gates[place] = held = gate(limit=5 * RUN_LEN + 700)
    flowgraph, sink = data_set_chain(tmp_path / "a.h5", *gates, snrs_db=[50, 60])
    flowgraph.start()
    until(lambda: held.sent == held.limit)
    time.sleep(pause_s)
    interrupt(flowgraph)
    held.limit = np.inf
    finish(flowgraph, started=True)
    assert sink.error is None
    windows, labels, _ = contents(tmp_path / "a.h5")
    assert len(windows) == RUNS * 15
    np.testing.assert_array_equal(np.abs(windows).std(axis=1) < 0.02, labels == "GFSK")


@pytest.mark.parametrize(("place", "step"), [(0, "_render"), (1, "_faded")])
def test_a_stop_does_not_break_the_flowgraph_within_a_block(monkeypatch, place, step):
    chain = ours.transmitter(burst_len=RUN_LEN), ours.channel(run_len=RUN_LEN)
    usual, meeting = getattr(chain[place], step), threading.Barrier(2, timeout=DEADLINE_S)

    def after_the_stop(*arguments):
        meeting.wait()
        meeting.wait()
        return usual(*arguments)

    monkeypatch.setattr(chain[place], step, after_the_stop)
    (flowgraph := gr.top_block()).connect(*chain, blocks.null_sink(8))
    flowgraph.start()
    meeting.wait()
    flowgraph.stop()
    meeting.wait()
    flowgraph.wait()
    assert [block.error for block in chain] == [None, None]

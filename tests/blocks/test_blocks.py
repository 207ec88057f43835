import gc

import numpy as np
import pmt
import pytest
from flowgraphs import finish, pdus_of, records_of, source, stream_of
from gnuradio import analog, blocks, gr
from signals import fsk, noise, ook, qpsk, scene, three_bursts, tone
from waiting import until

import mstff.blocks as ours
from mstff.classification.classifier import WindowClassifier
from mstff.errors import InputError
from mstff.inference.scanner import Scanner
from mstff.inference.tokenizer import Tokenizer

RATE = 1e6


def scanned(samples, **options):
    scanner = Scanner(RATE, 433e6, **options)
    return scanner.push(samples) + scanner.flush()


@pytest.mark.parametrize("most_items", [1, 3, 1000])
def test_gain_is_removed_however_the_stream_is_cut(most_items):
    rows = tone(5 * 128, 0.013).reshape(5, 128)
    gains = np.array([1e-25, 0.0, 0.5, np.nan, 32767.0])[:, None]
    windows, _ = stream_of(
        source((gains * rows).ravel()), ours.iq_window(), vlen=128, most_items=most_items
    )
    np.testing.assert_allclose(windows, np.where(gains > 0, rows, 0), atol=1e-6)


@pytest.mark.parametrize(("length", "hop"), [(128, 1), (128, 50), (64, 200), (32768, 32768)])
def test_windows_start_a_hop_apart_up_to_the_last_whole_one(length, hop):
    samples = np.exp(1j * np.angle(noise(length + 7 * hop + hop // 2)))
    windows, _ = stream_of(source(samples), ours.iq_window(length, hop), vlen=length, most_items=77)
    np.testing.assert_allclose(windows, [samples[k * hop :][:length] for k in range(8)], atol=1e-5)


def test_a_tag_lands_on_the_window_that_holds_its_sample():
    tags = [(at, "mark", at) for at in (0, 127, 128, 250, 256)]
    _, moved = stream_of(source(noise(512), tags), ours.iq_window(), vlen=128)
    assert moved == [(at // 128, "mark", at) for at, _, _ in tags]


def test_the_classifiers_streams_are_the_models_output():
    rows = (qpsk(300 * 128, 4) + 0.1 * noise(300 * 128)).reshape(300, 128)
    rows[5] = 0
    block, flowgraph = ours.classifier(), gr.top_block()
    sinks = blocks.vector_sink_f(len(block.classes)), blocks.vector_sink_f()
    flowgraph.connect(source(7 * rows), block, sinks[0])
    flowgraph.connect((block, 1), sinks[1])
    finish(flowgraph)
    power = np.mean(np.abs(rows) ** 2, axis=1, keepdims=True)
    _, probabilities, snr_db = WindowClassifier()(
        (rows / (power + 1e-30) ** 0.5).astype(np.complex64)
    )
    np.testing.assert_allclose(np.reshape(sinks[0].data(), (300, -1)), probabilities, atol=1e-3)
    np.testing.assert_allclose(sinks[1].data(), snr_db, atol=1e-2)
    np.testing.assert_allclose(probabilities.sum(axis=1), np.arange(300) != 5, atol=1e-5)


@pytest.mark.parametrize("most_items", [7, 100_000])
def test_evidence_is_never_pooled_across_a_retune(most_items):
    samples = np.concatenate([qpsk(5000, 4), fsk(5240, 8, 1)]) + 0.05 * noise(10_240)
    tags = [(0, "rx_freq", 1e8), (0, "rx_rate", 5e9), (5000, "rx_freq", 2e8)]
    chain = source(samples, tags), ours.iq_window(), ours.classifier(pool=1000, sample_rate=RATE)
    first, second = records_of(*chain, most_items=most_items)
    assert [(r.family, r.center_hz) for r in (first, second)] == [("PSK", 1e8), ("FSK", 2e8)]
    assert (second.start_s, second.duration_s) == pytest.approx((39 * 128 / RATE, 41 * 128 / RATE))


@pytest.mark.parametrize("most_items", [50, 100_000])
def test_front_end_and_classifier_give_the_commands_records(most_items):
    samples = three_bursts()
    chain = source(samples), ours.front_end(RATE, 433e6), ours.classifier()
    records, expected = (
        records_of(*chain, most_items=most_items),
        scanned(samples, model="air", strongest=True),
    )
    assert [r._replace(confidence=0) for r in records] == [
        r._replace(confidence=0) for r in expected
    ]
    assert [r.confidence for r in records] == pytest.approx(
        [r.confidence for r in expected], abs=2e-4
    )
    assert [r.family for r in records] == ["PSK", "FSK", "ASK"]


def test_scanner_and_its_two_halves_give_the_commands_records():
    samples = three_bursts()
    whole = records_of(source(samples), ours.scanner(RATE, 433e6), most_items=999)
    then = ours.burst_classifier(), "records"
    halves = records_of(source(samples), ours.detector(RATE, 433e6), port="bursts", then=then)
    assert whole == halves == scanned(samples)
    assert [r.family for r in whole] == ["PSK", "FSK", "ASK"]


def test_a_retune_ends_a_signal_at_the_very_sample():
    samples = scene(200_000, (qpsk(200_000), 0, 0.1, 4))
    tags = [(0, "rx_rate", RATE), (0, "rx_freq", 1e8), (77_777, "rx_freq", 2e8)]
    first, second = records_of(source(samples, tags), ours.scanner(0))
    assert (first.final, first.id, second.id) == (True, 0, 1)
    assert (first.center_hz, second.center_hz) == pytest.approx((1.001e8, 2.001e8), abs=2e3)
    assert first.start_s + first.duration_s <= 0.077777 <= second.start_s < 0.078


@pytest.mark.parametrize("way", ["front_end", "iq_window", "detector"])
def test_the_last_signal_of_a_file_always_arrives(way):
    samples = scene(20_000, (ook(15_000, 50), 5000, 0.1, 10))
    tail = ours.burst_classifier() if way == "detector" else ours.classifier(pool=1000)
    for _ in range(100):
        if way == "detector":
            records = records_of(
                source(samples), ours.detector(RATE), port="bursts", then=(tail, "records")
            )
        else:
            head = ours.front_end(RATE) if way == "front_end" else ours.iq_window()
            records = records_of(source(samples), head, tail)
        assert len(records) == 1


def test_a_foreign_burst_is_named_and_a_bad_message_is_skipped():
    samples = scene(40_000, (fsk(30_000), 5000, 0.2, 5))
    block, records = ours.burst_classifier(), []
    sink, flowgraph = ours.record_sink(records.append), gr.top_block()
    flowgraph.msg_connect(block, "records", sink, "records")
    burst = pmt.cons(
        pmt.to_pmt({"sample_rate": RATE}), pmt.init_c32vector(40_000, samples.tolist())
    )
    for message in (pmt.intern("nonsense"), burst):
        block.to_basic_block()._post(pmt.intern("bursts"), message)
    block.to_basic_block()._post(
        pmt.intern("system"), pmt.cons(pmt.intern("done"), pmt.from_long(1))
    )
    finish(flowgraph)
    assert [(r.family, round(r.center_hz, -4)) for r in records] == [("FSK", 2e5)]
    assert isinstance(block.error, InputError)


def test_blocks_outlive_their_last_reference():
    flowgraph, sink = gr.top_block(), blocks.vector_sink_f(24)
    flowgraph.connect(
        ours.transmitter("QPSK", repeat=False), ours.iq_window(), ours.classifier(), sink
    )
    gc.collect()
    finish(flowgraph)
    assert len(sink.data()) == 24 * 32768 // 128


def test_a_failure_ends_an_endless_flowgraph_and_is_reported(monkeypatch, caplog):
    monkeypatch.setattr(Scanner, "push", lambda *_: 1 / 0)
    block = ours.scanner(RATE)
    assert records_of(blocks.null_source(8), block) == []
    assert isinstance(block.error, ZeroDivisionError)
    assert "scanner failed" in caplog.text


def test_records_keep_coming_after_lock_and_unlock():
    records, flowgraph = [], gr.top_block()
    block, sink = ours.scanner(48e3, strongest=True), ours.record_sink(records.append)
    flowgraph.connect(analog.noise_source_c(analog.GR_GAUSSIAN, 1), block)
    flowgraph.msg_connect(block, "records", sink, "records")
    flowgraph.start()
    for center_hz in (1e6, 2e6, 3e6):
        flowgraph.lock()
        block.set_center_freq(center_hz)
        flowgraph.unlock()
        until(lambda hz=center_hz: any(r.center_hz == hz for r in records))
    flowgraph.stop()
    flowgraph.wait()
    assert {1e6, 2e6, 3e6} <= {r.center_hz for r in records}
    assert [r.start_s for r in records] == sorted(r.start_s for r in records)


def test_the_transmitter_sends_tagged_bursts_and_gaps():
    runs = [
        stream_of(ours.transmitter("bpsk, OFDM", 0.1, 5000, 300, False, 4), most_items=most_items)
        for most_items in (333, 100_000)
    ]
    samples, tags = runs[0][0].reshape(2, 5300), runs[0][1]
    np.testing.assert_allclose(runs[0][0], runs[1][0], atol=1e-4)
    assert [(at, value["label"]) for at, _, value in tags] == [(0, "BPSK"), (5300, "OFDM")]
    np.testing.assert_allclose(np.mean(np.abs(samples[:, :5000]) ** 2, axis=1), 1, rtol=1e-3)
    assert not samples[:, 5000:].any()


def test_both_tokenizer_blocks_give_pythons_tokens():
    rows, tokenizer = qpsk(3 * 1024).reshape(3, 1024), Tokenizer()
    tokens, _ = stream_of(
        source(9 * rows), ours.tokenizer(1024), vlen=32 * 64, kind=blocks.vector_sink_f
    )
    np.testing.assert_allclose(tokens.reshape(3, 32, 64), tokenizer(rows), atol=1e-3)

    samples = three_bursts()
    bursts = pdus_of(source(samples), ours.detector(RATE), port="bursts")
    answers = pdus_of(
        source(samples), ours.detector(RATE), port="bursts", then=(ours.burst_tokenizer(), "tokens")
    )
    for burst, answer in zip(bursts, answers, strict=True):
        fields, flat = pmt.to_python(answer)
        assert fields["center_hz"] == pmt.to_python(pmt.car(burst))["center_hz"]
        expected = tokenizer(pmt.to_python(pmt.cdr(burst)))
        np.testing.assert_allclose(
            flat.reshape(fields["tokens"], fields["width"]), expected, atol=1e-3
        )


@pytest.mark.parametrize(
    ("block", "arguments"),
    [
        (ours.iq_window, [128, 0]),
        (ours.classifier, ["absent"]),
        (ours.classifier, ["air-batok"]),
        (ours.classifier, ["air", 0]),
        (ours.front_end, [-1]),
        (ours.scanner, [float("nan")]),
        (ours.tokenizer, [100]),
        (ours.tokenizer, [1024, "air"]),
        (ours.transmitter, ["QAM3"]),
        (ours.transmitter, ["QPSK", 2]),
    ],
)
def test_bad_settings_fail_in_the_constructor(block, arguments):
    with pytest.raises(InputError):
        block(*arguments)

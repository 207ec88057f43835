"""The blocks that show results, and the one that plays recordings."""

import json
import time

import numpy as np
import pmt
import pytest
import windows  # noqa: F401  (the application)
from flowgraphs import finish, pdus_of, source, stream_of
from gnuradio import blocks, gr
from signals import noise, qpsk, three_bursts

import mstff.blocks as ours
from mstff.blocks.runtime.messages import fields_pdu, record_pdu
from mstff.errors import InputError
from mstff.records import Record

RECORD = Record(3, True, 1.0, 0.5, 433.92e6, 20e3, 12, "<i>door", "ASK", 0.9)


def test_a_recording_is_played_with_the_tuning_of_each_capture(tmp_path):
    (samples := noise(5000)).tofile(tmp_path / "a.sigmf-data")
    captures = [
        {"core:sample_start": at, "core:frequency": hz} for at, hz in [(0, 1e8), (3000, 2e8)]
    ]
    about = {"core:datatype": "cf32_le", "core:sample_rate": 1e4, "core:version": "1.0.0"}
    meta = tmp_path / "a.sigmf-meta"
    meta.write_text(json.dumps({"global": about, "captures": captures, "annotations": []}))
    played, tags = stream_of(ours.recording_source(meta, repeat=True), blocks.head(8, 7000))
    np.testing.assert_array_equal(played.ravel(), np.tile(samples, 2)[:7000])
    assert [(at, hz) for at, key, hz in tags if key == "rx_freq"] == [
        (0, 1e8),
        (3000, 2e8),
        (5000, 1e8),
    ]
    assert {hz for _, key, hz in tags if key == "rx_rate"} == {1e4}
    began = time.monotonic()
    assert len(stream_of(ours.recording_source(meta, 2e4, real_time=True))[0]) == 5000
    assert time.monotonic() - began >= 0.24


def test_a_recording_that_cannot_be_played_fails_in_the_constructor(tmp_path):
    noise(500).tofile(path := tmp_path / "a.cf32")
    for arguments, cause in [((tmp_path / "b.cu8",), "no file"), ((path,), "sample rate")]:
        with pytest.raises(InputError, match=cause):
            ours.recording_source(*arguments)


@pytest.mark.parametrize("clipped", [False, True])
def test_a_scanner_keeps_samples_only_if_a_clip_sink_follows_it(tmp_path, clipped):
    flowgraph, scanner, records = gr.top_block(), ours.scanner(1e6), []
    between, clips = ours.record_sink(records.append), ours.clip_sink(tmp_path)
    flowgraph.connect(source(three_bursts()[:150_000]), scanner)
    flowgraph.msg_connect(scanner, "records", between, "records")
    if clipped:
        flowgraph.msg_connect(between, "out", clips, "records")
    finish(flowgraph)
    assert [hasattr(record, "samples") for record in records] == [clipped]
    assert (len(list(tmp_path.glob("*.sigmf-meta"))), clips.error) == (clipped, None)


def test_the_verdict_has_the_classifiers_probabilities_by_name():
    flowgraph, classifier = gr.top_block(), ours.classifier(sample_rate=1e5)
    samples, display = qpsk(8192, sps=4) + 0.1 * noise(8192), ours.verdict_display()
    flowgraph.connect(source(samples), ours.iq_window(), classifier)
    flowgraph.msg_connect(classifier, "records", display, "records")
    finish(flowgraph)
    (widget := display.widget()).refresh()
    name, chance = widget.bars.shown[0]
    assert widget.verdict.text() == f"QPSK  {chance:.0%}"
    assert (name, len(widget.bars.shown)) == ("QPSK", 8)
    assert widget.snr.yData == pytest.approx([25], abs=6)


def test_the_verdict_of_other_records_has_each_names_share():
    display = ours.verdict_display(4)
    for label in ("NBFM", "OOK", *[RECORD.label] * 3):
        display.handle(record_pdu(RECORD._replace(label=label)))
    display.handle(pmt.intern("not a record"))
    (widget := display.widget()).refresh()
    assert widget.bars.shown == [("<i>door", 0.75), ("OOK", 0.25)]
    assert widget.verdict.text() == "<i>door  90%"


def test_the_image_is_the_bursts_tokens():
    samples = noise(100_000)
    samples[30_000:50_000] += 4 * qpsk(20_000)
    pdus = pdus_of(
        source(samples), ours.detector(1e6), port="bursts", then=(ours.burst_tokenizer(), "tokens")
    )
    display = ours.token_display()
    for pdu in pdus:
        display.handle(pdu)
    (widget := display.widget()).refresh()
    (wanted,) = (pmt.to_python(one) for one in pdus if not pmt.to_python(one)[0]["background"])
    np.testing.assert_array_equal(widget.images[0].image, wanted[1].reshape(-1, 64))
    assert widget.images[1].image is None


def test_the_printer_gives_a_table_and_keeps_text_inert(capsys):
    printer = ours.record_printer()
    for pdu in (record_pdu(RECORD), record_pdu(RECORD), fields_pdu({"sent": "\x1b[2J"})):
        printer.handle(pdu)
    header, first, second, text = capsys.readouterr().out.splitlines()
    assert (header.split()[0], first) == ("id", second)
    assert first.split()[:4] == ["3", "1.0000", "0.5000", "433,920,000"]
    assert "\x1b" not in text

"""`ask` on samples and logs. The direct way needs the real backbone, which is never downloaded."""

import io
import json
import os
import shlex
import socket

import numpy as np
import pmt
import pytest
from flowgraphs import dribble, finish
from gnuradio import blocks, gr
from processes import lacking, running
from signals import noise, qpsk, scene, three_bursts
from waiting import until

import mstff.blocks
from mstff.errors import InputError
from mstff.inference import asker as asking
from mstff.inference.tuning import Change, Tuning

TUNING = Tuning(1e6, 433e6)
DIRECT = "What is this?", "--way", "direct"


@pytest.fixture(scope="module")
def asker():
    return asking.Asker()


@pytest.fixture(scope="module")
def backbone():
    hub, name = pytest.importorskip("huggingface_hub"), "HuggingFaceTB/SmolVLM-256M-Instruct"
    if not hub.try_to_load_from_cache(name, "model.safetensors"):
        pytest.skip(f"needs `hf download {name}`")


@pytest.fixture
def capture(tmp_path):
    three_bursts().tofile(tmp_path / "capture.cf32")
    return tmp_path / "capture.cf32", "--rate", "1M", "--freq", "433M"


@pytest.mark.parametrize(
    ("question", "flags"),
    [
        ("What is on the air?", ""),
        ("Is there any FSK above 433 MHz?", "--family FSK --band 433000000 inf"),
        ("find bursts between 20 and 150ms", "--time 0.02 0.15"),
        ("Which signal lasts the longest?", "--longest"),
        ("Any LoRa?", "--class LORA"),
        ("the two widest that aren't PSK", "--top 2 --not '--family PSK' --widest"),
    ],
)
def test_an_answer_is_what_its_query_gives_in_scan(mstff, asker, capture, question, flags):
    status, out, err = mstff("ask", capture[0], question, *capture[1:], "--json")
    assert (status, err.splitlines()[1]) == (0, f"Query: scan {flags}".strip())
    scanned = mstff("scan", *capture, *shlex.split(flags), "--json")[1]
    assert sorted(out.splitlines()) == sorted(scanned.splitlines())


def test_the_answer_comes_in_words_and_on_the_waterfall(mstff, asker, capture, tmp_path):
    out = mstff("ask", capture[0], "Find PSK", *capture[1:], "--plot", tmp_path / "a.png")[1]
    words, query = out.splitlines()[:2]
    assert (words[:26], query) == ("1 of 3 signals matches (PS", "Query: scan --family PSK")
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    "question",
    ["Who is the president?", "Find radar", "wide signals", "after 5"],
)
def test_what_has_no_query_gets_no_guess(mstff, asker, capture, question):
    status, out, err = mstff("ask", *capture, question)
    assert (status, out) == (1, "")
    assert err.startswith("mstff: cannot answer")


@pytest.mark.parametrize("way", asking.WAYS)
def test_both_ways_name_a_lone_signal(asker, way, request):
    if way == "direct":
        request.getfixturevalue("backbone")
    samples = qpsk(60_000, 8) + 0.05 * noise(60_000)
    answer = asker.ask("What modulation is this?", [samples], TUNING, way)
    assert answer.words == "This is QPSK."
    assert answer.records[0].center_hz == pytest.approx(433e6, abs=1e4)


def test_the_shipped_adapter_is_never_asked_to_search(asker):
    with pytest.raises(InputError, match="ask-smolvlm picks the wrong signals"):
        asker.ask("Find the widest signal.", [three_bursts()], TUNING, "direct")


def test_the_shipped_adapter_writes_each_signals_box_and_no_name(asker, backbone):
    samples = scene(100_000, (qpsk(40_000), 10_000, 0.2, 3), (qpsk(30_000, 8), 60_000, -0.25, 4))
    records = asker.ask("List all signals.", [samples], TUNING, "direct").records
    times, bands = ([one[k : k + 2] for one in records] for k in (2, 4))
    np.testing.assert_allclose(times, [(0.01, 0.04), (0.06, 0.03)], atol=0.004)
    np.testing.assert_allclose(bands, [(433.2e6, 73e3), (432.75e6, 146e3)], atol=20e3)
    assert [one.family for one in records] == ["UNKNOWN", "UNKNOWN"]


def test_a_prompt_scans_once_and_goes_on_after_a_refusal(mstff, capture, monkeypatch):
    scans, scan = [], asking.Asker.scan
    monkeypatch.setattr(asking.Asker, "scan", lambda *given: scans.append(1) or scan(*given))
    monkeypatch.setattr("sys.stdin", io.StringIO("any psk\n\nwho is it\nfsk?\nquit\nook\n"))
    status, out, err = mstff("ask", *capture, "--json")
    assert [json.loads(line)["family"] for line in out.splitlines()] == ["PSK", "FSK"]
    assert (status, scans, "cannot answer 'who'" in err) == (1, [1], True)


def test_a_log_answers_as_its_recording_does_and_keeps_its_runs_apart(mstff, capture, tmp_path):
    log, question = tmp_path / "log.jsonl", "How long is the widest signal?"
    mstff("scan", *capture, "--log", log)
    assert mstff("ask", log, question) == mstff("ask", capture[0], question, *capture[1:])
    mstff("scan", *capture, "--log", log)
    assert mstff("ask", log, "how many FSK")[1].startswith("2 of 6 signals")


def test_boxes_that_the_model_writes_come_in_seconds_and_hertz(asker, backbone, monkeypatch):
    from mstff.models.language.network import Reply

    replies = [
        [Reply("<c>2FSK,new</c><b>[[420,710,480,790],[0,0,9,9]]</b>", 0.5)],
        [Reply("<b>", 0)],
    ]
    monkeypatch.setattr(asker.direct, "write", lambda *_: replies.pop(0))
    monkeypatch.setattr(asking, "ADAPTER", "another")
    fsk, other = asker.ask("List all signals.", [three_bursts()], TUNING, "direct").records
    assert fsk[2:6] == pytest.approx((0.252, 0.036, 432.75e6, 8e4), abs=1e-3)
    assert (fsk.snr_db, fsk.family) == (pytest.approx(22.85, abs=1.5), "FSK")
    assert (other.label, other.snr_db < 0) == ("unknown", True)
    with pytest.raises(InputError, match="malformed"):
        asker.ask("List all signals.", [three_bursts()], TUNING, "direct")
    with pytest.raises(InputError, match="one tuning"):
        asker.ask("List all signals.", [noise(999), Change(2e6), noise(999)], TUNING, "direct")


@pytest.mark.parametrize(("seed", "gain"), [(0, 1), (1, 1e-9)])
def test_the_block_answers_on_the_latest_samples(asker, seed, gain):
    bursts = three_bursts()
    head = dribble(np.tile(bursts, 3) * np.float32(gain), seed, limit=len(bursts))
    block, store, graph = mstff.blocks.ask(1e6, 433e6, 0.6), blocks.message_debug(), gr.top_block()
    graph.connect(head, block)
    graph.msg_connect(block, "answers", store, "store")
    graph.start()
    until(lambda: block.nitems_read(0) == len(bursts))
    graph.lock()
    graph.unlock()
    head.limit *= 2
    until(lambda: block._recent.take()[1].start_s == pytest.approx(head.limit / 1e6 - 0.6))
    text = b"Tell me a joke"
    pdu = pmt.cons(pmt.PMT_NIL, pmt.init_u8vector(len(text), list(text)))
    for message in (pmt.intern("Find the PSK signals"), pmt.from_long(3), pdu):
        block.to_basic_block()._post(pmt.intern("questions"), message)
    until(store.num_messages)
    head.samples = head.samples[: head.limit]  # the stream ends while a question is open
    finish(graph, started=True)
    found, refused = (pmt.to_python(pmt.car(store.get_message(k))) for k in range(2))
    (alone,) = asker.ask("Find the PSK signals", [bursts], TUNING).records
    (signal,) = found["signals"]
    assert signal["start_s"] == pytest.approx(alone.start_s + 0.6, abs=1e-3)
    assert (found["query"], refused["answer"][:13]) == ("scan --family PSK", "cannot answer")


def test_only_the_direct_way_needs_the_extra_and_it_says_what_to_install(capture):
    python = lacking("torch", "peft", "transformers")
    with running("ask", capture[0], *DIRECT, *capture[1:], python=python) as process:
        (line,) = process.communicate()[1].decode().splitlines()
    assert "pip install '.[ask]'" in line
    with running("ask", capture[0], "Any FSK?", *capture[1:], "--json", python=python) as process:
        assert json.loads(process.communicate()[0].splitlines()[0])["family"]


def test_without_the_backbone_and_a_network_it_says_what_to_fetch(capture, tmp_path):
    pytest.importorskip("peft")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        hub_address = f"http://127.0.0.1:{closed.getsockname()[1]}"
        own = {k: v for k, v in os.environ.items() if "HF_" not in k and "proxy" not in k.lower()}
        environment = {**own, "HF_HOME": tmp_path, "HF_ENDPOINT": hub_address}
        with running("ask", capture[0], *DIRECT, *capture[1:], env=environment) as process:
            (line,) = process.communicate()[1].decode().splitlines()
    assert (process.returncode, "hf download HuggingFaceTB/SmolVLM" in line) == (1, True)

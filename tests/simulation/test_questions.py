import shlex

import numpy as np
import pytest
from signals import three_bursts

from mstff.classes import MODULATIONS
from mstff.errors import InputError
from mstff.formats import instructions, sigmf_files
from mstff.language import boxes
from mstff.language.boxes import Frame, Written
from mstff.language.limits import Scene
from mstff.language.requests import request_of
from mstff.language.words import Vocabulary

Image = pytest.importorskip("PIL.Image")

from mstff.simulation.questions import TERMS, Writer, draw_query  # noqa: E402

FRAME = Frame(0, 0.15, 2430e6, 2480e6)


@pytest.mark.parametrize("held_out", [False, True])
def test_wordings_lead_back_to_their_exact_queries(held_out):
    rng, vocabulary = np.random.default_rng(held_out), Vocabulary(MODULATIONS)
    writer, refused = Writer(held_out, rng), 0
    scene = Scene([], FRAME[2:], FRAME[:2])
    for kind in [*TERMS] * 60:
        exact = draw_query(kind, FRAME, [], MODULATIONS, rng)
        question = writer.write(exact)
        try:
            query = request_of(vocabulary.read(question), scene).query
        except InputError:
            refused += 1
            continue
        assert (query.overlap, query.rank) == (exact.query.overlap, exact.query.rank), question
        if not {"at"} & {bound.roles for bound in exact.bounds}:
            given, wanted = (
                (*one.band_hz, max(one.time_s[0], 0), one.time_s[1]) for one in (query, exact.query)
            )
            assert given == pytest.approx(wanted), question
    assert refused <= 18


def test_held_out_phrasings_are_never_trained_on():
    rng = np.random.default_rng(0)
    seen, unseen = (
        {Writer(held, rng).write("recognition").lower().strip("?.") for _ in range(600)}
        for held in (False, True)
    )
    assert (len(seen), len(unseen), seen & unseen) == (30, 5, set())


def test_boxes_follow_the_papers_coordinates():
    assert FRAME.box((0.082, 0.15), (2437e6, 2477e6)) == (547, 60, 1000, 860)
    assert FRAME.box((-1, 0.075), (2455.01e6, 2455.01e6)) == (0, 499, 500, 500)
    time_s, band_hz = FRAME.spans((500, 60, 1000, 860))
    assert (*time_s, *band_hz) == pytest.approx((0.075, 0.15, 2437e6, 2477e6))


def test_answers_are_read_as_they_are_written():
    answer = Written(["QPSK", "AM-SSB"], [(0, 1, 2, 3), (4, 5, 999, 1000)])
    assert boxes.read("detection", boxes.write("detection", answer)) == answer
    assert boxes.write("grounding", Written([], [])) == "<b>[]</b>"
    broken = (
        "<b>[[1,2,3]]</b>",
        "<b>[[5,2,3,4]]</b>",
        "<b>[[1,2,3,1001]]</b>",
        "<b>[[01,2,3,4]]</b>",
    )
    assert not any(boxes.read("grounding", text) for text in broken)
    assert not boxes.read("detection", "<c>OOK,OOK</c><b>[[1,2,3,4]]</b>")


def test_a_set_is_split_by_recording_and_its_images_show_its_boxes(mstff, tmp_path):
    for name in "ab":
        assert mstff("generate", "instructions", "--out", tmp_path / name, "--count", 6)[0] == 0
    data = instructions.load(tmp_path / "a")
    assert data.items == instructions.load(tmp_path / "b").items
    assert len({(item.recording, item.part) for item in data.items}) == 24
    assert {item.part for item in data.items} == {"training", "validation", "test"}
    assert {item.modality for item in data.items} == {"both", "signal", "image"}
    for item in (item for item in data.items if item.job == "detection"):
        image = np.asarray(Image.open(data.folder / item.image))
        for box in boxes.read("detection", item.answer).boxes:
            x1, y1, x2, y2 = (k * 256 // 1000 for k in box)
            assert image[y1 : y2 + 1, x1 : x2 + 1].mean() > 20 + np.median(image)
    assert "exists" in mstff("generate", "instructions", "--out", tmp_path / "a")[2]
    index = data.folder / "instructions.jsonl"
    index.write_bytes(b"".join(index.read_bytes().splitlines(True)[:-1]))
    with pytest.raises(InputError, match="of its 114 items"):
        instructions.load(data.folder)


def test_any_annotated_recording_gives_questions_whose_queries_scan_runs(mstff, tmp_path):
    meta = tmp_path / "mine.sigmf-meta"
    notes = [
        sigmf_files.Annotation(0.0, 0.1, -2e5, -1e5, "16qam"),
        sigmf_files.Annotation(0.2, 0.2, 1e5, 2e5, "door bell"),
    ]
    sigmf_files.write(meta, three_bursts(), 1e6, 0.0, notes)
    assert mstff("generate", "instructions", meta, "--out", tmp_path / "set")[0] == 0
    items = instructions.load(tmp_path / "set").items
    assert boxes.read("detection", items[0].answer).labels == ["QAM16", "door bell"]
    for item in items:
        if "door" not in item.query:
            assert mstff("scan", meta, *shlex.split(item.query))[0] == 0, item.query


def test_a_bad_recording_leaves_an_earlier_set_whole(mstff, tmp_path):
    out, good, bad = tmp_path / "set", tmp_path / "a.sigmf-meta", tmp_path / "b.sigmf-meta"
    assert mstff("generate", "instructions", "--count", 1, "--out", out)[0] == 0
    sigmf_files.write(good, three_bursts(), 1e6, 0.0, [])
    bad.write_text("{")
    before = {path: path.is_file() and path.read_bytes() for path in out.rglob("*")}
    assert mstff("generate", "instructions", good, bad, "--out", out, "--force")[0] == 1
    assert {path: path.is_file() and path.read_bytes() for path in out.rglob("*")} == before

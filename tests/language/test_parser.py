"""Questions in free wording, about a band whose records are known."""

import math
import random
from pathlib import Path

import pytest

from mstff.classes import FAMILIES
from mstff.errors import InputError
from mstff.formats.logs import read_log
from mstff.language.limits import Scene
from mstff.language.requests import request_of
from mstff.language.sentences import sentence
from mstff.language.words import Vocabulary
from mstff.protocols.catalogue import built_in

QUESTIONS = Path(__file__).parents[2] / "benchmarks/questions"
SIGNALS = [entry.record for entry in read_log(QUESTIONS / "band.csv")]
SCENE = Scene(SIGNALS, (432.72e6, 435.12e6), (0, 4))
VOCABULARY = Vocabulary(FAMILIES, [entry.name for entry in built_in()])
CASES = [
    line.split(" | ")
    for line in (QUESTIONS / "development.txt").read_text("utf-8").splitlines()
    if not line.startswith("#")
]


def read(question, scene=SCENE):
    return request_of(VOCABULARY.read(question), scene)


def said(question):
    request = read(question)
    return sentence(request, request.query.among(SIGNALS), SCENE)


def test_each_question_gets_its_signals_or_its_refusal():
    named = {"all": {one.id for one in SIGNALS}, "none": set()}
    for ids, question in CASES:
        if ids == "refuse":
            with pytest.raises(InputError, match="cannot answer"):
                read(question)
        elif (request := read(question)).job != "recognition":
            wanted = named[ids] if ids in named else {*map(int, ids.split())}
            assert {one.id for one in request.query.among(SIGNALS)} == wanted, question


@pytest.mark.parametrize(
    ("question", "named"),
    [
        ("any FSK from the lighthouse", "lighthouse"),
        ("wide FSK above 434 MHz", "wide"),
        ("FSK above 434 MHz 77", "77"),
        ("wider than 20 ms", "20 ms"),
        ("which signals overlap", "overlap"),
        ("between 434 MHz", "434 mhz"),
        ("FSK but not", "not"),
        ("what is the FSK transmitting?", "fsk transmitting"),
    ],
)
def test_a_refusal_names_what_had_no_place(question, named):
    with pytest.raises(InputError, match=f"cannot answer '[^']*{named}"):
        read(question)


@pytest.mark.parametrize(
    ("question", "words"),
    [
        ("What is the widest signal?", "The widest signal is QPSK at 433.5000 MHz, width 300 kHz."),
        ("how fast is the pager", "2FSK (POCSAG) at 434.3000 MHz, symbol rate 1.2 kBd."),
        ("how fast is the FM", "symbol rate not measured"),
        ("how many OOK bursts", "2 of 12 signals match (OOK)"),
        ("is 434.2 clear", "It is clear"),
        ("anything right at 434 MHz", "There is no signal"),
        ("50+ kHz wide", "(width above 50 kHz)"),
        ("is 434.3 clear", "It is not clear"),
        ("is 868 MHz clear", "covers only 432.72 MHz to 435.12 MHz"),
        ("total air time of the OOK", "The total duration is 110 ms."),
    ],
)
def test_the_sentence_holds_what_was_asked_for(question, words):
    assert words in said(question)


def test_frequencies_of_a_recording_with_no_tuning_are_offsets():
    baseband = Scene([], (-5e5, 5e5), (0, 1))
    assert read("between −200 and -100k", baseband).query.band_hz == (-2e5, -1e5)
    assert read("above 50 kHz", baseband).query.band_hz == (5e4, math.inf)


def test_a_users_own_class_is_a_name_too():
    question = Vocabulary({"tür gong": "ASK", "(*": "FSK"}).read("any Tür-Gong?")
    assert request_of(question, SCENE).query.labels == ("tür gong",)


@pytest.mark.parametrize("question", ["", "  ", "a" * 301, "1" * 100_000])
def test_a_question_of_the_wrong_length_is_refused(question):
    with pytest.raises(InputError, match="1 to 300"):
        read(question)


def test_any_jumble_of_words_gets_an_answer_or_a_refusal():
    rng, words = random.Random(0), [word for _, text in CASES for word in text.split()]
    answers = []
    for _ in range(1500):
        try:
            answers.append(said(" ".join(rng.choices(words, k=rng.randint(1, 7)))))
        except InputError:
            continue
    assert len(answers) > 300
    assert all(answer.endswith(".") for answer in answers)

"""Cut a question into tagged tokens. A word that the vocabulary lacks is refused by name."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from mstff.classes import NOISE, UNKNOWN
from mstff.errors import InputError
from mstff.language import spelling
from mstff.query import Query

MAX_QUESTION_LEN = 300
BY_CLASS = ("LoRa", "FM-broadcast")  # their class takes in more than their confirmed protocol
RUN_TOGETHER = ("NAME", "DIM", "GT", "LT", "GE", "ALWAYS", "COUNT", "BAND")  # may lose their spaces
MAX_PHRASE_LEN = 7  # words
_NUMBER = (
    r"(?:\d{1,3}(?:,\d{3})+(?![\d,])(?:\.\d+)?|\d+(?:\.\d+){2,}|\d*\.\d+|\d+)(?:e[-+]?\d\d?\b)?"
)
_WORD = re.compile(rf"\d+:\d[\d:]*|(?:(?<![\w.%])[-+])?{_NUMBER}|[^\W\d_]+|!=|[<>=≥≤≠±~≈@&/%+,]")
_NUMERIC = re.compile(rf"[-+]?{_NUMBER}")
_UNANSWERABLE = {  # made of words that are harmless apart
    r"\bwhere\b(?! in the (?:band|spectrum))[^,]* (?:transmitter|sender|source|emitter)\b"
    r"|\bwhere\b[^,]* (?:from|recorded|captured)(?: ,|$)": "a scan shows no places",
    r"^what (?:is |are |was |does |do )?(?:the|this|that|it|they)\b"
    r"(?! (?:band|file|recording|capture))"
    r"[^,]* (?:transmit|transmitting|send|sending|contain|broadcasting)(?: ,|$)": (
        "mstff does not read what a signal carries"
    ),
}
Entry = tuple[str, Any]  # a tag and its value


class Quantity(NamedTuple):
    """A number as it was written."""

    number: float
    unit: str = ""  # Hz, s, dB, dBFS, Bd, %, `prefix` for a bare k or M, or none
    scale: float = 1.0  # of the unit's prefix
    rounding: float = 0.5  # half of the number's last digit
    signed: bool = False

    @property
    def value(self) -> float:
        """In the unit, without its prefix."""
        return float(f"{self.number * self.scale:.12g}")


@dataclass
class Token:
    """A phrase that means something, with the words around it that do not."""

    tag: str  # a table of vocabulary.toml, or Q for a `Quantity`
    value: Any
    text: str
    before: list[str] = field(default_factory=list)  # a noun stands here as `NOUN` or `NOUNS`
    after: list[str] = field(default_factory=list)


class Question(NamedTuple):
    """A question whose words are all known."""

    text: str  # in lower case, with slips corrected
    tokens: list[Token]
    corrections: dict[str, str]
    has_noun: bool  # a word for a signal


def refusal(words: str, why: str) -> InputError:
    """The error for a question that has these `words`."""
    return InputError(f"cannot answer {words!r}: {why}")


def check_question(question: str) -> None:
    """Refuse a question that is empty or too long."""
    if not 0 < (length := len(question.strip())) <= MAX_QUESTION_LEN:
        raise InputError(f"a question of {length} characters: give 1 to {MAX_QUESTION_LEN}")


def _split(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


@cache
def _tables() -> dict[str, dict[tuple[str, ...], str]]:
    tables: dict[str, dict[tuple[str, ...], str]] = {}
    text = Path(__file__).with_name("vocabulary.toml").read_bytes()
    for tag, table in msgspec.toml.decode(text).items():
        for value, phrases in table.items():
            for phrase in phrases.split(","):
                slots = [
                    [*s.rstrip("?").split("|"), *[""] * s.endswith("?")] for s in phrase.split()
                ]
                for words in product(*slots):
                    tables.setdefault(tag, {})[tuple(_split(" ".join(words)))] = value
    return tables


class Vocabulary:
    """Ours, with the names of a model's `classes` (each label's family) and of `protocols`."""

    def __init__(self, classes: Mapping[str, str], protocols: Iterable[str] = ()) -> None:
        named = {
            name: Query(protocols=(name,)) for name in ("P25", *protocols) if name not in BY_CLASS
        }
        named |= {label: Query(labels=(label,)) for label in classes if label != NOISE}
        named |= {f: Query(families=(f,)) for f in classes.values() if f != "NOISE"}
        named |= {UNKNOWN: Query(labels=(UNKNOWN,))}
        named.pop("UNKNOWN", None)
        self._phrases: dict[tuple[str, ...], Entry] = {}
        for tag, table in reversed(_tables().items()):
            for words, value in table.items():
                if tag == "NAME":
                    found = tuple(named[name] for name in value.split("+") if name in named)
                    lacking = "REFUSE", "the model and the catalogue have no such name"
                    self._phrases[words] = (tag, found) if found else lacking
                elif tag != "UNIT":
                    self._phrases[words] = tag, value
        for name, query in named.items():
            words = tuple(_split(name))
            swaps = len(words) == 2 and bool(query.labels) and any(map(str.isdigit, words))
            for way in (words, words[::-1])[: 1 + swaps]:
                self._phrases[way] = "NAME", (query,)
        self._phrases[(",",)] = "COMMA", ""
        for words, entry in list(self._phrases.items()):
            joined = "".join(words)
            verb = entry in (("DIM", "start"), ("DIM", "stop"))
            if len(joined) > 3 and not verb and words[-1] != "s" and entry[0] in RUN_TOGETHER:
                self._phrases.setdefault((joined,), entry)  # as in "wifi" and "morethan"
        self._words = {word for words in (*self._phrases, *_tables()["UNIT"]) for word in words}
        self._words |= spelling.NUMBER_WORDS

    def read(self, question: str) -> Question:
        """The question's tokens, or an `InputError` that names the words that are not known."""
        check_question(question)
        text = spelling.plain(unicodedata.normalize("NFKC", question).casefold())
        words, corrections = _split(text), {}
        for place, word in enumerate(words):
            if word.isalpha() and word not in self._words and not self._stem(word):
                found = spelling.corrections(word, self._words)
                if len({self._meaning(one) for one in found}) == 1:
                    words[place] = corrections[word] = found[0]
        words = _split(spelling.in_digits(text := " ".join(words)))
        for pattern, why in _UNANSWERABLE.items():
            if asked := re.search(pattern, text):
                raise refusal(asked[0].strip(" ,"), why)
        tokens: list[Token] = []
        gap: list[str] = []
        found_all = list(self._tokens(words, question.casefold()))
        for token in found_all:
            if token.tag == "REFUSE":
                raise refusal(token.text, token.value)
        if unknown := [token.text for token in found_all if not token.tag]:
            raise refusal(", ".join(unknown), "no filter means that, so put it in other words")
        for token in found_all:
            if token.tag == "FILLER":
                gap += token.text.split()
            elif token.tag == "NOUN":
                gap.append("NOUNS" if token.text.endswith(("s", "se", "them")) else "NOUN")
            else:
                token.before, gap = gap, token.after
                tokens.append(token)
        return Question(text, tokens, corrections, any(t.tag == "NOUN" for t in found_all))

    def _meaning(self, word: str) -> object:
        tag, value = self._phrases.get((word,), ("", _tables()["UNIT"].get((word,), word)))
        return ("FILLER" if tag == "NOUN" else tag), value

    def _stem(self, word: str) -> Entry | None:
        entries = (self._phrases.get((stem,)) for stem in spelling.stems(word))
        inflected = {"NAME", "DIM", "ASK", "NOUN", "FILLER", "REFUSE", "KNOW", "OVERLAP", "NOT"}
        inflected |= {"GT", "RANK", "COUNT", "PART"}
        return next((entry for entry in entries if entry and entry[0] in inflected), None)

    def _tokens(self, words: list[str], typed: str) -> Iterator[Token]:
        place, last = 0, ""
        while place < len(words):
            length, (tag, value) = self._longest(words[place : place + MAX_PHRASE_LEN])
            if _is_number(words[place]):
                # "The top 2 FSK signals" are not 2FSK.
                counts = last in ("MOST", "LEAST", "RANK", "FIRST", "LAST", "GT", "GE", "LT", "LE")
                counts = (counts or words[place - 1] == "which") and length == 2
                counts = counts and words[place] in "24" and " ".join(words[place:][:2]) in typed
                counts |= length == 2 and words[place] == "2" and "two fsk" in typed
                if not tag or counts:
                    length, value = _quantity(words[place:])
                    tag = "Q"
            elif tag == "POST" and length == 2 and _opens(words[place + 2 :]):
                length, (tag, value) = self._longest(words[place : place + 1])
            elif tag == "NAME" and length == 2 and words[place + 1].isdigit():
                if _quantity(words[place + 1 :])[1].unit:  # as in "FSK 2 s"
                    length, (tag, value) = self._longest(words[place : place + 1])
            elif not tag and (unit := _tables()["UNIT"].get((words[place],), "")):
                measures = {"Hz": "frequency", "Bd": "rate", "dB": "snr", "dBFS": "power"}
                tag = "DIM" if (value := measures.get(unit.split()[0])) else "FILLER"
                tag = "" if tag == "FILLER" and not unit.startswith("s") else tag
            yield Token(tag, value, " ".join(words[place : place + length]))
            place, last = place + length, tag

    def _longest(self, words: list[str]) -> tuple[int, Entry]:
        for length in range(len(words), 0, -1):
            *first, last = words[:length]
            if entry := self._phrases.get((*first, last)):
                return length, entry
            entry = self._phrases.get((*first, last.removesuffix("s")))
            if first and entry and entry[0] in ("NAME", "DIM", "ASK", "REFUSE"):
                return length, entry
        return 1, self._stem(words[0]) or ("", None)


def _opens(words: list[str]) -> bool:
    """Whether these words make "or longer" the start of a limit, and not the end of one."""
    return bool(words) and (
        words[0] in ("than", "then", "to", "t", "time") or bool(_NUMERIC.match(words[0]))
    )


def has_number(question: str) -> bool:
    """Whether it gives a time or a frequency, and so needs to be told the recording's."""
    words = _split(spelling.plain(question.casefold()))
    numbers = (k for k, word in enumerate(words) if _is_number(word))
    return any(_quantity(words[k:])[1].unit for k in numbers)


def _is_number(word: str) -> bool:
    return bool(_NUMERIC.fullmatch(word)) and word.count(".") < 2


def _quantity(words: list[str]) -> tuple[int, Quantity]:
    """The number that `words` start with, and how many of them it and its unit take."""
    exact = Decimal(words[0].replace(",", ""))
    if abs(exact) > 10**15:
        raise refusal(words[0][:20], "the number is too large")
    rounding, signed = 10 ** int(exact.as_tuple().exponent) / 2, words[0][0] in "+-"
    for length in (3, 2, 1):
        if len(words) > length and (unit := _tables()["UNIT"].get(tuple(words[1 : 1 + length]))):
            name, scale = unit.split()
            return 1 + length, Quantity(float(exact), name, float(scale), rounding, signed)
    return 1, Quantity(float(exact), "", 1.0, rounding, signed)

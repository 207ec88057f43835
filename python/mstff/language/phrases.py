"""The grammar: which runs of tags each rule takes, in the order in which they are tried."""

from collections.abc import Callable

from mstff.classes import UNKNOWN
from mstff.language import comparisons, places, ranks
from mstff.language.limits import Scene, Term
from mstff.language.numbers import place_numbers
from mstff.language.reader import NOUNS, Made, Reader
from mstff.language.words import Token, refusal
from mstff.query import Query

UNNAMED = Query(labels=(UNKNOWN,))
COMPARE = "(GT|GE|LT|LE)"
Rules = list[tuple[str, Callable[..., Made]]]


def _known(reader: Reader, word: Token) -> Made:
    """As in "the known signals". Elsewhere these are verbs that ask for nothing."""
    adjective = word.after[:1] in ([], ["NOUN"], ["NOUNS"])
    if adjective and word.text in ("known", "identified", "classified", "recognised", "recognized"):
        return [("TERM", Term("known", Query(without=(UNNAMED,))))]
    return []


def _any_protocol(reader: Reader, *words: Token) -> Made:
    """As in "with a known protocol" and "with no protocol"."""
    having = ("known", "no", "without", "recognised", "recognized", "identified")
    if words[-1].value != "protocol" or words[-2].text not in having:
        return None
    if not (names := sorted({one.protocol for one in reader.scene.signals if one.protocol})):
        raise refusal(words[-1].text, "no signal here has a known protocol")
    return [("NOT", "")] * (words[0].tag == "NOT") + [
        ("TERM", Term("known", Query(protocols=tuple(names))))
    ]


def _there_is_no(reader: Reader, word: Token) -> Made:
    """The question "is there no FSK?" asks for FSK."""
    asks = word.text == "no" and word.before[-1:] == ["there"]
    return [] if asks and (word.after or reader.following == "NAME") else None


def _carrier(reader: Reader, name: Token, noun: Token) -> Made:
    """In "FM carriers" and "FSK tones", the second name is only a noun."""
    is_noun = noun.text.rstrip("s") in ("carrier", "tone") and not noun.before
    return [("NAME", name.value)] if is_noun else None


def _measure_first(reader: Reader, lead: Token, measure: Token, *rest: Token) -> Made:
    """Read "after t = 2 s" and "at a width of 20 kHz" with the measure in front."""
    if NOUNS & {*lead.after, *measure.after} or measure.value in ("start", "stop"):
        return None
    if reader.following == "TO" or (lead.tag == "AT" and reader.preceding == "DIM"):
        return None
    return [("DIM", measure.value), (lead.tag, lead.value), ("Q", rest[-1].value)]


def _described(reader: Reader, word: Token) -> Made:
    """A vague word is spent if a number says the same, as in "short bursts under 50 ms"."""
    own = word.value.partition(" ")[0].replace("power", "snr")
    given = {t.value.measure.replace("power", "snr") for t in reader.tokens if t.tag == "TERM"}
    return [] if own in given else None


def _over(reader: Reader, word: Token, inside: Token) -> Made:
    """As in "over the last second" and "near the top of the band"."""
    return [("TERM", inside.value)] if word.tag == "NEAR" or word.text == "over" else None


BEFORE_NUMBERS: Rules = [
    ("(NOT|NOT? KNOW) ASK", _any_protocol),
    ("NOT", _there_is_no),
    ("NOT KNOW", lambda *_: [("NAME", (UNNAMED,))]),
    ("KNOW", _known),
    ("NAME NAME", _carrier),
    (f"LAST ({COMPARE}|RANK|ABOUT|BETWEEN|ALWAYS|Q|NOT)?", ranks.lasting),
    ("(FIRST|LAST|MOST|LEAST|SIDE|CENTRE|ORDINAL) (PART|ORDINAL|Q)", places.part),
    ("PART", lambda _, word: [] if word.text in ("part", "portion") else None),
    ("(PLACE|BAND)", places.place),
    ("(AT|NEAR|ABOUT)? MOMENT", places.moment),
    ("(AT|NEAR|ABOUT|FROM|BETWEEN|TO|AND|LE)? DIM", places.start_or_end),
    (f"(AT|NEAR|ABOUT|NEAREST|FROM|EITHERSIDE|{COMPARE}|Q|TO)? CENTRE", places.centre),
    ("(MOST|LEAST|FIRST|LAST|RANK|SORT) Q? BY? (DIM|ADJ)", ranks.superlative),
    ("(DIM|ADJ) (MOST|LEAST|FIRST|LAST)", ranks.superlative_after),
    ("(MOST|LEAST|FIRST|LAST)", ranks.bare_superlative),
    ("DIM? COMPARATIVE", ranks.comparative),
    ("RANK TO RANK", lambda _, first, *rest: [("SORT", first.value)]),
    ("ADJ NAME?", ranks.the_only),
    (f"({COMPARE}|AT|NEAR|ABOUT) DIM AT? Q", _measure_first),
    ("NEAREST NAME? TO? Q", comparisons.nearest),
    ("Q (FROM|EITHERSIDE|GT|LT)? RANK? NAME?", comparisons.from_signal),
    ("Q (PM|WITHIN) Q", comparisons.give_or_take),
    (f"(WITHIN|{COMPARE})? PM? Q (FROM|EITHERSIDE|ABOUT|AT|GT|LT)? Q", comparisons.distance),
    (f"DIM? ({COMPARE}|NEAR|NEAREST|OVERLAP) RANK? NAME?", comparisons.relative),
]
AFTER_NUMBERS: Rules = [
    ("DIM? ALWAYS", places.always),
    ("DIM? OVERLAP (AT|BY)? (DIM|OVERLAP)?", comparisons.overlap),
    ("(GT|NEAR) TERM", _over),
    ("(GT|LT) TERM", places.past_part),
    ("WHOLLY TERM", places.wholly),
    ("DIM (AT|ABOUT|WITHIN)? TERM", places.starting),
    ("ADJ", _described),
]


def reduced(tokens: list[Token], scene: Scene, loose: bool) -> list[Token]:
    """`tokens`, with a TERM, a RANK or a NUMBER wherever a rule fits. The rest is as `Reader`'s."""
    reader = Reader(tokens, scene, loose)
    for pattern, rule in BEFORE_NUMBERS:
        reader.rewrite(pattern, rule)
    place_numbers(reader)
    for pattern, rule in AFTER_NUMBERS:
        reader.rewrite(pattern, rule)
    return reader.tokens

"""Rules for superlatives."""

from dataclasses import replace

from mstff.language.limits import SIGNS
from mstff.language.reader import NOUNS, Made, Reader
from mstff.language.words import Token
from mstff.query import OPPOSITES

RANK_BY = {  # the rank by most of each measure
    "frequency": "highest",
    "offset": "highest",
    "width": "widest",
    "duration": "longest",
    "time": "latest",
    "start": "latest",
    "stop": "last-ending",
    "snr": "cleanest",
    "power": "strongest",
    "rate": "fastest",
    "confidence": "surest",
}
REVERSED = {**OPPOSITES, **{most: least for least, most in OPPOSITES.items()}}


def rank_by(measure: str, most: bool) -> str:
    """The name of the rank by the most, or the least, of a measure."""
    return RANK_BY[measure] if most else REVERSED[RANK_BY[measure]]


def lasting(reader: Reader, last: Token, *rest: Token) -> Made:
    """As a verb, "last" is a duration."""
    asked = any(token.tag == "ASK" and token.value == "duration" for token in reader.tokens)
    adjective = last.text != "last" or last.before[-1:] == ["the"] or NOUNS & {*last.after}
    if adjective or not (rest or (asked and not reader.following)):
        return None
    if rest and rest[0].tag == "Q" and not {*last.before[-1:]} & {"that", "which", "NOUNS"}:
        return None
    return [("DIM", "duration"), *((token.tag, token.value) for token in rest)]


def superlative(reader: Reader, most: Token, *rest: Token) -> Made:
    """As in "the highest SNR", "the least confident" or "the top 3 by width"."""
    measure, _, way = rest[-1].value.partition(" ")
    by, count = any(t.tag == "BY" for t in rest), [("Q", t.value) for t in rest if t.tag == "Q"]
    gap = {*rest[-1].before} - {"NOUN"}
    having = NOUNS & {*rest[-1].before} and rest[-1].value != "power"
    if not measure or (not by and (gap - {"in"} or having or count)):
        return None
    rising = most.tag in ("LEAST", "FIRST") or most.value in (*OPPOSITES, "rising")
    if most.tag == "SORT":
        rising = rising or measure in ("frequency", "time", "start")
        return [("SORT", rank_by(measure, not rising))]
    if most.tag in ("FIRST", "LAST") and measure not in ("time", "start", "stop"):
        return None
    if most.tag == "RANK" and not by and measure != "snr":
        own = RANK_BY[measure] in (most.value, REVERSED[most.value])
        return [("RANK", most.value)] if own else None
    if most.text in ("min", "minimum", "max", "maximum") and reader.following == "Q":
        return [("DIM", measure), ("GE" if rising else "LE", "")]
    if measure in ("start", "stop") and reader.following in SIGNS:
        return [("RANK", rank_by("start", not rising)), ("DIM", measure)]
    return [("RANK", rank_by(measure, rising == (way == "-"))), *count]


def superlative_after(reader: Reader, word: Token, most: Token) -> Made:
    """As in "whose SNR is highest" or "which ends last", but not "the SNR of the highest"."""
    if {*word.after} - {"is", "was", "the"} or NOUNS & {*most.after[:1]}:
        return None
    if reader.following == "NAME" or (word.value == "frequency" and most.value == "strongest"):
        return None
    return superlative(reader, replace(most, text=""), replace(word, before=[]))


def bare_superlative(reader: Reader, word: Token) -> Made:
    """As in "the highest" or "the first"."""
    if word.text in ("max", "maximum", "min", "minimum") and reader.following == "Q":
        return None
    if word.text == "bottom" and reader.following == "Q":
        return [("RANK", "weakest")]
    rank = {"FIRST": "earliest", "LAST": "latest"}.get(word.tag, word.value)
    return [("TOP" if word.text == "top" else "RANK", rank)] if rank else None


def the_only(reader: Reader, word: Token, name: Token | None = None) -> Made:
    """As in "the wide one", which is the widest."""
    measure, _, way = word.value.partition(" ")
    single = (name or word).after[:1] == ["NOUN"] or (name and name.after[:1] != ["NOUNS"])
    if not measure or word.before[-1:] != ["the"] or not single:
        return None
    return [("RANK", rank_by(measure, way == "+")), *([("NAME", name.value)] if name else [])]


def comparative(reader: Reader, *words: Token) -> Made:
    """As in "which is stronger, the FM or the FSK?"."""
    verb = words[0].tag == "DIM" or words[0].before[-1:] in (["is"], ["was"])
    asks = "which" in reader.tokens[0].before and verb and not words[-1].after
    return [("RANK", words[-1].value)] if asks else None

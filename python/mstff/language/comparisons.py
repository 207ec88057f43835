"""Rules for distances, and for comparisons with other signals."""

import math
from collections.abc import Sequence
from dataclasses import replace

from mstff.language import limits
from mstff.language.limits import SIGNS, Limit, Term, beyond, term
from mstff.language.reader import NOUNS, Made, Reader
from mstff.language.words import Quantity, Token, refusal
from mstff.query import Query, band_of, time_of
from mstff.records import Record


def _hertz(reader: Reader, token: Token) -> float | None:
    quantity = token.value
    if quantity.rounding == math.inf and quantity.unit == "Hz":
        return quantity.value
    limit = Limit(token.text, [quantity], "frequency", 1)
    usable = quantity.unit in ("Hz", "prefix") or reader.scene.scale_of(quantity)
    return limits.limit_term(limit, reader.scene, False).query.band_hz[0] if usable else None


def nearest(reader: Reader, *words: Token) -> Made:
    """As in "closest to 434 MHz"."""
    if (hertz := _hertz(reader, words[-1])) is None:
        return None
    return [("RANK", hertz), *((w.tag, w.value) for w in words if w.tag == "NAME")]


def _around(reader: Reader, middle: Token, reach: Quantity) -> tuple[str, float, float] | None:
    """The measure, the middle and the reach, if they are of one kind."""
    if middle.value.unit == reach.unit == "s":
        return "time", middle.value.value, reach.value
    hertz = _hertz(reader, middle) if reach.unit in ("Hz", "prefix") else None
    return None if hertz is None else ("frequency", hertz, abs(reach.value))


def give_or_take(reader: Reader, middle: Token, _: Token, reach: Token) -> Made:
    """As in "434 MHz ± 50 kHz"."""
    if reader.following in ("Q", "FROM") or not (found := _around(reader, middle, reach.value)):
        return None
    return [("TERM", term(found[0], found[1] - found[2], found[1] + found[2]))]


def distance(reader: Reader, *words: Token) -> Made:
    """As in "within 50 kHz of 434 MHz", "over 1 MHz from the centre", "a 25 kHz channel at 434"."""
    reach, middle = (word for word in words if word.tag == "Q")
    lead, link = words[0].tag, "" if words[-2] is reach else words[-2].tag
    small = reach.value.unit == "s" or abs(reach.value.value) <= reader.scene.width_hz
    if not small or not (found := _around(reader, middle, reach.value)):
        return None
    measure, value, size = found
    channel = {"channel", "slot", "window", "band", "span"} & {*reach.after[:1]}
    if link in SIGNS:
        if lead not in ("Q", "WITHIN") and middle.value.rounding != math.inf:
            return None  # "wider than 20 kHz above 434 MHz" is two terms
        edge = value + SIGNS[link] * size
        if lead == "Q":
            unit = "Hz" if measure == "frequency" else "s"
            apart = reach.after or reader.preceding in ("FROM", "BETWEEN", "AT", "TO", "AND", "DIM")
            apart = apart and middle.value.rounding != math.inf
            return None if apart else [("Q", Quantity(edge, unit, rounding=size / 10))]
        if SIGNS.get(lead, -1) > 0:
            return [("TERM", beyond(measure, SIGNS[link], edge))]
        return [("TERM", term(measure, *sorted((value, edge))))]
    if (
        link in ("AT", "ABOUT")
        and lead == "Q"
        and (channel or (link == "ABOUT" and not reach.after))
    ):
        size /= 2
    elif (
        link == "AT"
        or (link == "ABOUT" and lead in SIGNS)
        or (lead == "Q" and link != "EITHERSIDE")
    ) or (not link and reach.after[:1] != ["of"]):
        return None
    inside = term(measure, value - size, value + size)
    far = SIGNS.get(lead, -1) > 0
    return [("TERM", Term(measure, Query(without=(inside.query,))) if far else inside)]


def _referred(
    reader: Reader, words: Sequence[Token], text: str, several: bool
) -> tuple[Query, list[Record]]:
    """The query for the signals that a rank and a name refer to, and those signals."""
    names = words[-1].value if words[-1].tag == "NAME" else (Query(),)
    query = Query(either=(names,)) if names[1:] else names[0]
    if words[0].tag == "RANK" and isinstance(words[0].value, str):
        query = replace(query, rank=words[0].value)
    found = query.among(reader.scene.signals)
    if not found or (found[1:] and not several):
        raise refusal(text, f"{len(found)} signals fit the one to compare with: give a number")
    return query, found


def from_signal(reader: Reader, size: Token, *rest: Token) -> Made:
    """In "100 kHz above the carrier" and "2 s after the LoRa", the signal stands for a number."""
    links = [word for word in rest if word.tag not in ("RANK", "NAME")]
    others, timed = rest[len(links) :], size.value.unit == "s"
    if not others or others[0].before[-1:] != ["the"] or size.after not in ([], ["of", "the"]):
        return None
    if not timed and (
        size.value.unit not in ("Hz", "prefix") or size.value.value > reader.scene.width_hz
    ):
        return None
    sign = SIGNS.get(links[0].tag, 0) if links else 0
    if (sign and links[0].value not in ("", "time" if timed else "frequency")) or (
        timed and not sign
    ):
        return None
    _, (signal,) = _referred(reader, others, " ".join(word.text for word in rest), several=False)
    value = time_of(signal)[sign > 0] if timed else signal.center_hz
    place = Quantity(value, "s" if timed else "Hz", rounding=math.inf)
    return [("Q", size.value), *((word.tag, word.value) for word in links), ("Q", place)]


def relative(reader: Reader, *words: Token) -> Made:
    """A comparison with another signal: "after the LoRa burst", "wider than the FM"."""
    own = words[0].value if words[0].tag == "DIM" else ""
    relation, *others = words[bool(own) :]
    if not others or NOUNS & {*relation.after}:
        return None
    if relation.tag not in SIGNS:
        if {*relation.after} - {"the", "a", "an", "any", "with", "that"}:
            return None
        if others[0].tag == "RANK" and not others[1:] and not NOUNS & {*others[0].after[:1]}:
            return None  # as in "overlapping in time with the most power"
    text = " ".join(word.text for word in words)
    query, found = _referred(reader, others, text, several=relation.tag == "OVERLAP")
    measure = relation.value or ("time" if relation.tag == "OVERLAP" else "frequency")
    keep = [("DIM", own)] if own and not (relation.tag in SIGNS and not relation.value) else []
    if relation.tag in SIGNS:
        measure = own if own and not keep else measure
        if own in ("start", "stop"):
            keep, measure = [], own
        return [*keep, ("TERM", _past(reader, found[0], measure, SIGNS[relation.tag], text))]
    rest = ("TERM", Term("other", Query(without=(query,))))
    if relation.tag != "OVERLAP":
        return [*keep, rest, ("RANK", found[0].center_hz)]
    span = time_of if measure == "time" else band_of
    parts = tuple(term(measure, *span(one)).query for one in found)
    return [
        *keep,
        ("TERM", Term(measure, Query(either=(parts,)) if parts[1:] else parts[0])),
        rest,
    ]


def _past(reader: Reader, signal: Record, measure: str, sign: int, text: str) -> Term:
    if measure == "power" and signal.power_dbfs is None:
        measure = "snr"
    times, band = time_of(signal), band_of(signal)
    values = {"frequency": band[sign > 0], "width": signal.bandwidth_hz, "snr": signal.snr_db}
    values |= dict.fromkeys(("time", "start", "stop"), times[sign > 0])
    optional = {"rate": signal.symbol_rate_hz, "power": signal.power_dbfs}
    if (value := {**values, **optional, "duration": signal.duration_s}.get(measure)) is None:
        raise refusal(text, f"that signal's {measure} was not measured")
    return beyond(measure, sign, value + sign * max(abs(value) * 1e-9, 1e-9))


def overlap(reader: Reader, *words: Token) -> Made:
    """As in "overlapping in time"."""
    axes = {word.value for word in words} & {"time", "frequency"}
    keep = [(w.tag, w.value) for w in words if w.tag == "DIM" and w.value not in axes]
    text = " ".join(word.text for word in words)
    if words[-1].text == "during" and reader.following in ("TERM", "", "COMMA"):
        return [(word.tag, word.value) for word in words[:-1]]
    if not axes and reader.following == "TERM":
        return keep  # "overlapping 433 to 434 MHz"
    if len(axes) != 1:
        raise refusal(text, "say whether in time or in frequency")
    return [*keep, ("TERM", Term("overlap", Query(overlap=axes.pop())))]

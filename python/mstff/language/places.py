"""Rules for parts of the band and of the recording that are named without a number."""

import math
from dataclasses import replace

from mstff.language import limits
from mstff.language.limits import SIGNS, Term, beyond, term
from mstff.language.reader import NOUNS, Made, Reader
from mstff.language.words import Quantity, Token, refusal
from mstff.query import Query

ALWAYS_SHARE = 0.9  # of the recording: a steady signal may be found a little late


def _share(reader: Reader, measure: str, low: float, high: float) -> Term:
    start, stop = reader.scene.band_hz if measure == "frequency" else reader.scene.time_s
    ends = (start + share * (stop - start) for share in (low, high))
    open_ends = zip(ends, (low > 0, high < 1), (-math.inf, math.inf), strict=True)
    return term(measure, *(end if inside else infinity for end, inside, infinity in open_ends))


def part(reader: Reader, side: Token, part: Token) -> Made:
    """As in "the upper half", "the last 2 s" or "the top 200 kHz"."""
    sided = side.tag not in ("MOST", "LEAST") or side.text in ("top", "bottom", "highest", "lowest")
    if side.after or not sided:
        return None
    timed = side.tag in ("FIRST", "LAST", "ORDINAL")
    if {"band", "spectrum"} & {*part.after[:3]} and not (
        part.tag == "Q" and part.value.unit == "s"
    ):
        timed = False
    elif side.tag == "CENTRE" and {"recording", "capture", "file"} & {*part.after[:3]}:
        timed = True
    whole = reader.scene.length_s if timed else reader.scene.width_hz
    if part.tag == "PART":
        share = float(part.value)
    elif part.tag == "ORDINAL":
        share = 1 / int(part.value)
    elif part.value.unit == "%" and (timed or {"band", "spectrum"} & {*part.after}):
        share = part.value.number / 100
    elif part.value.unit in (("s",) if timed else ("Hz", "prefix")) and whole > 0:
        if not timed and part.value.value > whole:
            return None
        share = part.value.value / whole
    else:
        return None
    low = 1 - share if side.tag in ("LAST", "MOST") or side.value == "+" else 0
    if side.tag == "ORDINAL":
        low = (int(side.value) - 1) * share
    elif side.tag == "CENTRE":
        share = 1 / 3 if part.text == "part" else share
        low = (1 - share) / 2
    return [("TERM", _share(reader, "time" if timed else "frequency", low, round(low + share, 12)))]


def place(reader: Reader, place: Token) -> Made:
    """As in "the top of the band" or "70 cm"."""
    ends = list(map(float, place.value.split()))
    if place.tag == "BAND":
        return [("TERM", term("frequency", ends[0] * 1e6, ends[1] * 1e6))]
    parts = [_share(reader, "frequency", *ends[k : k + 2]) for k in range(0, len(ends), 2)]
    either = Query(either=(tuple(part.query for part in parts),))
    return [("TERM", Term("frequency", either) if parts[1:] else parts[0])]


def moment(reader: Reader, *words: Token) -> Made:
    """As in "at the end of the recording"."""
    share = float(words[-1].value)
    if len(words) == 1 and "in" not in words[0].before[-1:]:
        moment = reader.scene.time_s[0] + share * reader.scene.length_s
        return [("Q", Quantity(moment, "s", rounding=math.inf))]
    reach = limits.NEAR[reader.loose] * (1 if words[0].tag == "AT" else 4)
    return [("TERM", _share(reader, "time", share - reach, share + reach))]


def start_or_end(reader: Reader, *words: Token) -> Made:
    """As in "at the very end", with no word on what ends."""
    share = {"start": "0", "beginning": "0", "end": "1"}.get(words[-1].text)
    placed = words[1:] or "in" in words[0].before
    if not share or not placed or "the" not in words[-1].before:
        return None
    if words[0].tag in ("FROM", "BETWEEN", "TO", "AND", "LE"):
        if words[0].tag == "AND" and reader.preceding != "Q":
            return None
        return [
            (words[0].tag, words[0].value),
            ("Q", Quantity(reader.scene.time_s[int(share)], "s")),
        ]
    if words[-1].after[:1] == ["of"]:
        raise refusal(f"the {words[-1].text} of", "give a time, or say 'of the recording'")
    return moment(reader, *words[:-1], replace(words[-1], value=share, before=["in"]))


def past_part(reader: Reader, word: Token, inside: Token) -> Made:
    """As in "after the first second"."""
    measure, query = inside.value
    sign = SIGNS[word.tag]
    if word.value != "time" or measure != "time" or not math.isfinite(query.time_s[sign > 0]):
        return None
    return [("TERM", beyond("time", sign, query.time_s[sign > 0]))]


def centre(reader: Reader, *words: Token) -> Made:
    """The band's centre, unless a signal's own centre frequency is meant."""
    centre = Quantity(reader.scene.center_hz, "Hz", rounding=math.inf)
    valued = words[-1].after[:1] == ["of"] and words[0].tag == "AT" and reader.following == "Q"
    own = words[-1].text.endswith(("frequency", "freq")) and (len(words) == 1 or valued)
    if own or (len(words) == 1 and words[0].before[-2:] != ["in", "the"]):
        return [*((word.tag, word.value) for word in words[:-1]), ("DIM", "frequency")]
    if len(words) == 1:
        return [("TERM", _share(reader, "frequency", 1 / 3, 2 / 3))]
    return [(words[0].tag, words[0].value), ("Q", centre)]


def always(reader: Reader, *words: Token) -> Made:
    """As in "always on"."""
    always, keep = words[-1], [(w.tag, w.value) for w in words[:-1] if w.value != "duration"]
    if always.value == "if alone":  # "throughout 1 to 2 s", "the longest in the whole file"
        staying = any(token.text in ("on", "lasts", "last", "lasting") for token in reader.tokens)
        staying |= bool(
            {*always.before}
            & {
                "active",
                "present",
                "transmitting",
                "for",
                "stay",
                "stays",
                "run",
                "runs",
                "span",
                "spans",
            }
        )
        if not staying or reader.following == "TERM":
            return keep
    least_s = ALWAYS_SHARE * reader.scene.length_s
    return [*keep, ("TERM", beyond("duration", -1 if always.value == "not" else 1, least_s))]


def wholly(reader: Reader, _: Token, inside: Token) -> Made:
    """As in "entirely within 433 to 434 MHz"."""
    measure, query = inside.value
    if measure not in ("time", "frequency") or query.parts:
        return None
    low, high = query.time_s if measure == "time" else query.band_hz
    sides = [
        beyond(measure, sign, end) for sign, end in ((-1, low), (1, high)) if math.isfinite(end)
    ]
    return [("TERM", Term(measure, Query(without=tuple(side.query for side in sides))))]


def starting(reader: Reader, verb: Token, *words: Token) -> Made:
    """As in "began in the first second"."""
    measure, query = words[-1].value
    if (
        verb.value not in ("start", "stop")
        or measure != "time"
        or query.parts
        or NOUNS & {*verb.after}
    ):
        return None
    return [("TERM", term(verb.value, *query.time_s))]

"""Read a question as a query. Every token must find a place in it, or the question is refused."""

import re
from dataclasses import fields, replace
from typing import Any, NamedTuple

from mstff.classes import UNKNOWN
from mstff.language.limits import Scene, Term
from mstff.language.phrases import reduced
from mstff.language.reader import NOUNS
from mstff.language.words import Question, Token, refusal
from mstff.query import EVERYTHING, Job, Query

PLURAL_TOP = 3  # "the strongest signals"
JOINTS = {"AND", "OR", "COMMA"}
PREPOSITIONS = {"AT", "ABOUT", "FROM", "TO", "BY", "WITHIN", "WHOLLY"}  # nothing, with no number
HINTS = {
    "ADJ": "give a number, as in 'wider than 20 kHz', or a rank, as in 'the widest'",
    "MOST": "say in what, such as width, duration or power",
    "NUMBER": "give the number its unit, or a rank, as in 'the 3 strongest'",
}
_THIS = r"(?:this|it|that)(?: (?:signal|transmission|burst|waveform|one|thing|modulation))?"
_RECOGNITION = re.compile(
    rf"\b(?:(?:what|whats|wat)(?: is| was)?|identify|classify|recogni[sz]e|name|id|call|to) {_THIS}"
    r"(?: is| please| for me)?(?: ,|$)|\bam i (?:hearing|looking at|listening to|receiving)"
    r"|\b(?:identify|classify) the signal\b|\bhow (?:is|was) .*modulated|\bhow .* is modulated"
)
_SUBJECT = re.compile(  # without one of these, as in "hello there", nothing was asked
    r"\b(?:wh?[au]t|which|all|any|band|spectr|air|scan|list|show|find|detect|this|it\b|transmit"
    r"|summar|overview|rundown|survey|describe|classif|identif|report|inventory|record|capture)"
)
_EXACT = re.compile(
    r"\b(?:busy|occupied|taken|in use|being used|any\w+ using|exactly|precisely|right (?:at|on))\b"
)
_SEVERAL = re.compile(
    r"\b(?:each|every\w*|all|any\w*|are|were|present|there|(?:signal|transmission|burst|modulation"
    r"|type|kind|mode|scheme|emission)s|classes|families|band|spectrum)\b"
)


class Request(NamedTuple):
    """What a question asks: its job, the query for its signals, and what to say of them."""

    job: Job
    query: Query = Query()
    asked: tuple[str, ...] = ()  # measures, as the vocabulary's DIM and ASK name them
    total: str = ""  # `mean` or `total`, of those
    clear: bool = False  # whether no match is the good news


def request_of(question: Question, scene: Scene) -> Request:
    """What `question` asks of `scene`. Raises an `InputError` that names what has no place.

    A single value, as in "near 434.3", gets a wider tolerance if the narrow one finds nothing.
    """
    request = _request(question, scene, loose=False)
    if request.clear or _EXACT.search(question.text) or request.query.among(scene.signals):
        return request
    return _request(question, scene, loose=True)


def _request(question: Question, scene: Scene, loose: bool) -> Request:
    tokens = _without_guess(question, reduced(question.tokens, scene, loose))
    tags = {token.tag for token in tokens}
    placed = {"TERM", "NAME", "NOT", "RANK", "TOP", "ORDINAL", "NUMBER", "SORT", "CLEAR"}
    for token in tokens:
        if token.tag not in {*placed, *JOINTS, *PREPOSITIONS, "DIM", "ASK", "COUNT", "TOTAL"}:
            hint = HINTS.get(token.tag.replace("LEAST", "MOST"), "it needs a number or a name")
            raise refusal(token.text, hint)
    query = _ranked(_combined(tokens), tokens, len(scene.signals))
    if query.ranked and "NUMBER" not in tags and (count := _first(tokens, "COUNT")):
        raise refusal(count.text, "ask for a count or for a rank, one at a time")
    asked = tuple(dict.fromkeys(t.value for t in tokens if t.tag in ("DIM", "ASK")))
    if clear := _first(tokens, "CLEAR"):
        several = {"channels", "spot", "space", "slot"} & {*question.text.split()}
        where = {"frequency", "start", "duration"} & {*asked} or "find" in question.text.split()
        sought = (several or where) and query.band_hz == EVERYTHING and not query.parts
        if clear.text == "available" and ("NAME" in tags or question.has_noun):
            clear = None
        elif sought or query.ranked or ("NAME" in tags and query.band_hz == EVERYTHING):
            raise refusal(clear.text, "name a frequency or a range, as in 'is 434 MHz clear?'")
    if query == Query() and not tags & {"COUNT", "CLEAR"}:
        if not (asked or question.has_noun or _SUBJECT.search(question.text)):
            raise refusal(
                question.text.strip(" ,"), "ask about signals, as in 'what is on the air?'"
            )
        named = "label" in asked or _RECOGNITION.search(question.text)
        if named and not _SEVERAL.search(question.text):
            return Request("recognition", query, asked)
    total = next((token.value for token in tokens if token.tag == "TOTAL"), "")
    job: Job = "detection" if query == Query() else "grounding"
    return Request(job, query, asked, total, bool(clear))


def _first(tokens: list[Token], tag: str) -> Token | None:
    return next((token for token in tokens if token.tag == tag), None)


def _without_guess(question: Question, tokens: list[Token]) -> list[Token]:
    """In "is the widest one FSK?", the name is a guess at the answer, and does not choose it."""
    if not re.match(r"(?:is|was|does|did) the ", question.text) or not tokens:
        return tokens
    if tokens[0].tag != "RANK" or not {"NAME", "TERM"} & {token.tag for token in tokens[1:]}:
        return tokens
    last = tokens[-1 - (tokens[-1].tag == "COMMA")]
    if last.tag not in ("NAME", "TERM") or (last is tokens[1] and not tokens[0].after):
        return tokens
    asked = "label" if last.tag == "NAME" else last.value.measure
    return [replace(token, tag="ASK", value=asked) if token is last else token for token in tokens]


def _ranked(query: Query, tokens: list[Token], signals: int) -> Query:
    """`query` with the question's ranks and their counts, in a scene of so many `signals`."""
    ranks = [k for k, token in enumerate(tokens) if token.tag == "RANK"]
    ranks = ranks or [k for k, token in enumerate(tokens) if token.tag == "TOP"]
    numbers, ordinals, sorts = (
        [t for t in tokens if t.tag == tag] for tag in ("NUMBER", "ORDINAL", "SORT")
    )
    if extra := numbers[1:] + ordinals[1:] + (numbers if ordinals else []):
        raise refusal(extra[0].text, "give one count of signals")
    counts: dict[str, Any] = {"skip": int(ordinals[0].value) - 1} if ordinals else {}
    counts |= {"top": numbers[0].value} if numbers else {}
    order = next((token.value for token in sorts if token.value), "")
    order = "earliest" if order == "rising" else order
    if sorts and (order or not numbers) and not ordinals:
        if ranks and order and tokens[ranks[0]].tag == "RANK":
            raise refusal(sorts[0].text, "give one order")
        order = order or (tokens[ranks[0]].value if ranks else "strongest")
        return replace(query, **{**_rank(order), "top": max(signals, 1), **counts})
    if not ranks:
        if numbers and not {"the", "there"} & {*numbers[0].before[-1:]}:  # the answer counts them
            raise refusal(numbers[0].text, HINTS["NUMBER"])
        return replace(query, rank="earliest", **counts) if ordinals else query
    values = list(dict.fromkeys(tokens[k].value for k in ranks))
    first = tokens[ranks[0]]
    named = [
        token for token in tokens[ranks[0] + 1 :][:1] if token.tag == "NAME" and not first.after
    ]
    if not counts and "NOUNS" in (named[0] if named else first).after[:1]:
        counts["top"] = PLURAL_TOP
    if _negated(tokens, ranks[0]):
        if values[1:]:
            raise refusal(tokens[ranks[1]].text, "leave out one rank at a time")
        return replace(query, without=(*query.without, Query(**_rank(values[0]), **counts)))
    if not values[1:]:
        return replace(query, **_rank(values[0]), **counts)
    if {token.tag for token in tokens[ranks[0] : ranks[-1]]} - {"RANK", *JOINTS} or tokens[
        ranks[0] + 1
    ].tag == "RANK":
        raise refusal(tokens[ranks[1]].text, "ask for one rank at a time")
    group = tuple(Query(**_rank(value), **counts) for value in values)
    return replace(query, either=(*query.either, group))


def _rank(value: str | float) -> dict[str, Any]:
    return {"rank": value} if isinstance(value, str) else {"nearest_hz": value}


def _negated(tokens: list[Token], place: int) -> bool:
    skipped = {"NUMBER", "TOP", "ORDINAL"}
    return [token.tag for token in tokens[:place] if token.tag not in skipped][-1:] == ["NOT"]


class _Group(NamedTuple):
    """Terms of which any one will do."""

    terms: list[Term]
    negated: bool


def _combined(tokens: list[Token]) -> Query:
    """An "or" binds its two neighbours, unless it starts a clause with a subject of its own."""
    clauses: list[list[_Group]] = [[]]
    joints: set[str] = set()
    negation, subject = None, False
    for place, token in enumerate(tokens):
        subject |= bool(NOUNS & {*token.before}) and bool(joints)
        if token.tag == "NOT":
            if negation:
                raise refusal(f"{negation.text} {token.text}", "use one negation")
            negation = token
        elif token.tag in JOINTS:
            joints.add("BUT" if token.text == "but" else token.tag)
            if negation and token.tag == "COMMA":
                break
        elif token.tag in ("RANK", "TOP") and _negated(tokens, place):
            negation = None
        elif token.tag in ("TERM", "NAME"):
            terms = [token.value] if token.tag == "TERM" else [Term("name", q) for q in token.value]
            _add(clauses, _Group(terms, bool(negation)), joints, subject)
            joints, negation, subject = set(), None, False
        elif negation and (token.tag == "CLEAR" or _is_bare_measure(tokens, place)):
            break
    if negation:
        raise refusal(negation.text, "say what to leave out, as in 'not FSK'")
    queries = [_all_of(groups) for groups in clauses]
    return queries[0] if len(queries) == 1 else Query(either=(tuple(queries),))


def _is_bare_measure(tokens: list[Token], place: int) -> bool:
    """As in "with no symbol rate", where the negation must not pass on to a later term."""
    return tokens[place].tag == "DIM" and [t.tag for t in tokens[place + 1 :][:1]] != ["TERM"]


def _add(clauses: list[list[_Group]], new: _Group, joints: set[str], subject: bool) -> None:
    groups, measure = clauses[-1], new.terms[0].measure
    if not groups:
        groups.append(new)
        return
    last = groups[-1]
    alike = last.terms[-1].measure == measure
    joints = set() if "BUT" in joints else joints
    named = any(group.terms[0].measure == "name" and not group.negated for group in groups)
    if alike and measure == "name":
        # "FSK OOK" is a list, and "an FSK pager" is not.
        listed = bool(joints) or not (_narrows(last) or _narrows(new))
        joins = listed and not new.negated
    else:
        exclusive = alike and not _compatible(last.terms[-1].query, new.terms[0].query)
        joins = "OR" in joints or (exclusive and bool(joints) and not last.negated)
        joins = joins and not new.negated and (alike or not last.negated)
        opens = measure == "name" and named and joints and not new.negated
        if opens or ("OR" in joints and not alike and (subject or not joins)):
            clauses.append([new])
            return
    if joins:
        last.terms.extend(new.terms)
    else:
        groups.append(new)


def _narrows(group: _Group) -> bool:
    """Whether this name narrows its neighbour, as in "FSK pager", "FM voice" and "unknown FSK"."""
    query = group.terms[0].query
    return bool(group.terms[1:] or query.protocols) or query.labels == (UNKNOWN,)


def _compatible(a: Query, b: Query) -> bool:
    """Whether two limits on one measure leave a range."""
    spans = [
        (getattr(a, f.name), getattr(b, f.name)) for f in fields(Query) if f.default == EVERYTHING
    ]
    spans.append(((a.min_snr_db, a.max_snr_db), (b.min_snr_db, b.max_snr_db)))
    return all(max(x[0], y[0]) <= min(x[1], y[1]) for x, y in spans)


def _all_of(groups: list[_Group]) -> Query:
    query = Query()
    for terms, negated in groups:
        parts = list(dict.fromkeys(term.query for term in terms))
        for field in ("labels", "families", "protocols"):  # names of one kind are one list
            lists = [p for p in parts if getattr(p, field)]
            names: dict[str, Any] = {field: tuple(n for p in lists for n in getattr(p, field))}
            parts = [p for p in parts if p not in lists] + [Query(**names)] * bool(lists)
        if negated:
            query = _both(query, Query(without=tuple(parts)))
        else:
            query = _both(query, Query(either=(tuple(parts),)) if parts[1:] else parts[0])
    return query


def _both(a: Query, b: Query) -> Query:
    """The query for what meets both."""
    changes: dict[str, Any] = {}
    for field in fields(Query):
        old, new = getattr(a, field.name), getattr(b, field.name)
        if new == field.default:
            continue
        if old == field.default or field.name in ("either", "without"):
            changes[field.name] = new if old == field.default else old + new
        elif field.default == EVERYTHING and _compatible(a, b):
            changes[field.name] = max(old[0], new[0]), min(old[1], new[1])
        else:
            return replace(a, either=(*a.either, (b,)))
    return replace(a, **changes)

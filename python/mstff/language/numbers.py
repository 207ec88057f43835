"""Find the words that belong to each number, and put a term in their place."""

from mstff.language import limits
from mstff.language.limits import SIGNS, Limit, Scene, fits
from mstff.language.reader import Reader
from mstff.language.words import Token, refusal


def place_numbers(reader: Reader) -> None:
    """Each number that is left. "Over 10 and under 20 kHz wide" shares its unit and measure."""
    found: list[tuple[int, Limit]] = []
    while (at := next((k for k, t in enumerate(reader.tokens) if t.tag == "Q"), None)) is not None:
        first, stop, limit = _gather(reader.tokens, at, reader.scene)
        reader.put(first, stop, [("TERM", None)])
        found.append((first, limit))
    for k, other in [(k, k + 1) for k in reversed(range(len(found) - 1))] + [
        (k, k - 1) for k in range(1, len(found))
    ]:
        (here, limit), (there, near) = found[k], found[other]
        between = {token.tag for token in reader.tokens[min(here, there) + 1 : max(here, there)]}
        if not between or between - {"AND", "OR", "COMMA"}:
            continue
        end, unit = limit.ends[0], near.ends[-1]
        alike = limit.measure in ("", *limits.MEASURES.get(unit.unit, ()))
        placed = (
            not limit.measure and reader.scene.scale_of(end) and not reader.scene.scale_of(unit)
        )
        if not end.unit and alike and not placed and len(limit.ends) == 1:
            limit = limit._replace(ends=[end := end._replace(unit=unit.unit, scale=unit.scale)])
        shares = between != {"COMMA"} and not placed and (limit.sign != near.sign or not limit.sign)
        if shares and not limit.measure and limits.fits(near.measure, end, reader.scene):
            limit = limit._replace(measure=near.measure)
        if not limit.tags and other < k and not near.sign:
            limit = limit._replace(tags=near.tags - {"BETWEEN"})
        found[k] = here, limit
    for place, limit in found:
        named = [token.tag for token in reader.tokens[place + 1 :][:1]] == ["NAME"]
        after = ["NOUNS"] if named and not limit.after else limit.after
        made: tuple[str, object]
        if limits.is_count(limit._replace(after=after)):
            made = ("COUNT" if limit.tags else "NUMBER"), int(limit.ends[0].number)
        else:
            made = "TERM", limits.limit_term(limit, reader.scene, reader.loose)
        reader.put(place, place + 1, [made])


def _gather(tokens: list[Token], at: int, scene: Scene) -> tuple[int, int, Limit]:
    """The limit around the quantity at `at`, and the slice of `tokens` that it takes."""

    def tag(place: int) -> str:
        return tokens[place].tag if 0 <= place < len(tokens) else ""

    def adjoins(place: int) -> bool:  # to the token before it
        return not {"NOUN", "NOUNS"} & {*tokens[place].before}

    first, stop, ends = at, at + 1, [tokens[at].value]
    leads = {*SIGNS, "AT", "NEAR", "ABOUT", "BETWEEN", "FROM", "WITHIN", "TO", "BY"}
    while adjoins(first) and (tag(first - 1) in leads or _is_bound(tokens, first - 1)):
        first -= 1
    tags = {token.tag for token in tokens[first:at]}
    link = tag(stop) in ("TO", "LE") or (tag(stop) == "AND" and "BETWEEN" in tags)
    if link and tag(other := stop + 1 + (tag(stop + 1) == "ABOUT")) == "Q":
        units = {ends[0].unit, tokens[other].value.unit} - {""}
        if len(units) < 2 or units == {"Hz", "prefix"}:
            ends, stop = [*ends, tokens[other].value], other + 1
            for k in (0, 1):
                if not ends[k].unit:
                    ends[k] = ends[k]._replace(unit=ends[1 - k].unit, scale=ends[1 - k].scale)
    measures, signs = [], []
    while tag(stop) and (
        not tokens[stop].before or tokens[stop].before in (["of"], ["in"], ["mark"])
    ):
        token, opens = tokens[stop], tag(stop + 1) in (*leads, "Q") and ends[0].unit not in ("dB",)
        own = token.value.split(" ")[0] if token.tag in ("DIM", "ADJ") else ""
        if token.tag == "POST" and (tag(stop + 1) != "Q" or token.text == "+" or token.after):
            measures.append(token.value[:-1].strip())
            signs.append(1 if token.value[-1] == "+" else -1)
        elif own and fits(own, ends[0], scene) and (token.tag == "ADJ" or not opens or not tags):
            if own in ("start", "stop") or (own == "rate" and ends[0].unit == "Hz" and tags):
                break
            measures.append(own)
        elif token.tag == "AGO" or (token.tag in ("ABOUT", "AT") and not opens):
            if token.text == "on" and "FROM" not in tags:
                break
            tags.add(token.tag)
        else:
            break
        stop += 1
    for token in tokens[first:at]:
        if token.text == "over" and (len(ends) > 1 or len(tags & {*SIGNS}) > 1):
            continue  # as in "over the span from 1 to 2 s"
        if token.tag in SIGNS:
            measures.append(token.value)
            signs.append(SIGNS[token.tag])
        elif token.tag in ("MOST", "LEAST", "BY"):
            signs.append(1 if token.tag == "LEAST" else -1)
            measures.append("time" * (token.tag == "BY"))
    # "No wider than" is "at most". But "not above 434 MHz" leaves out what is on both sides.
    negated = tag(first - 1) == "NOT" and signs and not tokens[first].before
    if negated and (any(measures) or tokens[first - 1].text == "no" or not scene.scale_of(ends[0])):
        first, signs = first - 1, [-sign for sign in signs]
        tags = {{"GT": "LE", "LT": "GE"}.get(one, one) for one in tags}
    if tag(named := first - 1) == "DIM" and fits(tokens[named].value, ends[0], scene):
        own, elsewhere = tokens[named].value, "AT" in tags and not ends[0].unit
        elsewhere = elsewhere and bool(scene.center_hz and scene.scale_of(ends[0]))
        counted = not tags and "the" in tokens[first].before
        agrees = own in ("start", "stop", "snr", *measures) or not any(measures)
        if agrees and adjoins(first) and not counted and (own == "frequency" or not elsewhere):
            first, measures = named, [own]
    text = " ".join(token.text for token in tokens[first:stop])
    if len({*signs}) > 1 or (signs and len(ends) > 1 and "BY" not in tags):
        raise refusal(text, "give one limit, or a range")
    measure, sign = next(filter(None, measures), ""), signs[0] if signs else 0
    around = tokens[first].before, tokens[stop - 1].after
    tags |= {"POST"} if signs else set()
    return first, stop, Limit(text, ends, measure, sign, frozenset(tags), *around)


def _is_bound(tokens: list[Token], place: int) -> bool:
    """As "max" is, in "max 20 kHz"."""
    return place >= 0 and tokens[place].text in ("max", "maximum", "min", "minimum")

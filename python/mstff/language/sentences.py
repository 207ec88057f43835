"""An answer in words: what was looked for, how many there are, and what was asked about them."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import pairwise
from statistics import fmean, median

from mstff import units
from mstff.language.limits import Scene
from mstff.language.requests import Request
from mstff.query import EVERYTHING, OPPOSITES, Query, Span
from mstff.records import Record

MAX_LISTED = 5  # signals in a sentence; the table has the rest


def _hertz(value: float) -> str:
    return units.prefixed(value, "Hz", 8)


def _seconds(value: float) -> str:
    return f"{value:.6g} s"


MEASURES: dict[str, tuple[str, Callable[[Record], float | None], Callable[[float], str]]] = {
    "frequency": ("centre", lambda r: r.center_hz, lambda v: units.prefixed(v, "Hz", 7)),
    "width": ("width", lambda r: r.bandwidth_hz, lambda v: units.prefixed(v, "Hz")),
    "duration": ("duration", lambda r: r.duration_s, units.duration),
    "start": ("start", lambda r: r.start_s, lambda v: f"{v:.3f} s"),
    "stop": ("end", lambda r: r.start_s + r.duration_s, lambda v: f"{v:.3f} s"),
    "snr": ("SNR", lambda r: r.snr_db, lambda v: f"{v:.1f} dB"),
    "power": ("power", lambda r: r.power_dbfs, lambda v: f"{v:.1f} dBFS"),
    "rate": ("symbol rate", lambda r: r.symbol_rate_hz, lambda v: units.prefixed(v, "Bd", 4)),
    "confidence": ("confidence", lambda r: r.confidence, lambda v: f"{v:.2f}"),
}
RANKED_BY = {
    "longest": "duration",
    "widest": "width",
    "strongest": "power",
    "latest": "start",
    "cleanest": "snr",
    "fastest": "rate",
    "surest": "confidence",
    "last-ending": "stop",
}


def sentence(request: Request, found: Sequence[Record], scene: Scene) -> str:
    """The answer to `request`, whose query `found` these signals in `scene`."""
    query, asked = request.query, list(request.asked)
    if request.job == "recognition" and found:
        protocol = f" ({found[0].protocol})" if found[0].protocol else ""
        more = _values(found[0], [one for one in asked if one != "label"], scene)
        others = f" It has the most energy of {len(scene.signals)} signals." * (
            len(scene.signals) > 1
        )
        return f"This is {found[0].name}{protocol}{''.join(f', {one}' for one in more)}.{others}"
    terms = f" ({words})" if (words := described(query)) else " on the air"
    if gap := _not_covered(query, scene):
        if not found:
            return f"Nothing is known of that{terms}: {gap}."
        gap = f" But {gap}."
    if not found:
        return f"{'It is clear: there' if request.clear else 'There'} is no signal{terms}."
    if query.ranked:
        rank = query.rank or f"nearest to {_hertz(query.nearest_hz or 0)}"
        asked += [by] if (by := RANKED_BY.get(OPPOSITES.get(rank, rank))) else []
        place = f"Number {query.skip + 1} of the " if query.skip else "The "
        many = f"{len(found)} " * (len(found) > 1)
        noun = " signal" + "s" * bool(many or query.skip) if query.rank else ""
        head = f"{place}{many}{rank}{noun}{terms if words else ''} {'are' if many else 'is'}"
    else:
        one, total = len(found) == 1, len(scene.signals)
        if words:
            head = f"{len(found)} of {total} signal{'s' * (total > 1)} match{'es' * one}{terms}:"
        else:
            head = f"{len(found)} {'signal is' if one else 'signals are'}{terms}:"
        head = f"It is not clear. {head}" if request.clear else head
    if len(found) > MAX_LISTED and not (query.ranked or {*asked} - {"label", "period"}):
        counts = Counter(one.protocol or one.name for one in found).most_common()
        listed = ", ".join(f"{count} × {name}" for name, count in counts)
    else:
        listed = "; ".join(_signal(one, asked, scene) for one in found[:MAX_LISTED])
        listed += f"; and {len(found) - MAX_LISTED} more" * (len(found) > MAX_LISTED)
    return f"{head} {listed}.{_summary(request, found)}{gap}"


def _signal(signal: Record, asked: list[str], scene: Scene) -> str:
    protocol = f" ({signal.protocol})" if signal.protocol else ""
    place = units.frequency(signal.center_hz, signal.bandwidth_hz)
    return ", ".join([f"{signal.name}{protocol} at {place}", *_values(signal, asked, scene)])


def _values(signal: Record, asked: list[str], scene: Scene) -> list[str]:
    wider = {"time": ["start", "stop"], "power": ["power", "snr"]}
    values = []
    for measure in dict.fromkeys(one for own in asked for one in wider.get(own, [own])):
        if measure in MEASURES and measure != "frequency":
            title, read, write = MEASURES[measure]
            values.append(f"{title} {'not measured' if (v := read(signal)) is None else write(v)}")
        elif measure == "offset":
            values.append(f"offset {units.prefixed(signal.center_hz - scene.center_hz, 'Hz', 4)}")
        elif measure == "protocol":
            values += [] if signal.protocol else ["no known protocol"]
        elif measure not in ("frequency", "label", "period"):
            value = signal.parameters.get(measure)
            title, text = units.parameter(measure, value)
            values.append(f"{title.lower()} {'not measured' if value is None else text}")
    return values


def _summary(request: Request, found: Sequence[Record]) -> str:
    text = ""
    for measure in request.asked:
        if measure == "period":
            gaps = [b - a for a, b in pairwise(sorted(one.start_s for one in found))]
            every = f"The median time between their starts is {units.duration(median(gaps or [0]))}"
            text += f" {every if gaps else 'It came only once'}."
        elif measure in MEASURES and request.total:
            title, read, write = MEASURES[measure]
            values = [value for value in map(read, found) if value is not None]
            adds = request.total == "total" and measure in ("duration", "width")
            if values and (adds or request.total == "mean"):
                text += (
                    f" The {request.total} {title} is {write((sum if adds else fmean)(values))}."
                )
    return text


def _not_covered(query: Query, scene: Scene) -> str:
    """Silence says nothing of where or when nobody listened."""
    axes = (query.band_hz, scene.band_hz, _hertz), (query.time_s, scene.time_s, _seconds)
    for (low, high), (first, last), write in axes:
        if high < first or low > last:
            return f"the scan covers only {write(first)} to {write(last)}"
    return ""


def described(query: Query) -> str:
    """A query's terms in words, apart from its rank."""
    terms = [
        " or ".join(names) for names in (query.labels, query.families, query.protocols) if names
    ]
    spans: list[tuple[str, Span, Callable[[float], str]]] = [
        ("frequency", query.band_hz, _hertz),
        ("time", query.time_s, _seconds),
        ("start", query.start_s, _seconds),
        ("end", query.stop_s, _seconds),
        ("width", query.bandwidth_hz, _hertz),
        ("duration", query.duration_s, units.duration),
        ("symbol rate", query.symbol_rate_hz, lambda v: units.prefixed(v, "Bd", 4)),
        ("SNR", (query.min_snr_db, query.max_snr_db), "{:g} dB".format),
        ("power", query.power_dbfs, "{:g} dBFS".format),
    ]
    if (sureness := (query.min_confidence, query.max_confidence)) != (0, 1):
        spans.append(("confidence", sureness, "{:g}".format))
    for title, (low, high), write in spans:
        over, under = ("after", "before") if write is _seconds else ("above", "below")
        if low == -math.inf or high == math.inf:
            side = (
                f"{under} {write(high)}"
                if high < math.inf
                else low > -math.inf and f"{over} {write(low)}"
            )
            terms += [f"{title} {side}"] * ((low, high) != EVERYTHING)
        else:
            terms.append(f"{title} {write(low)} to {write(high)}")
    terms += [f"overlapping another in {query.overlap}"] if query.overlap else []
    terms += [" or ".join(map(_part, group)) for group in query.either]
    return ", ".join(terms + [f"not {_part(part)}" for part in query.without])


def _part(query: Query) -> str:
    rank = f"the {f'{query.top} ' * (query.top > 1)}{query.rank or 'nearest'}" * query.ranked
    words = ", ".join(filter(None, [described(query), rank]))
    return f"[{words}]" if ", " in words or " or " in words else words

"""Turn a number, with the words beside it, into a term of a query."""

import math
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from mstff.language.words import Quantity, refusal
from mstff.query import Query, Span
from mstff.records import Record

FIELDS = {
    "frequency": "band_hz",
    "time": "time_s",
    "width": "bandwidth_hz",
    "duration": "duration_s",
    "start": "start_s",
    "stop": "stop_s",
    "rate": "symbol_rate_hz",
    "power": "power_dbfs",
}
MEASURES = {  # what each unit can measure
    "Hz": ("frequency", "offset", "width", "rate"),
    "prefix": ("frequency", "offset", "width", "rate"),
    "s": ("time", "duration", "start", "stop"),
    "dB": ("snr", "power"),
    "dBFS": ("power",),
    "Bd": ("rate",),
    "%": ("confidence",),
}
SIGNS = {"GT": 1, "GE": 1, "LT": -1, "LE": -1}
# How far a measurement may be from a nominal value, as a share of it: at first, and if that finds
# nothing. A 99% width is often well under the nominal one.
TOLERANCES = {"width": (0.15, 0.35), "duration": (0.1, 0.25), "rate": (0.03, 0.06)}
RATE_ERROR = 0.01  # "faster than 1200 baud" leaves out what measures 1201
SNR_TOLERANCE_DB = 1.5
NEAR = (0.015, 0.05)  # as a share of the band or of the recording; likewise at first, and then
USUAL_RATES_HZ = (512, 1200, 2400, 4800, 9600, 19200, 38400)  # need no unit, as in "9600 FSK"
MAX_COUNT = 50  # a larger bare number is no count of signals
MAX_BARE_KHZ = 1000  # "wider than 25" means kHz, and "wider than 2500" Hz


class Scene(NamedTuple):
    """What a question is about: a record for each signal, and the Hz and seconds looked at."""

    signals: Sequence[Record]
    band_hz: Span
    time_s: Span

    @property
    def center_hz(self) -> float:
        """The middle of the band."""
        return sum(self.band_hz) / 2

    @property
    def width_hz(self) -> float:
        """The width of the band."""
        return self.band_hz[1] - self.band_hz[0]

    @property
    def length_s(self) -> float:
        """The length of the recording."""
        return self.time_s[1] - self.time_s[0]

    def scale_of(self, quantity: Quantity) -> float | None:
        """The Hz in a unit that puts `quantity` in or by the band, if one does."""
        scales = [quantity.scale] if quantity.unit else [1e6, 1e3, 1.0, 1e9]
        reach = max(self.width_hz / 2, 0.02 * abs(self.center_hz))
        if not self.center_hz and not quantity.unit:
            scales = [1e3, 1.0]
        fits = (s for s in scales if abs(quantity.number * s - self.center_hz) <= reach)
        return next(fits, None) if quantity.unit in ("", "Hz", "prefix") else None


class Term(NamedTuple):
    """One condition of a question."""

    measure: str  # a key of the vocabulary's DIM, or name, always, overlap or rank
    query: Query


class Limit(NamedTuple):
    """A number or a range, and what the words beside it say."""

    text: str
    ends: list[Quantity]  # one or two
    measure: str = ""
    sign: int = 0  # 1 for "more than", -1 for "less than"
    tags: frozenset[str] = frozenset()  # of those words
    before: Sequence[str] = ()
    after: Sequence[str] = ()


def term(measure: str, low: float, high: float) -> Term:
    """The term that keeps `measure` within these ends, in Hz, seconds, dB, baud or as a share."""
    low, high = (float(f"{end:.12g}") for end in (low, high))
    if measure == "power":
        return Term(measure, Query(power_dbfs=(low, high)))
    if measure == "snr":
        return Term(measure, Query(min_snr_db=low, max_snr_db=high))
    if measure == "confidence":
        return Term(measure, Query(min_confidence=max(low, 0), max_confidence=min(high, 1)))
    field: dict[str, Any] = {FIELDS[measure]: (low, high)}
    return Term(measure, Query(**field))


def beyond(measure: str, sign: int, value: float) -> Term:
    """The term for more than `value`, or with a negative `sign` for less."""
    return term(measure, value, math.inf) if sign > 0 else term(measure, -math.inf, value)


def fits(measure: str, quantity: Quantity, scene: Scene) -> bool:
    """Whether `quantity` can be a value of `measure`."""
    if quantity.unit and measure not in MEASURES[quantity.unit]:
        return False
    scale = scene.scale_of(quantity)
    is_frequency = scale and quantity.unit and quantity.number * scale > scene.width_hz * 1.5
    return measure in ("frequency", "offset") or not is_frequency


def is_count(limit: Limit) -> bool:
    """Whether it is a number of signals, as in "the 3 widest" and "more than 2 bursts"."""
    quantity, *others = limit.ends
    whole = quantity.number % 1 == 0 and 0 < quantity.number <= MAX_COUNT
    bare = not (others or quantity.unit or quantity.signed or limit.measure)
    return whole and bare and (not limit.tags or limit.after[:1] == ["NOUNS"])


def limit_term(limit: Limit, scene: Scene, loose: bool) -> Term:
    """`loose` widens a single value's tolerance. Raises `InputError` if the measure is in doubt."""
    measure, first = limit.measure or _measure(limit, scene), limit.ends[0]
    if not all(not end.unit or measure in MEASURES[end.unit] for end in limit.ends):
        raise refusal(limit.text, f"that is not the unit of a {measure}")
    if measure == "power" and first.unit != "dBFS" and first.number >= 0:
        measure = "snr"
    if measure == "frequency" and first.signed and not scene.scale_of(first):
        measure = "offset"
    scales = [_scale(measure, end, limit, scene) for end in limit.ends]
    values = [end.number * scale for end, scale in zip(limit.ends, scales, strict=True)]
    if measure == "offset":
        measure, values = "frequency", [scene.center_hz + value for value in values]
    sign, value = limit.sign, values[0]
    if "AGO" in limit.tags:
        values = [scene.time_s[1] - value for value in values]
        sign, value = sign if re.search("after|since|before", limit.text) else -sign, values[0]
    if len(values) > 1:
        margin = RATE_ERROR * (measure == "rate")
        return term(measure, min(values) * (1 - margin), max(values) * (1 + margin))
    if "WITHIN" in limit.tags and not sign:
        if not limit.measure and first.unit in ("Hz", "prefix"):
            raise refusal(limit.text, "say of what, as in 'within 50 kHz of 434 MHz'")
        sign = -1
    if not sign and "FROM" in limit.tags:
        ways = {"up": 1, "on": 1, "down": -1}
        sign = 1 if measure in ("time", "start") else ways.get("".join(limit.after[:1]), 0)
    if not sign and "TO" in limit.tags:
        sign = -1
    if sign:
        if measure == "rate":
            value *= 1 + RATE_ERROR * sign * (1 if limit.tags & {"GT", "LT"} else -1)
        return beyond(measure, sign, value)
    if "BETWEEN" in limit.tags:
        raise refusal(limit.text, "give both ends of the range")
    reach = _reach(measure, value, first.rounding * scales[0], limit, scene, loose)
    return term(measure, value - reach, value + reach)


def _reach(
    measure: str, value: float, rounding: float, limit: Limit, scene: Scene, loose: bool
) -> float:
    """How far from a single `value` a signal may be."""
    if measure in TOLERANCES:
        return abs(value) * TOLERANCES[measure][loose]
    if measure in ("snr", "power", "confidence"):
        return rounding if measure == "confidence" else SNR_TOLERANCE_DB
    whole = scene.width_hz if measure == "frequency" else scene.length_s
    if measure == "frequency" and {"band", "range"} & {*limit.after[:1]}:
        return rounding
    if limit.tags & {"NEAR", "ABOUT"} or measure in ("start", "stop"):
        return whole * NEAR[loose]
    return min(rounding, whole * (NEAR[1] if loose else NEAR[0] / 10))


def _measure(limit: Limit, scene: Scene) -> str:
    """What a number measures, when no word says."""
    first, words = limit.ends[0], {*limit.text.split()}
    if first.unit == "s":
        lasts = "for" in limit.before[-1:] or (not limit.tags and len(limit.ends) == 1)
        lasts |= bool(limit.sign) and not words & {"past", "beyond", "up", "from", "and", "onward"}
        lasts |= limit.tags == {"ABOUT"} and limit.before[-1:] == ["of"]
        place = {"mark", "into", "point"} & {*limit.after[:1]} or limit.after == ["in"]
        place = place or words & {
            "later",
            "earlier",
            "before",
            "after",
            "onwards",
            "end",
            "forward",
        }
        return "duration" if lasts and not place and "AGO" not in limit.tags else "time"
    if first.unit not in ("", "Hz", "prefix"):
        return MEASURES[first.unit][0]
    occupies = {"take", "takes", "taking", "occupy", "occupies", "occupying", "spanning"}
    small = all(abs(end.value) <= scene.width_hz for end in limit.ends)
    if first.unit and small and limit.sign and occupies & {*limit.before} and not first.signed:
        return "width"
    if any(map(scene.scale_of, limit.ends)) and (first.unit or scene.center_hz):
        return "frequency"
    if first.unit and not small:
        return "frequency"
    if first.unit and first.signed:
        return "offset"
    placed = words & {"above", "below"} or limit.tags & {"AT", "NEAR", "BETWEEN", "FROM"}
    if first.unit and not placed and (first.unit == "Hz" or limit.sign):
        return "width"
    if first.unit:
        raise refusal(limit.text, "it is not in the band: say if it is a width, rate or offset")
    if first.number in USUAL_RATES_HZ:
        return "rate"
    raise refusal(limit.text, "give the number its unit, such as MHz, ms, dB or baud")


def _scale(measure: str, quantity: Quantity, limit: Limit, scene: Scene) -> float:
    """The size of the unit: the one written, or else the one that makes sense."""
    if quantity.unit:
        return 0.01 if quantity.unit == "%" else quantity.scale
    if measure == "frequency":
        if scale := next(filter(None, map(scene.scale_of, limit.ends)), None):
            return scale
        raise refusal(limit.text, "give the frequency its unit, such as MHz")
    largest = max(abs(end.number) for end in limit.ends)
    if measure in ("width", "offset"):
        return 1e3 if largest < MAX_BARE_KHZ else 1.0
    if measure in MEASURES["s"] and largest > scene.time_s[1]:
        raise refusal(limit.text, "give the time its unit, such as s or ms")
    return 0.01 if measure == "confidence" and largest > 1 else 1.0

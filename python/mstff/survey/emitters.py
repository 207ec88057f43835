"""Sum up each device as an emitter, and compare the emitters of two surveys."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from datetime import datetime, timezone
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from mstff.classes import FAMILIES, UNKNOWN
from mstff.survey.coverage import EDGE_S
from mstff.survey.devices import RARE, TOGETHER_S, VOICE, Device, can_be_one, devices_of, ratio
from mstff.survey.groups import (
    CENTER_SHARE,
    WIDTH_RATIO,
    WIDTH_RATIOS,
    Group,
    rates_agree,
    reach_hz,
)
from mstff.survey.period import period_s

STEADY_DUTY = 0.9  # what is on the air for more of its time has breaks, and no period
LOBE_GAP = 0.05  # of the widest lobe: less than any guard band
SIDELOBE_DB = 20  # the 1% of a signal's power that lies outside its width is this far down
NAMELESS, NAMELESS_DB = {"UNKNOWN", "CARRIER"}, 10  # as unfiltered keying's first sidelobe is
MAX_UTC_S = 2.0**37  # the year 6325


class Emitter(NamedTuple):
    """One device, or several that cannot be told apart. docs/survey.md describes the fields."""

    center_hz: float
    bandwidth_hz: float
    label: str
    family: str
    protocol: str | None
    transmissions: int
    duty: float
    period_s: float | None
    symbol_rate_hz: float | None
    power_dbfs: float | None
    snr_db: float
    confidence: float
    length_s: float
    lowest_hz: float
    highest_hz: float
    first_s: float
    last_s: float
    first_time: str | None
    last_time: str | None
    parameters: dict[str, Any]
    status: str | None = None
    thumbnail: bytes = b""  # a PNG, if samples were at hand

    @property
    def name(self) -> str:
        """The most specific answer: the class, or else the family."""
        return self.family if self.label == UNKNOWN and self.family != "UNKNOWN" else self.label


def emitters_of(groups: Sequence[Group], listened_s: Callable[[float], float]) -> list[Emitter]:
    """From the lowest frequency up. `listened_s` gives the time spent on a frequency in Hz."""
    emitters = [_summed(one, listened_s) for one in devices_of(groups)]
    keyed = [emitters]
    for field in ("transmissions", "first_s", "last_s"):
        keyed = [part for parts in keyed for part in _split(parts, attrgetter(field))]
    emitters = _without_sidelobes([one for parts in keyed for one in _rejoined(parts)])
    return sorted(emitters, key=lambda one: (one.center_hz, one.first_s))


def _split(emitters: list[Emitter], key: Callable[[Emitter], float]) -> list[list[Emitter]]:
    """Into lists whose neighbours have the same `key`, to within TOGETHER_S."""
    parts: list[list[Emitter]] = []
    for one in sorted(emitters, key=key):
        if not parts or key(one) - key(parts[-1][-1]) > TOGETHER_S:
            parts.append([])
        parts[-1].append(one)
    return parts


def _rejoined(parts: list[Emitter]) -> list[Emitter]:
    """Unlike parts that are keyed together and leave no gap are the lobes of one signal.

    If anything else shares their times, those are the receiver's: its start, or its retunes.
    """
    steady = any(one.first_s <= EDGE_S or one.duty > STEADY_DUTY for one in parts)
    if (
        steady
        or len({one.family for one in parts}) < 2
        or len({e.protocol for e in parts} - {None}) > 1
    ):
        return parts
    bands = sorted(
        (e.center_hz - e.bandwidth_hz / 2, e.center_hz + e.bandwidth_hz / 2) for e in parts
    )
    (low_hz, high_hz), gap_hz = bands[0], LOBE_GAP * max(one.bandwidth_hz for one in parts)
    for next_low_hz, next_high_hz in bands[1:]:
        if next_low_hz > high_hz + gap_hz:
            return parts
        high_hz = max(high_hz, next_high_hz)
    main = max(parts, key=lambda one: one.snr_db + 10 * math.log10(_reach_hz(one)))
    powers = [10 ** (min(e.power_dbfs, 999) / 10) for e in parts if e.power_dbfs is not None]
    shift_hz = (low_hz + high_hz) / 2 - main.center_hz
    moved = {
        name: round(getattr(main, name) + shift_hz, 1)
        for name in ("center_hz", "lowest_hz", "highest_hz")
    }
    power_dbfs = round(10 * math.log10(sum(powers)), 1) if any(powers) else None
    return [main._replace(bandwidth_hz=round(high_hz - low_hz, 1), power_dbfs=power_dbfs, **moved)]


def _without_sidelobes(emitters: list[Emitter]) -> list[Emitter]:
    """What is far weaker than a single transmission, at its edge and only during it, is its own.

    Everything is during a steady one, so that takes only what has no modulation to its name.
    """
    hosts = [one for one in emitters if one.transmissions == 1 and one.power_dbfs is not None]
    keyed = np.array([one.duty <= STEADY_DUTY for one in hosts], bool)
    facts = [(e.center_hz, e.bandwidth_hz, e.first_s, e.last_s, e.power_dbfs) for e in hosts]
    centers_hz, widths_hz, firsts_s, lasts_s, powers_dbfs = np.array(facts).reshape(-1, 5).T

    def is_sidelobe(one: Emitter) -> bool:
        if one.protocol or one.power_dbfs is None:
            return False
        beside = np.abs(centers_hz - one.center_hz) < widths_hz
        during = (firsts_s - TOGETHER_S <= one.first_s) & (one.last_s <= lasts_s + TOGETHER_S)
        under_db, nameless = powers_dbfs - one.power_dbfs, one.family in NAMELESS
        weaker = under_db >= NAMELESS_DB if nameless else keyed & (under_db >= SIDELOBE_DB)
        return bool((beside & during & weaker).any())

    return [one for one in emitters if not is_sidelobe(one)]


def _summed(device: Device, listened_s: Callable[[float], float]) -> Emitter:
    groups = device.groups

    def total(field: str) -> float:
        return sum(getattr(one, field) for one in groups)

    pieces, count, on_s, powers = (
        total("pieces"),
        device.transmissions(),
        total("on_s"),
        total("powers"),
    )
    names: Counter[tuple[str, str]] = Counter()
    for one in groups:
        names[one.label, one.family] += one.pieces - sum((one.others or {}).values())
        names.update(one.others or {})
    # A class wins over `unknown`, unless it is rare.
    label, family = max(
        names,
        key=lambda n: (n[1] != FAMILIES[UNKNOWN], names[n] * (1 if n[0] != UNKNOWN else RARE)),
    )
    center_hz = total("center_sum") / pieces
    found_s = period_s(device.starts()) if count > 2 else None
    if found_s and on_s > STEADY_DUTY * count * found_s:
        found_s = None
    return Emitter(
        center_hz=round(center_hz, 1),
        bandwidth_hz=round(total("width_sum") / pieces, 1),
        label=label,
        family=family,
        protocol=device.protocol,
        transmissions=count,
        duty=float(f"{min(on_s / max(listened_s(center_hz), 1e-12), 1):.4g}"),
        period_s=found_s and float(f"{found_s:.6g}"),
        symbol_rate_hz=float(f"{device.rate_hz:.6g}") or None,
        power_dbfs=round(total("power_sum") / powers, 1) if powers else None,
        snr_db=round(total("snr_sum") / pieces, 1),
        confidence=round(total("confidence_sum") / pieces, 3),
        length_s=float(f"{on_s / count:.4g}"),
        lowest_hz=round(device.low_hz, 1),
        highest_hz=round(device.high_hz, 1),
        first_s=round(device.first_s, 4),
        last_s=round(device.last_s, 4),
        first_time=_utc(min(one.first_utc_s for one in groups)),
        last_time=_utc(max(one.last_utc_s for one in groups)),
        parameters=dict(groups[0].latest.parameters),
        thumbnail=next((one.thumbnail for one in groups if one.thumbnail), b""),
    )


def _utc(seconds: float) -> str | None:
    if not 0 <= seconds <= MAX_UTC_S:
        return None
    return datetime.fromtimestamp(seconds, timezone.utc).isoformat(timespec="milliseconds")


def compared(
    emitters: Sequence[Emitter], baseline: Sequence[Emitter], listened_s: Callable[[float], float]
) -> list[Emitter]:
    """`emitters` with the status `new` or `known`, and those of `baseline` that have `gone`.

    One has gone only if its frequency was listened to, as `listened_s` says.
    """
    bands = np.array([(e.lowest_hz, e.highest_hz, _reach_hz(e)) for e in baseline]).reshape(-1, 3).T
    marked, found = [], set()
    for one in emitters:
        apart_hz = np.maximum(bands[0] - one.highest_hz, one.lowest_hz - bands[1])
        near = np.flatnonzero(apart_hz < CENTER_SHARE * np.maximum(bands[2], _reach_hz(one)))
        same = {k for k in near.tolist() if _alike(one, baseline[k])}
        found |= same
        marked.append(one._replace(status="known" if same else "new"))
    missing = (one for k, one in enumerate(baseline) if k not in found)
    gone = [one._replace(status="gone") for one in missing if listened_s(one.center_hz)]
    return sorted([*marked, *gone], key=lambda one: one.center_hz)


def _reach_hz(emitter: Emitter) -> float:
    return reach_hz(emitter.center_hz, emitter.bandwidth_hz)


def _alike(one: Emitter, other: Emitter) -> bool:
    families, rates = {one.family, other.family}, (one.symbol_rate_hz, other.symbol_rate_hz)
    return (
        can_be_one((one.label, one.protocol), (other.label, other.protocol))
        and (not rates[0] or not rates[1] or rates_agree(rates[0], rates[1]))
        and (
            len(families - {FAMILIES[UNKNOWN]}) < 2 or (families <= VOICE and "CARRIER" in families)
        )
        and ratio(_reach_hz(one), _reach_hz(other))
        <= max(WIDTH_RATIOS.get(f, WIDTH_RATIO) for f in families)
    )

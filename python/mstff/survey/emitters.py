"""Sum up each device as an emitter, and compare the emitters of two surveys."""

from collections import Counter
from collections.abc import Callable, Sequence
from datetime import datetime, timezone
from typing import Any, NamedTuple

import numpy as np

from mstff.classes import FAMILIES, UNKNOWN
from mstff.survey.devices import RARE, VOICE, Device, can_be_one, devices_of, ratio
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
    return sorted(emitters, key=lambda one: (one.center_hz, one.first_s))


def _summed(device: Device, listened_s: Callable[[float], float]) -> Emitter:
    groups = device.groups

    def total(field: str) -> float:
        return sum(getattr(one, field) for one in groups)

    pieces, count, on_s, powers = (
        total("pieces"),
        int(total("count")),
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
        transmissions=max(count, 1),
        duty=float(f"{min(on_s / max(listened_s(center_hz), 1e-12), 1):.4g}"),
        period_s=found_s and float(f"{found_s:.6g}"),
        symbol_rate_hz=float(f"{device.rate_hz:.6g}") or None,
        power_dbfs=round(total("power_sum") / powers, 1) if powers else None,
        snr_db=round(total("snr_sum") / pieces, 1),
        confidence=round(total("confidence_sum") / pieces, 3),
        length_s=float(f"{on_s / max(count, 1):.4g}"),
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

"""An emitter as the cells of a table, for the terminal and the report alike."""

from collections.abc import Callable, Sequence
from datetime import datetime
from typing import NamedTuple

from mstff import units
from mstff.survey.emitters import Emitter

CLOCK_S = 120  # in a shorter survey, times of day to the second would say too little


class Column(NamedTuple):
    """`field` is the emitter's, by which the column sorts. Text is aligned left, numbers right."""

    title: str
    field: str
    text: Callable[[Emitter], str]
    numeric: bool = True


def _duty(share: float) -> str:
    return (
        f"{share:.0%}" if share >= 0.095 else f"{100 * share:.2g}%" if share >= 1e-5 else "<0.001%"
    )


def _clock(time: str | None, dated: bool) -> str:
    return (time or "")[5 if dated else 11 : 19].replace("T", " ")


def columns_for(emitters: Sequence[Emitter]) -> list[Column]:
    """The columns in which any of `emitters` has something. Times are of day if all are known
    and they span more than CLOCK_S, and else seconds into the survey."""
    columns = [
        Column("Status", "status", lambda e: e.status or "", False),
        Column("Centre", "center_hz", lambda e: units.frequency(e.center_hz, e.bandwidth_hz)),
        Column("Width", "bandwidth_hz", lambda e: units.prefixed(e.bandwidth_hz, "Hz")),
        Column("Class", "name", lambda e: e.name, False),
        Column("Protocol", "protocol", lambda e: e.protocol or "", False),
        Column("Baud", "symbol_rate_hz", lambda e: units.prefixed(e.symbol_rate_hz, "Bd", 4)),
        Column("Count", "transmissions", lambda e: f"{e.transmissions:,}"),
        Column("Duty", "duty", lambda e: _duty(e.duty)),
        Column("Period", "period_s", lambda e: units.duration(e.period_s)),
        Column("Power", "power_dbfs", lambda e: units.decibels(e.power_dbfs, "dBFS")),
        Column("SNR", "snr_db", lambda e: units.decibels(e.snr_db)),
    ]
    times = [time for one in emitters for time in (one.first_time, one.last_time)]
    moments = sorted(datetime.fromisoformat(time) for time in times if time)
    if times and all(times) and (moments[-1] - moments[0]).total_seconds() > CLOCK_S:
        dated = len({str(time)[:10] for time in times}) > 1
        columns += [
            Column("First, UTC", "first_time", lambda e: _clock(e.first_time, dated)),
            Column("Last, UTC", "last_time", lambda e: _clock(e.last_time, dated)),
        ]
    else:
        columns += [
            Column("First", "first_s", lambda e: f"{e.first_s:,.2f} s"),
            Column("Last", "last_s", lambda e: f"{e.last_s:,.2f} s"),
        ]
    return [column for column in columns if any(map(column.text, emitters))]

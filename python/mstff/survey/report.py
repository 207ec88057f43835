"""A survey as one HTML file that needs no network."""

import base64
import hashlib
import json
from collections import Counter
from collections.abc import Sequence
from html import escape
from importlib.resources import files
from string import Template

import numpy as np

from mstff import units
from mstff.survey.columns import Column, columns_for
from mstff.survey.emitters import Emitter
from mstff.survey.images import SHADES, png
from mstff.survey.survey import Survey

VERSION = 1
MAX_COLUMNS = 1100  # of the occupancy: about one for each pixel of the page
DECADES = 3  # of occupancy in the colours, so that a rare burst shows beside a steady carrier
FAINTEST = 0.2  # of the colours: anything at all stands out from nothing
TICKS = 8


def report(survey: Survey, emitters: Sequence[Emitter], sources: Sequence[str]) -> str:
    """The page for `emitters`, which `survey` found in `sources`."""
    present = [one for one in emitters if one.status != "gone"]
    statuses = Counter(one.status for one in emitters)
    facts = [
        f"{len(present):,} emitter{'' if len(present) == 1 else 's'}",
        f"{sum(one.transmissions for one in present):,} transmissions",
        f"in {units.duration(survey.length_s)}",
        *(f"{statuses[word]:,} {word}" for word in ("new", "gone") if set(statuses) - {None}),
    ]
    if survey.dropped:
        facts.append(f"{survey.dropped:,} transmissions of the rarest emitters are left out")
    return Template(_part("html")).substitute(
        version=f"gr-mstff survey report, version {VERSION}",
        script_hash=base64.b64encode(hashlib.sha256(_part("js").encode()).digest()).decode(),
        style=_part("css"),
        script=_part("js"),
        sources=escape(", ".join(sources)),
        facts=" · ".join(facts),
        occupancy=_occupancy(survey, emitters),
        table=_table(emitters, columns_for(emitters)) if emitters else "<p>No signals found.</p>",
    )


def _image(data: bytes, description: str) -> str:
    return (
        f'<img alt="{description}" src="data:image/png;base64,{base64.b64encode(data).decode()}">'
    )


def _occupancy(survey: Survey, emitters: Sequence[Emitter]) -> str:
    assert survey.occupancy
    edges = [one.center_hz + side * one.bandwidth_hz for one in emitters for side in (-1, 1)]
    if not (edges := [*(survey.band_hz() or edges)]):
        return ""
    margin_hz = 0 if survey.band_hz() else 0.02 * (max(edges) - min(edges))
    survey.occupancy.cover(
        survey.length_s, survey.length_s, min(edges) - margin_hz, max(edges) + margin_hz
    )
    if survey.band_hz():
        survey.occupancy.cover(0, 0, min(edges), max(edges))
    shares, (start_s, stop_s), (low_hz, high_hz) = survey.occupancy.shares()
    step = -(-shares.shape[1] // MAX_COLUMNS)
    padded = np.pad(shares, [(0, 0), (0, -shares.shape[1] % step)])
    high_hz = low_hz + (high_hz - low_hz) * padded.shape[1] / shares.shape[1]
    shares = padded.reshape(len(shares), -1, step).max(axis=2)
    # What counts is the share of the time for which a frequency was listened to.
    hertz = np.linspace(low_hz, high_hz, 2 * shares.shape[1] + 1)[1::2]
    listened_s = np.array(list(map(survey.listened(), hertz)))
    gains = (stop_s - start_s) / np.where(listened_s > 0, listened_s, stop_s - start_s)
    means = (shares.mean(axis=0) * gains).clip(0, 1)
    if survey.sweeps:
        shares = (shares * gains).clip(0, 1)
    levels = (1 + np.log10(shares.clip(1e-12)) / DECADES).clip(FAINTEST) * (shares > 1e-9)
    heights = np.where(means > 1e-9, np.maximum(100 * means, 2), 0)
    outline = "".join(f"V{100 - height:.1f}h1" for height in heights)
    scale, unit = units.frequency_unit(max(abs(low_hz), abs(high_hz)))
    time_scale, time_unit = (
        (3600, "h") if stop_s > 7200 else (60, "min") if stop_s > 300 else (1, "s")
    )
    marks = "".join(
        f'<a class="mark {one.status or ""}" href="#emitter-{k}"'
        f' title="{escape(one.protocol or one.name)}"'
        f' style="left:{100 * (one.center_hz - low_hz) / (high_hz - low_hz):.2f}%"></a>'
        for k, one in enumerate(emitters)
        if low_hz <= one.center_hz <= high_hz
    )
    colours = ", ".join(f"rgb{shade}" for shade in SHADES)
    spans = escape(json.dumps([low_hz / scale, high_hz / scale, unit, start_s, stop_s]))
    return Template(_part("chart.html")).substitute(
        columns=len(means),
        outline=outline,
        marks=marks,
        times=_ticks(start_s / time_scale, stop_s / time_scale, time_unit, "top"),
        frequencies=_ticks(low_hz / scale, high_hz / scale, unit, "left"),
        spans=spans,
        image=_image(png(levels), "Occupancy over frequency and time"),
        colours=colours,
    )


def _part(ending: str) -> str:
    return (files("mstff.survey") / f"report.{ending}").read_text("utf-8")


def _ticks(low: float, high: float, unit: str, side: str) -> str:
    step = units.round_step((high - low) / TICKS)
    values = step * np.arange(np.ceil(low / step), np.floor(high / step) + 1) + 0.0
    return "".join(
        f'<span style="{side}:{100 * (value - low) / (high - low):.2f}%">'
        f"{value:.{units.decimals(step)}f} {unit}</span>"
        for value in values
    )


def _table(emitters: Sequence[Emitter], columns: list[Column]) -> str:
    columns.append(Column("Length", "length_s", lambda e: units.duration(e.length_s)))
    if any(one.parameters for one in emitters):
        columns.append(Column("Details", "", _details, False))
    pictures = any(one.thumbnail for one in emitters)
    head = "<th>Spectrogram</th>" * pictures + "".join(
        f"<th{_kind(column)}{' aria-sort=ascending' * (column.field == 'center_hz')}>"
        f"<button>{column.title}</button></th>"
        for column in columns
    )
    rows = []
    for k, one in enumerate(emitters):
        cells = [
            f"<td>{_image(one.thumbnail, 'Spectrogram') if one.thumbnail else ''}</td>"
        ] * pictures
        for column in columns:
            value = getattr(one, column.field, None) if column.numeric else None
            key = "" if value is None else f' data-key="{escape(str(value))}"'
            cells.append(f"<td{_kind(column)}{key}>{escape(column.text(one))}</td>")
        rows.append(f'<tr id="emitter-{k}" class="{one.status or ""}">{"".join(cells)}</tr>\n')
    return (
        '<h2>Emitters <input id="filter" type="search" placeholder="Filter" aria-label="Filter">'
        f"</h2><table><thead><tr>{head}</tr></thead>\n<tbody>\n{''.join(rows)}</tbody></table>"
    )


def _kind(column: Column) -> str:
    return ' class="number"' if column.numeric else "" if column.field else ' class="details"'


def _details(emitter: Emitter) -> str:
    return ", ".join(" ".join(units.parameter(*item)) for item in emitter.parameters.items())

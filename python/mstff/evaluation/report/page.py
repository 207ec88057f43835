"""A report as Markdown."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

SECTIONS = {
    "accuracy": "Accuracy",
    "snr_estimator": "The SNR estimator (the paper's Table 4)",
    "interventions": "Accuracy when the SNR condition is replaced (Table 5)",
    "cost": "Cost on this machine (Table 1)",
}


def markdown(report: Mapping[str, Any], figures: Iterable[str]) -> str:
    """The page, which shows each of the named `figures` from a PNG file beside it."""
    parts = ["# Evaluation", "Shares run from 0 to 1. `report.json` holds every figure."]
    if left_out := report.get("classes_left_out"):
        names = ", ".join(re.sub(r"([^\w -])", r"\\\1", name) for name in left_out)
        parts.append(f"Windows of these classes are left out, since the model lacks them: {names}.")
    for key, title in SECTIONS.items():
        if key in report:
            rows = [row for row in report[key].items() if isinstance(row[1], int | float)]
            parts += [f"## {title}", _table(("Measure", "Value"), rows)]
    if groups := report.get("error_propagation"):
        titles = "Error in bins", "Share of windows", "Right, soft", "Right, hard"
        table = _table(titles, [(name, *group.values()) for name, group in groups.items()])
        parts += ["## How an SNR error reaches the class (Table 6)", table]
    parts += ["## Plots", *(f"![{name}]({name}.png)" for name in figures)]
    return "\n\n".join(parts) + "\n"


def _table(titles: tuple[str, ...], rows: Iterable[tuple[Any, ...]]) -> str:
    lines = [titles, ["---"] * len(titles), *(map(_cell, row) for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _cell(value: str | float | None) -> str:
    if value is None or isinstance(value, str):
        return (value or "").replace("_", " ")
    return f"{value:,.0f}" if isinstance(value, int) or value >= 1000 else f"{value:.3f}"

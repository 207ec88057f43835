"""A model's report on a data set: JSON for programs, and a page with plots for people."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import torch

from mstff.classes import spelling
from mstff.dsp.types import Integers
from mstff.errors import InputError
from mstff.evaluation.report import cost, metrics, page, plots
from mstff.evaluation.report.outputs import collect
from mstff.formats.atomic import writing
from mstff.formats.datasets import Dataset
from mstff.models import networks
from mstff.models.file import Model
from mstff.models.mstffnet.network import MSTFFNet


def write_report(
    model: Model, dataset: Dataset, rows: Integers, folder: Path, device: torch.device
) -> dict[str, Any]:
    """Score a model on these rows of a data set. Writes the report into `folder`, and gives it.

    Windows of a class that the model lacks are left out, and the report names those classes.
    """
    known = set(map(spelling, model.card.classes))
    unknown = [k for k, name in enumerate(dataset.classes) if spelling(name) not in known]
    left_out = [dataset.classes[k] for k in unknown]
    if not len(rows := rows[~np.isin(dataset.labels[rows], unknown)]):
        raise InputError(f"the model has no class {left_out[0]}: train one with --data")
    networks.place(network := networks.restore(model), device)
    outputs = collect(network, model.card, dataset, rows, device)
    report = {"version": 1, "data": dataset.about, "accuracy": metrics.accuracy(outputs)}
    report["classes_left_out"] = left_out
    if isinstance(network, MSTFFNet):
        report |= metrics.snr_branch(network, outputs, dataset)
    report["cost"] = cost.measure(model, network, dataset.window_len, device)
    folder.mkdir(parents=True, exist_ok=True)
    figures = plots.draw(report, outputs)
    for name, figure in figures.items():
        with writing(folder / f"{name}.png") as file:
            figure.savefig(file, format="png", dpi=90)
    texts = {"md": page.markdown(report, list(figures)), "json": json.dumps(report, indent=1)}
    for suffix, text in texts.items():
        with writing(folder / f"report.{suffix}") as file:
            file.write(text.encode())
    return report

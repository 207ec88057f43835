"""A report's figures."""

from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from sklearn.manifold import TSNE

from mstff.evaluation.report.metrics import shown_snrs
from mstff.evaluation.report.outputs import Outputs

TSNE_POINTS = 1000  # at each SNR


def draw(report: dict[str, Any], outputs: Outputs) -> dict[str, Figure]:
    """Each figure, by the name of its file."""
    with matplotlib.rc_context({"text.parse_math": False}):  # class names are users' text
        figures = {
            "accuracy": _accuracy(report["accuracy"]),
            "confusion": _confusions(report["accuracy"]),
            "t-sne": _tsne(outputs),
        }
        if "snr_estimator" in report:
            figures["snr-estimator"] = _estimator(report["snr_estimator"])
    return figures


def _panels(count: int, size: float = 4.5) -> tuple[Figure, list[Axes]]:
    figure = Figure((count * size + 1.5, size), layout="constrained")
    return figure, [figure.add_subplot(1, count, k + 1) for k in range(count)]


def _style(place: int) -> dict[str, Any]:
    return {"color": f"C{place % 10}", "marker": "os^"[place // 10 % 3], "markersize": 3}


def _accuracy(accuracy: dict[str, Any]) -> Figure:
    figure, panels = _panels(2)
    panels[0].plot(accuracy["snr_db"], accuracy["by_snr"], "ko-")
    for place, (name, shares) in enumerate(accuracy["by_class_and_snr"].items()):
        panels[1].plot(accuracy["snr_db"], np.array(shares, float), label=name, **_style(place))
    for axes, title in zip(panels, ("All classes", "By class"), strict=True):
        axes.set(title=title, xlabel="SNR label, dB", ylabel="Accuracy", ylim=(0, 1.02))
        axes.grid(alpha=0.3)
    figure.legend(loc="outside right", fontsize=8)
    return figure


def _matrix(axes: Axes, counts: list[list[int]], names: list[str], title: str) -> None:
    axes.imshow(counts / np.maximum(np.sum(counts, 1, keepdims=True), 1), "Blues", vmin=0, vmax=1)
    axes.set_xticks(range(len(names)), names, rotation=90, fontsize=8)
    axes.set_yticks(range(len(names)), names, fontsize=8)
    axes.set(title=title, xlabel="Answer", ylabel="Truth")


def _confusions(accuracy: dict[str, Any]) -> Figure:
    figure, panels = _panels(len(accuracy["confusion"]), 4)
    for axes, (title, counts) in zip(panels, accuracy["confusion"].items(), strict=True):
        _matrix(axes, counts, accuracy["classes"], title)
    return figure


def _tsne(outputs: Outputs) -> Figure:
    levels, rng = shown_snrs(outputs.snr_db), np.random.default_rng(0)
    figure, panels = _panels(len(levels))
    for axes, level in zip(panels, levels, strict=True):
        rows = rng.permutation(np.flatnonzero(outputs.snr_db == level))[:TSNE_POINTS]
        points = np.zeros((len(rows), 2))
        if len(rows) > 2:
            tsne = TSNE(perplexity=min(30, len(rows) / 3), max_iter=500, random_state=0)
            points = tsne.fit_transform(outputs.features[rows])
        for place, label in enumerate(np.unique(outputs.labels)):
            name = outputs.classes[label] if axes is panels[0] else None
            axes.plot(*points[outputs.labels[rows] == label].T, ls="", label=name, **_style(place))
        axes.set(title=f"{level:g} dB", xticks=[], yticks=[])
    figure.legend(loc="outside right", fontsize=8)
    return figure


def _estimator(scores: dict[str, Any]) -> Figure:
    figure, (matrix, curve) = _panels(2)
    _matrix(
        matrix, scores["confusion"], list(map(str, range(len(scores["confusion"])))), "SNR bins"
    )
    curve.plot([0, 1], [0, 1], "k:")
    curve.plot(*scores["reliability"].values(), "o-")
    curve.set(title="Reliability", xlabel="Confidence", ylabel="Share right")
    return figure

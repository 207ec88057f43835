"""`--plot`, and where labels go."""

import itertools

import numpy as np
import pytest
import windows  # noqa: F401  (the application)
from matplotlib.image import imread
from PyQt5.QtCore import QPointF, QRect
from signals import json_lines, three_bursts

from mstff.gui import plot, style
from mstff.live.waterfall import Picture
from mstff.records import Record


def test_the_plot_has_a_box_around_each_signal_with_its_id(mstff, tmp_path, monkeypatch):
    three_bursts().tofile(capture := tmp_path / "a.cf32")
    canvases, drawn = [], plot.drawn
    monkeypatch.setattr(plot, "drawn", lambda *a: canvases.append(drawn(*a)) or canvases[0])
    out = mstff("scan", capture, "--rate", "1M", "--json", "--plot", tmp_path / "a.png")[1]
    labels = {text for _, text, _ in canvases[0].boxes.labels}
    assert labels == {f"{one['id']}: {one['label']}" for one in json_lines(out)}
    pixels = np.rint(255 * imread(tmp_path / "a.png")[..., :3])
    for hertz, seconds in ((200e3, 0.055), (-250e3, 0.27), (50e3, 0.57)):
        at = canvases[0].view.mapViewToScene(QPointF(hertz, seconds)).toPoint()
        x, y = at.x(), at.y()
        edges = np.flatnonzero((pixels[y] == style.BOX.getRgb()[:3]).all(axis=1)) - x
        assert edges[edges < 0].max() > -80
        assert edges[edges > 0].min() < 80
        assert pixels[y - 9 : y + 9, x - 30 : x + 30, 0].max() > 200
    assert "exists" in mstff("scan", capture, "--rate", "1M", "--plot", tmp_path / "a.png")[2]


@pytest.mark.parametrize("kind", ["steady", "bursts"])
def test_each_of_300_boxes_that_has_room_gets_a_label_that_hides_no_other(kind):
    rng, records = np.random.default_rng(0), []
    for k in range(300):
        span_s = (0, 10) if kind == "steady" else (rng.uniform(0, 9.9), 0.1)
        records.append(Record(k, True, *span_s, 4e3 + k * 8e3, 6e3, 20, "NBFM", "FM", 1))
    canvas = plot.drawn(Picture(np.zeros((4, 4), np.float32), 0, 10, 0, 2.4e6), records)
    canvas.grab()
    labels = canvas.boxes.labels
    assert all(text in (f"{key}: NBFM", str(key)) for key, text, _ in labels)
    assert sum("NBFM" in text for _, text, _ in labels) > 200
    rects = {key: QRect(a, b, c - a, d - b) for key, _, (a, b, c, d) in labels}
    assert not any(a.intersects(b) for a, b in itertools.combinations(rects.values(), 2))
    boxes = []
    for r in records:
        corners = (r.center_hz - 3e3, r.start_s + r.duration_s), (r.center_hz + 3e3, r.start_s)
        boxes.append(QRect(*(canvas.view.mapFromView(QPointF(*one)).toPoint() for one in corners)))
    for key, box in enumerate(boxes):
        if key in rects:
            assert box.adjusted(-9, -9, 9, 9).intersects(rects[key])
        else:  # hemmed in by two others
            assert kind == "bursts"
            assert sum(map(box.adjusted(-40, -30, 40, 30).intersects, boxes)) > 2
        assert kind == "steady" or not any(one.contains(box) for one in rects.values())

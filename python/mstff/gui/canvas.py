"""A waterfall, newest at the top, under its spectrum and beside its colour bar."""

from collections import defaultdict
from typing import Any

import numpy as np
import pyqtgraph as pg
from PyQt5.QtCore import QPointF, QRectF, Qt, pyqtSignal

from mstff.dsp.types import Reals
from mstff.gui import style
from mstff.gui.boxes import Boxes
from mstff.live.waterfall import BLANK_DB, Picture, in_db

DEPTH_DB = (20, 70)  # of the automatic colour range, at least and at most
FLOOR_QUANTILE = 0.2  # of the cells: still noise in a band that is mostly full
UNDER_FLOOR_DB = 4  # the darkest colour, so that the noise keeps some grain
SCROLL_PX = 16  # a drag that moves this far in time is meant to scroll
AXIS_PX = 76


class WaterfallView(pg.ViewBox):
    """Says what the mouse did. While `following`, the wheel zooms only in frequency."""

    clicked, double_clicked = pyqtSignal(QPointF), pyqtSignal(QPointF)  # in the scene
    scrolled = pyqtSignal()
    following = False

    def mouseClickEvent(self, event: Any) -> None:
        if event.button() == Qt.LeftButton:
            event.accept()
            (self.double_clicked if event.double() else self.clicked).emit(event.scenePos())

    def mouseDragEvent(self, event: Any, axis: int | None = None) -> None:
        moved = abs(event.scenePos().y() - event.buttonDownScenePos().y())
        if event.button() == Qt.LeftButton and axis != 0 and moved > SCROLL_PX:
            self.scrolled.emit()
        super().mouseDragEvent(event, axis)

    def wheelEvent(self, event: Any, axis: int | None = None) -> None:
        super().wheelEvent(event, 0 if axis is None and self.following else axis)


class _Layer(pg.ImageItem):
    """One picture, cut down to about a cell for each pixel. The strongest cell wins, so that no
    carrier or pulse vanishes when the view is zoomed out."""

    def show_picture(self, picture: Picture, steps: tuple[int, int]) -> None:
        self.steps, power_db = steps, picture.power_db
        rows, columns = steps
        for _ in range(columns.bit_length() - 1):
            if not power_db.shape[1] % 2:
                power_db = np.maximum(power_db[:, ::2], power_db[:, 1::2])
        self.shown_db = power_db
        if rows > 1:
            power_db = np.maximum.reduceat(power_db, np.arange(0, len(power_db), rows))
        self.setImage(np.ascontiguousarray(power_db), autoLevels=False)
        width_hz, height_s = picture.high_hz - picture.low_hz, picture.stop_s - picture.start_s
        self.setRect(QRectF(picture.low_hz, picture.start_s, width_hz, height_s))
        self._summary: tuple[slice, Reals, int | Reals, Reals] | None = None

    def summary(self, rows: slice) -> tuple[Reals, int | Reals, Reals]:
        """For each column of these rows: its summed power, its count, and its peak in dB."""
        if self._summary is None or self._summary[0] != rows:
            power_db = self.shown_db[rows]
            peak_db = power_db.max(axis=0)
            sums = np.exp((power_db - peak_db) * np.float32(np.log(10) / 10)).sum(axis=0)
            counts = (power_db > BLANK_DB).sum(axis=0)
            self._summary = rows, sums * 10 ** (peak_db.astype(float) / 10), counts, peak_db
        return self._summary[1:]


class Canvas(pg.GraphicsLayoutWidget):
    """`view` has x in Hz and y in seconds. `bar` holds the colours' range, in dBFS."""

    def __init__(self) -> None:
        super().__init__()
        self.setBackground(style.BACKGROUND)
        self.ci.setContentsMargins(4, 8, 4, 4)
        self.ci.setSpacing(4)
        self.view, self.boxes = WaterfallView(enableMenu=False), Boxes()
        axes = {"bottom": style.FrequencyAxis("bottom"), "left": style.TimeAxis("left")}
        waterfall = style.plain_plot(viewBox=self.view, axisItems=axes)
        self.spectrum = style.plain_plot(viewBox=WaterfallView(enableMenu=False))
        self.spectrum.hideAxis("bottom")
        self.spectrum.setLabel("left", "dBFS", color=style.INK.name())
        self.spectrum.getAxis("left").setStyle(maxTickLevel=0)
        self.spectrum.setMouseEnabled(y=False)
        self.spectrum.setXLink(self.view)
        self._peak, self.mean = (
            pg.PlotCurveItem(pen=colour, connect="finite")
            for colour in (style.PEAK.darker(150), style.TRACE)
        )
        self.bar = pg.ColorBarItem((-100, 0), 14, style.COLOURS, pen=style.INK, rounding=1)
        style.style_axis(self.bar.axis)
        self.bar.axis.setWidth(52)
        self.bar.axis.setTickSpacing(levels=[(10, 0)])
        self.bar.axis.setLabel("dBFS", color=style.INK.name())
        self.bar.getAxis("bottom").setHeight(22)
        waterfall.getAxis("bottom").setHeight(22)
        for row, plot in enumerate((self.spectrum, waterfall)):
            plot.getAxis("left").setWidth(AXIS_PX)
            plot.disableAutoRange()
            self.addItem(plot, row, 0)
            self.ci.layout.setRowStretchFactor(row, (1, 4)[row])
        self.addItem(self.bar, 1, 1)
        self.spectrum.addItem(self._peak)
        self.spectrum.addItem(self.mean)
        self.view.addItem(self.boxes, ignoreBounds=True)
        self._layers: dict[Picture, _Layer] = {}
        self._spare: list[_Layer] = []
        self._colours = style.COLOURS.getLookupTable(nPts=256)
        self.bar.sigLevelsChanged.connect(lambda bar: self.set_levels(*bar.levels()))

    def set_levels(self, low_db: float, high_db: float) -> None:
        """The powers of the darkest and the brightest colour."""
        high_db = max(high_db, low_db + 1)
        self.bar.setLevels((low_db, high_db))
        self.spectrum.setYRange(low_db - 3, high_db + 6, padding=0)
        for layer in self._layers.values():
            layer.setLevels((low_db, high_db))

    def fitting_levels(self) -> tuple[float, float] | None:
        """From just under the noise floor up to the peak, in whole dB, if anything is shown."""
        images = [layer.image for layer in self._layers.values()]
        cells = np.concatenate([[], *(image[::3, ::5].ravel() for image in images)])
        if not len(cells := cells[cells > BLANK_DB]):
            return None
        low_db = float(np.quantile(cells, FLOOR_QUANTILE)) - UNDER_FLOOR_DB
        depth_db = np.clip(max(float(image.max()) for image in images) - low_db, *DEPTH_DB)
        return round(low_db), round(low_db + depth_db)

    def show_pictures(self, pictures: list[Picture], spectrum_from_s: float = -np.inf) -> None:
        """Later pictures lie over earlier ones. The spectrum's peak is of all that is in view, and
        its mean is of what is in view from `spectrum_from_s` on."""
        (low_hz, high_hz), (start_s, stop_s) = self.view.viewRange()
        pixel_hz = (high_hz - low_hz) / max(self.view.width(), 1)
        pixel_s = (stop_s - start_s) / max(self.view.height(), 1)
        pictures = [
            one
            for one in pictures
            if one.start_s < stop_s and one.stop_s > start_s and one.row_s <= stop_s - start_s
            if one.low_hz < high_hz and one.high_hz > low_hz
        ]
        for picture in self._layers.keys() - pictures:
            self._spare.append(self._layers.pop(picture))
            self._spare[-1].hide()
        layers = {}
        for depth, picture in enumerate(pictures):
            bin_hz = (picture.high_hz - picture.low_hz) / picture.power_db.shape[1]
            steps = _step(pixel_s / picture.row_s), _step(pixel_hz / bin_hz)
            layer = self._layers.get(picture)
            if layer is None or layer.steps != steps:
                layer = layer or self._new_layer()
                layer.show_picture(picture, steps)
            layer.setZValue(depth)
            layers[picture] = layer
        self._layers = layers
        self._trace(self.mean, max(start_s, spectrum_from_s), stop_s)
        self._trace(self._peak, start_s, stop_s)

    def _new_layer(self) -> _Layer:
        if not self._spare:
            self._spare.append(_Layer(axisOrder="row-major"))
            self._spare[-1].setLookupTable(self._colours)
            self.view.addItem(self._spare[-1], ignoreBounds=True)
        layer = self._spare.pop()
        layer.setLevels(self.bar.levels())
        layer.show()
        return layer

    def _trace(self, curve: Any, start_s: float, stop_s: float) -> None:
        """One stretch of the curve for each tuning, from the pictures that lie on top."""
        groups, newest_bins = defaultdict(list), {}
        for picture, layer in self._layers.items():
            first, stop = ((t - picture.start_s) / picture.row_s for t in (start_s, stop_s))
            rows = slice(max(int(first), 0), min(int(np.ceil(stop)), len(picture.power_db)))
            if rows.start < rows.stop:
                band, bins = (picture.low_hz, picture.high_hz), layer.shown_db.shape[1]
                groups[(*band, bins)].append(layer.summary(rows))
                newest_bins[round(band[1] - band[0]), round(sum(band) / (band[1] - band[0]), 1)] = (
                    *band,
                    bins,
                )
        hertz: list[Any] = [[]]
        levels: list[Any] = [[]]
        for low_hz, high_hz, bins in newest_bins.values():
            sums, counts, peaks = zip(*groups[low_hz, high_hz, bins], strict=True)
            if curve is self.mean:
                power_db = in_db(np.sum(sums, axis=0) / np.sum(counts, axis=0).clip(1))
            else:
                power_db = np.max(peaks, axis=0)
            hertz += [low_hz + (np.arange(bins) + 0.5) * ((high_hz - low_hz) / bins), [high_hz]]
            levels += [np.where(power_db > BLANK_DB, power_db, np.nan), [np.nan]]
        x, y = np.concatenate(hertz), np.concatenate(levels)
        curve.setData(*((x[:-1], y[:-1]) if np.isfinite(y).any() else ([], [])), connect="finite")

    def power_at(self, hertz: float, seconds: float) -> float | None:
        """The power that is drawn at this point, in dBFS."""
        for one, layer in reversed(self._layers.items()):
            if one.start_s <= seconds < one.stop_s and one.low_hz <= hertz < one.high_hz:
                rows, bins = layer.image.shape
                row = int((seconds - one.start_s) / (one.stop_s - one.start_s) * rows)
                column = int((hertz - one.low_hz) / (one.high_hz - one.low_hz) * bins)
                power_db = float(layer.image[min(row, rows - 1), min(column, bins - 1)])
                return power_db if power_db > BLANK_DB else None
        return None


def _step(cells_a_pixel: float) -> int:
    """How many cells to merge: the power of two that leaves at most one for each pixel."""
    return 1 << max(int(np.ceil(np.log2(max(cells_a_pixel, 1)) - 0.01)), 0)

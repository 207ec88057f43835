"""The colours and small parts that our widgets share."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from PyQt5.QtCore import QSize, Qt
from PyQt5.QtGui import QColor, QFont
from PyQt5.QtWidgets import QApplication, QGridLayout, QLabel, QSizePolicy, QWidget

from mstff.survey.images import SHADES
from mstff.units import decimals, frequency_unit, round_step

BACKGROUND, INK = QColor(14, 16, 24), QColor(215, 219, 228)
BOX, SELECTED = QColor(120, 255, 190), QColor(255, 255, 255)
TRACE, PEAK = QColor(110, 200, 255), QColor(240, 130, 70)
COLOURS = pg.ColorMap(np.linspace(0, 1, len(SHADES)), SHADES)
CONTROL_PX = 80  # a slider or an entry is less tall than this, and any plot is taller
FRAME_MS = 40  # 25 frames a second


class FrequencyAxis(pg.AxisItem):
    """Hertz in, MHz or kHz out, with as many decimals as tell the ticks apart."""

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        size, unit = frequency_unit(max(map(abs, self.range)))
        return [f"{value / size:.{decimals(spacing / size)}f} {unit}" for value in values]

    def tickSpacing(self, low: float, high: float, pixels: float) -> list[tuple[float, float]]:
        return [(round_step((high - low) * 110 / max(pixels, 1)), 0)]


class TimeAxis(pg.AxisItem):
    """Seconds from the stream's start, with as many decimals as tell the ticks apart."""

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        return [f"{value:.{decimals(spacing)}f} s" if value >= 0 else "" for value in values]

    def tickSpacing(self, low: float, high: float, pixels: float) -> list[tuple[float, float]]:
        return [(round_step((high - low) * 45 / max(pixels, 1)), 0)]


def layout_widget() -> Any:
    """An empty place for plots, in our colours."""
    widget = pg.GraphicsLayoutWidget()
    widget.setBackground(BACKGROUND)
    widget.ci.setContentsMargins(4, 4, 4, 4)
    return widget


def plain_plot(**options: Any) -> Any:
    """A `PlotItem` made with `options`, in our colours, with no menu and no buttons."""
    plot = pg.PlotItem(enableMenu=False, **options)
    plot.hideButtons()
    for side in ("left", "bottom"):
        style_axis(plot.getAxis(side))
    return plot


def font(pixels: int = 12) -> QFont:
    """The desktop's font at a fixed size, so that text fits the room that plots keep for it."""
    sized = QFont()
    sized.setPixelSize(pixels)
    return sized


def style_axis(axis: Any) -> None:
    """Give an `AxisItem` our colours and font, and ticks that point outwards."""
    axis.setPen(INK.darker(170))
    axis.setTextPen(INK)
    axis.setStyle(tickLength=4, tickFont=font())
    axis.label.setFont(font())


def plain_label(text: str = "") -> QLabel:
    """A label that never reads markup, and never makes its window wider."""
    label = QLabel(text)
    label.setTextFormat(Qt.PlainText)
    label.setSizePolicy(QSizePolicy.Ignored, QSizePolicy.Preferred)
    return label


def make_room(widget: QWidget) -> None:
    """Enlarge the window of `widget` to what its contents ask for, as far as the screen allows.

    Companion puts widgets in a scroll area, which opens small whatever they ask for. It also
    gives a row of sliders as much height as a plot, so such rows are kept to what they need.
    """
    for grid in widget.window().findChildren(QGridLayout):
        if widget is not widget.window() and grid.indexOf(widget) >= 0:
            for row in range(grid.rowCount()):
                items = (grid.itemAtPosition(row, column) for column in range(grid.columnCount()))
                if all(item.sizeHint().height() < CONTROL_PX for item in items if item):
                    grid.setRowStretch(row, 0)
    window, screen = widget.window(), QApplication.primaryScreen().availableSize()
    wanted = (widget.parentWidget() or widget).sizeHint() + QSize(24, 24) * (window is not widget)
    window.resize(wanted.boundedTo(screen).expandedTo(window.size()))

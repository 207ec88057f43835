"""Labelled bars of probability."""

from collections.abc import Sequence

import pyqtgraph as pg
from PyQt5.QtGui import QFontMetrics

from mstff.gui import style

MAX_NAME = 16  # characters of a user's name for a class


class Bars:
    """A bar from 0 to 100% for each name, down `plot`, in `rows` rows or more.

    `shown` is what it was last given.
    """

    def __init__(self, rows: int) -> None:
        self.plot, self._rows = style.plain_plot(), rows
        self._bars = pg.BarGraphItem(
            x0=0, y=[0], width=[0], height=0.7, brush=style.TRACE, pen=pg.mkPen(None)
        )
        self.plot.addItem(self._bars)
        self.plot.invertY()
        self.plot.showAxis("right")
        self.plot.hideAxis("bottom")
        self.plot.setMouseEnabled(False, False)
        for side, width in (("left", 84), ("right", 44)):
            axis = self.plot.getAxis(side)
            style.style_axis(axis)
            axis.setWidth(width)
            axis.setPen(style.INK.darker(300))
            axis.setStyle(tickLength=0)
        self.show([])

    def show(self, chances: Sequence[tuple[str, float]]) -> None:
        """Names, which stay plain text, and their probabilities from 0 to 1."""
        self.shown, rows = list(chances), range(len(chances))
        self._bars.setOpts(y=[*rows] or [0], width=[chance for _, chance in chances] or [0])
        names = [name[:MAX_NAME] for name, _ in chances]
        widest = max(map(QFontMetrics(style.font()).horizontalAdvance, ["", *names]))
        self.plot.getAxis("left").setWidth(max(widest + 14, 84))
        self.plot.getAxis("left").setTicks([list(enumerate(names))])
        percents = [f"{chance:.0%}" if chance >= 0.005 else "" for _, chance in chances]
        self.plot.getAxis("right").setTicks([list(enumerate(percents))])
        self.plot.setRange(
            xRange=(0, 1), yRange=(-0.6, max(len(rows), self._rows) - 0.4), padding=0
        )

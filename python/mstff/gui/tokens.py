"""BATok's tokens as images: a row for each token, and a column for each of its values."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyqtgraph as pg
from PyQt5.QtCore import QSize, QTimer
from PyQt5.QtWidgets import QVBoxLayout, QWidget

from mstff import units
from mstff.dsp.types import Reals
from mstff.gui import style

REFRESH_MS = 100
SIGNED = pg.ColorMap([0, 0.5, 1], [style.TRACE, style.BACKGROUND, style.PEAK])
FULL_QUANTILE = 0.99  # of the values' sizes gets the brightest colours

Bursts = list[tuple[dict[str, Any], Reals]]


class TokenWidget(QWidget):
    """`look` gives up to `count` bursts, the latest last, as their metadata and their tokens."""

    def __init__(self, look: Callable[[], Bursts], count: int) -> None:
        super().__init__()
        self._look, self._sized = look, False
        self._latest: object = None
        plots, layout = style.layout_widget(), QVBoxLayout(self)
        self._plots = [style.plain_plot() for _ in range(count)]
        self.images = [pg.ImageItem(axisOrder="row-major") for _ in range(count)]
        for row, (plot, image) in enumerate(zip(self._plots, self.images, strict=True)):
            image.setLookupTable(SIGNED.getLookupTable(nPts=256))
            plot.addItem(image)
            plot.invertY()
            plot.setMouseEnabled(False, False)
            plot.setLabel("left", "Token", color=style.INK.name())
            plot.setTitle(" ", size="9pt")
            plot.getAxis("left").setTickSpacing(levels=[(16, 0)])
            plot.getAxis("bottom").setTickSpacing(levels=[(16, 0)])
            plots.addItem(plot, row, 0)
        plot.setLabel("bottom", "Dimension: blue is below 0, orange above", color=style.INK.name())
        plots.setMinimumSize(300, 90 * count)
        layout.setContentsMargins(0, 4, 0, 6)
        layout.addWidget(plots)
        self._timer = QTimer(self)
        self._timer.timeout.connect(self.refresh)
        self._timer.start(REFRESH_MS)

    def sizeHint(self) -> QSize:
        return QSize(320, 150 * len(self.images))

    def showEvent(self, event: Any) -> None:
        if not self._sized:
            self._sized = True
            style.make_room(self)

    def refresh(self) -> None:
        """Show the latest bursts, the newest at the top, in one range of colours."""
        bursts = self._look()[::-1]
        if not bursts or bursts[0] is self._latest:
            return
        self._latest = bursts[0]
        values = np.nan_to_num(np.concatenate([tokens.ravel() for _, tokens in bursts]))
        full = float(np.quantile(np.abs(values), FULL_QUANTILE)) or 1.0
        for plot, image, (fields, tokens) in zip(self._plots, self.images, bursts, strict=False):
            image.setImage(tokens, levels=(-full, full))
            plot.setRange(xRange=(0, tokens.shape[1]), yRange=(0, len(tokens)), padding=0)
            plot.setTitle(_caption(fields, len(tokens)), color=style.INK.name(), size="9pt")


def _caption(fields: dict[str, Any], tokens: int) -> str:
    """Only numbers, as a title is read as markup."""
    place = [fields.get(key) for key in ("center_hz", "bandwidth_hz", "start_s")]
    if not all(isinstance(value, int | float) for value in place):
        return f"{tokens} tokens"
    center_hz, width_hz, start_s = np.array(place, float)
    return f"{units.frequency(center_hz, width_hz)} at {start_s:.2f} s: {tokens} tokens"

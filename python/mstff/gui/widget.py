"""The window to work in: a waterfall, the table of its signals, and the selected one."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
from PyQt5.QtCore import QPointF, QSize, Qt, QTimer, pyqtSignal
from PyQt5.QtWidgets import QHBoxLayout, QLineEdit, QSplitter, QVBoxLayout, QWidget

from mstff import units
from mstff.classification.classifier import SignalClassifier
from mstff.errors import InputError
from mstff.gui import style
from mstff.gui.canvas import Canvas
from mstff.gui.controls import Controls
from mstff.gui.inspector import Inspector
from mstff.gui.navigator import Navigator
from mstff.gui.table import FILTER_HELP, SignalTable
from mstff.live.band import Band

SIZE = QSize(1360, 800)
INSPECTOR_PX = 350
MAX_BOXES = 1500  # drawn at once, the largest first; zooming in shows the rest
GOLDEN = 0.6180339887  # its multiples fall evenly between 0 and 1
SLOW_S = 0.25  # between two updates of the table, the boxes and the colours' range
SLOW_SHARE = 0.1  # of the time, at most, goes to those
MEAN_SHARE = 0.03  # of a moving waterfall, from its top, is in the spectrum's mean
LEVEL_SLACK_DB = 3  # the automatic range holds still until it is this far off


class WaterfallWidget(QWidget):
    """Shows `band`. It looks on a timer, so that the stream never waits for the screen.

    `classifier` gives the model for a selected signal's likeliest classes. `tick` is called before
    each frame, and gives a note for the status line. `tuned` carries the Hz of a double click.
    """

    tuned = pyqtSignal(float)

    def __init__(
        self,
        band: Band,
        classifier: Callable[[], SignalClassifier] = SignalClassifier,
        tick: Callable[[], str] = str,
    ) -> None:
        super().__init__()
        self.band, self._tick = band, tick
        self.canvas, self.table = Canvas(), SignalTable(band.signals)
        self.inspector, self.navigator = (
            Inspector(band, classifier),
            Navigator(band, self.canvas.view),
        )
        self.controls = Controls(band, self.canvas, self.navigator)
        self.filter = QLineEdit(placeholderText="Filter, as in: fsk snr>10 width<25k")
        self.filter.setToolTip(FILTER_HELP)
        self.filter.setClearButtonEnabled(True)
        self.readout, self.status = style.plain_label(), style.plain_label()
        self.selected: int | None = None
        self._pointer: QPointF | None = None
        self._drawn: object = None
        self._boxed: tuple[object, ...] = (None,)
        self._slow_at, self._problem, self._sized = 0.0, "", False
        self._lay_out()
        for view in (self.canvas.view, self.canvas.spectrum.vb):
            view.double_clicked.connect(self._on_double_click)
        self.canvas.view.clicked.connect(lambda at: self.select(self.canvas.boxes.key_at(at)))
        self.canvas.scene().sigMouseMoved.connect(self._on_move)
        self.table.chosen.connect(self._on_row)
        self.table.opened.connect(self._tune_to)
        self.filter.textChanged.connect(self._on_filter)
        self._timer = QTimer(self, timerType=Qt.PreciseTimer)
        self._timer.timeout.connect(self.refresh)
        self._timer.start(style.FRAME_MS)

    def _lay_out(self) -> None:
        upper, lower, left = QWidget(), QWidget(), QSplitter(Qt.Vertical)
        picture, line, rows = QHBoxLayout(upper), QHBoxLayout(), QVBoxLayout(lower)
        picture.addWidget(self.canvas)
        picture.addWidget(self.navigator.bar)
        picture.setSpacing(0)
        for widget, stretch in ((self.filter, 3), (self.status, 3), (self.readout, 4)):
            line.addWidget(widget, stretch)
        self.readout.setAlignment(Qt.AlignRight | Qt.AlignVCenter)
        rows.addLayout(line)
        rows.addWidget(self.table)
        for layout in (picture, rows):
            layout.setContentsMargins(0, 0, 0, 0)
        self.canvas.setMinimumSize(420, 240)
        left.addWidget(upper)
        left.addWidget(lower)
        left.setSizes([5400, 2200])
        both, whole = QSplitter(), QVBoxLayout(self)
        both.addWidget(left)
        both.addWidget(self.inspector)
        both.setStretchFactor(0, 1)
        both.setSizes([SIZE.width() - INSPECTOR_PX, INSPECTOR_PX])
        whole.setContentsMargins(6, 4, 6, 6)
        whole.addWidget(self.controls)
        whole.addWidget(both, 1)

    def sizeHint(self) -> QSize:
        return SIZE

    def showEvent(self, event: Any) -> None:
        if not self._sized:
            self._sized = True
            style.make_room(self)

    def refresh(self, whole: bool = False) -> None:
        """Draw one frame, if anything has changed. With `whole`, no part waits for its turn."""
        note = self._tick()
        if not self.isVisible():
            return
        self.navigator.advance()
        slow_turn = whole or time.monotonic() >= self._slow_at
        self._draw(relabel=slow_turn)
        self.inspector.refresh()
        self._read_pointer()
        if slow_turn:
            began = time.monotonic()
            self.table.refresh()
            self.controls.follow_levels(LEVEL_SLACK_DB)
            if signal := self.band.signals.get(self.selected):
                self.inspector.describe(signal)
            self._slow_at = began + max(SLOW_S, (time.monotonic() - began) / SLOW_SHARE)
        notes = self._count(), note, str(self.band.tiles.error or "")
        self.status.setText(self._problem or ", ".join(filter(None, notes)))

    def _count(self) -> str:
        shown, total = len(self.table.rows), len(self.band.signals)
        count = f"{shown:,} of {total:,}" if self.table.tests else f"{shown:,}"
        latest = "the latest " if self.band.signals.dropped else ""
        return f"{latest}{count} signal{'' if total == 1 else 's'}"

    def _draw(self, relabel: bool) -> None:
        """Boxes scroll by themselves, so a moving view takes in new ones only to `relabel`."""
        view, moving = self.canvas.view, self.navigator.playing
        band_hz, (start_s, stop_s) = view.viewRange()
        pictures = self.band.pictures(start_s, stop_s)
        if (state := (view.viewRect(), view.size(), pictures, moving)) != self._drawn:
            self._drawn, recent_s = state, stop_s - MEAN_SHARE * (stop_s - start_s)
            self.canvas.show_pictures(
                pictures, recent_s if moving and not self.band.sweeps else -np.inf
            )
        chosen = tuple(band_hz), self.selected, self.table.tests
        whole = chosen, start_s, stop_s, self.band.signals.version
        if chosen != self._boxed[0] or (whole != self._boxed and (relabel or not moving)):
            self._boxed = whole
            self._show_boxes(start_s, stop_s + moving * SLOW_S, *band_hz)

    def _show_boxes(self, *region: float) -> None:
        signals = self.band.signals
        keys, edges = signals.within(*region)
        # The selected signal is labelled first, then the large ones. Among equals the order is
        # scattered, to spread the labels, yet holds still from frame to frame.
        areas = (edges[:, 1] - edges[:, 0]) * (edges[:, 3] - edges[:, 2])
        sizes = np.log10(np.maximum(areas, 1e-9)) // 1
        order = np.lexsort((keys * GOLDEN % 1, -sizes, keys != self.selected)).tolist()
        shown, records, key_list = [], [], keys.tolist()
        for k in order:
            signal = signals.get(key_list[k])
            if signal and all(test(signal) for test in self.table.tests):
                shown.append(k)
                records.append(signal)
                if len(shown) == MAX_BOXES:
                    break
        self.canvas.boxes.show_signals(keys[shown].tolist(), records, edges[shown], self.selected)

    def select(self, key: int | None) -> None:
        """Select the signal with this key, in the waterfall and the table, or select none."""
        self.selected = key
        self.table.select(key)
        self.inspector.select(self.band.signals.get(key))

    def _on_row(self, key: int) -> None:
        self.selected, signal = key, self.band.signals.get(key)
        if signal:
            self.navigator.reveal(signal)
        self.inspector.select(signal)

    def _on_double_click(self, point: QPointF) -> None:
        on_waterfall = self.canvas.view.sceneBoundingRect().contains(point)
        if on_waterfall and (key := self.canvas.boxes.key_at(point)) is not None:
            self._tune_to(key)
        else:
            self.tuned.emit(self.canvas.view.mapSceneToView(point).x())

    def _tune_to(self, key: int) -> None:
        if signal := self.band.signals.get(key):
            self.tuned.emit(signal.center_hz)

    def _on_filter(self, text: str) -> None:
        try:
            self.table.set_filter(text)
            self._problem = ""
        except InputError as error:
            self._problem = str(error)

    def _on_move(self, point: QPointF) -> None:
        self._pointer = point
        self._read_pointer()

    def _read_pointer(self) -> None:
        view, point = self.canvas.view, self._pointer
        if point is None or not view.sceneBoundingRect().contains(point):
            self.readout.setText("")
            return
        at, (pixel_hz, pixel_s) = view.mapSceneToView(point), view.viewPixelSize()
        power_db = self.canvas.power_at(at.x(), at.y())
        parts = (
            units.frequency(at.x(), 10 * pixel_hz),
            f"{at.y():.{units.decimals(pixel_s)}f} s",
            "" if power_db is None else f"{power_db:.1f} dBFS",
        )
        self.readout.setText("    ".join(parts).strip())

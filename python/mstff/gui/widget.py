"""The live waterfall, over a table of recent signals."""

from collections.abc import Callable

from PyQt5.QtCore import QRectF, Qt, QTimer
from PyQt5.QtGui import QPainter, QPaintEvent
from PyQt5.QtWidgets import QHeaderView, QSplitter, QTableWidget, QTableWidgetItem, QWidget

from mstff.gui.painting import paint, unit_for
from mstff.live.waterfall import Picture
from mstff.query import whole_signals
from mstff.records import Record

Look = Callable[[], tuple[Picture, list[Record]]]
TITLES = ("Start", "Length", "Centre", "Width", "SNR", "Family", "Class", "Confidence")
TABLE_ROWS = 50
FRAME_MS = 125


class Canvas(QWidget):
    def __init__(self, view: tuple[Picture, list[Record]]) -> None:
        super().__init__()
        self.view = view
        self.setMinimumSize(480, 280)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            paint(painter, QRectF(self.rect()), *self.view)


class WaterfallWidget(QSplitter):
    """Looks on a timer, so the flowgraph never waits for the screen."""

    def __init__(self, look: Look) -> None:
        super().__init__(Qt.Vertical)
        self._look, self._listed = look, list[Record]()
        self.canvas, self.table = Canvas(look()), QTableWidget(0, len(TITLES))
        self.table.setHorizontalHeaderLabels(TITLES)
        self.table.horizontalHeader().setSectionResizeMode(QHeaderView.Stretch)
        self.table.verticalHeader().hide()
        self.table.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        self.table.setEditTriggers(QTableWidget.NoEditTriggers)
        self.addWidget(self.canvas)
        self.addWidget(self.table)
        self.setSizes([3000, 1000])
        self._timer = QTimer(self)
        self._timer.timeout.connect(self.refresh)
        self._timer.start(FRAME_MS)

    def refresh(self) -> None:
        if not self.isVisible():
            return
        _, records = self.canvas.view = self._look()
        self.canvas.update()
        if (recent := whole_signals(records)[::-1][:TABLE_ROWS]) != self._listed:
            self._listed = recent
            self.table.setRowCount(len(recent))
            for row, signal in enumerate(recent):
                for column, text in enumerate(_cells(signal)):
                    self.table.setItem(row, column, QTableWidgetItem(text))  # never markup


def _cells(r: Record) -> tuple[str, ...]:
    unit, name = unit_for(r.center_hz)
    time = f"{r.start_s:.3f} s", f"{r.duration_s * 1e3:,.1f} ms"
    band = f"{r.center_hz / unit:.4f} {name}", f"{r.bandwidth_hz / 1e3:,.1f} kHz"
    return *time, *band, f"{r.snr_db:.0f} dB", r.family, r.label, f"{r.confidence:.0%}"

"""A classifier's verdict, with its class probabilities and its SNR."""

from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np
from PyQt5.QtCore import QSize, Qt, QTimer
from PyQt5.QtWidgets import QVBoxLayout, QWidget

from mstff import units
from mstff.gui import style
from mstff.gui.bars import Bars
from mstff.records import Record

CLASSES_SHOWN = 8
REFRESH_MS = 100  # faster text could not be read
MIN_SNR_SPAN_DB = 10

Verdicts = list[tuple[Record, dict[str, float]]]


class VerdictWidget(QWidget):
    """`look` gives up to `history` records, the latest last, each with any class probabilities."""

    def __init__(self, look: Callable[[], Verdicts], history: int) -> None:
        super().__init__()
        self._look, self._sized = look, False
        self._latest: object = None
        self.verdict, self.facts = style.plain_label("Waiting for a verdict"), style.plain_label()
        self.verdict.setStyleSheet("font-size: 26px; font-weight: bold")
        self.bars, plots, layout = Bars(CLASSES_SHOWN), style.layout_widget(), QVBoxLayout(self)
        self._snr_plot = style.plain_plot()
        self._snr_plot.setTitle("SNR, dB", color=style.INK.name())
        self._snr_plot.setLabel("bottom", "Verdicts ago", color=style.INK.name())
        self._snr_plot.setMouseEnabled(False, False)
        self._snr_plot.setXRange(0, max(history - 1, 1), padding=0.02)
        self._snr_plot.invertX()
        self.snr = self._snr_plot.plot(
            pen=style.TRACE, symbol="o", symbolSize=3, symbolPen=None, symbolBrush=style.TRACE
        )
        plots.addItem(self.bars.plot, 0, 0)
        plots.addItem(self._snr_plot, 0, 1)
        plots.setMinimumSize(420, 200)
        for label in (self.verdict, self.facts):
            label.setAlignment(Qt.AlignCenter)
            layout.addWidget(label)
        layout.addWidget(plots, 1)
        self._timer = QTimer(self)
        self._timer.timeout.connect(self.refresh)
        self._timer.start(REFRESH_MS)

    def sizeHint(self) -> QSize:
        return QSize(760, 330)

    def showEvent(self, event: Any) -> None:
        if not self._sized:
            self._sized = True
            style.make_room(self)

    def refresh(self) -> None:
        """Show the latest verdict, if it is new."""
        verdicts = self._look()
        if not verdicts or verdicts[-1] is self._latest:
            return
        r, chances = self._latest = verdicts[-1]
        name = f"{r.protocol}, {r.name}" if r.protocol else r.name
        self.verdict.setText(f"{name}  {r.confidence:.0%}")
        facts = (
            f"Family {r.family}",
            f"SNR {units.decibels(r.snr_db)}",
            units.frequency(r.center_hz, r.bandwidth_hz),
            f"{units.prefixed(r.bandwidth_hz, 'Hz')} wide",
            units.prefixed(r.symbol_rate_hz, "Bd", 4),
        )
        self.facts.setText("  ·  ".join(filter(None, facts)))
        title = "Class probabilities" if chances else f"Share of the last {len(verdicts)} verdicts"
        counts = Counter(record.name for record, _ in verdicts)
        chances = chances or {name: count / len(verdicts) for name, count in counts.items()}
        self.bars.plot.setTitle(title, color=style.INK.name())
        self.bars.show(sorted(chances.items(), key=lambda one: -one[1])[:CLASSES_SHOWN])
        snrs_db = np.array([record.snr_db for record, _ in reversed(verdicts)], float)
        self.snr.setData(snrs_db)
        reach_db = max(np.ptp(snrs_db), MIN_SNR_SPAN_DB) / 2
        middle_db = (snrs_db.min() + snrs_db.max()) / 2
        self._snr_plot.setYRange(middle_db - reach_db, middle_db + reach_db)

"""The selected signal: its measurements, likeliest classes and waveforms, and ways to save it."""

import re
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pyqtgraph as pg
from PyQt5.QtCore import Qt
from PyQt5.QtWidgets import (
    QFileDialog,
    QHBoxLayout,
    QLineEdit,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

from mstff import units
from mstff.classification.classifier import SignalClassifier
from mstff.gui import style
from mstff.gui.bars import Bars
from mstff.live.band import Band
from mstff.live.close_up import CLASSES_SHOWN, CloseUp, close_up
from mstff.records import Record

FIRST_SAMPLES = 256  # in view at first: a few pixels for each symbol
CLASS_NAME = re.compile(r"[^\W_][\w .+-]{0,63}")  # safe as one folder's name, on any system
HINT = "Click a box or a row to look at its signal."


class Inspector(QWidget):
    """Reads the selected signal's samples from `band`, and classifies them, in another thread.

    `classifier` is called once, at the first selection. `close_up` is what is shown, if anything.
    """

    def __init__(self, band: Band, classifier: Callable[[], SignalClassifier]) -> None:
        super().__init__()
        self._band, self._classifier = band, cache(classifier)
        self._worker = ThreadPoolExecutor(1, "mstff-inspector")
        self._looking: Future[CloseUp | None] | None = None
        self._saving: list[Future[str]] = []
        self.close_up: CloseUp | None = None
        self.teach_folder: Path | None = None
        self.title, self.facts, self.note = (style.plain_label() for _ in range(3))
        self.title.setStyleSheet("font-weight: bold")
        for label in (self.facts, self.note):
            label.setWordWrap(True)
            label.setTextInteractionFlags(Qt.TextSelectableByMouse)
        self.save_clip, self.save_example = QPushButton("Save clip…"), QPushButton("Save for teach")
        self.class_name = QLineEdit(placeholderText="Class name")
        self.save_clip.clicked.connect(self._save_clip)
        self.save_example.clicked.connect(self._save_example)
        self.class_name.returnPressed.connect(self.save_example.click)
        buttons, layout = QHBoxLayout(), QVBoxLayout(self)
        for widget in (self.save_clip, self.class_name, self.save_example):
            buttons.addWidget(widget)
        layout.setContentsMargins(6, 0, 0, 0)
        layout.addWidget(self.title)
        layout.addWidget(self.facts)
        layout.addWidget(self._make_plots(), 1)
        layout.addWidget(self.note)
        layout.addLayout(buttons)
        self.select(None)

    def _make_plots(self) -> QWidget:
        widget, self.bars = style.layout_widget(), Bars(CLASSES_SHOWN)
        self.plots = [style.plain_plot() for _ in range(3)]
        titles = "Likeliest classes", "Spectrum, dB", "Envelope", "Instantaneous frequency"
        for row, (plot, title) in enumerate(
            zip([self.bars.plot, *self.plots], titles, strict=True)
        ):
            plot.setTitle(title, color=style.INK.name(), size="9pt")
            plot.titleLabel.setMaximumHeight(18)
            plot.layout.setRowFixedHeight(0, 18)
            widget.addItem(plot, row, 0)
        for plot, across, up in zip(self.plots, ("Hz", "s", "s"), ("", "", "Hz"), strict=True):
            plot.setAxisItems(
                {"bottom": _UnitAxis("bottom", across), "left": _UnitAxis("left", up)}
            )
            plot.getAxis("left").setWidth(58)
            plot.setMouseEnabled(y=False)
        self.plots[2].setXLink(self.plots[1])
        self.curves = [plot.plot(pen=style.TRACE) for plot in self.plots]
        return widget

    def select(self, signal: Record | None) -> None:
        """Show what the record says at once, and the rest when it is ready."""
        if self._looking:
            self._looking.cancel()
        self._looking = self._worker.submit(self._look, signal) if signal else None
        self._show(None)
        self.describe(signal)
        self.note.setText("Reading its samples…" if signal else "")

    def _look(self, signal: Record) -> CloseUp | None:
        return close_up(signal, self._band, self._band.rate_hz, self._classifier())

    def describe(self, signal: Record | None) -> None:
        """Show the measurements of `signal`, which change while it goes on."""
        self.title.setText(_title(signal) if signal else "No signal is selected")
        self.facts.setText("  ·  ".join(_facts(signal)) if signal else HINT)

    def refresh(self) -> None:
        """Show what the other thread has finished."""
        try:
            if self._looking and self._looking.done():
                done, self._looking = self._looking, None
                self._show(done.result())
                gone = "Its samples are no longer held. Pause to keep what is in view."
                self.note.setText("" if self.close_up else gone)
            while self._saving and self._saving[0].done():
                self.note.setText(self._saving.pop(0).result())
        except Exception as error:  # PyQt would end the program, and the scan with it
            self.note.setText(f"Failed: {error}")

    def _show(self, view: CloseUp | None) -> None:
        self.close_up = view
        self.save_clip.setEnabled(view is not None)
        self.save_example.setEnabled(view is not None)
        self.bars.show(view.classes if view else [])
        for plot in self.plots:
            for side in ("left", "bottom"):
                plot.getAxis(side).setTicks(None if view else [])
        if view is None:
            for curve in self.curves:
                curve.setData([], [])
            return
        times_s = np.arange(len(view.envelope)) / view.rate_hz
        self.curves[0].setData(view.offsets_hz, view.spectrum_db)
        self.curves[1].setData(times_s, view.envelope)
        self.curves[2].setData(times_s[1:], view.frequency_hz)
        reach_hz = view.rate_hz / 4  # the filter passes little more
        self.plots[0].setRange(xRange=(-reach_hz, reach_hz), yRange=(-50, 3), padding=0)
        self.plots[1].setYRange(0, float(view.envelope.max()) * 1.1, padding=0)
        self.plots[2].setYRange(-reach_hz, reach_hz, padding=0)
        # Open where the signal is strongest, which is never a pause between packets.
        energy = np.add.reduceat(view.envelope**2, np.arange(0, len(times_s), FIRST_SAMPLES))
        first = int(energy.argmax()) * FIRST_SAMPLES
        shown_s = times_s[first], times_s[min(first + FIRST_SAMPLES, len(times_s) - 1)]
        self.plots[1].setXRange(*shown_s, padding=0)

    def _save_clip(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "The folder for this clip"):
            self._save(Path(folder), "")

    def _save_example(self) -> None:
        if not CLASS_NAME.fullmatch(name := self.class_name.text().strip()):
            self.note.setText("Give its class a name, of letters, digits, spaces, dots and dashes.")
            return
        if self.teach_folder is None:
            title = "The folder that will hold a subfolder for each class"
            if not (folder := QFileDialog.getExistingDirectory(self, title)):
                return
            self.teach_folder = Path(folder)
        self._save(self.teach_folder / name, f" Run mstff teach on {self.teach_folder}.")

    def _save(self, folder: Path, advice: str) -> None:
        if self.close_up:
            self.note.setText("Saving…")
            self._saving.append(self._worker.submit(_saved, self.close_up, folder, advice))


def _saved(view: CloseUp, folder: Path, advice: str) -> str:
    from mstff.formats.outputs.clips import Clips  # slow to import

    clip, clips = view.clip(), Clips(folder, np.inf)
    clips.write([clip])
    clips.close()
    length_s = len(clip.samples) / clip.rate_hz
    part = f" of its {units.duration(clip.duration_s)}" if length_s < 0.99 * clip.duration_s else ""
    return f"Saved {units.duration(length_s)}{part} in {folder}.{advice}"


def _title(r: Record) -> str:
    protocol = f"{r.protocol}, " if r.protocol else ""
    return f"Signal {r.id}: {protocol}{r.name}, {r.confidence:.0%}"


def _facts(r: Record) -> list[str]:
    facts = [
        ("Centre", units.frequency(r.center_hz, r.bandwidth_hz)),
        ("Width", units.prefixed(r.bandwidth_hz, "Hz")),
        ("Length", units.duration(r.duration_s) + ("" if r.final else " so far")),
        ("SNR", units.decibels(r.snr_db)),
        ("Power", units.decibels(r.power_dbfs, "dBFS")),
        ("Symbol rate", units.prefixed(r.symbol_rate_hz, "Bd", 4)),
        *(units.parameter(*item) for item in r.parameters.items()),
    ]
    return [f"{title} {text}".replace(" ", "\N{NO-BREAK SPACE}") for title, text in facts if text]


class _UnitAxis(pg.AxisItem):
    """Few ticks, each with its unit, to save the room of an axis label."""

    def __init__(self, side: str, unit: str) -> None:
        super().__init__(side)
        style.style_axis(self)
        self._unit = unit

    def tickSpacing(self, low: float, high: float, pixels: float) -> list[tuple[float, float]]:
        gap_px = 60 if self.orientation == "bottom" else 18
        return [(units.round_step((high - low) * gap_px / max(pixels, 1)), 0)]

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[Any]:
        if self._unit == "s":
            return [f"{value * 1e3:.{units.decimals(spacing * 1e3)}f} ms" for value in values]
        return [units.prefixed(round(value / spacing) * spacing, self._unit) for value in values]

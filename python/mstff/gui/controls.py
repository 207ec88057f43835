"""The row of controls over the waterfall."""

from PyQt5.QtCore import Qt
from PyQt5.QtWidgets import (
    QCheckBox,
    QComboBox,
    QHBoxLayout,
    QLabel,
    QPushButton,
    QShortcut,
    QSpinBox,
    QWidget,
)

from mstff.gui.canvas import Canvas
from mstff.gui.navigator import Navigator
from mstff.live.band import Band
from mstff.live.waterfall import BLANK_DB, FFT_SIZES

MOUSE_HELP = (
    "Wheel: zoom; on an axis, only along it. Drag: pan. Click: select."
    " Double click: tune. Space: pause or play."
)


class Controls(QWidget):
    """Pause, zoom, FFT size and the colours' range, for `band` as `canvas` shows it."""

    def __init__(self, band: Band, canvas: Canvas, navigator: Navigator) -> None:
        super().__init__()
        self._band, self._canvas, self._fitted = band, canvas, False
        self.play, self.zoom_out = QPushButton(), QPushButton("Zoom out")
        self.fft_size, self.low, self.high = QComboBox(), QSpinBox(), QSpinBox()
        self.automatic, self.boxes = (
            QCheckBox("Auto", checked=True),
            QCheckBox("Boxes", checked=True),
        )
        self.fft_size.addItems(map(str, FFT_SIZES))
        self.fft_size.setCurrentText(str(band.bins))
        for spin in (self.low, self.high):
            spin.setRange(int(BLANK_DB), -int(BLANK_DB))
            spin.setSuffix(" dBFS")
            spin.setKeyboardTracking(False)
            spin.valueChanged.connect(self._on_spin)
        for button in (self.play, self.zoom_out):
            button.setToolTip(MOUSE_HELP)
        self._show_playing(navigator.playing)
        self._show_levels()
        navigator.played.connect(self._show_playing)
        self.play.clicked.connect(lambda: navigator.play(not navigator.playing))
        QShortcut(Qt.Key_Space, canvas, self.play.click, context=Qt.WidgetShortcut)
        self.zoom_out.clicked.connect(navigator.zoom_out)
        self.fft_size.currentTextChanged.connect(lambda text: setattr(band, "bins", int(text)))
        self.boxes.toggled.connect(canvas.boxes.setVisible)
        self.automatic.clicked.connect(lambda: self.follow_levels(0))
        canvas.bar.sigLevelsChanged.connect(self._on_bar)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        for group in (
            (self.play, self.zoom_out),
            (QLabel("FFT size"), self.fft_size),
            (QLabel("Intensity"), self.low, QLabel("to"), self.high, self.automatic),
            (self.boxes,),
        ):
            for widget in group:
                layout.addWidget(widget)
            layout.addSpacing(14)
        layout.addStretch()

    def follow_levels(self, slack_db: float) -> None:
        """If the range is automatic, fit it to what is in view, once it is `slack_db` off."""
        if self.automatic.isChecked() and (levels := self._canvas.fitting_levels()):
            pairs = zip(levels, self._canvas.bar.levels(), strict=True)
            if not self._fitted or any(abs(new - old) >= slack_db for new, old in pairs):
                self._fitted = True
                self._canvas.set_levels(*levels)
                self._show_levels()

    def _show_playing(self, playing: bool) -> None:
        self.play.setText("Pause" if playing else "Resume" if self._band.live else "Play")

    def _show_levels(self) -> None:
        for spin, level in zip((self.low, self.high), self._canvas.bar.levels(), strict=True):
            spin.blockSignals(True)
            spin.setValue(round(level))
            spin.blockSignals(False)

    def _on_spin(self) -> None:
        self.automatic.setChecked(False)
        self._canvas.set_levels(self.low.value(), self.high.value())

    def _on_bar(self) -> None:
        self.automatic.setChecked(False)
        self._show_levels()

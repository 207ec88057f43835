"""Paint a waterfall, newest at the top, with its axes and a labelled box on each signal."""

import math
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from PyQt5.QtCore import QBuffer, QPointF, QRectF, Qt
from PyQt5.QtGui import QColor, QGuiApplication, QImage, QPainter, QPen

from mstff.dsp.types import Reals
from mstff.formats.atomic import writing
from mstff.live.waterfall import Picture
from mstff.query import band_of, time_of, whole_signals
from mstff.records import Record

BACKGROUND, INK, BOX = QColor(14, 16, 24), QColor(225, 228, 235), QColor(120, 255, 190)
SHADES = [(8, 8, 28), (40, 30, 110), (150, 45, 120), (240, 110, 60), (252, 240, 170)]
MARGINS = (62, 10, -16, -44)  # left, top, right and bottom, in pixels
_ramp = [np.interp(np.linspace(0, 4, 256), range(5), part) for part in zip(*SHADES, strict=True)]
COLOURS = [QColor(*map(int, rgb)).rgb() for rgb in zip(*_ramp, strict=True)]


def unit_for(hertz: float) -> tuple[float, str]:
    return (1e6, "MHz") if abs(hertz) >= 1e6 else (1e3, "kHz")


def shaded(power: Reals) -> QImage:
    """From the noise floor up to the peak, so that gain does not matter."""
    heard = power[::4, ::8][power[::4, ::8] > 0]
    floor = 0.6 * float(np.quantile(heard, 0.2)) if len(heard) else 1.0
    depth = float(np.clip(power.max() / floor, 1e2, 1e5))
    levels = np.log((power[::-1] / floor).clip(1, depth))
    pixels = (levels * (255 / math.log(depth))).astype(np.uint8)
    data, (height, width) = pixels.tobytes(), pixels.shape  # QImage does not copy `data`
    image = QImage(data, width, height, width, QImage.Format_Indexed8)
    image.setColorTable(COLOURS)
    return image.convertToFormat(QImage.Format_RGB32)


def place(picture: Picture, plot: QRectF, hertz: float, seconds: float) -> QPointF:
    across = (hertz - picture.low_hz) / (picture.high_hz - picture.low_hz)
    down = (picture.stop_s - seconds) / (picture.stop_s - picture.start_s)
    return QPointF(plot.left() + across * plot.width(), plot.top() + down * plot.height())


def paint(painter: QPainter, area: QRectF, picture: Picture, records: Iterable[Record]) -> None:
    plot = area.adjusted(*MARGINS)
    painter.fillRect(area, BACKGROUND)
    painter.setRenderHint(QPainter.SmoothPixmapTransform)
    painter.drawImage(plot, shaded(picture.power))
    _axes(painter, plot, picture)
    painter.setClipRect(plot)
    taken: list[QRectF] = []
    shown = [record for record in records if time_of(record)[1] > picture.start_s]
    for signal in sorted(whole_signals(shown), key=lambda one: -one.snr_db):
        (low, high), (start, stop) = band_of(signal), time_of(signal)
        box = QRectF(place(picture, plot, low, stop), place(picture, plot, high, start))
        box.adjust(-2, -2, 2, 2)
        painter.setPen(QPen(BOX, 1))
        painter.drawRect(box)
        text = f" {signal.name} {signal.confidence:.0%} "
        tag = QRectF(painter.fontMetrics().boundingRect(0, 0, 0, 0, Qt.TextSingleLine, text))
        fits = box.right() + tag.width() < plot.right()
        tag.moveTo(
            box.right() + 2 if fits else box.left() - tag.width() - 2, max(box.top(), plot.top())
        )
        if box.intersects(plot) and len(taken) < 200 and not any(map(tag.intersects, taken)):
            taken.append(tag)
            painter.fillRect(tag, QColor(0, 0, 0, 170))
            painter.drawText(tag, Qt.TextSingleLine, text)


def ticks(low: float, high: float, most: float) -> list[tuple[float, str]]:
    """Round values, with as many decimals as tell them apart."""
    least = (high - low) / max(most, 1)
    decade = 10 ** math.floor(math.log10(least))
    step = next(decade * factor for factor in (1, 2, 5, 10) if decade * factor >= least)
    decimals = max(-math.floor(math.log10(step) + 1e-9), 0)
    values = (k * step for k in range(math.ceil(low / step), math.floor(high / step) + 1))
    return [(value, f"{value:.{decimals}f}") for value in values]


def _axes(painter: QPainter, plot: QRectF, picture: Picture) -> None:
    def write(text: str, x: float, y: float) -> None:
        painter.drawText(QRectF(x - 100, y - 10, 200, 20), Qt.AlignCenter, text)

    painter.setPen(INK)
    unit, name = unit_for(max(-picture.low_hz, picture.high_hz))
    for value, text in ticks(picture.low_hz / unit, picture.high_hz / unit, plot.width() / 90):
        foot = place(picture, plot, value * unit, picture.start_s)
        painter.drawLine(foot, foot + QPointF(0, 4))
        write(text, foot.x(), foot.y() + 14)
    write(f"Frequency, {name}", plot.center().x(), plot.bottom() + 32)
    for value, text in ticks(picture.start_s, picture.stop_s, plot.height() / 50):
        if value >= 0:
            side = place(picture, plot, picture.low_hz, value)
            painter.drawLine(side, side - QPointF(4, 0))
            write(f"{text} s", side.x() - 32, side.y())


def save(path: Path, picture: Picture, records: Iterable[Record]) -> None:
    """As a PNG. This needs no screen."""
    _application = QGuiApplication.instance() or QGuiApplication(
        ["mstff", "-platform", "offscreen"]
    )
    image, png = QImage(1280, 800, QImage.Format_RGB32), QBuffer()
    with QPainter(image) as painter:
        paint(painter, QRectF(image.rect()), picture, records)
    image.save(png, "PNG")
    with writing(path) as file:
        file.write(png.data().data())

"""A box around each signal on a waterfall, with a label wherever there is room for one."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import pyqtgraph as pg
from PyQt5.QtCore import QPointF, QRectF, Qt
from PyQt5.QtGui import QColor, QFontMetrics, QImage, QPainter, QPixmap

from mstff.dsp.types import Reals
from mstff.gui import style
from mstff.records import Record

MARGIN_PX = 2  # between a signal and its box, so that the box hides none of it
CELL_PX = 4  # the height of a row in the map of what labels have taken
SMALL_PX = 40  # a label could hide all of a smaller box
LABEL_SHARE = 0.3  # of the picture; if whole labels would cover more, only ids are written
LETTER_AREA_PX = 100  # about what a letter of a label covers
SPARSE_AREA_PX = 2500  # of the picture for each label, at least, in a window
FAINT_ALPHA = 50  # of 255
CROWDED_PX = 12  # with less width than this for each box, their lines are drawn faint
MAX_NAME = 24  # characters of a user's name for a class
TIERS = 4  # of labels along a tall box, so that a crowded band can still be seen

Rect = tuple[int, int, int, int]  # left, top, right and bottom, in pixels


@lru_cache(maxsize=8192)
def label_image(text: str, selected: bool = False) -> QPixmap:
    """`text` on a dark ground, never read as markup."""
    font = style.font(11)
    metrics, ratio = QFontMetrics(font), pg.mkQApp().devicePixelRatio()
    width, height = metrics.horizontalAdvance(text) + 6, metrics.height()
    image = QImage(int(width * ratio), int(height * ratio), QImage.Format_ARGB32_Premultiplied)
    image.setDevicePixelRatio(ratio)
    image.fill(style.SELECTED if selected else QColor(0, 0, 0, 200))
    with QPainter(image) as painter:
        painter.setFont(font)
        painter.setPen(style.BACKGROUND if selected else style.BOX)
        painter.drawText(QRectF(0, 0, width, height), Qt.AlignCenter | Qt.TextSingleLine, text)
    return QPixmap.fromImage(image)  # drawing a QImage would give up the GIL, for each label


@lru_cache(maxsize=8192)
def _size(text: str) -> tuple[int, int]:
    image = label_image(text)
    ratio = image.devicePixelRatio()
    return round(image.width() / ratio), round(image.height() / ratio)


def place_labels(
    boxes: Sequence[Rect], choices: Sequence[Sequence[str]], width: int, height: int, tiers: int
) -> list[tuple[int, str, Rect]]:
    """Labels that touch their boxes, lie within the picture and do not overlap, in at most
    `tiers` places along a box.

    `choices` holds each box's texts, the shortest first. Every box gets its shortest before any
    gets a longer one. Gives the place of each labelled box in `boxes`, its text, and its rectangle.
    """
    taken = [0] * (height // CELL_PX + 2)  # for each row, a bit for each pixel
    for left, top, right, bottom in boxes:  # no label may hide a small box
        if max(right - left, bottom - top) < SMALL_PX and left + right >= 0 and bottom > 0:
            row = (top + bottom - CELL_PX) // (2 * CELL_PX)
            for near in range(max(row, 0), min(row + 2, len(taken))):
                taken[near] |= 1 << (left + right) // 2
    placed: dict[int, tuple[int, str, Rect]] = {}
    for turn in range(max(map(len, choices), default=0)):
        for k, texts in enumerate(choices):
            if turn < len(texts) and (not turn or k in placed):
                if turn:
                    _toggle(taken, placed[k][2])
                if rect := _free_place(taken, boxes[k], *_size(texts[turn]), width, height, tiers):
                    placed[k] = k, texts[turn], rect
                if k in placed:
                    _toggle(taken, placed[k][2])
    return list(placed.values())


def _toggle(taken: list[int], rect: Rect) -> None:
    left, top, right, bottom = rect
    bits = ((2 << right - left) - 1) << left
    for row in range(top // CELL_PX, (bottom - 1) // CELL_PX + 1):
        taken[row] ^= bits


def _free_place(
    taken: list[int], box: Rect, across: int, down: int, width: int, height: int, tiers: int
) -> Rect | None:
    lowest = height - down
    for x, ys in _places(box, across, down, width, height, tiers):
        if 0 <= x <= width - across:
            bits = ((2 << across) - 1) << x
            for y in ys:
                row = y // CELL_PX  # all that is taken is two rows tall or more
                if 0 <= y <= lowest and not (
                    taken[row] & bits
                    or taken[row + 2] & bits
                    or taken[(y + down - 1) // CELL_PX] & bits
                ):
                    return x, y, x + across, y + down
    return None


def _places(
    box: Rect, across: int, down: int, width: int, height: int, tiers: int
) -> Iterator[tuple[int, Sequence[int]]]:
    """From the foot of the box up: that is the end that stays put while a signal goes on."""
    left, top = max(box[0], 0), max(box[1], 0)
    right, bottom = min(box[2], width), min(box[3], height)
    middle = min(max((left + right - across) // 2, 0), width - across)
    pitch = -(-down // CELL_PX) * CELL_PX + CELL_PX
    inside, ends = range(bottom - down, top, -pitch)[:tiers], (bottom + CELL_PX, top - down - 2)
    if bottom - top > height / 3:
        yield middle, (ends[0], *inside)
        return
    yield middle, ends
    beside = (*inside, (top + bottom - down) // 2, bottom - 3, top + 3 - down)
    yield right + 2, beside
    yield left - across - 2, beside
    yield middle, inside
    yield left, ends
    yield right - across, ends


class Boxes(pg.GraphicsObject):
    """Lies over a view with x in Hz and y in seconds. `labels` is what it last wrote."""

    def __init__(self) -> None:
        super().__init__()
        self._keys: list[int] = []
        self._signals: list[Record] = []
        self._edges: Reals = np.empty((0, 4))
        self._selected: int | None = None
        self.labels: list[tuple[int, str, Rect]] = []
        self.every_label = False  # else few enough to leave a crowded band in sight
        self._frame: object = None  # the view that the boxes were laid out for
        self._laid_at_s = 0.0
        self.setZValue(1e6)

    def show_signals(
        self, keys: list[int], signals: list[Record], edges: Reals, selected: int | None
    ) -> None:
        """`edges` holds the start, stop, low and high edge of each. Labels go in order."""
        self._keys, self._signals, self._edges, self._selected = keys, signals, edges, selected
        self._frame = None
        self.update()

    def boundingRect(self) -> QRectF:
        return self.viewRect() or QRectF()

    def viewTransformChanged(self) -> None:
        super().viewTransformChanged()
        self.prepareGeometryChange()

    def _pixels(self) -> tuple[np.ndarray, int, int]:
        """Each box as a `Rect` from the view's top left corner, and the view's size."""
        view = self.getViewBox()
        (low, high), (start, stop) = view.viewRange()
        width, height = int(view.width()), int(view.height())
        x = (self._edges[:, 2:] - low) * (width / (high - low))
        y = (stop - self._edges[:, :2]) * (height / (stop - start))
        corners = np.stack([x[:, 0], y[:, 1], x[:, 1], y[:, 0]], axis=1).round()
        corners += np.array([-1, -1, 1, 1]) * MARGIN_PX
        return (
            corners.clip([-9, -height] * 2, [width + 9, 2 * height] * 2).astype(int),
            width,
            height,
        )

    def key_at(self, point: QPointF) -> int | None:
        """The signal whose label or box is at this point of the scene; of several, the smallest."""
        if not self.isVisible():
            return None
        point = self.getViewBox().mapFromScene(point)
        x, y = point.x(), point.y()
        for key, _, (left, top, right, bottom) in self.labels:
            if left <= x <= right and top <= y <= bottom:
                return key
        corners, _, height = self._pixels()
        left, top, right, bottom = corners.T
        hit = np.flatnonzero(
            (left - 1 <= x) & (x <= right + 1) & (top - 1 <= y) & (y <= bottom + 1)
        )
        # Between neighbours whose margins overlap, the nearer wins.
        cost = (right - left + np.abs(left + right - 2 * x)) * (bottom - top).clip(max=height)
        return self._keys[hit[cost[hit].argmin()]] if len(hit) else None

    def _lay_out(self) -> None:
        corners, width, height = self._pixels()
        boxes = corners.tolist()
        self._rects = [QRectF(a, b, c - a, d - b) for a, b, c, d in boxes]
        lengths = corners[:, 3].clip(0, height) - corners[:, 1].clip(0, height)
        self._crowded = lengths.sum() * CROWDED_PX > width * height
        choices: list[tuple[str, ...]] = [
            (str(one.id), f"{one.id}: {(one.protocol or one.name)[:MAX_NAME]}")
            for one in self._signals
        ]
        if sum(len(texts[1]) for texts in choices) * LETTER_AREA_PX > LABEL_SHARE * width * height:
            pairs = zip(self._keys, choices, strict=True)
            choices = [texts if key == self._selected else texts[:1] for key, texts in pairs]
        if not self.every_label:
            choices = choices[: width * height // SPARSE_AREA_PX] + [()] * len(choices)
        tiers = height if self.every_label else TIERS
        placed = place_labels(boxes, choices[: len(boxes)], width, height, tiers)
        # A label scrolls with its box, unless that comes from below the picture.
        self._placed = [
            (self._keys[k], text, rect, boxes[k][3] < height) for k, text, rect in placed
        ]

    def paint(self, painter: QPainter, *_: Any) -> None:
        view = self.getViewBox()
        band_hz, (start_s, stop_s) = view.viewRange()
        scale = view.height() / (stop_s - start_s)
        frame = (*band_hz, view.width(), view.height(), f"{scale:.5g}")
        down = round((stop_s - self._laid_at_s) * scale)
        if frame != self._frame or abs(down) > view.height() / 8:  # else it has only scrolled
            self._frame, self._laid_at_s, down = frame, stop_s, 0
            self._lay_out()
        corner = painter.transform().map(self.mapFromScene(view.scenePos()))
        painter.resetTransform()
        painter.translate(round(corner.x()), round(corner.y()) + down)
        colour = QColor(style.BOX)
        colour.setAlpha(FAINT_ALPHA if self._crowded else 255)
        painter.setPen(colour)
        if self._rects:
            painter.drawRects(self._rects)
        if self._selected in self._keys:
            painter.setPen(pg.mkPen(style.SELECTED, width=2))
            painter.drawRect(self._rects[self._keys.index(self._selected)])
        painter.translate(0, -down)
        self.labels = [
            (key, text, (a, b + down * moves, c, d + down * moves))
            for key, text, (a, b, c, d), moves in self._placed
        ]
        for key, text, rect in self.labels:
            painter.drawPixmap(rect[0], rect[1], label_image(text, key == self._selected))

"""Drive Qt widgets as a user does, through the events of their window."""

import waiting
from PyQt5.QtCore import QPoint, QPointF, Qt
from PyQt5.QtGui import QWheelEvent
from PyQt5.QtTest import QTest
from PyQt5.QtWidgets import QApplication

APPLICATION = QApplication.instance() or QApplication(["tests", "-platform", "offscreen"])


def until(condition):
    """Run the event loop until `condition` holds, and give its value."""
    return waiting.until(condition, lambda seconds: QTest.qWait(round(1000 * seconds)))


class Mouse:
    """Points are in the coordinates of `window`."""

    def __init__(self, window):
        self._window, self._handle = window, window.windowHandle()

    def on(self, widget, point=None):
        return widget.mapTo(self._window, point or widget.rect().center())

    def move(self, point):
        QTest.qSleep(11)  # pyqtgraph drops moves that come faster
        QTest.mouseMove(self._handle, point)

    def click(self, point):
        self.move(point)
        QTest.mouseClick(self._handle, Qt.LeftButton, Qt.NoModifier, point)

    def double_click(self, point):
        self.move(point)
        QTest.mouseDClick(self._handle, Qt.LeftButton, Qt.NoModifier, point)

    def drag(self, start, stop):
        self.move(start)
        QTest.mousePress(self._handle, Qt.LeftButton, Qt.NoModifier, start)
        for share in (0.3, 0.6, 1.0):
            self.move(start + (stop - start) * share)
        QTest.mouseRelease(self._handle, Qt.LeftButton, Qt.NoModifier, stop)

    def wheel(self, point, notches):
        places = QPointF(point), QPointF(self._window.mapToGlobal(point))
        turn = QPoint(), QPoint(0, 120 * notches)
        event = QWheelEvent(*places, *turn, Qt.NoButton, Qt.NoModifier, Qt.NoScrollPhase, False)
        QApplication.sendEvent(self._handle, event)

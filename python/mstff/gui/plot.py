"""The labelled waterfall of a whole stream, as a picture file."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
from PyQt5.QtCore import QBuffer
from PyQt5.QtWidgets import QApplication

from mstff.errors import InputError
from mstff.formats.atomic import check_target, writing
from mstff.gui.canvas import Canvas
from mstff.inference.stage import Event, deliver
from mstff.inference.tuning import Tuning
from mstff.live.overview import Overview
from mstff.live.waterfall import Picture
from mstff.query import band_of, time_of, whole_signals
from mstff.records import Record

SIZE_PX = (1600, 1000)

_application: "QApplication | None" = None


class Plot:
    """An output that draws a stream, which starts at `tuning`, and its records into a PNG."""

    def __init__(self, path: Path, tuning: Tuning, overwrite: bool) -> None:
        if path.suffix.lower() != ".png":
            raise InputError(f"{path} would be a PNG: end its name in .png")
        check_target(path, overwrite)
        self._path, self._overview = path, Overview(tuning)
        self._records: list[Record] = []

    def watching(self, stream: Iterable[Event]) -> Iterator[Event]:
        """`stream` again, drawn as it passes."""
        for event in stream:
            deliver(self._overview, event)
            yield event

    def write(self, records: Sequence[Record]) -> None:
        """Each signal gets a box, labelled with its id and its name."""
        self._records += map(Record._make, records)  # without any samples

    def close(self) -> None:
        """Write the picture. This needs no screen."""
        global _application  # Qt's objects must not outlive it
        _application = QApplication.instance() or QApplication(["mstff", "-platform", "offscreen"])
        canvas, png = drawn(self._overview.picture(), self._records), QBuffer()
        canvas.grab().save(png, "PNG")
        with writing(self._path) as file:
            file.write(png.data().data())


def drawn(picture: Picture, records: Iterable[Record]) -> Canvas:
    """A canvas of SIZE_PX, not on the screen, with a box for each signal of `records`."""
    canvas = Canvas()
    canvas.resize(*SIZE_PX)
    canvas.bar.region.hide()
    canvas.boxes.every_label = True  # since a file cannot be zoomed
    canvas.grab()  # lays it out
    spans = (picture.low_hz, picture.high_hz), (picture.start_s, picture.stop_s)
    canvas.view.setRange(xRange=spans[0], yRange=spans[1], padding=0)
    canvas.show_pictures([picture])
    canvas.set_levels(*canvas.fitting_levels() or canvas.bar.levels())
    signals = sorted(whole_signals(records), key=lambda one: -one.snr_db)
    edges = np.reshape([(*time_of(one), *band_of(one)) for one in signals], (-1, 4))
    canvas.boxes.show_signals([one.id for one in signals], signals, edges, None)
    return canvas

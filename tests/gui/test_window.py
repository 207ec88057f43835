"""The window, driven with the mouse."""

import os
import signal
import subprocess
import sys
from functools import cache

import numpy as np
import pmt
import pytest
from flowgraphs import finish, source
from gnuradio import blocks, gr
from PyQt5.QtCore import QPoint, QPointF, Qt, QTimer
from PyQt5.QtTest import QTest
from PyQt5.QtWidgets import QFileDialog
from signals import noise, three_bursts, tone
from windows import APPLICATION, Mouse, until

import mstff.blocks as ours
from mstff import scan
from mstff.classification.classifier import SignalClassifier
from mstff.gui.table import COLUMNS
from mstff.gui.widget import WaterfallWidget
from mstff.inference.tuning import Change, Tuning
from mstff.live.band import LiveBand
from mstff.records import Record
from mstff.teaching.recordings import Reading, gather

CLASSIFIER = cache(SignalClassifier)
PSK = Record(0, True, 0.03, 0.05, 433.2e6, 73e3, 23, "QPSK", "PSK", 0.99, -8, 62.5e3)
FSK = Record(1, True, 0.25, 0.04, 432.75e6, 90e3, 22, "2FSK", "FSK", 0.9, parameters={"tones": 2})
ASK = Record(2, True, 0.54, 0.06, 433.05e6, 50e3, 26, "<b>=x</b>", "ASK", 0.8)
TITLES = [column.title for column in COLUMNS]


class User(Mouse):
    def __init__(self, window):
        window.show()
        QTest.qWaitForWindowExposed(window)
        super().__init__(window)
        self.window = window
        window.resize(window.sizeHint())  # which is more than Qt's stand-in for a screen has
        self.look()

    def look(self):
        self.window.refresh(whole=True)
        self.window.grab()
        return self.window.canvas.view.viewRange()

    def at(self, hertz, seconds):
        canvas = self.window.canvas
        point = canvas.mapFromScene(canvas.view.mapViewToScene(QPointF(hertz, seconds)))
        return self.on(canvas.viewport(), point)

    def box(self, r):
        return self.at(r.center_hz, r.start_s + r.duration_s / 2)

    def row(self, row):
        table = self.window.table
        return self.on(table.viewport(), table.visualRect(table.model().index(row, 1)).center())

    def sort_by(self, title):
        header = self.window.table.horizontalHeader()
        x = header.sectionViewportPosition(TITLES.index(title)) + 15
        self.click(self.on(header.viewport(), QPoint(x, 8)))

    def column(self, title):
        model = self.window.table.model()
        return [model.index(k, TITLES.index(title)).data() for k in range(model.rowCount())]

    def selected_ids(self):
        return [int(one.data()) for one in self.window.table.selectionModel().selectedRows()]


@pytest.fixture(autouse=True)
def no_exception_in_qt(monkeypatch):
    errors = []
    monkeypatch.setattr(sys, "excepthook", lambda *info: errors.append(info[1]))
    yield
    APPLICATION.closeAllWindows()
    assert not errors


@pytest.fixture
def user():
    band = LiveBand(Tuning(1e6, 433e6), 0.7)
    band.push(three_bursts() * np.float32(0.1))
    band.signals.write([PSK, FSK, ASK])
    return User(WaterfallWidget(band, CLASSIFIER))


def test_a_box_selects_its_row_and_a_row_its_box(user):
    user.click(user.box(FSK))
    assert user.selected_ids() == [1]
    user.click(user.row(2))
    user.look()
    assert user.selected_ids() == [0]
    assert user.window.canvas.boxes.labels[0][1] == "0: QPSK"
    pixels, edge = user.window.grab().toImage(), user.at(PSK.center_hz, 0.08)
    assert any(pixels.pixel(edge + QPoint(0, dy)) == 0xFFFFFFFF for dy in range(-4, 1))
    user.click(user.at(432.6e6, 0.45))
    assert user.selected_ids() == []


def test_the_selection_stays_with_its_signal_as_rows_arrive_sort_and_filter(user):
    user.click(user.row(1))
    table, place = user.window.table, user.row(1)
    later = [PSK._replace(id=k, start_s=0.3 + k / 1e3, snr_db=k) for k in range(3, 103)]
    user.window.band.signals.write(later)
    user.look()
    assert user.selected_ids() == [1]
    assert table.viewport().rect().contains(table.visualRect(table.currentIndex()))
    user.sort_by("SNR")
    snrs = [int(text.split()[0]) for text in user.column("SNR")]
    assert snrs == sorted(snrs)  # as numbers: 9 comes before 10
    assert user.selected_ids() == [1]
    user.click(place)
    (chosen,) = user.selected_ids()
    for text, ids in [("psk snr > 100", [101, 102]), ("-qpsk width<60k", [2]), ("baud<1", [])]:
        user.window.filter.clear()
        QTest.keyClicks(user.window.filter, text)
        user.look()
        assert user.column("Id") == list(map(str, ids))
        assert sorted(key for key, *_ in user.window.canvas.boxes.labels) == ids
    QTest.keyClicks(user.window.filter, " colour>3")
    user.look()
    assert "Cannot read colour>3" in user.window.status.text()
    user.window.filter.clear()
    assert user.selected_ids() == [chosen]


def test_it_opens_with_no_cell_cut_short_and_names_as_plain_text(user):
    long = FSK._replace(id=123456, start_s=86e3, center_hz=5.8e9, protocol="FM-broadcast")
    user.window.band.signals.write([long._replace(power_dbfs=-100, symbol_rate_hz=270833)])
    user.look()
    table = user.window.table
    assert "<b>=x</b>" in user.column("Class")
    assert all(table.columnWidth(k) >= table.sizeHintForColumn(k) for k in range(len(COLUMNS)))
    assert table.horizontalHeader().length() <= table.viewport().width()
    user.click(user.box(ASK))
    assert "<b>=x</b>" in user.window.inspector.title.text()
    assert user.window.inspector.title.textFormat() == Qt.PlainText


def test_the_cursor_reads_frequency_time_and_power(user):
    user.window.band.push((0.5 * tone(200_000, 0.25)).astype(np.complex64))
    user.look()
    for _ in range(2):
        user.wheel(user.at(433.25e6, 0.7), 10)
    user.look()
    user.move(user.at(433.25e6, 0.7))
    hertz, _, seconds, _, power, unit = user.window.readout.text().split()
    assert (float(hertz), float(seconds)) == pytest.approx((433.25, 0.7), abs=0.002)
    assert (float(power), unit) == (pytest.approx(20 * np.log10(0.5), abs=0.1), "dBFS")


def test_zoom_pan_pause_and_scroll_back(user):
    window, band = user.window, user.window.band
    user.wheel(user.at(433.2e6, 0.3), 5)
    (low, high), (start, stop) = user.look()
    assert 432.5e6 < low < 433.2e6 < high < 433.5e6
    assert stop - start == pytest.approx(0.7)
    user.drag(user.at(433.2e6, 0.3), user.at(433.15e6, 0.3))
    assert user.look()[0][0] == pytest.approx(low + 50e3, abs=2e3)
    band.push(noise(1_000_000))
    assert user.look()[1][1] == pytest.approx(1.6, abs=0.01)
    user.drag(user.at(433.2e6, 1.0), user.at(433.2e6, 1.5))  # which pauses
    band.push(noise(500_000))
    assert user.look()[1][1] == pytest.approx(1.1, abs=0.02)
    assert window.controls.play.text() == "Resume"
    user.click(user.row(2))  # a signal that has scrolled away
    assert user.look()[1][0] < PSK.start_s
    user.click(user.on(window.controls.play))
    user.click(user.on(window.controls.zoom_out))
    np.testing.assert_allclose(user.look(), [[432.5e6, 433.5e6], [1.4, 2.1]], atol=0.01)
    band.retune(Change(center_hz=868e6))
    assert user.look()[0] == [867.5e6, 868.5e6]


def test_boxes_and_labels_scroll_with_the_waterfall_between_layouts(user):
    before = {key: rect for key, _, rect in user.window.canvas.boxes.labels}
    user.window.band.push(noise(20_000))
    user.window.navigator.advance()
    user.window.grab()
    moved = {rect[1] - before[key][1] for key, _, rect in user.window.canvas.boxes.labels}
    assert list(moved) == [pytest.approx(0.02 / 0.7 * user.window.canvas.view.height(), abs=2)]


def test_fft_size_and_intensity(user):
    controls, canvas = user.window.controls, user.window.canvas
    floor_db = 10 * np.log10(0.01 * 1.5 / 1024)
    until(lambda: floor_db - 12 < canvas.bar.levels()[0] < floor_db)
    QTest.keyClick(controls.fft_size, Qt.Key_Up)
    user.window.band.push(noise(100_000))
    assert user.window.band.pictures(0.69, 1)[-1].power_db.shape[1] == 512
    low_db = canvas.bar.levels()[0]
    QTest.keyClick(controls.low, Qt.Key_PageUp)
    assert (canvas.bar.levels()[0], controls.automatic.isChecked()) == (low_db + 10, False)


def test_the_selected_signal_is_shown_and_saved(user, tmp_path, monkeypatch):
    inspector = user.window.inspector
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(tmp_path))
    user.click(user.box(FSK))
    until(lambda: inspector.close_up)
    assert "Tones\N{NO-BREAK SPACE}2" in inspector.facts.text()
    assert "FSK" in inspector.bars.shown[0][0]
    _, envelope, frequency_hz = (curve.getData()[1] for curve in inspector.curves)
    assert np.median(envelope) == pytest.approx(1, abs=0.05)
    assert np.quantile(frequency_hz, [0.25, 0.75]) == pytest.approx([-25e3, 25e3], rel=0.1)
    for name, note in (("../out", "Give its class a name"), ("door bell", "Saved")):
        inspector.class_name.clear()
        QTest.keyClicks(inspector.class_name, name)
        user.click(user.on(inspector.save_example))
        until(lambda note=note: inspector.note.text().startswith(note))
    (example,) = gather([tmp_path], Reading(), CLASSIFIER())
    assert example.label == "door bell"
    user.click(user.on(inspector.save_clip))
    until(lambda: inspector.note.text().endswith(f" in {tmp_path}."))
    (found,) = scan(next(tmp_path.glob("*.sigmf-meta")))
    assert found.family == "FSK"
    assert (found.center_hz / 1e6, found.duration_s) == pytest.approx((432.75, 0.04), abs=0.003)


def test_the_block_follows_tags_lists_the_last_signal_and_sends_freq():
    flowgraph, band = gr.top_block(), source(three_bursts(), [(0, "rx_freq", 433e6)])
    scanner, block, store = ours.scanner(1e6), ours.waterfall(1e6, 0, 0.7), blocks.message_debug()
    flowgraph.connect(band, scanner)
    flowgraph.connect(band, block)
    flowgraph.msg_connect(scanner, "records", block, "records")
    flowgraph.msg_connect(block, "freq", store, "store")
    flowgraph.start()
    user = User(block.widget())
    until(lambda: user.column("Family") == ["ASK", "FSK", "PSK"])
    finish(flowgraph, started=True)
    while store.nmsgs(port := pmt.intern("store")):
        store.delete_head_nowait(port)
    assert user.look()[0] == [432.5e6, 433.5e6]
    for point, hertz in [
        (user.at(432.6e6, 0.4), 432.6e6),
        (user.box(PSK) + QPoint(8, 0), 433.2e6),
        (user.row(1), 432.75e6),
    ]:
        user.double_click(point)
        message = store.delete_head_nowait(port)
        assert pmt.to_python(message) == ("freq", pytest.approx(hertz, abs=2e3))
    assert not store.nmsgs(port)


def test_view_scans_a_recording_that_can_be_sought_and_played(mstff, tmp_path, monkeypatch):
    three_bursts().tofile(path := tmp_path / "a.cf32")
    monkeypatch.setenv("QT_QPA_PLATFORM", "offscreen")

    def use():
        try:
            user = User(*(one for one in APPLICATION.topLevelWidgets() if one.isVisible()))
            window = user.window
            until(lambda: user.column("Family") == ["ASK", "FSK", "PSK"])
            assert user.look()[1] == [0, 0.2]
            bar = window.navigator.bar
            user.click(user.on(bar, QPoint(5, 40)))  # a page on
            assert user.look()[1] == pytest.approx([0.2, 0.4])
            until(lambda: (window.canvas.power_at(-225e3, 0.27) or -99) > -10)
            user.click(user.on(window.controls.play))
            until(lambda: window.controls.play.text() == "Play")
            assert user.look()[1] == pytest.approx([0.400123, 0.600123])
        finally:
            os.kill(os.getpid(), signal.SIGTERM)

    QTimer.singleShot(0, use)
    assert mstff("view", path, "--rate", "1M", "--seconds", "0.2") == (143, "", "")


def test_view_names_a_missing_screen(mstff, monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    assert "no screen" in mstff("view", "a.cf32")[2]


def test_blocks_and_commands_start_without_qt():
    code = "import sys, mstff.blocks, mstff.cli; sys.exit('pyqtgraph' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0

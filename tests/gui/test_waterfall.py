import numpy as np
import pytest
from flowgraphs import finish, source
from gnuradio import gr
from matplotlib.image import imread
from PyQt5.QtCore import QRectF
from PyQt5.QtWidgets import QApplication
from signals import noise, three_bursts, tone

import mstff.blocks as ours
from mstff.blocks.runtime.messages import record_pdu
from mstff.gui import painting
from mstff.inference.tuning import Change, Tuning
from mstff.live.waterfall import Waterfall

APPLICATION = QApplication(["tests", "-platform", "offscreen"])


def brightest(picture):
    row, column = np.unravel_index(picture.power.argmax(), picture.power.shape)
    time_s = np.interp(row + 0.5, [0, len(picture.power)], picture[1:3])
    return time_s, np.interp(column + 0.5, [0, 1024], picture[3:5])


@pytest.mark.parametrize("seconds", [None, 2])
@pytest.mark.parametrize("gain", [1e-25, 1e25])
def test_a_blip_stays_at_its_true_time_and_frequency_across_a_retune(seconds, gain):
    samples, waterfall = noise(3_000_000), Waterfall(Tuning(1e6, 100e6), seconds)
    samples[2_200_000:2_203_000] += 9 * tone(3000, 0.3)
    samples[5] = np.nan
    for part in np.split(samples * np.float32(gain), [7, 1000, 2_201_000]):
        waterfall.push(part)
    waterfall.retune(Change(center_hz=100.4e6))
    waterfall.push(noise(100_000) * np.float32(gain))
    picture = waterfall.picture()
    assert picture[1:3] == pytest.approx((1.1 if seconds else 0, 3.1), abs=0.01)
    assert picture[3:5] == pytest.approx((99.9e6, 100.9e6), abs=1e3)
    time_s, center_hz = brightest(picture)
    assert (time_s, center_hz / 1e5) == pytest.approx((2.2015, 1003), abs=0.01)


def test_the_plot_has_a_box_around_each_signal(mstff, tmp_path):
    three_bursts().tofile(capture := tmp_path / "a.cf32")
    assert mstff("scan", capture, "--rate", "1M", "--plot", tmp_path / "a.png")[0] == 0
    pixels = np.rint(255 * imread(tmp_path / "a.png")[..., :3])
    plot = QRectF(0, 0, 1280, 800).adjusted(*painting.MARGINS)
    for hertz, seconds in ((200e3, 0.055), (-250e3, 0.27), (50e3, 0.57)):
        x = round(plot.left() + (hertz / 1e6 + 0.5) * plot.width())
        y = round(plot.bottom() - seconds / 0.6 * plot.height())
        edges = np.flatnonzero((pixels[y] == painting.BOX.getRgb()[:3]).all(axis=1)) - x
        assert edges[edges < 0].max() > -60
        assert edges[edges > 0].min() < 60
        assert pixels[y - 9 : y + 9, x - 30 : x + 30, 0].max() > 200
    assert "exists" in mstff("scan", capture, "--rate", "1M", "--plot", tmp_path / "a.png")[2]


def test_the_widget_lists_signals_as_plain_text_and_follows_tags():
    flowgraph, band = gr.top_block(), source(three_bursts(), [(0, "rx_freq", 433e6)])
    scanner, block = ours.scanner(1e6), ours.waterfall(1e6, seconds=1)
    flowgraph.connect(band, scanner)
    flowgraph.connect(band, block)
    flowgraph.msg_connect(scanner, "records", block, "records")
    finish(flowgraph)
    block.handle(record_pdu(block.look()[1][0]._replace(id=9, label="<b>=x</b>")))
    widget = block.widget()
    widget.show()
    widget.refresh()
    assert widget.table.item(0, 6).text() == "<b>=x</b>"
    assert widget.table.item(widget.table.rowCount() - 1, 2).text().startswith("433.2")
    assert widget.canvas.view[0].low_hz == pytest.approx(432.5e6, abs=1e3)
    assert not widget.grab().isNull()
    widget.close()

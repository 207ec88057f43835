"""A SoapySDR radio, through GNU Radio's source block."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from gnuradio import gr, soapy

from mstff.blocks.runtime.retuning import Retuning
from mstff.blocks.runtime.stream_sink import StreamSink
from mstff.errors import InputError
from mstff.live.notice import log
from mstff.receivers.link import CLOSING_S, POLL_S, Link, Lost
from mstff.receivers.radio import RTL_BUFFER_LEN, Radio, Ranges, Settings

MAX_MISMATCH = 0.01  # of the sample rate, between a setting and what the radio took
HACKRF_GAIN_DB = 44  # the noise then fills a few of its 8 bits
HACKRF_FILTER = 0.75  # of the sample rate, at most, so that nothing aliases


class SoapyRadio(Radio):
    """`arguments` are SoapySDR's, such as `driver=rtlsdr,serial=01`."""

    patience_s = 10.0  # a radio that fell off the USB bus is back within seconds

    def __init__(self, arguments: str, settings: Settings) -> None:
        super().__init__(f"the radio {arguments}", settings)
        keys = dict(part.strip().partition("=")[::2] for part in arguments.split(","))
        if not keys.get("driver"):  # without one, SoapySDR would search the network
            raise InputError("name the radio's driver, as in soapy:driver=rtlsdr")
        self._arguments, self._driver = arguments, keys["driver"]
        self._source: Any = None
        self._tap: StreamSink | None = None
        self._was_open = False

    def open(self) -> None:
        try:
            self._source = soapy.source(
                f"driver={self._driver}", "fc32", 1, self._arguments, "", [""], [""]
            )
        except (RuntimeError, ValueError) as error:
            raise InputError(
                f"cannot open {self.name} ({error}): plug it in, close other programs that use"
                f" it, and install soapysdr-module-{self._driver}"
            ) from error
        self._source.set_log_level("error")  # or it warns of an unplugged radio without end
        try:
            self._set_up()
        except InputError:
            self.close()
            raise
        self._was_open = True

    def _set_up(self) -> None:
        rate_hz, center_hz, gain_db, ppm = self._settings
        with self._setting("frequency correction"):
            if ppm is not None and self._source.has_frequency_correction(0):
                self._source.set_frequency_correction(0, round(ppm))  # drivers take whole numbers
                self._corrected_ppm = self._source.get_frequency_correction(0)
        with self._setting("sample rate"):
            self._check(
                "sample rate", rate_hz, _ranges(self._source.get_sample_rate_range(0)), "Hz"
            )
            self._source.set_sample_rate(0, rate_hz)
            self.rate_hz = self._source.get_sample_rate(0) * self._crystal
        if not self._was_open:
            self.check_frequencies(center_hz)
        self.tune(center_hz)
        with self._setting("filter"):
            self._set_filter(rate_hz)
        with self._setting("gain"):
            self._set_gain(gain_db)
        if self._driver == "rtlsdr":
            self.settling_s = max(Radio.settling_s, 2 * RTL_BUFFER_LEN / rate_hz)
        for asked_hz, taken_hz in ((rate_hz, self.rate_hz), (center_hz, self.center_hz)):
            if abs(taken_hz - asked_hz) > MAX_MISMATCH * rate_hz:
                log.warning("mstff: %s took %.0f Hz for %.0f Hz", self.name, taken_hz, asked_hz)

    def _set_filter(self, rate_hz: float) -> None:
        if self._driver == "hackrf":
            widths_hz = [low for low, _ in _ranges(self._source.get_bandwidth_range(0))]
            if fitting_hz := [hz for hz in widths_hz if 0 < hz <= HACKRF_FILTER * rate_hz]:
                self._source.set_bandwidth(0, max(fitting_hz))
            self.usable = HACKRF_FILTER
        if (width_hz := self._source.get_bandwidth(0)) > 0:
            self.usable = min(self.usable, width_hz / rate_hz)

    def _set_gain(self, gain_db: float | None) -> None:
        is_hackrf = self._driver == "hackrf"
        if self._source.has_gain_mode(0) and not is_hackrf:
            self._source.set_gain_mode(0, gain_db is None)
            if gain_db is None:
                return
        ((low_db, high_db),) = ranges = _ranges([self._source.get_gain_range(0)])
        if gain_db is None:
            gain_db = HACKRF_GAIN_DB if is_hackrf else (low_db + high_db) / 2
            if high_db > low_db and not self._was_open:
                note = "mstff: %s has no automatic gain, so it gets %g dB; --gain takes %g to %g"
                log.warning(note, self.name, gain_db, low_db, high_db)
        self._check("gain", gain_db, ranges, "dB")
        if not is_hackrf:
            self._source.set_gain(0, gain_db)
            return
        for stage, stage_db in hackrf_gains(gain_db).items():
            self._source.set_gain(0, stage, stage_db)

    def check_frequencies(self, *centers_hz: float) -> None:
        ranges = _ranges(self._source.get_frequency_range(0))
        if self._driver == "rtlsdr":
            self._check_rtl_frequencies(centers_hz, ranges)
            return
        for center_hz in centers_hz:
            self._check("frequency", center_hz, ranges, "Hz")

    def _tune(self, center_hz: float) -> float:
        # An RTL-SDR lists its correction as a part of its frequency, which a plain retune resets.
        part = ["RF"] if "CORR" in self._source.list_frequencies(0) else []
        with self._setting("frequency"):
            self._source.set_frequency(0, *part, center_hz)
            return float(self._source.get_frequency(0, *part))

    @contextmanager
    def _setting(self, what: str) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except (RuntimeError, ValueError) as error:
            raise Lost(f"{self.name} refuses this {what} ({error}): choose another") from None

    def stream(self, link: Link) -> None:
        if not self._tap:  # our blocks live for ever, so one serves every opening
            clock_only = Retuning(self.rate_hz, self.center_hz, tags=["rx_time"])
            self._tap = StreamSink("tap", "none", clock_only, link, lambda item: item)
        flowgraph, self._tap.error = gr.top_block(), None
        flowgraph.connect(self._source, self._tap)
        flowgraph.start()
        waiter = threading.Thread(target=flowgraph.wait, daemon=True)
        waiter.start()
        while link.active and waiter.is_alive() and not link.is_silent:
            waiter.join(POLL_S)
        flowgraph.stop()
        waiter.join(CLOSING_S)
        if waiter.is_alive():
            raise InputError(f"the driver of {self.name} has hung: plug the radio in again")
        flowgraph.disconnect_all()
        del flowgraph  # and with it, its hold on the device
        if self._tap.error:
            raise self._tap.error.with_traceback(None)
        if link.active:
            raise Lost(f"{self.name} gives no samples: check its cable and its power")

    def close(self) -> None:
        self._source = None


def hackrf_gains(gain_db: float) -> dict[str, float]:
    """Share 0 to 116 dB among a HackRF's stages, in their own steps. Its amplifier is last."""
    amplifier_db = 14 * (gain_db > 40 + 62)
    lna_db = min(8 * int((gain_db - amplifier_db) / 14), 40)
    vga_db = 2 * round((gain_db - amplifier_db - lna_db) / 2)
    return {"AMP": amplifier_db, "LNA": lna_db, "VGA": vga_db}


def _ranges(ranges: Iterable[Any]) -> Ranges:
    return [(one.minimum(), one.maximum()) for one in ranges]

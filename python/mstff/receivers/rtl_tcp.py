"""A remote RTL-SDR, served by `rtl_tcp`.

The server sends a header of 12 bytes and then 8-bit I/Q. It takes commands of 5 bytes, and answers
none of them, so each setting is checked here against the tuner that the header names.
"""

import socket
import struct
from enum import IntEnum
from typing import NamedTuple
from urllib.parse import urlsplit

import numpy as np

from mstff.errors import InputError
from mstff.formats import raw
from mstff.inference.tuning import Change
from mstff.receivers.link import LOST_S, POLL_S, Link, Lost
from mstff.receivers.radio import RTL_BUFFER_LEN, Radio, Ranges, Settings

PORT = 1234
HEADER = struct.Struct(">4sII")  # b"RTL0", the tuner's type, and its number of gains
RATES_HZ = [(225_001, 300_000), (900_001, 3_200_000)]


class Command(IntEnum):
    """A command's first byte. Its value follows, as a big-endian 32-bit integer."""

    FREQUENCY = 1
    SAMPLE_RATE = 2
    MANUAL_GAIN = 3
    GAIN_TENTHS_DB = 4
    PPM = 5


class Tuner(NamedTuple):
    """What a tuner chip can be set to."""

    frequencies_hz: Ranges
    gains_db: Ranges


R820T = Tuner([(24e6, 1766e6)], [(0, 49.6)])
TUNERS = {
    1: Tuner([(52e6, 2200e6)], [(-1, 42)]),  # E4000
    2: Tuner([(22e6, 948.6e6)], [(-9.9, 19.2)]),  # FC0012
    3: Tuner([(22e6, 1100e6)], [(-9.9, 19.7)]),  # FC0013
    4: Tuner([(146e6, 308e6), (438e6, 924e6)], [(0, 0)]),  # FC2580
    5: R820T,
    6: R820T,  # R828D
}
ANY_TUNER = Tuner([(1, 2**32 - 1)], [(-100, 100)])


class RtlTcp(Radio):
    """`address` is HOST:PORT, or only HOST for the usual port."""

    jitter_s = 0.25  # a Wi-Fi link's

    def __init__(self, address: str, settings: Settings) -> None:
        super().__init__(f"rtl_tcp:{address}", settings)
        try:
            parts = urlsplit(f"//{address.removeprefix('//')}")
            self._address = parts.hostname, parts.port or PORT
        except ValueError:
            self._address = None, PORT
        if not self._address[0]:
            raise InputError(f"cannot read {self.name!r}: write it as rtl_tcp:127.0.0.1:{PORT}")
        self._check("sample rate", settings.rate_hz, RATES_HZ, "Hz")
        self._corrected_ppm = round(settings.ppm or 0)
        self.rate_hz = round(settings.rate_hz) * self._crystal
        self.settling_s = Radio.settling_s + 2 * RTL_BUFFER_LEN / self.rate_hz
        self._socket: socket.socket | None = None
        self._tuner: Tuner | None = None

    def open(self) -> None:
        try:
            self._socket = socket.create_connection(self._address, LOST_S)
            with self._socket.makefile("rb", 0) as file:
                header = b"".join(file.read(1) or b"" for _ in range(HEADER.size))
        except (OSError, UnicodeError) as error:
            self.close()
            raise InputError(
                f"cannot reach {self.name} ({getattr(error, 'strerror', None) or error}): start"
                " rtl_tcp there, with -a and its address, and close its other client"
            ) from error
        if len(header) < HEADER.size or not header.startswith(b"RTL0"):
            self.close()
            raise InputError(f"{self.name} does not answer as rtl_tcp does: check the port")
        rate_hz, center_hz, gain_db, ppm = self._settings
        was_open, self._tuner = self._tuner, TUNERS.get(HEADER.unpack(header)[1], ANY_TUNER)
        if not was_open:
            self.check_frequencies(center_hz)
        if ppm is not None:
            self._send(Command.PPM, self._corrected_ppm)
        self._send(Command.SAMPLE_RATE, rate_hz)
        self.tune(center_hz)
        self._send(Command.MANUAL_GAIN, gain_db is not None)
        if gain_db is not None:
            self._check("gain", gain_db, self._tuner.gains_db, "dB")
            self._send(Command.GAIN_TENTHS_DB, 10 * gain_db)

    def check_frequencies(self, *centers_hz: float) -> None:
        self._check_rtl_frequencies(centers_hz, (self._tuner or ANY_TUNER).frequencies_hz)

    def _tune(self, center_hz: float) -> float:
        self._send(Command.FREQUENCY, center_hz)
        return round(center_hz)

    def _send(self, command: Command, value: float) -> None:
        assert self._socket
        try:
            self._socket.sendall(struct.pack(">BI", command, round(value) % 2**32))
        except OSError as error:
            raise self._lost(error) from error

    def _lost(self, error: OSError) -> Lost:
        return Lost(f"the connection to {self.name} broke ({error.strerror or error})")

    def stream(self, link: Link) -> None:
        assert self._socket
        self._socket.settimeout(POLL_S)
        stale, left = round(self.settling_s * self.rate_hz), b""  # sent under the old settings
        while link.active:
            try:
                data = self._socket.recv(2 * RTL_BUFFER_LEN)
            except TimeoutError:
                if link.is_silent:
                    raise Lost(f"{self.name} sends no samples: check its dongle") from None
                continue
            except OSError as error:
                raise self._lost(error) from error
            if not data:
                raise Lost(f"{self.name} closed the connection")
            data = left + data
            count = len(data) // 2
            left, dropped = data[2 * count :], min(stale, count)
            if dropped:
                stale -= dropped
                link.retune(Change(lost_s=dropped / self.rate_hz))
            parts = np.frombuffer(data, np.uint8)[2 * dropped : 2 * count]
            link.push(raw.decode(parts).view(np.complex64))

    def close(self) -> None:
        if self._socket:
            self._socket.close()

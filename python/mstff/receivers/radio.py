"""What all tunable radios share: checked settings, a frequency correction, and a clipping alarm."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from mstff.dsp.types import Samples
from mstff.errors import InputError
from mstff.inference.stage import Stage
from mstff.inference.tuning import BREAK, Change
from mstff.live.clock import JITTER_S
from mstff.live.notice import Notice, log
from mstff.receivers.link import Receiver

Ranges = Sequence[tuple[float, float]]

MAX_PPM = 500  # the worst dongles are about 150 off
RTL_BUFFER_LEN = 1 << 17  # samples that an RTL-SDR hands over at once
RTL_MIN_HZ = 24e6  # below this, only direct sampling or an upconverter works
RAIL = 0.98  # of full scale; the two highest codes of an 8-bit converter
MAX_CLIPPED = 1e-3  # a share of a chunk, at which a strong signal's harmonics show
CLIP_STRIDE = 7  # looking at every seventh number, I and Q in turn, is enough
CLIP_NOTICE_S = 60.0


class Settings(NamedTuple):
    """What a user asks of a radio. With None, its automatic gain or our default is used."""

    rate_hz: float
    center_hz: float
    gain_db: float | None = None
    ppm: float | None = None  # by which its crystal runs fast, as for `rtl_sdr -p`


class Radio(Receiver):
    """A receiver that can be tuned. `rate_hz` and `center_hz` are true: corrected by the ppm."""

    usable = 0.8  # of the sample rate, since a receiver's filter takes the edges
    settling_s = 0.15  # after a retune: the tuner locks, and the driver's buffers empty
    jitter_s = JITTER_S

    def __init__(self, name: str, settings: Settings) -> None:
        if not abs(settings.ppm or 0) <= MAX_PPM:
            raise InputError(f"--ppm is {settings.ppm:g}: give -{MAX_PPM} to {MAX_PPM}")
        self.name, self._settings = name, settings
        self._corrected_ppm = 0.0  # the part that the radio corrects by itself

    @property
    def _crystal(self) -> float:
        """True frequencies over those that the radio states."""
        return 1 + ((self._settings.ppm or 0) - self._corrected_ppm) * 1e-6

    def tune(self, center_hz: float) -> float:
        """Tune, now and whenever the radio is opened again. Gives the centre taken, in Hz."""
        self._settings = self._settings._replace(center_hz=center_hz)
        self.center_hz = round(self._tune(center_hz / self._crystal) * self._crystal, 3)
        return self.center_hz

    def check_frequencies(self, *centers_hz: float) -> None:
        """Refuse a centre that the radio cannot tune to."""
        raise NotImplementedError

    def _tune(self, center_hz: float) -> float:
        raise NotImplementedError

    def _check(self, what: str, value: float, ranges: Ranges, unit: str) -> None:
        """A driver that states no range is left to judge for itself."""
        if ranges and not any(low <= value <= high for low, high in ranges):
            spans = (" to ".join(dict.fromkeys(f"{end:,.10g}" for end in one)) for one in ranges)
            raise InputError(
                f"{self.name} refuses a {what} of {value:,.10g} {unit}:"
                f" choose from {', '.join(spans)} {unit}"
            )

    def _check_rtl_frequencies(self, centers_hz: Sequence[float], ranges: Ranges) -> None:
        """The stated range leaves out what some dongles reach below it, so that gets a warning."""
        if min(centers_hz) < RTL_MIN_HZ:
            log.warning("mstff: below 24 MHz, an RTL-SDR needs direct sampling or an upconverter")
        for center_hz in centers_hz:
            if not 0 < center_hz < RTL_MIN_HZ:
                self._check("frequency", center_hz, ranges, "Hz")


class ClipAlarm:
    """Passes on a radio's samples, whose full scale is 1, and warns when they reach it."""

    def __init__(self, onward: Stage[Any]) -> None:
        self._onward, self._notice, self._chunks = onward, Notice(CLIP_NOTICE_S), 0

    def push(self, samples: Samples) -> list[Any]:
        """Take the next samples."""
        parts = samples.view(np.float32)[::CLIP_STRIDE]
        clipped = np.count_nonzero(np.abs(parts) >= RAIL)
        if clipped > MAX_CLIPPED * len(parts):
            self._chunks += 1
            if self._notice.is_due(self._chunks):
                log.warning(
                    "mstff: the radio clips, which makes false signals: give a lower --gain"
                )
        return self._onward.push(samples)

    def retune(self, change: Change = BREAK) -> list[Any]:
        """Pass on a break."""
        return self._onward.retune(change)

"""Which frequencies were listened to, and for how long: the denominator of every duty."""

import math
from collections import Counter, deque
from dataclasses import dataclass, field

from mstff.records import Record
from mstff.survey.groups import CENTER_SHARE, Group, reach_hz

MAX_DWELLS = 4096  # remembered, which is a pass of a sweep over 8 GHz
EDGE_S = 0.03  # a signal that begins or ends this near a retune was cut by it
LOG_REACH = 0.0025  # of the frequency, beyond a log's signals: half an RTL-SDR's band at 433 MHz


@dataclass
class Dwell:
    """An unbroken time on one band, and the signals that were on the air at its end."""

    start_s: float
    stop_s: float
    low_hz: float
    high_hz: float
    cut: list[tuple[Record, Group]] = field(default_factory=list)

    @property
    def edge_s(self) -> float:
        return min(EDGE_S, 0.1 * (self.stop_s - self.start_s))


class Run:
    """One scan of one source, whose times are `offset_s` later in the survey.

    A source that is scanned says what it is tuned to. A log does not, so its band and its length
    are taken from its records.
    """

    def __init__(self, number: int, offset_s: float) -> None:
        self.number, self.offset_s = number, offset_s
        self.epoch_s: float | None = None  # UTC, at the survey's time 0
        self.start_s = self.low_hz = math.inf
        self.stop_s, self.high_hz = 0.0, -math.inf
        self.open: dict[int, list[Record]] = {}  # the pieces of signals that go on
        self.dwells: deque[Dwell] = deque(maxlen=MAX_DWELLS)
        self._totals_s: Counter[tuple[float, float]] = Counter()

    def listen(
        self, start_s: float, stop_s: float, low_hz: float, high_hz: float, broken: bool
    ) -> None:
        """Add time on a band. It goes on from the last unless `broken`."""
        if broken or not self.dwells:
            self.dwells.append(Dwell(start_s, stop_s, low_hz, high_hz))
        self.dwells[-1].stop_s = self.stop_s = stop_s
        self._totals_s[low_hz, high_hz] += stop_s - start_s  # type: ignore[assignment]

    def totals_s(self) -> dict[tuple[float, float], float]:
        """The seconds on each band, by its edges in Hz."""
        if self.dwells or self.low_hz > self.high_hz:
            return dict(self._totals_s)
        reach = LOG_REACH * max(abs(self.low_hz), abs(self.high_hz))
        band = float(f"{self.low_hz - reach:.5g}"), float(f"{self.high_hz + reach:.5g}")
        return {(min(band[0], self.low_hz), max(band[1], self.high_hz)): self.stop_s - self.start_s}

    def continued(self, signal: Record) -> Group | None:
        """The group of the signal that this one goes on from: it was on the air when its frequency
        was last left, and it is again when that is next listened to."""
        own = None
        for dwell in reversed(self.dwells):
            if own is None:
                own = dwell if dwell.start_s <= signal.start_s + signal.duration_s / 2 else None
                if own and signal.start_s > own.start_s + own.edge_s:
                    return None
            elif dwell.low_hz < signal.center_hz < dwell.high_hz:
                width_hz = reach_hz(signal.center_hz, signal.bandwidth_hz)
                for before, group in dwell.cut:
                    wide_hz = max(width_hz, before.bandwidth_hz)
                    if abs(before.center_hz - signal.center_hz) < CENTER_SHARE * wide_hz:
                        narrow_hz = min(width_hz, reach_hz(before.center_hz, before.bandwidth_hz))
                        if wide_hz < 4 * narrow_hz:
                            return group
                if (dwell.low_hz, dwell.high_hz) == (own.low_hz, own.high_hz):
                    return None  # else it may have lain in the roll-off of the step before
        return None

    def ended(self, signal: Record, group: Group) -> None:
        """Remember a signal, if it lasted to the end of its dwell."""
        middle_s = signal.start_s + signal.duration_s / 2
        dwell = next((one for one in reversed(self.dwells) if one.start_s <= middle_s), None)
        if dwell and signal.start_s + signal.duration_s >= dwell.stop_s - dwell.edge_s:
            dwell.cut.append((signal, group))

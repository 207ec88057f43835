"""Sort transmissions into groups as they come, in bounded memory.

A group's transmissions agree in everything. `devices` then joins the groups of one device.
"""

import math
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator

from mstff.records import Record

MAX_GROUPS = 10_000  # more than a sweep of all VHF and UHF finds
MAX_STARTS = 256  # at least, of the latest, are kept for the period
CENTER_SHARE = 0.5  # of the width: neighbours on a raster are a whole width apart
TUNING_ERROR = 2e-6  # of the frequency: nothing counts as narrower, as receivers drift this much
RATE_TOLERANCE = 0.03  # a sensor's RC clock wanders this much, and standard rates differ by more
FOLLOWING = 0.5  # the weight of the latest centre, so that a group moves with a drifting sensor
WIDTH_RATIO = 1.7  # between two measurements of one signal, at most
WIDTH_RATIOS = {"ASK": 2.5, "AM": 4.0, "FM": 4.0, "CARRIER": 4.0}  # these follow SNR, or speech
SURELY = 0.5  # a group this near, as `Group.distance` goes, needs no search for a nearer one
MAX_SHORTCUTS = 100_000


def reach_hz(center_hz: float, bandwidth_hz: float) -> float:
    """The width by which two signals are compared."""
    return max(bandwidth_hz, TUNING_ERROR * abs(center_hz), 1.0)


def rates_agree(one_hz: float, other_hz: float) -> bool:
    """Whether two symbol rates could be one device's."""
    return abs(one_hz - other_hz) <= RATE_TOLERANCE * max(one_hz, other_hz)


class Group:
    """Running sums over transmissions that are like `first`. Times are the survey's, in seconds."""

    def __init__(self, first: Record) -> None:
        self.label, self.family, self.protocol = first.label, first.family, first.protocol
        self.rate_hz = first.symbol_rate_hz or 0.0
        self.now_hz = self.low_hz = self.high_hz = first.center_hz  # its latest centre, and range
        self.width_hz = reach_hz(first.center_hz, first.bandwidth_hz)
        self.width_ratio = WIDTH_RATIOS.get(first.family, WIDTH_RATIO)
        self.count = self.pieces = self.powers = 0  # a transmission is cut into pieces by retunes
        self.on_s = self.center_sum = self.width_sum = 0.0
        self.snr_sum = self.power_sum = self.confidence_sum = 0.0
        self.first_s, self.last_s = math.inf, -math.inf
        self.first_utc_s, self.last_utc_s = math.inf, -math.inf
        self.starts = array("d")  # run and start, in turn
        self.others: Counter[tuple[str, str]] | None = None  # pieces that had another name
        self.latest, self.thumbnail = first, b""

    def distance(self, center_hz: float, width_hz: float, rate_hz: float) -> float:
        """How far a transmission is from this group: under 1 if it can belong."""
        own_hz = self.width_hz
        wide_hz, narrow_hz = (own_hz, width_hz) if own_hz > width_hz else (width_hz, own_hz)
        if wide_hz > self.width_ratio * narrow_hz:
            return math.inf
        if rate_hz != self.rate_hz and not rates_agree(rate_hz, self.rate_hz):
            return math.inf
        return abs(center_hz - self.now_hz) / (CENTER_SHARE * wide_hz)

    def add(self, r: Record, run: int, start_s: float, epoch_s: float | None, new: bool) -> None:
        """Count `r`, which began at `start_s`, and `epoch_s` later in UTC if that is known.
        If it is not `new`, it goes on from before a retune."""
        _, _, _, length_s, center_hz, width_hz, snr_db, label, _, confidence, power, rate, _, _ = r
        stop_s, pieces = start_s + length_s, self.pieces + 1
        if start_s < self.last_s <= stop_s:  # time on the air counts once
            length_s = stop_s - self.last_s
        if new:
            self.count += 1
            self.starts.extend((run, start_s))
            if len(self.starts) >= 4 * MAX_STARTS:
                del self.starts[: 2 * MAX_STARTS]
        self.pieces, self.latest = pieces, r
        self.on_s += length_s
        self.center_sum += center_hz
        self.width_sum += width_hz
        self.snr_sum += snr_db
        self.confidence_sum += confidence
        self.now_hz += FOLLOWING * (center_hz - self.now_hz)
        if width_hz > self.width_hz or pieces & 7 == 2:
            self.width_hz = reach_hz(center_hz, self.width_sum / pieces)
        if power is not None:
            self.powers += 1
            self.power_sum += power
        if rate and rates_agree(rate, self.rate_hz or rate):
            self.rate_hz += (rate - self.rate_hz) / (pieces if self.rate_hz else 1)
        if center_hz < self.low_hz:
            self.low_hz = center_hz
        elif center_hz > self.high_hz:
            self.high_hz = center_hz
        if start_s < self.first_s:
            self.first_s = start_s
        if stop_s > self.last_s:
            self.last_s = stop_s
        if epoch_s is not None:
            if epoch_s + start_s < self.first_utc_s:
                self.first_utc_s = epoch_s + start_s
            if epoch_s + stop_s > self.last_utc_s:
                self.last_utc_s = epoch_s + stop_s
        if not new:  # only then may it differ
            self.protocol = self.protocol or r.protocol
            if label != self.label:
                self.others = self.others or Counter()
                self.others[label, r.family] += 1


class Groups:
    """At most MAX_GROUPS. Past that, the least active half go, and `dropped` counts their
    transmissions."""

    def __init__(self) -> None:
        self.all: list[Group] = []
        self.dropped = 0
        self._cells: defaultdict[tuple[object, ...], list[Group]] = defaultdict(list)
        self._shortcuts: dict[tuple[object, ...], Group] = {}  # the last match, by a finer cell

    def find(self, r: Record, create: bool = True) -> Group | None:
        """The nearest group that `r` can belong to, or else a new one, or else None."""
        center_hz, rate_hz = r.center_hz, r.symbol_rate_hz or 0.0
        width_hz = reach_hz(center_hz, r.bandwidth_hz)
        size = (math.frexp(width_hz)[1] + 1) >> 1  # cells are 4**size wide, at least its width
        place = center_hz / 4.0**size
        kind = r.label, r.family, r.protocol
        fine = kind, size, int(8 * place), rate_hz and int(40 * math.log(rate_hz))
        group = self._shortcuts.get(fine)
        if group and group.distance(center_hz, width_hz, rate_hz) < SURELY:
            return group
        near = (
            (one.distance(center_hz, width_hz, rate_hz), one)
            for one in self._near(kind, size, center_hz)
        )
        distance, group = min(near, key=lambda pair: pair[0], default=(math.inf, None))
        if group is None or distance >= 1:
            if not create:
                return None
            self._make_room()
            self.all.append(group := Group(r))
        if group not in (cell := self._cells[kind, size, math.floor(place)]):
            cell.append(group)
        if len(self._shortcuts) >= MAX_SHORTCUTS:
            self._index()
        self._shortcuts[fine] = group
        return group

    def _near(self, kind: object, size: int, center_hz: float) -> Iterator[Group]:
        for other in (size - 1, size, size + 1):
            reach = CENTER_SHARE * 4.0 ** max(size - other, 0)
            place = center_hz / 4.0**other
            for cell in range(math.floor(place - reach), math.floor(place + reach) + 1):
                yield from self._cells.get((kind, other, cell), ())

    def _make_room(self) -> None:
        if len(self.all) >= MAX_GROUPS:
            self.all.sort(key=lambda one: (one.pieces, one.on_s), reverse=True)
            self.dropped += sum(one.count for one in self.all[MAX_GROUPS // 2 :])
            del self.all[MAX_GROUPS // 2 :]
            self._index()

    def _index(self) -> None:
        """Forget the cells that groups have drifted out of."""
        self._cells.clear()
        self._shortcuts.clear()
        for one in self.all:
            size = (math.frexp(one.width_hz)[1] + 1) >> 1
            kind = one.label, one.family, one.protocol
            self._cells[kind, size, math.floor(one.now_hz / 4.0**size)].append(one)

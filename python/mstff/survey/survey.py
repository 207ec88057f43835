"""Records in, emitters out, in bounded memory."""

import copy
from collections import Counter
from collections.abc import Callable

import numpy as np

from mstff.classes import NOISE
from mstff.errors import InputError
from mstff.query import whole_signals
from mstff.records import Record
from mstff.survey.coverage import Run
from mstff.survey.emitters import Emitter, emitters_of
from mstff.survey.groups import Group, Groups
from mstff.survey.occupancy import Occupancy

MAX_RUNS = 64  # that write to one log at the same time
MAX_OPEN = 4096  # signals of one run that go on at the same time
MAX_PIECES = 16  # of a long signal, before they are joined
MAX_HZ, MAX_S = 1e13, 1e11  # above light that a radio could tune to; 3,000 years


class Survey:
    """Sums up the records of any number of runs, which lie end to end in the survey's time.

    With `occupancy`, it also keeps that. `thumbnail` makes a PNG of a record's signal, or gives
    no bytes if it cannot.
    """

    def __init__(
        self, occupancy: bool = False, thumbnail: Callable[[Record], bytes] | None = None
    ) -> None:
        self.occupancy, self._thumbnail = Occupancy() if occupancy else None, thumbnail
        self._groups, self._runs_seen = Groups(), 0
        self._runs: dict[str, Run] = {}
        self._closed_s: Counter[tuple[float, float]] = Counter()  # listened to by earlier runs
        self._end_s = 0.0

    @property
    def dropped(self) -> int:
        """Transmissions of rare emitters that were forgotten, to keep the memory bounded."""
        return self._groups.dropped

    @property
    def length_s(self) -> float:
        """From the start of the first run to the end of the last."""
        return max([self._end_s, *(run.offset_s + run.stop_s for run in self._runs.values())])

    @property
    def sweeps(self) -> bool:
        """Whether any run is known to have been on several bands."""
        return any(len(run.totals_s()) > 1 for run in self._runs.values())

    def run(self, name: str) -> Run:
        """The run of this name, which begins now if it is new."""
        if name not in self._runs:
            if len(self._runs) >= MAX_RUNS:
                self._close(next(iter(self._runs)))
            self._runs[name] = Run(self._runs_seen, self.length_s)
            self._runs_seen += 1
        return self._runs[name]

    def _close(self, name: str) -> None:
        self._end_s, run = self.length_s, self._runs.pop(name)
        for pieces in run.open.values():
            self._count(whole_signals(pieces)[0], run)
        self._closed_s.update(run.totals_s())  # type: ignore[arg-type]

    def add(self, record: Record, name: str = "", utc_s: float | None = None) -> None:
        """Take a record of the run `name`. `utc_s` is when it began, in seconds since 1970."""
        run = self._runs.get(name) or self.run(name)
        number, final, start_s, length_s, center_hz, width_hz = record[:6]
        stop_s, low_hz, high_hz = (
            start_s + length_s,
            center_hz - width_hz / 2,
            center_hz + width_hz / 2,
        )
        if not (low_hz > -MAX_HZ and high_hz < MAX_HZ and start_s > -MAX_S and stop_s < MAX_S):
            raise InputError(f"record {number} is at {center_hz:g} Hz and {start_s:g} s: delete it")
        if utc_s is not None:
            run.epoch_s = utc_s - start_s - run.offset_s
        if start_s < run.start_s:  # a log that begins with its run was listening from 0
            run.start_s = start_s if number else min(start_s, 0.0)
        if stop_s > run.stop_s:
            run.stop_s = stop_s
        if low_hz < run.low_hz:
            run.low_hz = low_hz
        if high_hz > run.high_hz:
            run.high_hz = high_hz
        if self.occupancy and record.label != NOISE:
            self.occupancy.add(run.offset_s + start_s, run.offset_s + stop_s, low_hz, high_hz)
        if final and number not in run.open:
            self._count(record, run)
            return
        pieces = run.open.pop(number, [])  # and put back last, so that the first is the stalest
        pieces.append(record)
        if final:
            self._count(whole_signals(pieces)[0], run, pieces[-2:][0])
            return
        run.open[number] = pieces if len(pieces) < MAX_PIECES else whole_signals(pieces)
        if len(run.open) > MAX_OPEN:
            self._count(whole_signals(run.open.pop(next(iter(run.open))))[0], run)

    def _count(self, signal: Record, run: Run, piece: Record | None = None) -> None:
        """`piece` is a recent one of a long signal, whose samples may still be at hand."""
        if signal.label == NOISE:
            return
        before = run.continued(signal) if run.dwells else None
        group = before or self._groups.find(signal)
        assert group
        group.add(signal, run.number, run.offset_s + signal.start_s, run.epoch_s, not before)
        if run.dwells:
            run.ended(signal, group)
            if self._thumbnail and not group.thumbnail:
                group.thumbnail = self._thumbnail(piece or signal)

    def listened(self) -> Callable[[float], float]:
        """A function from a frequency in Hz to the seconds that it has been listened to."""
        totals_s = self._closed_s.copy()
        for run in self._runs.values():
            totals_s.update(run.totals_s())  # type: ignore[arg-type]
        lows, highs, seconds = np.reshape([(*band, s) for band, s in totals_s.items()], (-1, 3)).T
        return lambda hertz: float(seconds[(lows <= hertz) & (hertz <= highs)].sum())

    def band_hz(self) -> tuple[float, float] | None:
        """From the lowest to the highest frequency of any tuning that is known."""
        bands = [band for run in self._runs.values() if run.dwells for band in run.totals_s()]
        return (min(bands)[0], max(high for _, high in bands)) if bands else None

    def emitters(self) -> list[Emitter]:
        """Those so far, from the lowest frequency up. Signals that go on count as they stand."""
        groups: dict[int, Group] = {id(one): one for one in self._groups.all}
        for run in self._runs.values():
            for pieces in run.open.values():
                if (signal := whole_signals(pieces)[0]).label == NOISE:
                    continue
                before = run.continued(signal)
                known = before or self._groups.find(signal, create=False) or Group(signal)
                group = copy.copy(groups.get(id(known), known))
                group.starts, group.others = group.starts[:], copy.copy(group.others)
                group.add(
                    signal, run.number, run.offset_s + signal.start_s, run.epoch_s, not before
                )
                groups[id(known if id(known) in groups else group)] = group
        return emitters_of(list(groups.values()), self.listened())

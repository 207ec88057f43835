"""Give named signals their ids, and decide which deserve a record."""

import itertools

from mstff.classes import NOISE
from mstff.classification.decision import Verdict
from mstff.records import Detection, Record


class RecordIds:
    def __init__(self, keep_noise: bool) -> None:
        self._keep_noise = keep_noise
        self._numbers = itertools.count()
        self._ids: dict[int, int] = {}  # of the tracks that have had a record, but no final one

    def is_open(self, track: int) -> bool:
        """Whether a track has had a record, but no final one."""
        return track in self._ids

    def enter(self, detection: Detection, verdict: Verdict) -> list[Record]:
        """One record or none."""
        empty = verdict.label == NOISE
        number = self._ids.pop(detection.track, None)
        if number is None:
            if empty and not self._keep_noise:
                return []
            number = next(self._numbers)
        final = detection.final or empty
        if not final:
            self._ids[detection.track] = number
        record = Record(
            id=number,
            final=final,
            start_s=detection.start_s,
            duration_s=detection.duration_s,
            center_hz=detection.center_hz,
            bandwidth_hz=detection.bandwidth_hz,
            snr_db=detection.snr_db,
            power_dbfs=detection.power_dbfs,
            **verdict._asdict(),
        )
        return [record]

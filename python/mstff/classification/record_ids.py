"""Give named signals their ids, and decide which deserve a record."""

import itertools

from mstff.classes import FAMILIES, NOISE, UNKNOWN
from mstff.classification.decision import Verdict
from mstff.records import Detection, Record

BACKGROUND_CONFIDENCE = 0.8
"""The whole band is looked at every second, so calling it a signal takes more certainty."""


class RecordIds:
    def __init__(self, keep_noise: bool) -> None:
        self._keep_noise = keep_noise
        self._numbers = itertools.count()
        self._ids: dict[int, int] = {}  # of the tracks that have had a record, but no final one

    def enter(self, detection: Detection, verdict: Verdict) -> list[Record]:
        """One record or none."""
        empty = verdict.label == NOISE
        if detection.background:
            empty |= verdict.family in (FAMILIES[UNKNOWN], "CARRIER")
            empty |= verdict.confidence < BACKGROUND_CONFIDENCE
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

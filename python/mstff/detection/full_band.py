"""What the detector remembers of the whole band, in case one signal fills it."""

import numpy as np

from mstff.detection.box import Box
from mstff.dsp.types import Samples


class FullBandHypothesis:
    """About a second of the whole band."""

    def __init__(self, track: int, start: int) -> None:
        self.track = track
        self.start = start
        self.energy = 0.0
        self.loudest = 0.0
        self.samples: Samples = np.empty(0, np.complex64)
        self._strongest: dict[int, float] = {}

    def note(self, boxes: list[Box]) -> None:
        for box in boxes:
            for row in range(max(box.start, self.start), box.stop):
                self._strongest[row] = max(self._strongest.get(row, 0.0), box.power)

    def explained(self, stop: int) -> float:
        return sum(power for row, power in self._strongest.items() if row < stop)

    def following(self, start: int) -> "FullBandHypothesis":
        following = FullBandHypothesis(self.track, start)
        following._strongest = {row: p for row, p in self._strongest.items() if row >= start}
        return following

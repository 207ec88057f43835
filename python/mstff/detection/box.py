"""A rectangle of a spectrogram."""

from dataclasses import dataclass


@dataclass
class Box:
    start: int  # rows
    stop: int
    low: int  # bins
    high: int
    power: float  # above the floor, averaged over its rows, in units of the samples' power

    @property
    def rows(self) -> slice:
        return slice(self.start, self.stop)

    @property
    def bins(self) -> slice:
        return slice(self.low, self.high)

    @property
    def energy(self) -> float:
        return self.power * (self.stop - self.start)

    def shared_rows(self, other: "Box") -> int:
        return max(0, min(self.stop, other.stop) - max(self.start, other.start))

    def shared_bins(self, other: "Box") -> int:
        return max(0, min(self.high, other.high) - max(self.low, other.low))

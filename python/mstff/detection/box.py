"""Places in time and frequency. Times count samples, and frequencies are in cycles a sample."""

from dataclasses import dataclass

LINE_BINS = 6  # a bare tone holds 99% of its power in 5 bins


@dataclass
class Box:
    start: int
    stop: int
    low: float
    high: float

    def shared_len(self, other: "Box") -> int:
        """Samples in both; if negative, the gap between them."""
        return min(self.stop, other.stop) - max(self.start, other.start)

    def shared_band(self, other: "Box") -> float:
        """The bandwidth in both; if negative, the gap between them."""
        return min(self.high, other.high) - max(self.low, other.low)

    def include(self, other: "Box") -> None:
        """Grow to hold another box."""
        self.start, self.stop = min(self.start, other.start), max(self.stop, other.stop)
        self.low, self.high = min(self.low, other.low), max(self.high, other.high)


@dataclass
class Piece(Box):
    """One signal, as far as one search saw it. `low` and `high` take in its sidelobes."""

    center: float
    width: float  # the occupied bandwidth
    power: float  # above the noise, while it is on
    noise: float  # power per unit of frequency
    slack: int  # samples by which its start and stop may be off
    keyed: bool = False  # its level comes and goes, as that of OOK, Morse and speech does
    line_share: float = 0.0  # of its power, in its strongest spectral line
    bin_width: float = 0.0  # of the FFT that measured it
    suspect: bool = False  # it fills the band, as a click or a gain step does too

    @property
    def resolved(self) -> bool:
        """If not, it may be far narrower than `width`."""
        return self.width > (LINE_BINS - 0.5) * self.bin_width

    @property
    def energy(self) -> float:
        return self.power * (self.stop - self.start)

    @property
    def snr(self) -> float:
        """As a ratio, within the occupied bandwidth."""
        return self.power / (self.noise * self.width)

"""Spectral lines, judged against the continuum around them."""

from typing import NamedTuple, TypeVar

import numpy as np
import scipy.fft

from mstff.dsp.types import Reals
from mstff.measurement.series import TINY, power_of

FLOOR_BINS = 64  # at least this many bins give each median: fewer make the floor itself noisy
FLOOR_BLOCKS = 12  # medians across a range, which follow the continuum's slope
NEAR = 0.003  # of a line's frequency: a rival so close gives the same figure
RIVAL_SHARE, RIVAL_RATIO = 0.35, 12.0  # of the line's power, and over its own continuum
MEAN_OVER_MEDIAN = 1 / np.log(2)  # of a periodogram of noise
Value = TypeVar("Value", float, Reals)


class Line(NamedTuple):
    frequency: float  # cycles a sample
    power: float  # on the periodogram's own scale
    ratio: float  # over the continuum; noise passes r in one bin with probability exp(-r)


class Periodogram:
    """Of a real `series` less its mean, padded so that little is lost between bins."""

    def __init__(self, series: Reals) -> None:
        self.size = scipy.fft.next_fast_len(2 * len(series), real=True)
        padded = np.zeros(self.size, np.float32)
        np.subtract(series, series.sum() / len(series), out=padded[: len(series)])
        self.power = power_of(scipy.fft.rfft(padded))

    def strongest(
        self, low: float, high: float, min_ratio: float, by_ratio: bool = False
    ) -> Line | None:
        """The strongest line from `low` to `high` cycles a sample, of those above `min_ratio`.

        That is by its power, which tells a fundamental from its harmonics, or else `by_ratio`.
        """
        first = max(int(low * self.size), 1)
        stop = min(int(high * self.size) + 2, len(self.power) - 1)
        if stop <= first:
            return None
        power = self.power[first:stop]
        ratio = power / self._floor(first, stop)
        best = int((ratio if by_ratio else power * (ratio >= min_ratio)).argmax())
        if ratio[best] < min_ratio:
            return None
        if by_ratio:  # a sloping floor moves the peak of the ratio
            best += int(self.power[first + best - 1 : first + best + 2].argmax()) - 1
            best = min(max(best, 0), len(ratio) - 1)
        left, top, right = self.power[first + best - 1 : first + best + 2].tolist()
        if top < max(left, right):  # the skirt of something outside the range
            return None
        return Line((first + best + vertex(left, top, right)) / self.size, top, float(ratio[best]))

    def has_rival(self, line: Line, low: float, high: float, share: float = RIVAL_SHARE) -> bool:
        """Whether `line` is one of several from `low` to `high`, as a frame structure makes."""
        reach = max(NEAR * line.frequency, 8 / self.size)
        for first, stop in (low, line.frequency - reach), (line.frequency + reach, high):
            beside = self.power[int(first * self.size) : max(int(stop * self.size), 0)]
            if beside.max(initial=0) > share * line.power:
                rival = self.strongest(first, stop, RIVAL_RATIO)
                if rival and min(rival.power / line.power, rival.ratio / line.ratio) > share:
                    return True
        return False

    def _floor(self, first: int, stop: int) -> Reals:
        length = min(max((stop - first) // FLOOR_BLOCKS, FLOOR_BINS), len(self.power))
        count = min(-(-(stop - first) // length), len(self.power) // length)
        start = min(max((first + stop - count * length) // 2, 0), len(self.power) - count * length)
        blocks = self.power[start : start + count * length].reshape(count, length)
        medians = np.partition(blocks, length // 2)[:, length // 2] * MEAN_OVER_MEDIAN + TINY
        middles = np.arange(start + length // 2, start + count * length, length)
        return np.interp(np.arange(first, stop), middles, medians)


def vertex(left: Value, top: Value, right: Value) -> Value:
    """Where the parabola through three neighbours peaks, in steps from the middle one."""
    return (right - left) / (2 * (2 * top - left - right) + TINY)

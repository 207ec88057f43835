"""The distributions from which the simulator draws its parameters.

Each class is called with a generator, and gives one draw.
"""

from bisect import bisect_right
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import accumulate
from typing import TypeVar

import numpy as np

T = TypeVar("T")
Distribution = Callable[[np.random.Generator], float]


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    """A value from `low` to `high`, with every octave equally likely."""
    return float(low * (high / low) ** rng.random())


def pick(rng: np.random.Generator, weights: Mapping[T, float]) -> T:
    """One key, drawn in proportion to its weight."""
    totals = list(accumulate(weights.values()))
    return list(weights)[bisect_right(totals, rng.random() * totals[-1])]


def random_phase(rng: np.random.Generator) -> complex:
    """A point on the unit circle."""
    return complex(np.exp(2j * np.pi * rng.random()))


@dataclass(frozen=True)
class Uniform:
    """A value from `low` to `high`."""

    low: float
    high: float

    def __call__(self, rng: np.random.Generator) -> float:
        return float(rng.uniform(self.low, self.high))


@dataclass(frozen=True)
class LogUniform:
    """As `log_uniform`."""

    low: float
    high: float

    def __call__(self, rng: np.random.Generator) -> float:
        return log_uniform(rng, self.low, self.high)


@dataclass(frozen=True)
class Count:
    """A whole number from `low` to `high`, both included."""

    low: int
    high: int

    def __call__(self, rng: np.random.Generator) -> int:
        return int(rng.integers(self.low, self.high + 1))


@dataclass(frozen=True)
class Normal:
    """A value about zero, with this standard deviation."""

    sigma: float

    def __call__(self, rng: np.random.Generator) -> float:
        return float(rng.normal(0, self.sigma))


@dataclass(frozen=True)
class Chance:
    """True with this probability."""

    probability: float

    def __call__(self, rng: np.random.Generator) -> bool:
        return bool(rng.random() < self.probability)


EVEN_ODDS = Chance(0.5)

"""Array types, shares, and the choice of random parameters."""

from collections.abc import Mapping, Sequence
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Samples = NDArray[np.complex64]
Reals = NDArray[np.floating]
Integers = NDArray[np.integer]
Flags = NDArray[np.bool_]

T = TypeVar("T")


def share(flags: Flags | Sequence[bool]) -> float | None:
    return round(float(np.mean(flags)), 4) if len(flags) else None


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())


def pick(rng: np.random.Generator, weights: Mapping[T, float]) -> T:
    """One key, drawn in proportion to its weight."""
    totals = np.cumsum(list(weights.values()))
    return list(weights)[int(np.searchsorted(totals, rng.random() * totals[-1], side="right"))]

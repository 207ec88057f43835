"""What checks share. Evidence is in bits: chance gives n bits once in 2**n signals."""

from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np
from scipy.special import bdtr

from mstff.dsp.types import Integers, Reals
from mstff.measurement.clock import Clock
from mstff.protocols.probe import Carrier, Probe, inside
from mstff.records import NO_PARAMETERS

MIN_BITS = 25.0  # once in 30 million candidates
CERTAIN = 100.0  # bits, for a check whose own thresholds leave no room for chance
MAX_PERIODS = 64  # between two sync words that still count as one frame structure
TIMING_SLACK = 1.1  # symbols by which a sync word may miss its place
CLOCK_SLACK = 2e-4  # and this share of the distance, for the receiver's clock


class Match(NamedTuple):
    bits: float
    symbol_rate_hz: float | None = None  # if the check measures it
    parameters: dict[str, Any] = NO_PARAMETERS


@dataclass(frozen=True, kw_only=True)
class Check:
    """`min_bits` is the evidence that makes a name."""

    needs_rate: ClassVar[bool] = True
    min_bits: float = MIN_BITS

    def __call__(self, probe: Probe, symbol_rate_hz: float) -> Match | None:
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True)
class Keyed(Check):
    """A check on symbols that may ride on a subcarrier, in the audio of an FM or AM `carrier`."""

    carrier: Carrier | None = None
    subcarrier_hz: float = 0.0
    subcarrier_width_hz: float = 0.0

    def __post_init__(self) -> None:
        tuned = self.subcarrier_hz and self.subcarrier_width_hz
        require(not self.carrier or tuned, "a carrier needs subcarrier_hz and subcarrier_width_hz")

    def inner(self, probe: Probe, symbol_rate_hz: float | None) -> Probe | None:
        """The signal that the symbols key, unless it surely has no clock at `symbol_rate_hz`."""
        if self.carrier:
            probe = probe.measure(
                inside, self.carrier, self.subcarrier_hz, self.subcarrier_width_hz
            )
        return probe if not symbol_rate_hz or probe.measure(Clock).may_be(symbol_rate_hz) else None


def surprise(errors: Integers, length: int, chance: float | Reals) -> Reals:
    """The bits in at most `errors` wrong of `length` symbols, each right by `chance`."""
    # Each count of errors is another way to succeed, so a series of poor matches must not add up.
    return -np.log2(bdtr(errors, length, 1 - chance) * (errors + 1) ** 1.5 + 1e-300)


def chained(times: Reals, bits: Reals, costs: Reals, period: float, words: int) -> float:
    """The bits in the best series of hits, at rising `times` in symbols.

    A hit pays the `costs` of having been searched for, unless it comes a whole number of frames
    of `period` symbols after another. Then it pays only for that number, and for the `words`.
    """
    total = bits - costs
    if period and len(times) > 1:
        apart = times[:, None] - times
        frames = np.rint(apart / period)
        linked = np.abs(apart - frames * period) <= TIMING_SLACK + CLOCK_SLACK * apart
        linked &= (frames >= 1) & (frames <= MAX_PERIODS)
        fees = np.where(linked, np.log2(np.maximum(frames * (frames + 1), 1) * 3 * words), np.inf)
        for k in np.flatnonzero(linked.any(axis=1)):
            total[k] = max(total[k], bits[k] + (total - fees[k]).max())
    return float(total.max())


def best_run(gains: Reals) -> tuple[float, int, int, int]:
    """The greatest sum of consecutive `gains` in any column: it, its start, stop and column."""
    total = np.concatenate([np.zeros((1, gains.shape[1])), gains.cumsum(axis=0)])
    rise = total - np.minimum.accumulate(total)
    stop, column = divmod(int(rise.argmax()), rise.shape[1])
    return float(rise[stop, column]), int(total[: stop + 1, column].argmin()), stop, column


def require(condition: object, message: str) -> None:
    """Refuse an entry's values."""
    if not condition:
        raise ValueError(message)

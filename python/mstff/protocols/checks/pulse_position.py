"""Pulse-position bursts, as Mode S sends them, down to one sample a chip."""

from dataclasses import dataclass

import numpy as np

from mstff.measurement.series import STEPS, TINY, loudest, symbol_means
from mstff.protocols.checks.evidence import CERTAIN, Check, Match, require
from mstff.protocols.probe import Probe

MAX_LEN = 1 << 19  # samples
MAX_HITS = 256
MIN_PULSE, MAX_SILENCE = 0.6, 0.5  # of the pulses' mean amplitude
MIN_CONTRAST = 0.35  # between a bit's two chips, at the mean
MIN_FILLED = 0.96  # of the bits: each has one pulse. Of random chips or of noise, half or so have
MAX_SPREAD = 0.17  # of the sums of a bit's chips, over their mean. Noise has 0.37


@dataclass(frozen=True, kw_only=True)
class PulsePosition(Check):
    """The chips of `preamble`, then `length` bits or more with a pulse in one of two chips."""

    preamble: str
    length: int

    def __post_init__(self) -> None:
        require(
            set(self.preamble) == set("01") and "000" in self.preamble,
            "preamble must be pulses (1) and long gaps (0)",
        )
        require(32 <= self.length <= 1024, "length must be 32 to 1024 bits")

    def __call__(self, probe: Probe, symbol_rate_hz: float) -> Match | None:
        chip_len = probe.rate_hz / symbol_rate_hz
        samples = loudest(probe.samples, MAX_LEN)
        if len(samples) > 40 * self.length * chip_len:  # so long a mean is the receiver's offset
            samples = samples - samples.mean()
        margin = np.zeros(round(4 * chip_len), np.float32)  # a tight cut still leaves whole chips
        envelope = np.concatenate([margin, np.abs(samples), margin])
        chips = symbol_means(envelope, chip_len, 2).ravel().astype(np.float32)
        pulses = np.array([k for k, chip in enumerate(self.preamble) if chip == "1"])
        padded = f"1{self.preamble}1"  # pulses smear into the chips beside them
        silences = np.array([k for k in range(len(self.preamble)) if padded[k : k + 3] == "000"])
        span = len(self.preamble) + 2 * self.length
        if (count := len(chips) - span * STEPS) < MAX_HITS // 64:
            return None
        weakest = np.min([chips[k * STEPS :][:count] for k in pulses], axis=0)
        strongest = np.max([chips[k * STEPS :][:count] for k in silences], axis=0)
        starts = np.flatnonzero(weakest * 0.7 > strongest)
        starts = starts[(weakest - strongest)[starts].argsort()[-MAX_HITS * STEPS :]]
        bursts = chips[starts[:, None] + np.arange(span) * STEPS]
        bursts /= bursts[:, pulses].mean(axis=1, keepdims=True) + np.float32(TINY)
        first, second = bursts[:, len(self.preamble) :: 2], bursts[:, len(self.preamble) + 1 :: 2]
        sums = first + second
        good = (bursts[:, pulses].min(axis=1) > MIN_PULSE) & (
            bursts[:, silences].max(axis=1) < MAX_SILENCE
        )
        good &= np.abs(first - second).mean(axis=1) > MIN_CONTRAST
        good &= ((sums > MIN_PULSE) & (sums < 1.9)).mean(axis=1) >= MIN_FILLED
        good &= (np.maximum(first, second) > MIN_PULSE * 0.8).mean(axis=1) >= MIN_FILLED
        good &= sums.std(axis=1) < MAX_SPREAD * 1.3 * sums.mean(axis=1)
        return Match(CERTAIN) if good.any() else None

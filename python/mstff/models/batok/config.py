"""BATok's dimensions, ablation switches and token budget."""

from dataclasses import dataclass
from typing import Literal

MIN_LEN, MAX_LEN = 128, 15_000_000
STEM_KERNEL = MIXER_KERNEL = 7
CHANNEL_REACH = 112  # no input channel looks back more samples than this
BUDGET_STEPS = {0: 16, 1024: 32, 8192: 48, 65_536: 64, 524_288: 96, 4_194_304: 128}
"""From this many samples on, this many tokens. 32 and 48 are the paper's; the rest are ours."""


@dataclass(frozen=True)
class Config:
    """The defaults are the paper's standalone classifier."""

    classes: int = 26
    channels: tuple[str, ...] = ("iq", "amplitude", "power", "phase_step")
    stem_width: int = 128
    stem_stride: int = 1
    width: int = 128
    kernels: tuple[int, ...] = (7, 15, 31)  # one for each branch
    strides: tuple[int, ...] = (4, 8, 16)
    mixers: int = 1
    hidden: int = 256
    heads: int = 4
    capacity: int = 512  # learned queries in a branch; a larger budget goes round them again
    energy_bias: bool = True
    relevance_bias: bool = True
    budget: Literal["steps", "fixed", "linear"] = "steps"
    budget_tokens: int = 32  # all of a fixed budget; for each 4,096 samples of a linear one
    dropout: float = 0.1

    def tokens(self, length: int) -> int:
        """K(T): monotone, bounded, and a multiple of four."""
        if self.budget == "steps":
            return max(tokens for start, tokens in BUDGET_STEPS.items() if length >= start)
        wanted = self.budget_tokens * (length / 4096 if self.budget == "linear" else 1)
        return 4 * min(max(round(wanted / 4), 1), self.capacity // 2)

    @property
    def quarters(self) -> tuple[int, ...]:
        """Each branch's share of the budget."""
        return {1: (4,), 2: (2, 2), 3: (1, 1, 2)}[len(self.kernels)]


PRESETS = {
    "paper": Config(),
    "language": Config(stem_width=256, width=256, hidden=512, dropout=0.0),
    "fast": Config(
        channels=("iq", "amplitude", "power", "turns", "folds", "sweep"),
        stem_width=64,
        stem_stride=4,
        width=64,
        kernels=(5, 15, 31),
        strides=(2, 8, 24),
        mixers=2,
        hidden=96,
        capacity=4,
        dropout=0.0,
    ),
}

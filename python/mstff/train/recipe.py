"""Every setting of a training run."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

import numpy as np

from mstff.models.file import Network

T = TypeVar("T")


@dataclass(frozen=True)
class Recipe:
    """What `mstff train` was asked for. It is stored in the model, and in each checkpoint."""

    network: Network
    preset: str
    rounds: int
    examples: int  # in each round, over all processes
    passes: int  # over a round's examples
    batch: int  # in each process
    learning_rate: float
    seed: int
    detected: float = 0.0  # the share of a bank's examples that the detector cuts out
    without: tuple[str, ...] = ()  # classes left out
    settings: dict[str, Any] = field(default_factory=dict)  # changes to the preset
    loss_weights: dict[str, float] = field(default_factory=dict)  # changes to MSTFFNet's
    optimiser: Literal["muon", "paper"] = "muon"
    augment: bool = True
    bfloat16: bool = False
    int8: bool = False  # the exported graph's large layers

    def batches(self, examples: Sequence[T]) -> list[list[T]]:
        """In order, and of equal sizes near `batch`."""
        parts = np.array_split(range(len(examples)), max(round(len(examples) / self.batch), 1))
        return [[examples[k] for k in part] for part in parts]

"""What the training loop needs to know about its data."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from mstff.dsp.types import Integers, Reals, Samples
from mstff.dsp.windows import as_planes
from mstff.errors import check_choice
from mstff.models import networks
from mstff.models.file import Card
from mstff.simulation.examples import Example
from mstff.train.process_group import ProcessGroup
from mstff.train.recipe import Recipe

Step = tuple[int, Sequence[Example]]  # the length of a batch's rows, and its examples


class Batch(NamedTuple):
    """The input of one step, with each signal's class index and SNR."""

    iq: Tensor  # (signals, rows, 2, length)
    labels: Tensor
    snr_db: Tensor
    families: Tensor | None = None  # as indices, where a task teaches them; -1 for none


class Task(ABC):
    """Data and a loss, for `classes` (label: family). `settings` change the network's preset."""

    LOSS_WEIGHTS: ClassVar[Mapping[str, float]]

    def __init__(
        self, recipe: Recipe, group: ProcessGroup, classes: dict[str, str], settings: dict[str, Any]
    ) -> None:
        config = networks.preset(recipe.network, recipe.preset, len(classes))
        for name in recipe.settings:
            check_choice("setting", name, config)
        for name in recipe.loss_weights:
            check_choice("loss", name, self.LOSS_WEIGHTS)
        self.recipe, self.group = recipe, group
        self.card = Card(recipe.network, config | settings | recipe.settings, classes)
        self.about: dict[str, Any] = {}  # of the data, for the card and the checkpoint
        self._weights = {**self.LOSS_WEIGHTS, **recipe.loss_weights}
        self._index = {label: index for index, label in enumerate(classes)}

    @abstractmethod
    def draw(self, part: str, count: int, rng: np.random.Generator) -> list[Example]:
        """From the training, validation or test part."""

    @abstractmethod
    def row_len(self, example: Example, rng: np.random.Generator) -> int:
        """How many samples each of this example's rows will have."""

    @abstractmethod
    def rows(self, length: int, examples: Sequence[Example], rng: np.random.Generator) -> Samples:
        """(examples, rows, length), at unit power."""

    @abstractmethod
    def loss(self, network: nn.Module, batch: Batch) -> Tensor:
        """The mean loss of a batch."""

    def plan(self, examples: Sequence[Example], rng: np.random.Generator) -> list[Step]:
        """One pass over the examples, as shuffled batches of one length each."""
        by_length: dict[int, list[Example]] = {}
        for index in rng.permutation(len(examples)):
            by_length.setdefault(self.row_len(examples[index], rng), []).append(examples[index])
        steps: list[Step] = [
            (length, part)
            for length, group in by_length.items()
            for part in self.recipe.batches(group)
            if len(part) > 1
        ]
        return [steps[k] for k in rng.permutation(len(steps))]

    def batch(self, step: Step, rng: np.random.Generator) -> Batch:
        """A step's rows and targets, on the device."""
        labels: Integers = np.array([self._index[example.label] for example in step[1]])
        snr_db: Reals = np.array([example.snr_db for example in step[1]], np.float32)
        arrays = as_planes(self.rows(*step, rng)), labels, snr_db
        return Batch(*map(self.group.tensor, arrays))

    def _weighted(self, terms: Mapping[str, Tensor]) -> Tensor:
        return torch.stack([self._weights[name] * term for name, term in terms.items()]).sum()


def kept(labels: Sequence[str], without: Sequence[str]) -> list[str]:
    """`labels`, less those in `without`, which must all be among them."""
    for name in without:
        check_choice("class", name, labels)
    return [label for label in labels if label not in without]

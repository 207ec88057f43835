"""Learn from the labelled windows of a data set, with the papers' own losses."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mstff.classes import family_of
from mstff.dsp.types import Samples
from mstff.dsp.windows import unit_power
from mstff.errors import InputError
from mstff.formats.datasets import Dataset
from mstff.models import networks
from mstff.models.batok.config import MIN_LEN
from mstff.models.file import Model
from mstff.models.mstffnet.network import MSTFFNet
from mstff.simulation.examples import Example
from mstff.train import losses
from mstff.train.process_group import ProcessGroup
from mstff.train.recipe import Recipe
from mstff.train.task import Batch, Task, kept


class DatasetTask(Task):
    """A `teacher` adds its own probabilities as a target, which a short run learns faster from."""

    LOSS_WEIGHTS: ClassVar[Mapping[str, float]] = {**losses.PAPER_WEIGHTS, "teacher": 2.0}

    def __init__(
        self, recipe: Recipe, group: ProcessGroup, dataset: Dataset, teacher: Model | None = None
    ) -> None:
        if dataset.window_len < MIN_LEN:
            raise InputError(f"windows of {dataset.window_len} samples: give {MIN_LEN} or more")
        names = kept(dataset.classes, recipe.without)
        settings = {"window_len": dataset.window_len, "snr_shift_db": 0.0}
        classes = {name: family_of(name) or name.upper() for name in names}
        super().__init__(recipe, group, classes, settings if recipe.network == "mstffnet" else {})
        self.about = {"windows": len(dataset), **dataset.about, "teacher": teacher is not None}
        wanted = np.isin(dataset.classes, names)[dataset.labels]
        self._dataset = dataset
        self._parts = {part: rows[wanted[rows]] for part, rows in dataset.parts.items()}
        self._parts["training"] = self._parts["training"][group.rank :: group.size]
        if teacher and list(teacher.card.classes) != names:
            raise InputError("the teacher has other classes than this data: train it on the same")
        self._teacher = networks.restore(teacher).to(group.device) if teacher else None

    def draw(self, part: str, count: int, rng: np.random.Generator) -> list[Example]:
        data, rows = self._dataset, np.sort(rng.permutation(self._parts[part])[:count])
        columns = unit_power(data.take(rows)), data.labels[rows], data.snr_db[rows].tolist()
        drawn = [Example(x, data.classes[k], db, db) for x, k, db in zip(*columns, strict=True)]
        return [drawn[k] for k in rng.permutation(len(drawn))]

    def row_len(self, example: Example, rng: np.random.Generator) -> int:
        return len(example.samples)

    def rows(self, length: int, examples: Sequence[Example], rng: np.random.Generator) -> Samples:
        rows = np.stack([example.samples for example in examples])
        if self.recipe.augment:  # neither changes the spectrum, so sidebands keep their labels
            rows = np.where(rng.random((len(rows), 1)) < 0.5, rows[:, ::-1].conj(), rows)
            rows *= np.exp(2j * np.pi * rng.random((len(rows), 1))).astype(np.complex64)
        return rows[:, None]

    def loss(self, network: nn.Module, batch: Batch) -> Tensor:
        iq = batch.iq[:, 0]
        if isinstance(network, MSTFFNet):
            features = network.features(iq)
            logits = features.logits
            terms = losses.mstffnet_terms(network, features, batch.labels, batch.snr_db)
        else:
            logits = network(iq)[0]
            terms = {"class": F.cross_entropy(logits, batch.labels)}
        if self._teacher:
            with torch.no_grad(), torch.autocast(iq.device.type, enabled=False):
                taught = self._teacher(iq)[0].softmax(-1)
            terms["teacher"] = F.cross_entropy(logits, taught)
        return self._weighted(terms)

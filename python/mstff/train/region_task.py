"""Teach the time-frequency branch where signals are, before any language model reads it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch.nn.functional as F
from torch import Tensor, nn

from mstff.dsp.cell_map import PARTS, ROWS
from mstff.dsp.types import Reals
from mstff.language.boxes import SIDE, Box
from mstff.models.language.regions import CELL
from mstff.train.process_group import ProcessGroup
from mstff.train.recipe import Recipe

CENTRE_SHARE = (0.5, 0.2)  # of a signal's duration and width, whose cells speak for it
MIN_CENTRE_CELLS = 1.2  # each way, so that every signal has a cell
MAX_TILT_BELS, MAX_ROLL_OFF_BELS = 0.15, 2.0  # of a receiver's filter, at the band's edges
ROLL_OFF_ORDERS = (6, 30)
CELL_WEIGHT = 0.1  # of any cell's presence, where a signal's centre has 1 more in all


class Scene(NamedTuple):
    """A cell map, and the boxes of its signals."""

    cells: Reals
    boxes: Sequence[Box]


class Batch(NamedTuple):
    """Each map's signals are padded to the most that one has, with centres of no size."""

    maps: Tensor
    edges: Tensor  # (batch, signals, 4)
    centres: Tensor  # (batch, signals, 2): the sizes of the parts that speak for them


class RegionTask:
    """A course for `fit`, on these `scenes`."""

    def __init__(self, recipe: Recipe, group: ProcessGroup, scenes: Sequence[Scene]) -> None:
        self.recipe, self.group, self._scenes = recipe, group, scenes
        self.about: dict[str, Any] = {"scenes": len(scenes)}

    def draw(self, part: str, count: int, rng: np.random.Generator) -> list[Scene]:
        return [self._scenes[k] for k in np.resize(rng.permutation(len(self._scenes)), count)]

    def plan(
        self, examples: Sequence[Scene], rng: np.random.Generator
    ) -> list[tuple[int, Sequence[Scene]]]:
        return [(0, part) for part in self.recipe.batches(examples)]

    def batch(self, step: tuple[int, Sequence[Scene]], rng: np.random.Generator) -> Batch:
        """Half of the batches run backwards in time, and each map gets a receiver's filter."""
        scenes, backwards = step[1], rng.random() < 0.5
        edges = np.zeros((len(scenes), max(1, *(len(one.boxes) for one in scenes)), 4), np.float32)
        for rows, scene in zip(edges, scenes, strict=True):
            for row, (x1, y1, x2, y2) in zip(rows, scene.boxes, strict=False):
                start, stop = (SIDE - x2, SIDE - x1) if backwards else (x1, x2)
                row[:] = np.divide((start, SIDE - y2, stop, SIDE - y1), SIDE)
        sizes = edges[..., 2:] - edges[..., :2]
        centres = np.maximum(sizes * CENTRE_SHARE, np.multiply(CELL, MIN_CENTRE_CELLS)) * (
            sizes > 0
        )
        arrays = np.stack([one.cells for one in scenes]), _filters(len(scenes), rng), edges, centres
        maps, gains, *truth = (self.group.tensor(array).float() for array in arrays)
        maps = maps + gains[:, None, :, None]
        if backwards:
            maps = maps.flip(-1)
            maps[:, PARTS:] = maps[:, PARTS:].flip(1)
        return Batch(maps, *truth)

    def loss(self, network: nn.Module, batch: Batch) -> Tensor:
        """Every signal counts alike, however many cells speak for it."""
        cells, middles = network(batch.maps), (batch.edges[..., :2] + batch.edges[..., 2:]) / 2
        apart = (network.get_buffer("centres") - middles[:, :, None]).abs()
        owns = (apart < batch.centres[:, :, None] / 2).all(-1)  # (batch, signals, cells)
        present, owner = owns.max(dim=1)
        weights = (owns / owns.sum(-1, keepdim=True).clamp(min=1)).sum(dim=1)
        errors = _edge_errors(cells.edges, batch.edges.take_along_dim(owner[..., None], dim=1))
        found = F.binary_cross_entropy_with_logits(
            cells.presence, present.float(), CELL_WEIGHT + weights, reduction="sum"
        )
        return (found + (weights * errors).sum()) / weights.sum().clamp(min=1)


def _edge_errors(given: Tensor, wanted: Tensor) -> Tensor:
    """In quarters of the signal's size, under a logarithm that tames the first steps."""
    sizes = (wanted[..., 2:] - wanted[..., :2]).clamp(min=2 / SIDE).tile(2)
    return (4 * (given - wanted).abs() / sizes).log1p().sum(-1) / 2


def _filters(count: int, rng: np.random.Generator) -> Reals:
    """(count, ROWS) gains in bels: a tilt, and for half of them a roll-off at both edges."""
    frequency, (tilt, depth) = np.linspace(-1, 1, ROWS), rng.uniform(-1, 1, (2, count, 1))
    roll_off = depth.clip(0) * np.abs(frequency) ** rng.uniform(*ROLL_OFF_ORDERS, (count, 1))
    return MAX_TILT_BELS * tilt * frequency - MAX_ROLL_OFF_BELS * roll_off

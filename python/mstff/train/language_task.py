"""Teach a vision-language model to answer from I/Q and images."""

import copy
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields, replace
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from mstff.errors import InputError, check_choice
from mstff.evaluation.item_prompts import ItemPrompts
from mstff.formats.instructions import MODALITIES, Instructions, Item
from mstff.language import boxes
from mstff.models import networks
from mstff.models.file import Card, Model
from mstff.models.language import adapter
from mstff.models.language.network import Config, Prompt
from mstff.train import alignment
from mstff.train.loop import VALIDATION, fit, settings_of
from mstff.train.process_group import ProcessGroup
from mstff.train.recipe import Recipe
from mstff.train.region_task import RegionTask, Scene

PARTS = ("training", "validation")
WATCHED = 24  # validation examples in the progress bar's loss
MAX_ALIGNED = 4096
EASY_SIGNALS = 2  # at most, in an easy scene
REGION_BATCH, REGION_LEARNING_RATE = 16, 3e-3  # the least batch; a GPU takes a larger one as fast
EARLY_STAGES = ("regions", "easy")  # each has a checkpoint of its own


@dataclass(frozen=True)
class Syllabus:
    """The first two are shares of the examples."""

    recognition: float = 0.67
    boxes: float = 0.33
    modality: str | None = None  # in place of each item's own
    aligning_steps: int = 1500
    region_rounds: int = 12  # passes of the time-frequency branch over the scenes, at the start
    easy_rounds: int = 0  # before the others, of recognition and of detection in easy scenes
    cached: int = 4096  # images, and whole bands


class Exercise(NamedTuple):
    item: Item
    subject: str
    modality: str
    size: int  # to sort by


class LanguageTask:
    """`start` gives BATok, or, if it is an adapter of the same settings, every weight."""

    def __init__(
        self, recipe: Recipe, group: ProcessGroup, data: Instructions, start: Model | None
    ) -> None:
        own, known = {f.name for f in fields(Syllabus)}, {f.name for f in fields(Config)}
        for name in recipe.settings:
            check_choice("setting", name, sorted(own | known))
        self._syllabus = Syllabus(**{k: v for k, v in recipe.settings.items() if k in own})
        if self._syllabus.modality is not None:
            check_choice("modality", self._syllabus.modality, MODALITIES)
        sizes, weights = (
            _batok_of(start) if start else (networks.preset("batok", recipe.preset, 1), {})
        )
        chosen = {k: v for k, v in recipe.settings.items() if k in known}
        config = replace(Config(batok=sizes, tune_batok=not start), **chosen)
        if config.region_width and config.tune_batok:
            raise InputError(
                "regions need a frozen BATok: give --from air-batok, and no tune_batok"
            )
        self.recipe, self.group, self._data = recipe, group, data
        self.card = Card("language", asdict(config), data.classes)
        self.about: dict[str, Any] = {"items": len(data.items)}
        self._pools = {part: self._pool(data.part(part)) for part in PARTS}
        if not self._pools["training"]:
            raise InputError("this set has nothing to train on: give it more recordings")
        torch.manual_seed(recipe.seed)
        self.network = adapter.build(self.card).to(group.device).eval()
        self.network.batok.load_state_dict(weights, strict=bool(start))
        self.continues = bool(
            start and start.card.network == "language" and Config(**start.card.config) == config
        )
        if start and self.continues:
            adapter.load_weights(self.network, start)
        self._prompts = ItemPrompts(self.network, data, self._syllabus.cached)

    def _pool(self, items: list[Item]) -> list[tuple[Exercise, float]]:
        """Every exercise, with its chance."""
        modality, pools = self._syllabus.modality, defaultdict(list)
        for item in items:
            item = replace(item, modality=modality or item.modality)
            if item.answer:
                subject = "recognition" if item.job == "recognition" else "boxes"
                exercise = Exercise(
                    item, subject, item.modality, len(item.question + 3 * item.answer)
                )
                pools[subject].append((exercise, 8.0 if item.job == "detection" else 1.0))
        return [
            (exercise, share * weight / total)
            for subject, pool in pools.items()
            if (share := getattr(self._syllabus, subject)) > 0
            for total in [sum(weight for _, weight in pool)]
            for exercise, weight in pool
        ]

    def draw(self, part: str, count: int, rng: np.random.Generator) -> list[Exercise]:
        exercises, chances = zip(*(self._pools[part] or self._pools["training"]), strict=True)
        return [
            exercises[k]
            for k in rng.choice(len(exercises), count, p=np.divide(chances, sum(chances)))
        ]

    def plan(
        self, examples: Sequence[Exercise], rng: np.random.Generator
    ) -> list[tuple[int, Sequence[Exercise]]]:
        """Batches of like length, since padding costs as much as words do."""
        groups = groupby(sorted(examples, key=lambda one: one[1:]), lambda one: one[1:3])
        steps = [(0, part) for _, alike in groups for part in self.recipe.batches(list(alike))]
        return [steps[k] for k in rng.permutation(len(steps))]

    def batch(
        self, step: tuple[int, Sequence[Exercise]], rng: np.random.Generator
    ) -> Sequence[Exercise]:
        return step[1]

    def loss(self, network: nn.Module, batch: Sequence[Exercise]) -> Tensor:
        return network([self._prompt(exercise) for exercise in batch])

    def _prompt(self, exercise: Exercise) -> Prompt:
        return self._prompts.for_answer(exercise.item)._replace(answer=exercise.item.answer)

    def prepare(self, checkpoint: Path) -> None:
        """Fit a new time-frequency branch, with this checkpoint, and keep the frozen tokens."""
        items = [one.item for pool in self._pools.values() for one, _ in pool]
        keys = [self._prompts.key(item) for item in items if item.modality != "image"]
        frozen = not self.network.config.tune_batok
        views = self._prompts.read(key for key in keys if frozen and key[1] != "whole")
        scenes: dict[str, list[Scene]] = {part: [] for part in PARTS}
        for item in items:
            cells = views.get((item.recording, "cells"))
            if item.job == "detection" and cells is not None:
                scenes[item.part].append(Scene(cells, boxes.wanted(item.job, item.answer).boxes))
        if (regions := self.network.regions) and scenes["training"] and not self.continues:
            recipe = replace(
                self.recipe,
                rounds=self._syllabus.region_rounds,
                examples=max(len(scenes["training"]), self.group.size),
                batch=max(REGION_BATCH, self.recipe.batch),
                learning_rate=REGION_LEARNING_RATE,
                bfloat16=False,  # on a CPU, that gives dilated convolutions gradients of NaN
                settings={"region_width": self.network.config.region_width},
            )
            task = RegionTask(recipe, self.group, scenes["training"])
            watched = scenes["validation"] or scenes["training"][:WATCHED]
            fit(regions.requires_grad_(True), task, watched, checkpoint)
            regions.requires_grad_(False)
        self._prompts.keep_tokens(views)

    def easy(self) -> "LanguageTask | None":
        """The task of the easy rounds, on the same network, if there are any."""
        items = [
            item
            for item in self._data.part("training")
            if item.job != "grounding"
            and len(boxes.wanted(item.job, item.answer).boxes) <= EASY_SIGNALS
        ]
        task = copy.copy(self)
        task.recipe = replace(self.recipe, rounds=self._syllabus.easy_rounds)
        task._pools = {**self._pools, "training": self._pool(items)}
        return task if task.recipe.rounds and task._pools["training"] else None

    def align(self) -> None:
        """Start the projectors off near the embeddings of signals' names, and of regions' edges."""
        if self.network.config.tune_batok or self._syllabus.modality == "image":
            return
        items = [one.item for one, _ in self._pools["training"] if one.item.modality != "image"]
        named = [item for item in items if item.job == "recognition"][:MAX_ALIGNED]
        bands = [item for item in items if item.job == "detection" and self.network.regions]
        steps = self._syllabus.aligning_steps
        alignment.to_names(self.network, self._prompts, named, steps)
        alignment.to_edges(self.network, self._prompts, bands[:MAX_ALIGNED], steps)


def _batok_of(model: Model) -> tuple[dict[str, Any], dict[str, Tensor]]:
    if model.card.network == "mstffnet":
        raise InputError("an adapter starts from a BATok model, such as air-batok")
    config, prefix = model.card.config, "batok." * (model.card.network == "language")
    own = {k.removeprefix(prefix): v for k, v in model.weights.items() if k.startswith(prefix)}
    return config.get("batok", config), {name: torch.tensor(value) for name, value in own.items()}


def early_checkpoints(checkpoint: Path) -> list[Path]:
    """Those of the stages before the one that has `checkpoint`."""
    return [checkpoint.with_suffix(f".{stage}{checkpoint.suffix}") for stage in EARLY_STAGES]


def train_adapter(task: LanguageTask, checkpoint: Path) -> Model | None:
    """Only rank 0 gets the adapter."""
    of_regions, of_easy = early_checkpoints(checkpoint)
    task.prepare(of_regions)
    if task.group.is_rank_0 and not (task.continues or checkpoint.exists() or of_easy.exists()):
        task.align()  # `fit` shares its weights
    watched = task.draw(
        "validation", WATCHED, np.random.default_rng([task.recipe.seed, VALIDATION])
    )
    if easy := task.easy():
        fit(task.network, easy, watched, of_easy)
    fit(task.network, task, watched, checkpoint)
    card = replace(task.card, training=settings_of(task))
    return adapter.pack(task.network, card) if task.group.is_rank_0 else None

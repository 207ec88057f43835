"""The one training loop. It runs in rounds, each on fresh examples and ending in a checkpoint."""

import pickle
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import tqdm

from mstff.classification.classifier import SignalClassifier
from mstff.dsp.windows import as_planes, loud_windows
from mstff.errors import InputError
from mstff.evaluation.scores import summarise
from mstff.formats.atomic import writing
from mstff.models import networks
from mstff.models.file import Model
from mstff.models.quantise import quantised
from mstff.train.calibration import calibrate
from mstff.train.optimiser import make_optimiser
from mstff.train.process_group import ProcessGroup
from mstff.train.recipe import Recipe
from mstff.train.rounds import Forecast, Round, drawn_ahead
from mstff.train.task import Task

TRAINING, VALIDATION, TEST = range(3)  # separate streams of random numbers
MAX_HELD_OUT = 8192
WATCHED = 1024  # validation examples in the progress bar's loss
FORWARD_COST = 1 / 3  # of an example's share of a step
FINAL_PASSES = 8  # calibrating and scoring cost about this many passes over the held-out examples


class Course(Protocol):
    """What `fit` needs. `Task` explains each part."""

    recipe: Recipe
    group: ProcessGroup
    about: dict[str, Any]

    def draw(self, part: str, count: int, rng: np.random.Generator) -> Sequence[Any]: ...

    def plan(self, examples: Any, rng: np.random.Generator) -> list[tuple[int, Sequence[Any]]]: ...

    def batch(self, step: Any, rng: np.random.Generator) -> Any: ...

    def loss(self, network: nn.Module, batch: Any) -> Tensor: ...


def train(
    task: Task, checkpoint: Path, start: Model | None = None, workers: int = 0
) -> Model | None:
    """Fit, calibrate and score a network, from `start`'s weights. Only rank 0 gets the model.

    `workers` processes draw the examples. Their number does not change the result.
    """
    recipe, count = task.recipe, min(task.recipe.examples, MAX_HELD_OUT)
    torch.manual_seed(recipe.seed)
    network = networks.build(task.card)
    if start:
        networks.start_from(start, network, task.card)
    validation = task.draw("validation", count, np.random.default_rng([recipe.seed, VALIDATION]))
    fit(network, task, validation[:WATCHED], checkpoint, workers)
    if not task.group.is_rank_0:
        return None
    model = networks.pack(network, task.card)
    if recipe.int8:
        length = task.card.config["window_len"]
        windows = [loud_windows(one.samples, length, 1)[0] for one in validation[:WATCHED]]
        model = quantised(model, as_planes(np.stack(windows)))
    model = calibrate(model, validation)
    test = task.draw("test", count, np.random.default_rng([recipe.seed, TEST]))
    classifier = SignalClassifier(model)
    verdicts = [classifier(one.samples) for one in test]
    labels, near = [one.label for one in test], [one.family for one in test]
    scores = summarise(labels, verdicts, task.card.classes, near)
    return replace(
        model, card=replace(model.card, training={**settings_of(task), "scores": scores})
    )


def fit(
    network: nn.Module, task: Course, validation: Sequence[Any], checkpoint: Path, workers: int = 0
) -> None:
    """Train in place: from the start, or from `checkpoint` if it exists."""
    recipe, group = task.recipe, task.group
    networks.place(network, group.device)
    torch.backends.cuda.matmul.allow_tf32 = True  # as cuDNN's convolutions are by default
    torch.backends.cuda.enable_cudnn_sdp(False)  # which would compile anew for each length
    optimiser, done = make_optimiser(network, recipe), 0
    if state := group.gather(_saved(checkpoint, task) if group.is_rank_0 else None)[0]:
        network.load_state_dict(state["network"], strict=False)
        optimiser.load_state_dict(state["optimiser"])
        done = state["rounds"]
    objective = group.in_step(_Objective(network, task))

    rounds = range(done, recipe.rounds)
    bar = tqdm(rounds, initial=done, total=recipe.rounds, unit="round", disable=not group.is_rank_0)
    drawn = drawn_ahead(partial(_draw_round, task), rounds, workers)
    forecast = Forecast(len(rounds), silent=not group.is_rank_0)
    passed = len(rounds) * len(validation) + FINAL_PASSES * min(recipe.examples, MAX_HELD_OUT)
    for number, (examples, rng, torch_seed) in zip(bar, drawn, strict=True):
        torch.manual_seed(torch_seed)
        plan = [step for _ in range(recipe.passes) for step in task.plan(examples, rng)]
        plan = plan[: min(group.gather(len(plan)))]
        if not plan:
            raise InputError(f"{recipe.examples} examples fill no batch: give more")
        network.train()
        total = torch.zeros((), device=group.device)  # reading it would make Python wait for a GPU
        for place, step in enumerate(plan):
            forecast.step(place, len(plan), passed * FORWARD_COST / recipe.batch)
            loss = objective(task.batch(step, rng))
            # A small batch of a rare length must not count as much as a full one.
            optimiser.step(loss * len(step[1]) / recipe.batch, number + place / len(plan))
            total += loss.detach() * len(step[1])
        if not total.isfinite():
            raise InputError("the loss is no longer finite: start again at a lower learning rate")
        if group.is_rank_0:
            loss = total.item() / sum(len(step[1]) for step in plan)
            bar.set_postfix(loss=loss, validation=_loss(network, task, validation), refresh=False)
            state = {"network": _changing(network), "optimiser": optimiser.state_dict()}
            with writing(checkpoint) as file:
                torch.save({**state, "recipe": settings_of(task), "rounds": number + 1}, file)
    network.eval()


def _draw_round(task: Course, number: int) -> Round:
    recipe, group = task.recipe, task.group
    rng = np.random.default_rng([recipe.seed, TRAINING, number, group.rank])
    torch_seed = int(rng.integers(1 << 62))
    return Round(task.draw("training", recipe.examples // group.size, rng), rng, torch_seed)


def _changing(network: nn.Module) -> dict[str, Tensor]:
    named = network.named_parameters(remove_duplicate=False)
    frozen = {name for name, parameter in named if not parameter.requires_grad}
    return {name: value for name, value in network.state_dict().items() if name not in frozen}


class _Objective(nn.Module):
    """The loss as a module's `forward`, which is where torch shares gradients."""

    def __init__(self, network: nn.Module, task: Course) -> None:
        super().__init__()
        self.network, self._task = network, task

    def forward(self, batch: Any) -> Tensor:
        with torch.autocast(
            self._task.group.device.type, torch.bfloat16, self._task.recipe.bfloat16
        ):
            return self._task.loss(self.network, batch)


@torch.no_grad()
def _loss(network: nn.Module, task: Course, examples: Sequence[Any]) -> float:
    network.eval()
    rng = np.random.default_rng(0)
    plan = task.plan(examples, rng)
    total = sum(task.loss(network, task.batch(step, rng)).item() * len(step[1]) for step in plan)
    return total / len(examples)


def settings_of(task: Course) -> dict[str, Any]:
    """The recipe and what the task says of its data, as a card stores them."""
    return {**asdict(task.recipe), "data": task.about}


def _saved(path: Path, task: Course) -> dict[str, Any] | None:
    if not path.exists():
        return None
    try:
        state: dict[str, Any] = torch.load(path, "cpu", weights_only=True)
    except (RuntimeError, EOFError, pickle.UnpicklingError) as error:
        raise InputError(f"{path} is not a whole checkpoint: delete it to start again") from error
    if state["recipe"] != settings_of(task):
        raise InputError(f"{path} is from other settings: repeat those, or delete it to restart")
    return state

"""The one training loop. It runs in rounds, each on fresh examples and ending in a checkpoint."""

import pickle
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np
import torch
from tqdm import tqdm

from mstff.classes import FAMILIES, NOISE, UNKNOWN
from mstff.errors import InputError
from mstff.formats.atomic import writing
from mstff.formats.bank import Bank
from mstff.inference.classifier import SignalClassifier
from mstff.models import networks
from mstff.models.batok.network import BATok
from mstff.models.file import Card, Model, Network
from mstff.models.mstffnet.network import MSTFFNet
from mstff.train.calibration import calibrate, summarise
from mstff.train.examples import Example, draw_examples
from mstff.train.optimiser import Optimiser
from mstff.train.tasks import Task

TRAINING, VALIDATION, TEST = range(3)  # separate streams of random numbers


@dataclass(frozen=True)
class Recipe:
    network: Network
    preset: str
    rounds: int
    examples: int  # drawn afresh for each round
    passes: int  # over a round's examples
    batch: int
    learning_rate: float
    seed: int
    without: tuple[str, ...] = ()  # classes left out


def train(
    recipe: Recipe, bank: Bank, held_out: Bank, checkpoint: Path, device: torch.device
) -> Model:
    """Train from the start, or from `checkpoint` if it exists, and calibrate on `held_out`."""
    if strangers := set(recipe.without) - set(bank.labels):
        raise InputError(
            f"cannot leave out {min(strangers)!r}: the bank has {', '.join(bank.labels)}"
        )
    bank, held_out = bank.without(recipe.without), held_out.without(recipe.without)
    classes = {label: FAMILIES[label] for label in (*bank.labels, NOISE, UNKNOWN)}
    card = Card(
        recipe.network, networks.preset(recipe.network, recipe.preset, len(classes)), classes
    )
    raw_share = 0.25 if recipe.network == "mstffnet" else 0.0

    def draw(source: Bank, count: int, rng: np.random.Generator) -> list[Example]:
        return draw_examples(source, list(classes), count, rng, raw_share=raw_share, device=device)

    torch.manual_seed(recipe.seed)
    network = networks.build(card).to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimiser, task = Optimiser(network, recipe.learning_rate), Task(card, device)
    done = _resume(checkpoint, recipe, network, optimiser) if checkpoint.exists() else 0
    validation = draw(held_out, recipe.examples, np.random.default_rng([recipe.seed, VALIDATION]))

    bar = tqdm(range(done, recipe.rounds), initial=done, total=recipe.rounds, unit="round")
    for number in bar:
        rng = np.random.default_rng([recipe.seed, TRAINING, number])
        torch.manual_seed(rng.integers(1 << 62))
        examples = draw(bank, recipe.examples, rng)
        plan = [b for _ in range(recipe.passes) for b in task.plan(examples, recipe.batch, rng)]
        network.train()
        total = 0.0
        for step, (length, group) in enumerate(plan):
            loss = task.loss(network, task.batch(length, group, rng))
            # A small batch of a rare length must not count as much as a full one.
            optimiser.step(
                loss * len(group) / recipe.batch, (number + step / len(plan)) / recipe.rounds
            )
            total += loss.item() * len(group)
        held_out_loss = _loss_on(validation[:1024], network, task, recipe.batch)
        bar.set_postfix(
            loss=total / recipe.passes / len(examples), validation=held_out_loss, refresh=False
        )
        state = {"network": network.state_dict(), "optimiser": optimiser.state_dict()}
        with writing(checkpoint) as file:
            torch.save({**state, "recipe": asdict(recipe), "rounds": number + 1}, file)

    model = calibrate(networks.pack(network, card), validation)
    test = draw(held_out, recipe.examples, np.random.default_rng([recipe.seed, TEST]))
    classifier = SignalClassifier(model)
    scores = summarise([one.label for one in test], [classifier(one.samples) for one in test])
    return replace(model, card=replace(model.card, training={**asdict(recipe), "scores": scores}))


@torch.no_grad()
def _loss_on(
    examples: Sequence[Example], network: MSTFFNet | BATok, task: Task, size: int
) -> float:
    network.eval()
    rng = np.random.default_rng(0)
    plan = task.plan(examples, size, rng)
    total = sum(
        task.loss(network, task.batch(*batch, rng)).item() * len(batch[1]) for batch in plan
    )
    return total / len(examples)


def _resume(path: Path, recipe: Recipe, network: torch.nn.Module, optimiser: Optimiser) -> int:
    try:
        state = torch.load(path, "cpu", weights_only=True)
    except (RuntimeError, EOFError, pickle.UnpicklingError) as error:
        raise InputError(f"{path} is not a whole checkpoint: delete it to start again") from error
    if state["recipe"] != asdict(recipe):
        raise InputError(
            f"{path} is from other settings: repeat those, or delete it to start again"
        )
    network.load_state_dict(state["network"])
    optimiser.load_state_dict(state["optimiser"])
    return int(state["rounds"])

"""Fit a projector to embeddings that the language model knows. It takes no pass through that."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from mstff.evaluation.item_prompts import ItemPrompts
from mstff.formats.instructions import Item
from mstff.language import boxes
from mstff.models.language.network import Projector, SignalLanguageModel
from mstff.models.language.regions import ROLES, spelling

TOKENS = 16  # of each signal, which is the fewest that BATok gives
BATCH, LEARNING_RATE = 32, 2e-3


def to_names(
    network: SignalLanguageModel, prompts: ItemPrompts, items: Sequence[Item], steps: int
) -> None:
    """Bring each token of these items' lone signals near the mean embedding of its name."""
    backbone, tokens, targets = network.backbone, [], []
    for item in items:
        name, rows = boxes.wanted(item.job, item.answer).labels[0], prompts.tokens(item)
        tokens.append(rows[torch.linspace(0, len(rows) - 1, TOKENS).long()])
        targets.append(backbone.embed(backbone.ids(name)).mean(0).expand(TOKENS, -1))
    if tokens:
        _regress(network.projector, torch.stack(tokens), torch.stack(targets), steps)


def to_edges(
    network: SignalLanguageModel, prompts: ItemPrompts, items: Sequence[Item], steps: int
) -> None:
    """Bring each scale's token, in the regions of these items' bands, near its digit."""
    backbone, tokens, targets = network.backbone, [], []
    embeddings = {one: backbone.embed(backbone.ids(one))[-1] for one in "[,0123456789"}
    for item in items:
        regions = prompts.regions[prompts.key(item)]
        for region, rows in zip(regions, prompts.tokens(item).split(ROLES), strict=False):
            tokens.append(rows)
            targets.append(torch.stack([embeddings[one] for one in spelling(region)]))
    if tokens:
        _regress(network.region_projector, torch.stack(tokens), torch.stack(targets), steps)


def _regress(projector: Projector, tokens: Tensor, targets: Tensor, steps: int) -> None:
    """Both are (signals, tokens, width). The targets are for each signal's last tokens."""
    optimiser = torch.optim.AdamW(projector.parameters(), LEARNING_RATE, weight_decay=0.1)
    for step in range(steps):
        rows = torch.randint(len(tokens), (BATCH,))
        optimiser.param_groups[0]["lr"] = LEARNING_RATE * (1 - step / steps)
        optimiser.zero_grad()
        F.mse_loss(projector(tokens[rows])[:, -targets.shape[1] :], targets[rows]).backward()
        optimiser.step()

"""Two ways to descend: the paper's, and one that learns more from few steps."""

from typing import Any

import torch
from torch import Tensor, nn

from mstff.train.recipe import Recipe


class Optimiser:
    def __init__(self, *parts: torch.optim.Optimizer) -> None:
        self._parts = parts

    def step(self, loss: Tensor, rounds: float) -> None:
        """`rounds` is how many are done, with their fraction."""
        raise NotImplementedError

    def state_dict(self) -> list[dict[str, Any]]:
        return [part.state_dict() for part in self._parts]

    def load_state_dict(self, states: list[dict[str, Any]]) -> None:
        for part, state in zip(self._parts, states, strict=True):
            part.load_state_dict(state)


def make_optimiser(network: nn.Module, recipe: Recipe) -> Optimiser:
    return _Paper(network, recipe) if recipe.optimiser == "paper" else _Muon(network, recipe)


class _Paper(Optimiser):
    """AdamW, with cosine restarts after 20, 60 and 140 rounds (MSTFFNet's section 4.1)."""

    def __init__(self, network: nn.Module, recipe: Recipe) -> None:
        self._adam = torch.optim.AdamW(network.parameters(), recipe.learning_rate, fused=True)
        self._cosine = torch.optim.lr_scheduler.CosineAnnealingWarmRestarts(self._adam, 20, 2, 1e-6)
        super().__init__(self._adam)

    def step(self, loss: Tensor, rounds: float) -> None:
        self._adam.zero_grad()
        loss.backward()
        self._cosine.step(rounds)  # type: ignore[arg-type]
        self._adam.step()


class _Muon(Optimiser):
    """Muon for the hidden matrices and AdamW for the rest: warm-up, plateau, straight decline."""

    def __init__(self, network: nn.Module, recipe: Recipe) -> None:
        self._recipe, self._parameters = recipe, list(network.parameters())
        self._matrices = [(p, _as_matrix(p)) for p in self._parameters if _is_hidden_matrix(p)]
        others = [p for p in self._parameters if not _is_hidden_matrix(p)]
        views = [view for _, view in self._matrices]
        super().__init__(
            torch.optim.Muon(views, weight_decay=0.03, adjust_lr_fn="match_rms_adamw"),
            torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=0.0, fused=True),
        )

    def step(self, loss: Tensor, rounds: float) -> None:
        for parameter in self._parameters:
            parameter.grad = None
        loss.backward()
        nn.utils.clip_grad_norm_(self._parameters, 2.0, foreach=True)
        for parameter, view in self._matrices:
            view.grad = None if parameter.grad is None else _as_matrix(parameter.grad)
        progress = rounds / self._recipe.rounds
        share = min(0.02 + progress / 0.01, 1, 1.3 * (1 - progress))
        for part in self._parts:
            part.param_groups[0]["lr"] = self._recipe.learning_rate * share
            part.step()


def _is_hidden_matrix(parameter: Tensor) -> bool:
    return parameter.ndim >= 2 and min(parameter.shape[:2]) >= 12


def _as_matrix(tensor: Tensor) -> Tensor:
    """A view with one row for each output, whether or not the channels come last in memory."""
    columns = tensor.numel() // len(tensor)
    return tensor.detach().as_strided((len(tensor), columns), (columns, 1))

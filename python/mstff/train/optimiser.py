"""Two ways to descend: the paper's, and one that learns more from few steps."""

from typing import Any

import torch
from torch import Tensor, nn

from mstff.train.recipe import Recipe


class Optimiser:
    """Several of torch's optimisers under one schedule."""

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
    """The optimiser and schedule that `recipe` names."""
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
        self._recipe = recipe
        self._parameters = [p for p in network.parameters() if p.requires_grad]
        matrices = [p for p in self._parameters if _is_hidden_matrix(p)]
        others = [p for p in self._parameters if not _is_hidden_matrix(p)]
        super().__init__(
            Muon(matrices, weight_decay=0.03),
            torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=0.0, fused=True),
        )

    def step(self, loss: Tensor, rounds: float) -> None:
        for parameter in self._parameters:
            parameter.grad = None
        loss.backward()
        nn.utils.clip_grad_norm_(self._parameters, 2.0, foreach=True)
        progress = rounds / self._recipe.rounds
        share = min(0.02 + progress / 0.01, 1, 1.3 * (1 - progress))
        for part in self._parts:
            part.param_groups[0]["lr"] = self._recipe.learning_rate * share
            part.step()


class Muon(torch.optim.Optimizer):
    """`torch.optim.Muon` in float32. Its bfloat16 is 20 times slower on a CPU with AVX2 alone."""

    def __init__(self, matrices: list[nn.Parameter], weight_decay: float) -> None:
        super().__init__(matrices, {"lr": 0.0, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        by_shape: dict[torch.Size, list[Tensor]] = {}  # a GPU does a stack as fast as one matrix
        for parameter in group["params"]:
            if parameter.grad is not None:
                by_shape.setdefault(parameter.shape, []).append(parameter)
            if "momentum" not in self.state[parameter]:
                self.state[parameter]["momentum"] = torch.zeros_like(parameter)
        for shape, alike in by_shape.items():
            gradients: list[Any] = [one.grad for one in alike]
            momenta = [self.state[one]["momentum"] for one in alike]
            torch._foreach_lerp_(momenta, gradients, 0.05)
            rows = torch.stack(gradients).lerp(torch.stack(momenta), 0.95).flatten(2)
            size = 0.2 * max(rows.shape[1:]) ** 0.5  # that of AdamW's steps
            updates = _orthogonal(rows).reshape(-1, *shape).unbind()
            torch._foreach_mul_(alike, 1 - group["lr"] * group["weight_decay"])
            torch._foreach_sub_(alike, updates, alpha=group["lr"] * size)


def _orthogonal(stack: Tensor) -> Tensor:
    """Five Newton-Schulz steps, which bring every singular value of each matrix near 1."""
    if stack.shape[1] > stack.shape[2]:
        return _orthogonal(stack.mT).mT
    stack = stack / torch.linalg.matrix_norm(stack, keepdim=True).clamp(min=1e-7)
    for _ in range(5):
        gram = stack @ stack.mT
        polynomial = torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
        stack = torch.baddbmm(stack, polynomial, stack, beta=3.4445)
    return stack


def _is_hidden_matrix(parameter: Tensor) -> bool:
    return parameter.ndim >= 2 and min(parameter.shape[:2]) >= 12

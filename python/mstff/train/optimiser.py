"""Muon for the hidden matrices and AdamW for the rest, which learns most from few steps."""

from typing import Any

import torch
from torch import Tensor, nn


class Optimiser:
    def __init__(self, network: nn.Module, learning_rate: float) -> None:
        self._peak = learning_rate
        self._parameters = list(network.parameters())
        self._matrices = [(p, _as_matrix(p)) for p in self._parameters if _is_hidden_matrix(p)]
        others = [p for p in self._parameters if not _is_hidden_matrix(p)]
        views = [view for _, view in self._matrices]
        self._parts = (
            torch.optim.Muon(views, weight_decay=0.03, adjust_lr_fn="match_rms_adamw"),
            torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=0.0, fused=True),
        )

    def step(self, loss: Tensor, progress: float) -> None:
        """`progress` runs from 0 to 1: a short warm-up, a plateau, then a straight decline."""
        for parameter in self._parameters:
            parameter.grad = None
        loss.backward()
        nn.utils.clip_grad_norm_(self._parameters, 2.0, foreach=True)
        for parameter, view in self._matrices:
            view.grad = None if parameter.grad is None else _as_matrix(parameter.grad)
        for part in self._parts:
            part.param_groups[0]["lr"] = self._peak * min(
                0.02 + progress / 0.01, 1, 1.3 * (1 - progress)
            )
            part.step()

    def state_dict(self) -> list[dict[str, Any]]:
        return [part.state_dict() for part in self._parts]

    def load_state_dict(self, states: list[dict[str, Any]]) -> None:
        for part, state in zip(self._parts, states, strict=True):
            part.load_state_dict(state)


def _is_hidden_matrix(parameter: Tensor) -> bool:
    return parameter.ndim >= 2 and min(parameter.shape[:2]) >= 12


def _as_matrix(tensor: Tensor) -> Tensor:
    """A view with one row for each output, whether or not the channels come last in memory."""
    columns = tensor.numel() // len(tensor)
    return tensor.detach().as_strided((len(tensor), columns), (columns, 1))

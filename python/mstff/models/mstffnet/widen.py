"""Start a wide network from a narrow one, by giving each of its units several copies."""

import torch
from torch import Tensor

from mstff.errors import InputError
from mstff.models.mstffnet.network import MSTFFNet

NOISE = 0.3  # on the copies' outgoing weights. It sums to zero, and lets them grow apart.


@torch.no_grad()
def widen(narrow: MSTFFNet, wide: MSTFFNet) -> None:
    """`wide` then computes almost what `narrow` does; exactly, if their sizes are the same."""
    old, new = narrow.state_dict(), wide.state_dict()
    if old.keys() != new.keys() or any(old[k].numel() > new[k].numel() for k in old):
        raise InputError("this model is no narrower copy of the network: train from the start")
    for name, weights in old.items():
        summed = 0 if name.endswith("attention.gate") else None if name.endswith("scales") else 1
        for axis, size in enumerate(new[name].shape):
            if size != weights.shape[axis]:
                weights = _copied(weights, axis, size, axis == summed)
        new[name].copy_(weights)
    for block in wide.blocks:  # its queries have unit length, so each copy is that much smaller
        growth = wide.config.width / narrow.config.width
        block.attention.gate.mul_(growth)  # type: ignore[union-attr,operator]
        block.attention.out.weight.mul_(growth**0.5)  # type: ignore[union-attr,operator]


def _copied(weights: Tensor, axis: int, size: int, summed: bool) -> Tensor:
    sources = torch.arange(size) * weights.shape[axis] // size
    copies = weights.movedim(axis, -1)[..., sources]
    if summed:
        same_unit = (sources[:, None] == sources).float()
        noise = NOISE * copies.std() * torch.randn_like(copies)
        copies = (copies + noise - noise @ same_unit / same_unit.sum(0)) / same_unit.sum(0)
    return copies.movedim(-1, axis)

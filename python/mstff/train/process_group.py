"""The processes that train one model: this one alone, or those that `torchrun` started."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor, distributed, nn

T = TypeVar("T")


@dataclass(frozen=True)
class ProcessGroup:
    """This process's device, and its place among `size` processes."""

    device: torch.device
    rank: int = 0
    size: int = 1

    @property
    def is_rank_0(self) -> bool:
        """Only rank 0 reads and writes files of the run, so no shared disk is needed."""
        return self.rank == 0

    def tensor(self, array: np.ndarray) -> Tensor:
        """`array` on the device, without waiting for the work that is queued there."""
        tensor = torch.as_tensor(array)
        if self.device.type == "cuda":
            tensor = tensor.pin_memory()
        return tensor.to(self.device, non_blocking=True)

    def gather(self, value: T) -> list[T]:
        """Every process's value, in order of rank."""
        values = [value] * self.size
        if self.size > 1:
            distributed.all_gather_object(values, value)
        return values

    def in_step(self, module: nn.Module) -> nn.Module:
        """The module, with its gradients averaged over the group."""
        if self.size == 1:
            return module
        return nn.parallel.DistributedDataParallel(module, find_unused_parameters=True)


@contextmanager
def joined(device: torch.device) -> Iterator[ProcessGroup]:
    """The group that `torchrun`'s environment describes, or else this process alone."""
    if int(os.environ.get("WORLD_SIZE", 1)) == 1:
        yield ProcessGroup(device)
        return
    if device.type == "cuda":
        device = torch.device("cuda", int(os.environ["LOCAL_RANK"]))
        torch.cuda.set_device(device)
    distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")
    try:
        yield ProcessGroup(device, distributed.get_rank(), distributed.get_world_size())
    finally:
        distributed.destroy_process_group()

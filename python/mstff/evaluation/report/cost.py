"""What a network costs to run, as in MSTFFNet's Table 1."""

import timeit
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn, profiler
from torch.utils.flop_counter import FlopCounterMode

from mstff.classification.engines.graph import GraphEngine
from mstff.models.file import Model

BATCH = 256


@torch.no_grad()
def measure(
    model: Model, network: nn.Module, length: int, device: torch.device
) -> dict[str, float]:
    """Size, operations, time and memory, for batches of `BATCH` windows of `length` samples."""
    iq, engine = torch.randn(BATCH, 2, length, device=device), GraphEngine(model)
    rows = torch.complex(iq[:, 0], iq[:, 1]).cpu().numpy()
    eager_ms, fast_ms = _ms(lambda: network(iq)[0].cpu()), _ms(lambda: engine(rows))
    return {
        "parameters": sum(parameter.numel() for parameter in network.parameters()),
        "million_macs": macs(network, iq[:1]) / 1e6,
        "batch": BATCH,
        "torch_ms": eager_ms,
        "torch_windows_per_s": 1000 * BATCH / eager_ms,
        "torch_peak_mb": _peak_bytes(network, iq) / 1e6,
        "fast_path_ms": fast_ms,
        "fast_path_windows_per_s": 1000 * BATCH / fast_ms,
    }


def macs(network: nn.Module, iq: Tensor) -> int:
    """Of convolutions and matrix products. Fused LSTM kernels would hide theirs."""
    backends = torch.backends
    with (
        backends.mkldnn.flags(enabled=False, allow_tf32=None),
        backends.cudnn.flags(enabled=False),
        FlopCounterMode(display=False) as counter,
    ):
        network(iq)
    return counter.get_total_flops() // 2


def _ms(job: Callable[[], object]) -> float:
    return 1000 * min(timeit.repeat(job, number=1, repeat=4))


def _peak_bytes(network: nn.Module, iq: Tensor) -> int:
    """Weights and activations."""
    if iq.is_cuda:
        torch.cuda.reset_peak_memory_stats()
        network(iq)
        return torch.cuda.max_memory_allocated()
    with profiler.profile(activities=[profiler.ProfilerActivity.CPU], profile_memory=True) as trace:
        network(iq)
    events = sorted(trace.events(), key=lambda event: event.time_range.start)
    held = np.cumsum([event.self_cpu_memory_usage for event in events]).max()
    return int(held) + sum(parameter.nbytes for parameter in network.parameters())

"""Run a model's network on arrays: as an exported graph, or in torch."""

import os
from concurrent.futures import ThreadPoolExecutor
from functools import cache, cached_property
from typing import Any, Protocol

import numpy as np

from mstff.dsp.arrays import Reals, Samples
from mstff.dsp.windows import as_planes
from mstff.errors import InputError
from mstff.models.batok.config import Config
from mstff.models.file import Model

DEVICES = ("onnx", "cpu", "cuda")
BATCH_SAMPLES = 128 * 128  # keeps a batch's activations in the cache
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

Outputs = tuple[Reals, Reals]


class Engine(Protocol):
    def __call__(self, rows: Samples, /) -> Outputs:
        """Unit-power (batch, length) in. Logits out, then MSTFFNet's SNRs or BATok's tokens."""


def make_engine(model: Model, device: str = "onnx") -> Engine:
    if device not in DEVICES:
        raise InputError(f"unknown device {device!r}: choose from {', '.join(DEVICES)}")
    if device == "onnx":
        return GraphEngine(model)
    from mstff.inference.torch_engine import TorchEngine  # torch takes a second to import

    return TorchEngine(model, device)


@cache
def workers(job: str) -> ThreadPoolExecutor:
    """A pool for each kind of job, so that one kind can wait for another."""
    return ThreadPoolExecutor(CORES, f"mstff-{job}")


class GraphEngine:
    """One single-threaded run for each batch, on every core: networks this small split badly.

    Only a lone signal that is larger than a batch is shared between the cores.
    """

    def __init__(self, model: Model) -> None:
        self._graph = model.graph
        self._session = self._open(threads=1)
        self._batok = Config(**model.card.config) if model.card.network == "batok" else None

    def _open(self, threads: int) -> Any:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.add_session_config_entry("session.force_spinning_stop", "1")
        options.log_severity_level = 3
        return onnxruntime.InferenceSession(self._graph, options, ["CPUExecutionProvider"])

    @cached_property
    def _shared(self) -> Any:
        return self._open(CORES)

    def __call__(self, rows: Samples) -> Outputs:
        batches = min(-(-rows.size // BATCH_SAMPLES), len(rows))
        if batches <= 1:
            return self._run(rows, shared=rows.size > BATCH_SAMPLES)
        parts = workers("engine").map(self._run, np.array_split(rows, batches))
        logits, extras = zip(*parts, strict=True)
        return np.concatenate(logits), np.concatenate(extras)

    def _run(self, rows: Samples, shared: bool = False) -> Outputs:
        inputs = {"iq": as_planes(rows)}
        if self._batok:
            inputs["quarter"] = np.array(self._batok.tokens(rows.shape[1]) // 4, np.int64)
        logits, extras = (self._shared if shared else self._session).run(None, inputs)
        return logits, extras

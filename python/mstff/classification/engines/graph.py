"""Run a model's network on arrays: as an exported graph, or in torch."""

from collections.abc import Iterable
from functools import cached_property
from typing import Protocol

import numpy as np

from mstff.dsp.threads import CORES, workers
from mstff.dsp.types import Reals, Samples
from mstff.dsp.windows import as_planes
from mstff.errors import check_choice
from mstff.models.batok import chunks
from mstff.models.batok.config import Config
from mstff.models.file import Model, blamed

DEVICES = ("cpu", "onnx", "cuda", "torch")  # the first two are the graph, the others torch
BATCH_SAMPLES = 128 * 128  # keeps a batch's activations in the cache

Outputs = tuple[Reals, Reals]


class Engine(Protocol):
    """A network that is ready to run."""

    def __call__(self, rows: Samples, /) -> Outputs:
        """Unit-power (batch, length) in. Logits out, then MSTFFNet's SNRs or BATok's tokens."""


def make_engine(model: Model, device: str = "onnx") -> Engine:
    """The engine for a `device`, which is one of `DEVICES`."""
    check_choice("device", device, DEVICES)
    engine: Engine
    with blamed(model):
        if device in ("cpu", "onnx"):
            engine = GraphEngine(model)
        else:
            from mstff.classification.engines.eager import TorchEngine  # a second to import

            engine = TorchEngine(model, "cuda" if device == "cuda" else "cpu")
        if model.path:  # a user's file, whose card and network may disagree
            tone = np.exp(1j * np.arange(model.card.config.get("window_len", 1024)) ** 1.5)
            logits = engine(tone.astype(np.complex64)[None])[0]
            if logits.shape != (1, len(model.card.classes)) or not np.isfinite(logits).all():
                raise ValueError("its network does not give a number for each class")
    return engine


class GraphEngine:
    """One single-threaded run for each batch or chunk, on every core: small networks split badly.

    Only a lone signal that is larger than a batch, and too short for chunks, is shared between
    the cores.
    """

    def __init__(self, model: Model) -> None:
        self._model = model
        self._session = _Session(model.graph)
        self._batok = Config(**model.card.config) if model.card.network == "batok" else None

    @cached_property
    def _shared(self) -> "_Session":
        return _Session(self._model.graph, CORES)

    @cached_property
    def _stages(self) -> dict[str, "_Session"]:
        return {name: _Session(graph) for name, graph in self._model.stages.items()}

    def __call__(self, rows: Samples) -> Outputs:
        if self._batok and rows.shape[1] >= chunks.CHUNKED_FROM:
            return _joined(self._in_chunks(row, self._batok) for row in rows)
        batches = min(-(-rows.size // BATCH_SAMPLES), len(rows))
        if batches <= 1:
            return self._run(rows, shared=rows.size > BATCH_SAMPLES)
        return _joined(workers("engine").map(self._run, np.array_split(rows, batches)))

    def _run(self, rows: Samples, shared: bool = False) -> Outputs:
        inputs = [as_planes(rows)]
        if self._batok:
            inputs.append(np.array(self._batok.tokens(rows.shape[1]) // 4, np.int64))
        logits, extras = (self._shared if shared else self._session)(*inputs)
        return logits, extras

    def _in_chunks(self, row: Samples, config: Config) -> Outputs:
        # A view, where `as_planes` would copy the whole signal.
        stages, planes = self._stages, row.view(np.float32).reshape(1, -1, 2).transpose(0, 2, 1)
        each = workers("engine").map
        return chunks.in_chunks(lambda name, *inputs: stages[name](*inputs), config, planes, each)


class _Session:
    def __init__(self, graph: bytes, threads: int = 1) -> None:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.add_session_config_entry("session.force_spinning_stop", "1")
        options.log_severity_level = 4
        self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        self._names = [one.name for one in self._session.get_inputs()]

    def __call__(self, *inputs: np.ndarray) -> list[np.ndarray]:
        return list(self._session.run(None, dict(zip(self._names, inputs, strict=True))))


def _joined(parts: Iterable[Outputs]) -> Outputs:
    logits, extras = zip(*parts, strict=True)
    return np.concatenate(logits), np.concatenate(extras)

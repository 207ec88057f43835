"""I/Q of any length as BATok's tokens."""

from functools import cached_property

import numpy as np

from mstff.dsp.arrays import Reals, Samples
from mstff.dsp.windows import unit_power
from mstff.errors import InputError
from mstff.inference.engine import Engine, make_engine
from mstff.models import file
from mstff.models.batok.config import MAX_LEN, MIN_LEN, Config

TOKEN_MODEL = "air-batok"
GRAPH_MAX_LEN = 1 << 19  # the graph holds a whole signal's features; torch goes on in chunks


class Tokenizer:
    def __init__(self, model: str | file.Model = TOKEN_MODEL, device: str = "onnx") -> None:
        self._model = model if isinstance(model, file.Model) else file.load(model)
        if self._model.card.network != "batok":
            raise InputError(
                f"this model makes no tokens: use a BATok model, such as {TOKEN_MODEL!r}"
            )
        self._config = Config(**self._model.card.config)
        self._device = device
        self._engine = make_engine(self._model, device)

    @cached_property
    def _chunked(self) -> Engine:
        return make_engine(self._model, "cpu") if self._device == "onnx" else self._engine

    def shape(self, length: int) -> tuple[int, int]:
        """(tokens, width) for a signal of so many samples."""
        if not MIN_LEN <= length <= MAX_LEN:
            raise InputError(f"cannot tokenize {length:,} samples: give {MIN_LEN} to {MAX_LEN:,}")
        return self._config.tokens(length), self._config.width

    def __call__(self, signals: Samples) -> Reals:
        """(..., length) in, (..., tokens, width) out. Samples that are not finite count as 0."""
        length = signals.shape[-1]
        shape = self.shape(length)
        rows = unit_power(np.where(np.isfinite(signals), signals, 0).reshape(-1, length))
        engine = self._engine if length <= GRAPH_MAX_LEN else self._chunked
        return engine(rows)[1].reshape(*signals.shape[:-1], *shape)

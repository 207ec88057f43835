"""I/Q of any length as BATok's tokens."""

from collections.abc import Iterable

import numpy as np

from mstff.classification.classifier import ModelName, loaded
from mstff.classification.engines.graph import make_engine
from mstff.dsp.types import Reals, Samples
from mstff.dsp.windows import unit_power
from mstff.errors import InputError
from mstff.models.batok.config import MAX_LEN, MIN_LEN, Config

TOKEN_MODEL = "air-batok"


def gathered(chunks: Iterable[Samples]) -> Samples:
    """A stream as one signal. One that is too long for BATok is refused as soon as that shows."""
    samples, length = np.empty(MAX_LEN, np.complex64), 0  # pages are taken only as they fill
    for chunk in chunks:
        if length + len(chunk) > MAX_LEN:
            raise InputError(f"the model reads at most {MAX_LEN:,} samples: cut the source")
        samples[length : length + len(chunk)] = chunk
        length += len(chunk)
    return samples[:length]


class Tokenizer:
    """Turns complex signals into tokens. `model` is a BATok model's name or path."""

    def __init__(self, model: ModelName = TOKEN_MODEL, device: str = "onnx") -> None:
        model = loaded(model)
        if model.card.network != "batok":
            raise InputError(
                f"this model makes no tokens: use a BATok model, such as {TOKEN_MODEL!r}"
            )
        self._config = Config(**model.card.config)
        self._engine = make_engine(model, device)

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
        return self._engine(rows)[1].reshape(*signals.shape[:-1], *shape)

"""The language model's prompt, the same in training and in use."""

from collections.abc import Callable

import torch
from torch import Tensor

from mstff.dsp.types import Samples
from mstff.dsp.windows import as_planes
from mstff.language.boxes import Frame
from mstff.models.language.backbones import Piece
from mstff.models.language.network import IMAGE, SIGNAL, Prompt, SignalLanguageModel, as_text


def for_answer(
    question: str,
    frame: Frame | None,
    modality: str,
    image_tokens: Callable[[], Piece],
    iq_tokens: Callable[[], Tensor],
) -> Prompt:
    """The prompt that asks the model to write the answer itself.

    `frame` is for a question that has times or frequencies. `modality` is `image`, `signal` or
    `both`, and only what it needs is asked of `image_tokens` and `iq_tokens`.
    """
    image = image_tokens() if modality != "signal" else None
    signal = iq_tokens() if modality != "image" else None
    anchors = IMAGE * (image is not None) + SIGNAL * (signal is not None)
    return Prompt(
        f"{anchors}{f'{frame.words()} ' if frame else ''}{as_text(question)}", image, signal
    )


def signal_tokens(network: SignalLanguageModel, samples: Samples) -> Tensor:
    """BATok's tokens, (tokens, width), for unit-power complex samples."""
    return network.encode_signal(torch.from_numpy(as_planes(samples)))

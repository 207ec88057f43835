"""The two kinds of prompt, the same in training and in use."""

from collections.abc import Callable

import torch
from torch import Tensor

from mstff.dsp.types import Samples
from mstff.dsp.windows import as_planes
from mstff.language.boxes import Frame
from mstff.language.slots import Masked
from mstff.models.language.backbones import Piece
from mstff.models.language.network import IMAGE, SIGNAL, Prompt, SignalLanguageModel, as_text


def for_plan(question: Masked) -> Prompt:
    return Prompt(f"Query: {as_text(question.text)}")


def for_answer(
    question: str,
    frame: Frame | None,
    modality: str,
    see: Callable[[], Piece],
    hear: Callable[[], Tensor],
) -> Prompt:
    """`frame` is for a question that has times or frequencies."""
    image, signal = see() if modality != "signal" else None, hear() if modality != "image" else None
    anchors = IMAGE * (image is not None) + SIGNAL * (signal is not None)
    return Prompt(
        f"{anchors}{f'{frame.words()} ' if frame else ''}{as_text(question)}", image, signal
    )


def signal_tokens(network: SignalLanguageModel, samples: Samples) -> Tensor:
    return network.hear(torch.from_numpy(as_planes(samples)))

"""The language model's prompt, the same in training and in use."""

from collections.abc import Callable

import torch
from torch import Tensor

from mstff.dsp.types import Samples
from mstff.dsp.windows import as_planes
from mstff.language.boxes import Frame, View
from mstff.models.language.backbones import Piece
from mstff.models.language.network import IMAGE, SIGNAL, Prompt, SignalLanguageModel, as_text
from mstff.query import Job


def for_answer(
    question: str,
    frame: Frame | None,
    modality: str,
    view: View,
    image_tokens: Callable[[], Piece],
    iq_tokens: Callable[[], Tensor],
) -> Prompt:
    """The prompt that asks the model to write the answer itself.

    `frame` is for a question that has times or frequencies. `modality` is `image`, `signal` or
    `both`, and only what it needs is asked of `image_tokens` and `iq_tokens`, which are of `view`.
    """
    image = image_tokens() if modality != "signal" else None
    signal = iq_tokens() if modality != "image" else None
    anchors = IMAGE * (image is not None) + SIGNAL * (signal is not None)
    text = f"{anchors}{f'{frame.words()} ' if frame else ''}{as_text(question)}"
    return Prompt(text, image, signal, of_regions=view == "cells")


def view_for(network: SignalLanguageModel, job: Job) -> View:
    """What this network's signal tokens are made from, for a job."""
    return "strongest" if job == "recognition" else "cells" if network.regions else "whole"


def signal_tokens(network: SignalLanguageModel, samples: Samples) -> Tensor:
    """BATok's tokens, (tokens, width), for unit-power complex samples."""
    return network.encode_signal(torch.from_numpy(as_planes(samples)))

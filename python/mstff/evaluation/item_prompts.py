"""Prompts for the items of an instruction set. What frozen networks make of a file is cached."""

from functools import lru_cache

import numpy as np
from PIL import Image
from torch import Tensor

from mstff.formats.instructions import Instructions, Item
from mstff.inference.observation import Observation
from mstff.language import prompts
from mstff.language.boxes import Frame
from mstff.language.words import has_number
from mstff.models.language.backbones import Piece
from mstff.models.language.network import Prompt, SignalLanguageModel


class ItemPrompts:
    """Makes prompts for `network`, keeping the tokens of up to `cached` images and signals."""

    def __init__(self, network: SignalLanguageModel, data: Instructions, cached: int = 4096):
        self._network, self._data = network, data
        self.observation = lru_cache(2)(self._observation)
        self.frame = lru_cache(None)(self._frame)
        self._image = lru_cache(cached)(self._encode_image)
        self.tokens = lru_cache(0 if network.batok.head[0].weight.requires_grad else cached)(
            self._encode_signal
        )

    def _observation(self, recording: str) -> Observation:
        return Observation.read(self._data.folder / recording)

    def _frame(self, recording: str) -> Frame:
        return self.observation(recording).frame

    def _encode_image(self, image: str) -> Piece:
        with Image.open(self._data.folder / image) as file:
            return self._network.backbone.encode_image(np.asarray(file))

    def _encode_signal(self, recording: str, recognition: bool) -> Tensor:
        return prompts.signal_tokens(self._network, self.observation(recording).signal(recognition))

    def for_answer(self, item: Item) -> Prompt:
        """The prompt that asks the model to answer an item itself."""
        return prompts.for_answer(
            item.question,
            self.frame(item.recording) if has_number(item.question) else None,
            item.modality,
            lambda: self._image(item.image),
            lambda: self.tokens(item.recording, item.job == "recognition"),
        )

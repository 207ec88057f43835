"""Prompts for the items of an instruction set. What frozen networks make of a file is cached."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path

import numpy as np
from PIL import Image
from torch import Tensor

from mstff.dsp.types import Reals, Samples
from mstff.formats.instructions import Instructions, Item
from mstff.inference.direct import tokens_of
from mstff.inference.observation import Observation
from mstff.language import prompts
from mstff.language.boxes import Frame, View
from mstff.language.words import has_number
from mstff.models.language.backbones import Piece
from mstff.models.language.network import Prompt, SignalLanguageModel
from mstff.models.language.regions import Region
from mstff.simulation.processes import shared

Key = tuple[str, View]  # a recording, and how it is seen
BATCH = 128  # cell maps


class ItemPrompts:
    """Makes prompts for `network`, keeping the tokens of up to `cached` images and signals."""

    def __init__(self, network: SignalLanguageModel, data: Instructions, cached: int = 4096):
        self._network, self._folder = network, data.folder.resolve()
        self.observation = lru_cache(2)(self._observation)
        self._image = lru_cache(cached)(self._encode_image)
        self._encoded = lru_cache(0 if network.config.tune_batok else cached)(self._encode)
        self._frames: dict[str, Frame] = {}
        self._kept: dict[Key, Tensor] = {}
        self.regions: dict[Key, list[Region]] = {}  # behind the kept tokens of each cell map

    def _observation(self, recording: str) -> Observation:
        return Observation.read(self._folder / recording)

    def _frame(self, recording: str) -> Frame:
        if recording not in self._frames:
            self._frames[recording] = self.observation(recording).frame
        return self._frames[recording]

    def _encode_image(self, image: str) -> Piece:
        with Image.open(self._folder / image) as file:
            return self._network.backbone.encode_image(np.asarray(file))

    def _encode(self, recording: str, view: View) -> Tensor:
        return tokens_of(self._network, self.observation(recording), view)

    def key(self, item: Item) -> Key:
        """An item's recording, and the view of it that the network takes."""
        return item.recording, prompts.view_for(self._network, item.job)

    def read(self, keys: Iterable[Key]) -> dict[Key, np.ndarray]:
        """These views of the recordings, made on all cores."""
        keys, views = list(dict.fromkeys(keys)), {}
        jobs = [(self._folder / recording, view) for recording, view in keys]
        for key, seen in zip(keys, shared(_look, jobs, "recording"), strict=True):
            self._frames[key[0]], views[key] = seen
        return views

    def keep_tokens(self, views: Mapping[Key, np.ndarray]) -> None:
        """Encode what `read` gave, for good. The encoders must not learn after this."""
        network, keys = self._network, [key for key in views if key[1] == "cells"]
        for key in views.keys() - keys:
            self._kept[key] = prompts.signal_tokens(network, views[key])
        if not network.regions:
            return
        batches = [keys[k : k + BATCH] for k in range(0, len(keys), BATCH)]
        found = [network.regions.regions([views[key] for key in batch]) for batch in batches]
        self.regions.update(zip(keys, chain(*found), strict=True))
        jobs = [(self._folder / key[0], [one.edges for one in self.regions[key]]) for key in keys]
        signals = shared(_cut_out, jobs, "recording")
        for batch, bands in zip(batches, found, strict=True):
            tokens = network.encode_regions(bands, list(islice(signals, len(batch))))
            self._kept.update(zip(batch, tokens, strict=True))

    def tokens(self, item: Item) -> Tensor:
        """The signal tokens of an item's recording."""
        return self._kept[key] if (key := self.key(item)) in self._kept else self._encoded(*key)

    def for_answer(self, item: Item) -> Prompt:
        """The prompt that asks the model to answer an item itself."""
        return prompts.for_answer(
            item.question,
            self._frame(item.recording) if has_number(item.question) else None,
            item.modality,
            self.key(item)[1],
            lambda: self._image(item.image),
            lambda: self.tokens(item),
        )


def _look(recording: Path, view: View) -> tuple[Frame, np.ndarray]:
    observation = Observation.read(recording)
    return observation.frame, observation.view(view)


def _cut_out(recording: Path, regions: list[Reals]) -> list[Samples]:
    return list(map(Observation.read(recording).within, regions))

"""Learn from endless captures of a bank's waveforms, as the front end hands them on."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from mstff.classes import FAMILIES, NOISE, UNKNOWN
from mstff.dsp.types import Samples
from mstff.dsp.windows import loud_windows
from mstff.formats.bank import Bank
from mstff.models.mstffnet.network import MSTFFNet
from mstff.simulation.distributions import pick
from mstff.simulation.examples import Example, draw_examples
from mstff.train import losses
from mstff.train.process_group import ProcessGroup
from mstff.train.recipe import Recipe
from mstff.train.task import Batch, Task, kept

WINDOWS_PER_SIGNAL = 8
RAW_SHARE = 0.25  # of a window model's examples skip the front end, as under `--per-window`
SIGNAL_LENGTHS = (128, 192, 256, 384, 512, 768, 1024, 1536, 2048, 3072, 4096)
CROPS = {256: 0.1, 384: 0.07, 512: 0.18, 768: 0.08, 1024: 0.27, 2048: 0.14, 4096: 0.16}
"""The most samples that a row keeps. A crowded band is named from short rows, and they teach more
for their cost."""


class AirTask(Task):
    """The classes of `bank`, with `noise` and `unknown`. An eighth of the bank is held out."""

    LOSS_WEIGHTS: ClassVar[Mapping[str, float]] = {
        **losses.PAPER_WEIGHTS,
        **{"cross_modal": 0.02, "supervised": 0.02, "snr": 0.2},
    }

    def __init__(self, recipe: Recipe, group: ProcessGroup, bank: Bank) -> None:
        labels = (*kept(bank.labels, recipe.without), NOISE, UNKNOWN)
        super().__init__(recipe, group, {label: FAMILIES[label] for label in labels}, {})
        self._bank, self._held_out = bank.without(recipe.without).split()
        self._by_window = recipe.network == "mstffnet"
        families = np.array(list(self.card.classes.values()))
        self._kin = torch.from_numpy(families[:, None] == families).to(group.device)

    def draw(self, part: str, count: int, rng: np.random.Generator) -> list[Example]:
        source = self._bank if part == "training" else self._held_out, list(self.card.classes)
        raw_share = RAW_SHARE if self._by_window else 0.0
        detected_share = self.recipe.detected
        return draw_examples(
            *source, count, rng, raw_share=raw_share, detected_share=detected_share
        )

    def row_len(self, example: Example, rng: np.random.Generator) -> int:
        if self._by_window:
            return int(self.card.config["window_len"])
        most = min(len(example.samples), pick(rng, CROPS))
        return max(n for n in SIGNAL_LENGTHS if n <= max(most, SIGNAL_LENGTHS[0]))

    def rows(self, length: int, examples: Sequence[Example], rng: np.random.Generator) -> Samples:
        count = WINDOWS_PER_SIGNAL if self._by_window else 1
        return np.stack([_fresh_rows(example.samples, length, count, rng) for example in examples])

    def loss(self, network: nn.Module, batch: Batch) -> Tensor:
        signals, rows = batch.iq.shape[:2]
        if not isinstance(network, MSTFFNet):
            return losses.class_and_family(network(batch.iq[:, 0])[0], batch.labels, self._kin)
        features = network.features(batch.iq.flatten(0, 1))
        labels, snr_db = (target.repeat_interleave(rows) for target in (batch.labels, batch.snr_db))
        terms = losses.mstffnet_terms(network, features, labels, snr_db, smoothing=0.01)
        # Verdicts come from the mean of many windows' logits, so that mean is trained too.
        pooled = 1.5 * features.logits.unflatten(0, (signals, rows)).mean(1)
        return 0.5 * losses.class_and_family(pooled, batch.labels, self._kin) + self._weighted(
            terms
        )


def _fresh_rows(samples: Samples, length: int, count: int, rng: np.random.Generator) -> Samples:
    """Rows cut at new places, with a new phase, and mirrored in frequency half of the time."""
    rows = loud_windows(samples[rng.integers(min(max(len(samples) - length, 1), length)) :], length)
    rows = rows[np.resize(rng.permutation(len(rows)), count)]
    rows *= np.exp(2j * np.pi * rng.random((count, 1))).astype(np.complex64)
    return rows.conj() if rng.random() < 0.5 else rows

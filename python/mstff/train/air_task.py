"""Learn from endless captures of a bank's waveforms, as the front end hands them on."""

from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from typing import ClassVar

import numpy as np
import torch
from numpy.lib.stride_tricks import as_strided
from torch import Tensor, nn

from mstff.classes import FAMILIES, NOISE, UNKNOWN
from mstff.dsp.types import Samples
from mstff.dsp.windows import MIN_LOUDNESS, unit_power
from mstff.formats.bank import Bank
from mstff.models.mstffnet.network import MSTFFNet
from mstff.simulation.distributions import pick
from mstff.simulation.examples import Example, draw_examples
from mstff.train import losses
from mstff.train.process_group import ProcessGroup
from mstff.train.recipe import Recipe
from mstff.train.task import Batch, Step, Task, kept

OUTLIER_SHARE = 0.3  # they vary more than any class does
HELD_OUT_OUTLIER_SHARE = 0.1  # as rare as on the air, for calibration; known signals set thresholds
NO_FAMILY = FAMILIES[UNKNOWN]
WINDOWS_PER_SIGNAL = 12
POOLED_WEIGHT, POOLED_SCALE = 1.0, 1.5
"""Verdicts come from the mean of many windows' logits, so that mean is trained too. It is scaled,
since many windows are surer than one."""
PAUSING = ("AM-DSB", "NBFM", "WBFM", "OOK")  # a row from their pauses or long pulses is a carrier
TONE_LAG = 4  # samples, over which noise and modulation lose their correlation and a tone does not
MIN_MODULATED = 0.3  # of the share of power outside a tone, against the signal's liveliest row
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
        names = [name for name in dict.fromkeys(self.card.classes.values()) if name != NO_FAMILY]
        self._families = {name: index for index, name in enumerate(names)}
        members = np.array(list(self.card.classes.values()))[:, None] == names
        self._members = torch.from_numpy(members).to(group.device)

    def draw(self, part: str, count: int, rng: np.random.Generator) -> list[Example]:
        return draw_examples(
            self._bank if part == "training" else self._held_out,
            list(self.card.classes),
            count,
            rng,
            raw_share=RAW_SHARE if self._by_window else 0.0,
            detected_share=self.recipe.detected,
            outlier_share=OUTLIER_SHARE if part == "training" else HELD_OUT_OUTLIER_SHARE,
        )

    def row_len(self, example: Example, rng: np.random.Generator) -> int:
        if self._by_window:
            return int(self.card.config["window_len"])
        crop = max(pick(rng, CROPS), SIGNAL_LENGTHS[bisect_left(SIGNAL_LENGTHS, example.min_len)])
        fitting = bisect_right(SIGNAL_LENGTHS, min(len(example.samples), crop))
        return SIGNAL_LENGTHS[max(fitting - 1, 0)]

    def rows(self, length: int, examples: Sequence[Example], rng: np.random.Generator) -> Samples:
        """Cut at new places, with a new phase, and mirrored in frequency half of the time."""
        count = WINDOWS_PER_SIGNAL if self._by_window else 1
        rows = unit_power(np.stack([_fresh_rows(one, length, count, rng) for one in examples]))
        rows *= np.exp(2j * np.pi * rng.random((len(rows), count, 1))).astype(np.complex64)
        rows.imag *= rng.choice(np.array([-1, 1], np.float32), (len(rows), 1, 1))
        return rows

    def batch(self, step: Step, rng: np.random.Generator) -> Batch:
        families = [self._families.get(one.family or FAMILIES[one.label], -1) for one in step[1]]
        return super().batch(step, rng)._replace(families=self.group.tensor(np.array(families)))

    def loss(self, network: nn.Module, batch: Batch) -> Tensor:
        assert batch.families is not None
        targets = batch.labels, batch.families, self._members
        if not isinstance(network, MSTFFNet):
            return losses.class_and_family(network(batch.iq[:, 0])[0], *targets)
        signals, rows = batch.iq.shape[:2]
        features = network.features(batch.iq.flatten(0, 1))
        labels, snr_db = (target.repeat_interleave(rows) for target in (batch.labels, batch.snr_db))
        terms = losses.mstffnet_terms(network, features, labels, snr_db, smoothing=0.01)
        pooled = POOLED_SCALE * features.logits.unflatten(0, (signals, rows)).mean(1)
        return POOLED_WEIGHT * losses.class_and_family(pooled, *targets) + self._weighted(terms)


def _fresh_rows(example: Example, length: int, count: int, rng: np.random.Generator) -> Samples:
    """`count` rows from anywhere but the signal's silences. A lone one is from no pause either."""
    samples = example.samples
    if len(samples) <= length:
        return np.resize(samples, length)[None].repeat(count, 0)
    # Rows overlap by half or more, so that those of a short signal are not all from its start.
    hop = max(min(length // 2, (len(samples) - length) // 2), 1)
    samples = samples[rng.integers(hop) :]
    shape = (len(samples) - length) // hop + 1, length
    rows = as_strided(samples, shape, (hop * samples.strides[0], samples.strides[0]))
    parts = rows.view(np.float32)
    power = np.einsum("rs,rs->r", parts, parts)
    usable = power >= MIN_LOUDNESS * np.sort(power)[-1 - len(power) // 10]
    if count == 1 and example.label in PAUSING:
        tone = np.abs(np.einsum("rs,rs->r", rows[:, TONE_LAG:], rows[:, :-TONE_LAG].conj()))
        modulated = (1 - tone / (power + 1e-30) * length / (length - TONE_LAG)).clip(0) * usable
        usable &= modulated >= MIN_MODULATED * modulated.max()
    chosen = rng.permutation(np.flatnonzero(usable))
    return rows[chosen.take(np.arange(count), mode="wrap")]

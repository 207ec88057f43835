"""What each network learns from a set of examples: its batches and its loss."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from mstff.dsp.arrays import Samples
from mstff.dsp.windows import as_planes, loud_windows
from mstff.models.batok.network import BATok
from mstff.models.file import Card
from mstff.models.mstffnet.network import MSTFFNet
from mstff.train import losses
from mstff.train.examples import Example

WINDOWS_PER_SIGNAL = 8
SIGNAL_LENGTHS = (128, 256, 384, 512, 768, 1024, 1536, 2048, 3072, 4096)
AIR_WEIGHTS = {**losses.PAPER_WEIGHTS, "cross_modal": 0.02, "supervised": 0.02, "snr": 0.2}


class Batch(NamedTuple):
    iq: Tensor  # (signals, rows, 2, length)
    labels: Tensor
    snr_db: Tensor


class Task:
    def __init__(self, card: Card, device: torch.device) -> None:
        self._card, self._device = card, device
        self._index = {label: index for index, label in enumerate(card.classes)}
        families = np.array(list(card.classes.values()))
        self._kin = torch.from_numpy(families[:, None] == families).to(device)

    def plan(
        self, examples: Sequence[Example], size: int, rng: np.random.Generator
    ) -> list[tuple[int, list[Example]]]:
        """One pass over the examples, as shuffled batches, each with the length of its rows."""
        by_length = defaultdict(list)
        for index in rng.permutation(len(examples)):
            by_length[self._row_len(examples[index], rng)].append(examples[index])
        batches = [
            (length, [group[k] for k in part])
            for length, group in by_length.items()
            for part in np.array_split(np.arange(len(group)), max(round(len(group) / size), 1))
            if len(part) > 1
        ]
        return [batches[k] for k in rng.permutation(len(batches))]

    def _row_len(self, example: Example, rng: np.random.Generator) -> int:
        if self._card.network == "mstffnet":
            return int(self._card.config["window_len"])
        # Short rows teach more for their cost, so most long signals are cropped.
        most = min(len(example.samples), rng.choice([1024, 2048, 4096], p=[0.45, 0.35, 0.2]))
        return max(n for n in SIGNAL_LENGTHS if n <= max(most, SIGNAL_LENGTHS[0]))

    def batch(self, length: int, examples: Sequence[Example], rng: np.random.Generator) -> Batch:
        count = WINDOWS_PER_SIGNAL if self._card.network == "mstffnet" else 1
        rows = np.stack([_fresh_rows(example.samples, length, count, rng) for example in examples])
        labels = [self._index[example.label] for example in examples]
        snr_db = np.array([example.snr_db for example in examples], np.float32)
        arrays = as_planes(rows), labels, snr_db
        return Batch(*(torch.as_tensor(array, device=self._device) for array in arrays))

    def loss(self, network: MSTFFNet | BATok, batch: Batch) -> Tensor:
        signals, rows = batch.iq.shape[:2]
        if isinstance(network, BATok):
            return losses.class_and_family(network(batch.iq[:, 0])[0], batch.labels, self._kin)
        features = network.features(batch.iq.flatten(0, 1))
        labels, snr_db = (target.repeat_interleave(rows) for target in (batch.labels, batch.snr_db))
        terms = losses.mstffnet_terms(network, features, labels, snr_db, smoothing=0.01)
        # Verdicts come from the mean of many windows' logits, so that mean is trained too.
        pooled = 1.5 * features.logits.unflatten(0, (signals, rows)).mean(1)
        total = 0.5 * losses.class_and_family(pooled, batch.labels, self._kin)
        return total + sum(AIR_WEIGHTS[name] * term for name, term in terms.items())


def _fresh_rows(samples: Samples, length: int, count: int, rng: np.random.Generator) -> Samples:
    """Rows cut at new places, with a new phase, and mirrored in frequency half of the time."""
    rows = loud_windows(samples[rng.integers(min(max(len(samples) - length, 1), length)) :], length)
    rows = rows[np.resize(rng.permutation(len(rows)), count)]
    rows *= np.exp(2j * np.pi * rng.random((count, 1))).astype(np.complex64)
    return rows.conj() if rng.random() < 0.5 else rows

"""Run a network over a data set."""

from typing import NamedTuple

import numpy as np
import torch

from mstff.classes import spelling
from mstff.dsp.types import Integers, Reals
from mstff.dsp.windows import as_planes, unit_power
from mstff.errors import InputError
from mstff.formats.datasets import Dataset
from mstff.models.batok.network import BATok
from mstff.models.file import Card
from mstff.models.mstffnet.network import MSTFFNet

BATCH_WORK = 1 << 33  # samples times parameters, so that activations stay in the cache


class Outputs(NamedTuple):
    """The truth and the network's results, with a row for each window."""

    classes: list[str]  # the model's
    labels: Integers  # places in `classes`
    snr_db: Reals
    answers: Integers
    features: Reals
    snr_probabilities: Reals  # no columns for BATok


@torch.no_grad()
def collect(
    network: MSTFFNet | BATok, card: Card, dataset: Dataset, rows: Integers, device: torch.device
) -> Outputs:
    """Run `network`, which `card` describes, on these rows of a data set, of its own classes."""
    known = {spelling(label): place for place, label in enumerate(card.classes)}
    if (length := card.config.get("window_len", dataset.window_len)) != dataset.window_len:
        raise InputError(
            f"the model reads {length} samples, not {dataset.window_len}: train one with --data"
        )
    parts, work = [], len(rows) * length * sum(p.numel() for p in network.parameters())
    for batch in np.array_split(rows, min(work // BATCH_WORK + 1, len(rows))):
        iq = torch.as_tensor(as_planes(unit_power(dataset.take(batch))), device=device)
        if isinstance(network, MSTFFNet):
            logits, snr_logits, features, *_ = network.features(iq)
        else:
            logits, tokens = network(iq)
            snr_logits, features = logits[:, :0], tokens.mean(1)
        parts.append((logits.argmax(1), features, snr_logits.softmax(1)))
    labels = np.array([known.get(spelling(name), -1) for name in dataset.classes])
    columns = (torch.cat(column).cpu().numpy() for column in zip(*parts, strict=True))
    return Outputs(list(card.classes), labels[dataset.labels[rows]], dataset.snr_db[rows], *columns)

"""Training objectives."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from mstff.models.mstffnet.network import Features, MSTFFNet

PAPER_WEIGHTS = {
    "class": 1.0,
    "auxiliary": 0.3,
    "cross_modal": 0.1,
    "supervised": 0.05,
    "snr": 0.05,
}
"""Eq. 20."""
TEMPERATURE = 0.07
UNIFORM_WEIGHT = 0.3  # lower than a true family's, since most outliers do lean to one


def classification(logits: Tensor, labels: Tensor, smoothing: float = 0.1) -> Tensor:
    """Smoothed cross-entropy and focal loss, 7 to 3."""
    nll = F.cross_entropy(logits, labels, reduction="none")
    focal = 0.25 * (1 - (-nll).exp()) ** 2 * nll
    return 0.7 * F.cross_entropy(logits, labels, label_smoothing=smoothing) + 0.3 * focal.mean()


def info_nce(one: Tensor, other: Tensor) -> Tensor:
    """Row k of each batch of unit vectors should pick out row k of the other."""
    similarity = one @ other.T / TEMPERATURE
    rows = torch.arange(len(one), device=one.device)
    return (F.cross_entropy(similarity, rows) + F.cross_entropy(similarity.T, rows)) / 2


def supervised_contrastive(vectors: Tensor, labels: Tensor) -> Tensor:
    """Each unit vector should pick out the others of its class."""
    itself = torch.eye(len(labels), dtype=torch.bool, device=labels.device)
    log_p = (vectors @ vectors.T / TEMPERATURE).masked_fill(itself, -1e4).log_softmax(1)
    alike = (labels[:, None] == labels) & ~itself
    partners = alike.sum(1)
    each = (log_p * alike).sum(1) / partners.clamp(min=1)
    return -each.sum() / (partners > 0).sum().clamp(min=1)


def mstffnet_terms(
    network: MSTFFNet, features: Features, labels: Tensor, snr_db: Tensor, smoothing: float = 0.1
) -> dict[str, Tensor]:
    """The paper's five terms, unweighted. The true SNR is a target here, and never an input."""
    iq = F.normalize(network.iq_projection(features.iq), dim=-1)
    stft = F.normalize(network.stft_projection(features.stft), dim=-1)
    return {
        "class": classification(features.logits, labels, smoothing),
        "auxiliary": classification(network.auxiliary(features.fused), labels, smoothing),
        "cross_modal": info_nce(iq, stft),
        "supervised": torch.stack([supervised_contrastive(x, labels) for x in (iq, stft)]).mean(),
        "snr": F.cross_entropy(features.snr_logits, network.snr_bins(snr_db)),
    }


def class_and_family(logits: Tensor, labels: Tensor, families: Tensor, members: Tensor) -> Tensor:
    """Cross-entropy of the class, plus that of the family given that the class is a known one.

    `members[c, f]` says that class c is of family f, and `unknown` is of none. So an outlier can
    be taught both `unknown` and its family. One whose family is -1 is taught that all families
    are equally likely (outlier exposure: Hendrycks et al., 2019).
    """
    logits = logits.float()
    log_p = logits[:, :, None].masked_fill(~members, -1e4).logsumexp(1).log_softmax(-1)
    own = -log_p.gather(1, families.clamp(min=0)[:, None])[:, 0]
    from_uniform = -log_p.mean(1) - math.log(members.shape[1])
    family = torch.where(families >= 0, own, UNIFORM_WEIGHT * from_uniform).mean()
    return F.cross_entropy(logits, labels, label_smoothing=0.01) + family

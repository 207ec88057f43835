"""Training objectives."""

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


def class_and_family(logits: Tensor, labels: Tensor, kin: Tensor) -> Tensor:
    """Cross-entropy of the class, plus that of its family. `kin[a, b]`: a and b share a family."""
    log_p = logits.float().log_softmax(-1)
    family = -log_p.masked_fill(~kin[labels], -1e4).logsumexp(-1).mean()
    return F.cross_entropy(log_p, labels, label_smoothing=0.01) + family

"""The measures of MSTFFNet's paper: accuracy, and its Tables 4 to 6 on the SNR branch."""

from typing import Any

import numpy as np
import torch
from sklearn import calibration, metrics

from mstff.dsp.types import Flags, Integers, Reals
from mstff.evaluation.report.outputs import Outputs
from mstff.evaluation.scores import calibration_error, share
from mstff.formats.datasets import Dataset
from mstff.models.mstffnet.network import MSTFFNet

SHOWN_DB = (-6, 0, 6)  # the paper's confusion matrices and t-SNE


def shown_snrs(snr_db: Reals) -> list[float]:
    """The SNRs of a data set, in dB, that are nearest to those that the paper plots."""
    present = np.unique(snr_db)
    return sorted({float(present[np.abs(present - db).argmin()]) for db in SHOWN_DB})


def accuracy(outputs: Outputs) -> dict[str, Any]:
    """Shares of right answers, overall, by SNR and by class; and confusion matrices, as counts."""
    classes, labels, snr_db, answers, *_ = outputs
    right, levels = answers == labels, np.unique(snr_db)

    def by_snr(chosen: Flags) -> list[float | None]:
        return [share(right[chosen & (snr_db == db)]) for db in levels]

    def confusion(chosen: Flags) -> list[list[int]]:
        places = range(len(classes))
        return metrics.confusion_matrix(labels[chosen], answers[chosen], labels=places).tolist()

    every = np.ones_like(right)
    subsets = {f"{db:g} dB": snr_db == db for db in shown_snrs(snr_db)} | {"all": every}
    return {
        "windows": len(right),
        "overall": share(right),
        "standard_error": float(right.std() / len(right) ** 0.5),
        "up_to_0_db": share(right[snr_db <= 0]),
        "from_0_db": share(right[snr_db >= 0]),
        "macro_f1": float(metrics.f1_score(labels, answers, average="macro")),
        "classes": classes,
        "snr_db": levels.tolist(),
        "by_snr": by_snr(every),
        "by_class_and_snr": {classes[k]: by_snr(labels == k) for k in np.unique(labels)},
        "confusion": {name: confusion(chosen) for name, chosen in subsets.items()},
    }


@torch.no_grad()
def snr_branch(network: MSTFFNet, outputs: Outputs, dataset: Dataset) -> dict[str, Any]:
    """The paper's Tables 4 to 6. Only these diagnostics hand the true bin to the classifier."""
    soft, device, rng = (
        outputs.snr_probabilities,
        network.snr_edges_db.device,
        np.random.default_rng(0),
    )

    def tensor(values: Reals) -> torch.Tensor:
        return torch.as_tensor(values, dtype=torch.float32, device=device)

    bins, all_bins = (network.snr_bins(tensor(x.snr_db)).cpu().numpy() for x in (outputs, dataset))
    one_hot = np.eye(soft.shape[1])
    prior = np.bincount(all_bins, minlength=len(one_hot)) / len(all_bins)
    conditions = {
        "oracle_bin": one_hot[bins],
        "predicted_soft": soft,
        "predicted_hard": one_hot[soft.argmax(1)],
        "shuffled_soft": rng.permutation(soft),
        "random_prior": rng.choice(one_hot, len(soft), p=prior),
        "prior_mean": np.tile(prior, (len(soft), 1)),
        "zero_hint": np.zeros_like(soft),
    }
    fused = tensor(outputs.features)
    right = {
        name: network.conditioned(fused, tensor(given)).argmax(1).cpu().numpy() == outputs.labels
        for name, given in conditions.items()
    }
    errors = np.minimum(np.abs(soft.argmax(1) - bins), 3)
    return {
        "snr_estimator": estimator(soft, bins),
        "interventions": {name: share(flags) for name, flags in right.items()},
        "error_propagation": {
            name: {
                "share": share(errors == size),
                **{
                    key: share(right[f"predicted_{key}"][errors == size])
                    for key in ("soft", "hard")
                },
            }
            for size, name in enumerate(["0", "1", "2", "3 or more"])
        },
    }


def estimator(probabilities: Reals, bins: Integers) -> dict[str, Any]:
    """Scores of the SNR estimator, from its probabilities (windows, bins) and the true bins."""
    guesses, confidence = probabilities.argmax(1), probabilities.max(1).clip(0, 1)
    truth, right = np.eye(probabilities.shape[1])[bins], guesses == bins
    hits, claims = calibration.calibration_curve(right, confidence, pos_label=True, n_bins=15)
    return {
        "top_1": share(right),
        "macro_f1": float(metrics.f1_score(bins, guesses, average="macro")),
        "within_one_bin": share(np.abs(guesses - bins) <= 1),
        "mae_bins": float(np.abs(guesses - bins).mean()),
        "nll": float(-np.log((probabilities * truth).sum(1) + 1e-12).mean()),
        "brier": float(((probabilities - truth) ** 2).sum(1).mean()),
        "ece_15": calibration_error(confidence, right),
        "reliability": {"confidence": claims.tolist(), "accuracy": hits.tolist()},
        "confusion": metrics.confusion_matrix(bins, guesses, labels=range(truth.shape[1])).tolist(),
    }

"""Every ablation of both papers, on the `fast` presets, at one small budget.

Each finished arm is kept in the folder, so the same command resumes, or prints the tables again.
"""

import argparse
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np
import scipy.stats
import torch
from mcldnn import MCLDNN
from timing import table

from mstff.dsp.windows import as_planes, loud_windows
from mstff.flowgraphs.radioml import make_radioml
from mstff.formats import bank, datasets
from mstff.models import networks
from mstff.train import losses
from mstff.train.air_task import AirTask
from mstff.train.dataset_task import DatasetTask
from mstff.train.loop import fit
from mstff.train.process_group import ProcessGroup
from mstff.train.recipe import Recipe

SEEDS = (0, 1, 2)
SNR_ARMS = {
    "Concatenated (the paper's)": {},
    "No condition": {"settings": {"injection": "none"}, "loss_weights": {"snr": 0}},
    "Gated": {"settings": {"injection": "gate"}},
    "DIAGNOSTIC, fed the true bin": {},
}
MSTFFNET_ARMS = {
    "I/Q only": {"settings": {"inputs": "iq"}},
    "STFT only": {"settings": {"inputs": "stft"}},
    "STFT mean path only": {"settings": {"stft_paths": "mean"}},
    "STFT band path only": {"settings": {"stft_paths": "band"}},
    **{
        f"No {name.replace('_', '-')} loss": {"loss_weights": {name: 0}}
        for name in ("auxiliary", "cross_modal", "supervised", "snr")
    },
    "MCLDNN": {},
}
BATOK_ARMS = {
    "I and Q only": {"channels": ("iq",)},
    "The paper's five channels": {"channels": ("iq", "amplitude", "power", "phase_step")},
    "One branch": {"kernels": (5,), "strides": (2,)},
    "Two branches": {"kernels": (5, 15), "strides": (2, 8)},
    "No energy bias": {"energy_bias": False},
    "No relevance bias": {"relevance_bias": False},
    "Fixed budget": {"budget": "fixed"},
    "Linear budget": {"budget": "linear", "capacity": 32},
}
LENGTHS = (128, 512, 1024, 4096, 8192)


class TrueBin(DatasetTask):
    """Lets the label reach the classifier, which the product never does."""

    def loss(self, network, batch):
        features = network.features(batch.iq[:, 0])
        told = features._replace(logits=self.told(network, features, batch))
        return self._weighted(losses.mstffnet_terms(network, told, batch.labels, batch.snr_db))

    @staticmethod
    def told(network, features, batch):
        bins = torch.eye(8, device=batch.iq.device)[network.snr_bins(batch.snr_db)]
        return network.conditioned(features.fused, bins)


class Study:
    def __init__(self, args):
        self.folder, self.scale, self.bank_path = args.folder, args.scale, args.bank
        self.group = ProcessGroup(networks.device_named("auto"))
        self.dataset, self.signals = cache(self._dataset), cache(self._signals)

    def _dataset(self, profile):
        if not (path := self.folder / f"{profile}.pkl").exists():
            make_radioml(path, profile, 500, seed=2)
        return datasets.load(path)

    def _signals(self):
        """One task's training and test signals serve every BATok arm."""
        recipe = Recipe("batok", "fast", 1, 6000, 2 * self.scale, 48, 3e-3, 0)
        source, rng = bank.load(self.bank_path), np.random.default_rng(0)
        task = AirTask(recipe, self.group, source)
        return recipe, source, task.draw("training", 6000, rng), task.draw("test", 2000, rng)

    def kept(self, name, job):
        """Whether each test example was right, in one row or in several."""
        if not (path := self.folder / f"{name.replace('/', '')}.npy").exists():
            np.save(path, job(path.with_suffix(".checkpoint")))
            path.with_suffix(".checkpoint").unlink()
        return np.load(path)

    def windows(self, profile, arm, changes, seed):
        def job(checkpoint):
            recipe = Recipe("mstffnet", "fast", self.scale, 60_000, 1, 128, 4e-3, seed, **changes)
            kind = TrueBin if "DIAGNOSTIC" in arm else DatasetTask
            task = kind(recipe, self.group, self.dataset(profile))
            rng = np.random.default_rng(0)
            torch.manual_seed(seed)
            network = (
                MCLDNN(len(task.card.classes)) if arm == "MCLDNN" else networks.build(task.card)
            )
            fit(network, task, task.draw("validation", 256, rng), checkpoint)
            task.recipe, right = replace(recipe, augment=False), []
            for step in task.plan(task.draw("test", 20_000, rng), rng):
                batch = task.batch(step, rng)
                with torch.no_grad():
                    if kind is TrueBin:
                        logits = task.told(network, network.features(batch.iq[:, 0]), batch)
                    else:
                        logits = network(batch.iq[:, 0])[0]
                right += (logits.argmax(1) == batch.labels).tolist()
            return right

        return self.kept(f"{profile} {arm} {seed}", job)

    def batok(self, arm, settings, seed):
        def job(checkpoint):
            recipe, source, training, test = self.signals()
            task = AirTask(replace(recipe, settings=settings, seed=seed), self.group, source)
            task.draw = lambda *_: training
            torch.manual_seed(seed)
            fit(network := networks.build(task.card), task, test[:64], checkpoint)
            names = np.array(list(task.card.classes))

            @torch.no_grad()
            def right(examples, length):
                # A shorter signal is repeated, so that one batch holds them all.
                rows = np.stack([loud_windows(one.samples, length, 1)[0] for one in examples])
                iq = torch.as_tensor(as_planes(rows), device=self.group.device)
                answers = torch.cat([network(part)[0].argmax(1) for part in iq.split(16)])
                return names[answers.cpu()] == [one.label for one in examples]

            long = [one for one in test if len(one.samples) >= LENGTHS[-1]]
            if not settings:
                by_length = [right(long, length) for length in LENGTHS]
                np.save(self.folder / f"lengths {seed}.npy", by_length)
            return right(test, 2048)

        return self.kept(f"batok {arm} {seed}", job)


def compare(title, arms):
    """The first arm is the base. Intervals are of 95%, and count both seeds and test examples."""
    base = np.array(next(iter(arms.values())), float)
    repeated = [np.mean(runs, axis=1).var(ddof=1) for runs in arms.values() if len(runs) > 1]
    seed_variance = np.mean(repeated)
    t = scipy.stats.t.ppf(0.975, 2 * len(repeated))
    row = table(title, "Seeds", "Accuracy, %", "Change, points", "Resolved")
    for place, (name, runs) in enumerate(arms.items()):
        change = np.mean(runs, axis=0) - base.mean(axis=0)
        seeds = t**2 * seed_variance * (1 / len(runs) + 1 / len(base))
        reach = (seeds + 1.96**2 * change.var() / len(change)) ** 0.5
        verdict = "yes" if abs(change.mean()) > reach else "no"
        cells = (f"{100 * change.mean():+.1f} ± {100 * reach:.1f}", verdict) if place else ("", "")
        row(name, len(runs), f"{100 * np.mean(runs):.1f}", *cells)


def mstffnet(study):
    for profile in ("correct", "2016.10b"):
        run = partial(study.windows, profile)
        arms = {
            arm: [run(arm, changes, seed) for seed in SEEDS] for arm, changes in SNR_ARMS.items()
        }
        if profile == "2016.10b":
            arms |= {arm: [run(arm, changes, 0)] for arm, changes in MSTFFNET_ARMS.items()}
        compare(f"MSTFFNet, `{profile}` data", arms)


def batok(study):
    arms = {"Whole": [study.batok("Whole", {}, seed) for seed in SEEDS]}
    compare("BATok", arms | {arm: [study.batok(arm, one, 0)] for arm, one in BATOK_ARMS.items()})
    right = np.mean([np.load(study.folder / f"lengths {seed}.npy") for seed in SEEDS], axis=0)
    row = table("BATok, samples", *(f"{length:,}" for length in LENGTHS))
    reaches = 196 * right.std(axis=1) / right.shape[1] ** 0.5
    row(
        "Accuracy, %",
        *(f"{100 * r.mean():.0f} ± {e:.0f}" for r, e in zip(right, reaches, strict=True)),
    )


def main():
    jobs = {job.__name__: job for job in (mstffnet, batok)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("network", choices=jobs)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--bank", type=Path, default=bank.SHIPPED)
    parser.add_argument("--scale", type=int, default=2, help="multiplies every arm's budget")
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    torch.set_num_threads(1)
    jobs[args.network](Study(args))


if __name__ == "__main__":
    main()

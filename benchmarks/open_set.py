"""How often a model says `unknown` to modulations that it never saw, and what that costs.

The cost is the share of right answers that are withheld: of the signals of known classes whose
likeliest class, or family, is the right one, those for which the model says `unknown` instead.
"""

import argparse
from pathlib import Path

import numpy as np
from timing import table

from mstff.classes import FAMILIES, MODULATIONS, UNKNOWN
from mstff.classification.classifier import SignalClassifier
from mstff.classification.decision import decide
from mstff.models.file import Calibration
from mstff.simulation.bank import make_bank
from mstff.simulation.examples import draw_examples
from mstff.simulation.unseen import unseen_bank

MIN_SNR_DB = 10
ALWAYS_ANSWER = Calibration(class_threshold=0, family_threshold=0)


def clear(bank, count, rng):
    return [e for e in draw_examples(bank, bank.labels, count, rng) if e.band_snr_db >= MIN_SNR_DB]


def column(model, unseen, known):
    classifier = SignalClassifier(model)
    said = [classifier(one.samples) for one in unseen]
    kinds = np.array([one.label for one in unseen])
    no_class = np.array([one.label == UNKNOWN for one in said])
    cells = {
        "Unseen: label `unknown`": no_class.mean(),
        "Unseen: family `UNKNOWN` too": np.mean([one.family == FAMILIES[UNKNOWN] for one in said]),
    }
    rows = np.concatenate([classifier.probabilities(one.samples) for one in known])
    forced = decide(rows, classifier.classes, ALWAYS_ANSWER)
    trials = list(zip(known, forced, (classifier(one.samples) for one in known), strict=True))
    cells["Known: right classes withheld"] = np.mean(
        [v.label == UNKNOWN for e, best, v in trials if best.label == e.label]
    )
    cells["Known: right families withheld"] = np.mean(
        [
            v.family == FAMILIES[UNKNOWN]
            for e, best, v in trials
            if best.family == MODULATIONS[e.label]
        ]
    )
    return cells | {f"`{kind}`": no_class[kinds == kind].mean() for kind in sorted(set(kinds))}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", default=["air", "air-batok"])
    parser.add_argument("--signals", type=int, default=1500, help="of each sort, at any SNR")
    parser.add_argument("--seed", type=int, default=100)
    args = parser.parse_args()
    rng = np.random.default_rng(args.seed)
    unseen = clear(unseen_bank(30, 16384, args.seed), args.signals, rng)
    known = clear(make_bank(40, 16384, args.seed), args.signals, rng)
    columns = [column(model, unseen, known) for model in args.models]
    title = f"{len(unseen):,} unseen and {len(known):,} known signals"
    row = table(title, *(Path(model).stem for model in args.models))
    for name in columns[0]:
        row(name, *(f"{one[name]:.1%}" for one in columns))


if __name__ == "__main__":
    main()

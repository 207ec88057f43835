"""Accuracy, calibration and `unknown` on fresh signals, through every receiver fault.

The waveforms come from a new bank, which no model has seen. A class that a model was trained
without (`mstff train --without`) is counted apart.
"""

import argparse
from pathlib import Path

import numpy as np
from timing import noise, table

from mstff.classes import FAMILIES, NOISE, UNKNOWN
from mstff.classification.classifier import SignalClassifier
from mstff.evaluation.scores import summarise
from mstff.inference.scanner import Scanner
from mstff.simulation.bank import make_bank
from mstff.simulation.examples import draw_examples


def scores(examples, classifier):
    return summarise([one.label for one in examples], [classifier(one.samples) for one in examples])


def doubts(examples, classifier):
    place = list(classifier.classes).index(UNKNOWN)
    return np.array([classifier.probabilities(one.samples)[0, place] for one in examples])


def records_in_a_minute_of_noise(classifier, rng):
    scanner = Scanner(2.4e6, model=classifier)
    return sum(len(scanner.push(noise(rng, 2_400_000))) for _ in range(60)) + len(scanner.flush())


def figures(classifier, examples, rng):
    known = [one for one in examples if one.label in classifier.classes]
    groups = {
        "10 dB and up": [one for one in known if one.band_snr_db >= 10],
        "Under 10 dB": [one for one in known if one.band_snr_db < 10 and one.label != NOISE],
        "Left out, 10 dB and up": [
            one for one in examples if one.label not in classifier.classes and one.band_snr_db >= 10
        ],
    }
    results = {name: scores(group, classifier) for name, group in groups.items() if group}
    column = {
        f"{name}: {key.replace('_', ' ')}": f"{result[key]:.1%}"
        for name, result in results.items()
        for key in ("class_right", "family_right", "class_unknown", "family_unknown")
    }
    if left_out := groups["Left out, 10 dB and up"]:
        bar = np.quantile(doubts(groups["10 dB and up"], classifier), 0.9)
        caught = np.mean(doubts(left_out, classifier) > bar)
        column["Left out: more doubted than 90% of the rest"] = f"{caught:.1%}"
        del column["Left out, 10 dB and up: class right"]  # never, by design
        return {name: cell for name, cell in column.items() if not name.startswith("Under")}
    overall = scores(known, classifier)
    recall = results["10 dB and up"]["family_recall"] | {"NOISE": overall["family_recall"]["NOISE"]}
    column |= {f"Recall of {family}": f"{share:.1%}" for family, share in recall.items()}
    column["Calibration error"] = f"{overall['calibration_error']:.3f}"
    column["Records in a minute of noise"] = records_in_a_minute_of_noise(classifier, rng)
    return column


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", default=["air", "air-batok", "air-batok+air"])
    parser.add_argument("--signals", type=int, default=8000)
    parser.add_argument("--seed", type=int, default=100)
    args = parser.parse_args()
    rng = np.random.default_rng(args.seed)
    labels = [label for label in FAMILIES if label != UNKNOWN]
    examples = draw_examples(make_bank(100, 16384, args.seed), labels, args.signals, rng)
    columns = [figures(SignalClassifier(model), examples, rng) for model in args.models]
    row = table(f"{args.signals:,} signals", *(Path(model).stem for model in args.models))
    for name in dict.fromkeys(name for column in columns for name in column):
        row(name, *(column.get(name, "") for column in columns))


if __name__ == "__main__":
    main()

"""Accuracy and calibration on fresh signals, through every impairment.

The waveforms come from a new bank, which no model has seen.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
from timing import noise, table

from mstff.classes import FAMILIES, NOISE, UNKNOWN
from mstff.classification.classifier import SignalClassifier
from mstff.dsp.windows import loud_windows
from mstff.evaluation.scores import summarise
from mstff.inference.scanner import Scanner
from mstff.simulation.bank import make_bank
from mstff.simulation.examples import draw_examples

SHORT_LOOKS = (256, 1024)  # samples, as a crowded band allows


def scores(examples, classifier):
    return summarise([one.label for one in examples], [classifier(one.samples) for one in examples])


def records_in_a_minute_of_noise(classifier, rng):
    scanner = Scanner(2.4e6, model=classifier)
    return sum(len(scanner.push(noise(rng, 2_400_000))) for _ in range(60)) + len(scanner.flush())


def figures(classifier, examples, rng):
    groups = {
        "10 dB and up": [one for one in examples if one.band_snr_db >= 10],
        "Under 10 dB": [one for one in examples if one.band_snr_db < 10 and one.label != NOISE],
    }
    results = {name: scores(group, classifier) for name, group in groups.items()}
    column = {
        f"{name}: {key.replace('_', ' ')}": f"{result[key]:.1%}"
        for name, result in results.items()
        for key in ("class_right", "family_right", "class_unknown", "family_unknown")
    }
    overall = scores(examples, classifier)
    for length in SHORT_LOOKS:
        cut = [
            replace(one, samples=loud_windows(one.samples, min(length, len(one.samples)), 1)[0])
            for one in groups["10 dB and up"]
        ]
        share = scores(cut, classifier)["family_right"]
        column[f"10 dB and up, at most {length:,} samples: family right"] = f"{share:.1%}"
    recall = results["10 dB and up"]["family_recall"] | {"NOISE": overall["family_recall"]["NOISE"]}
    column |= {f"Recall of {family}": f"{share:.1%}" for family, share in recall.items()}
    column["Calibration error"] = f"{overall['calibration_error']:.3f}"
    column["Records in a minute of noise"] = records_in_a_minute_of_noise(classifier, rng)
    return column


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", default=["air", "air-batok"])
    parser.add_argument("--signals", type=int, default=3000)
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

"""Each model's family for the main signal of real captures.

The folder holds a manifest.csv with the columns file, family and sample_rate.
"""

import argparse
import csv
from collections import Counter
from pathlib import Path

from timing import table

from mstff.classification.classifier import SignalClassifier
from mstff.formats.sources import open_source
from mstff.inference.scanner import Scanner
from mstff.inference.stage import play_segments


def main_family(path, rate_hz, carrier, classifier, strongest):
    """The family with the most energy. As spurs abound, carriers count only if asked."""
    segments = open_source(str(path), else_rate_hz=rate_hz)
    scanner = Scanner(segments[0].rate_hz, model=classifier, strongest=strongest)
    energy = Counter({"NOISE": 0})
    for r in (record for batch in play_segments(scanner, segments) for record in batch):
        if r.family != "NOISE" and (carrier or r.family != "CARRIER"):
            energy[r.family] += 10 ** (r.snr_db / 10) * r.bandwidth_hz * r.duration_s
    return energy.most_common(1)[0][0]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--models", nargs="+", default=["air", "air-batok", "air-batok+air"])
    args = parser.parse_args()
    with open(args.folder / "manifest.csv", newline="") as manifest:
        captures = [one for one in csv.DictReader(manifest) if one["family"]]
    row = table("Model", "Command", "Right", "Wrong", "Unknown", "Misses")
    for model in args.models:
        classifier = SignalClassifier(model)
        for name in ("scan", "classify"):
            misses = {}
            for one in captures:
                source = args.folder / one["file"], float(one["sample_rate"] or 1e6)
                carrier = one["family"] == "CARRIER"
                family = main_family(*source, carrier, classifier, name == "classify")
                if family != one["family"]:
                    misses[one["file"]] = family
            unknown = list(misses.values()).count("UNKNOWN")
            listed = ", ".join(f"{file} as {family}" for file, family in misses.items())
            row(model, name, len(captures) - len(misses), len(misses) - unknown, unknown, listed)


if __name__ == "__main__":
    main()

"""Teach five real sensors from one capture each, and count the other captures that they claim.

Each trial takes another five. A capture is claimed if any of its records bears a taught name. A
sensor is recalled if its own capture is named when it is retuned, 3% slow and in added noise.
"""

import argparse
import csv
from pathlib import Path

import numpy as np
from scipy.signal import resample_poly
from timing import noise, table

from mstff.classification.classifier import SIGNAL_MODEL, SignalClassifier
from mstff.formats.sources import open_source
from mstff.inference.burst_extractor import BurstExtractor
from mstff.inference.stage import play_segments
from mstff.models import file
from mstff.teaching.recordings import Reading, gather
from mstff.teaching.teach import teach

SENSORS, NOMINAL_RATE_HZ = 5, 1e6
SNRS_DB = (15, 5)  # of the loudest samples, against the added noise in the whole band


def bursts_of(path, rate_hz):
    segments = open_source(str(path), None, else_rate_hz=rate_hz)
    return [
        one for batch in play_segments(BurstExtractor(segments[0][0]), segments) for one in batch
    ]


def bursts_from_afar(path, rate_hz, snr_db, rng):
    x = (np.fromfile(path, np.uint8) - np.float32(127.5)).view(np.complex64)
    x = resample_poly(x - x.mean(), 103, 100)
    x = x * np.exp(2j * np.pi * rng.uniform(-0.05, 0.05) * np.arange(len(x)))
    x = x + noise(rng, len(x)) * np.quantile(np.abs(x), 0.99) * 10 ** (-snr_db / 20)
    extractor = BurstExtractor(rate_hz)
    return extractor.push(x.astype(np.complex64)) + extractor.flush()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="captures and their manifest.csv")
    parser.add_argument("--sensors", default="*rtl433*.cu8", help="a pattern of their files")
    parser.add_argument("--model", default=SIGNAL_MODEL)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    rng, base = np.random.default_rng(args.seed), file.load(args.model)
    with open(args.folder / "manifest.csv", newline="") as manifest:
        rows = list(csv.DictReader(manifest))
    rates_hz = {args.folder / r["file"]: float(r["sample_rate"] or NOMINAL_RATE_HZ) for r in rows}
    bursts = {path: bursts_of(path, rate_hz) for path, rate_hz in rates_hz.items()}
    sensors = sorted(args.folder.glob(args.sensors))
    recalled = [f"Recalled at {snr_db} dB" for snr_db in SNRS_DB]
    row = table("Trial", "Other captures claimed", *recalled, "Claims")
    for trial, places in enumerate(
        rng.permutation(len(sensors) // SENSORS * SENSORS).reshape(-1, SENSORS)
    ):
        chosen, shipped = [sensors[k] for k in places], SignalClassifier(base)
        given = [
            gather([one], Reading(None, rates_hz[one]), shipped, one.stem)[0] for one in chosen
        ]
        taught = SignalClassifier(teach(base, given))

        def names(found, taught=taught):
            labels = {taught(one.samples, one.rate_hz).label for one in found}
            return sorted(labels - set(taught.classes))

        claims = {path: names(found) for path, found in bursts.items() if path not in chosen}
        claimed = [f"{path.stem} as {said[0]}" for path, said in claims.items() if said]
        recalls = [
            sum(
                names(bursts_from_afar(one, rates_hz[one], db, rng)) == [one.stem] for one in chosen
            )
            for db in SNRS_DB
        ]
        counts = f"{len(claimed)} of {len(claims)}", *(f"{n} of {SENSORS}" for n in recalls)
        row(trial + 1, *counts, ", ".join(claimed))


if __name__ == "__main__":
    main()

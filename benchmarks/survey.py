"""The time and memory that `mstff survey` takes on a log of 300 sensors, and what it finds.

Usage: ./run python benchmarks/survey.py [--records 1000000]
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from mstff.formats.outputs.log import Log
from mstff.formats.outputs.stamp import Origin
from mstff.records import Record

SENSORS, BATCH_S = 300, 1000
KINDS = (("OOK", "ASK"), ("2FSK", "FSK"), ("QPSK", "PSK"))


def write_log(path, count):
    """Each sensor has a period of its own, wanders by a tenth of its width, and misses 1 in 10."""
    rng, log, written = np.random.default_rng(0), Log(path, Origin("-", 1.7e9)), 0
    periods_s = rng.uniform(5, 60, SENSORS)
    for batch in range(count):
        spans = (np.ceil((batch + np.arange(2)) * BATCH_S / period) for period in periods_s)
        times = [(n * periods_s[k], k) for k, span in enumerate(spans) for n in np.arange(*span)]
        times = [one for one in sorted(times) if rng.random() < 0.9][: count - written]
        errors = rng.normal(size=(len(times), 2)).tolist()
        log.write(
            [
                Record(
                    *(written + n, True, float(start_s), 0.05),
                    *(430e6 + k * 25e3 + 1e3 * errors[n][0], 10e3 + 500 * errors[n][1], 20.0),
                    *(*KINDS[k % 3], 0.97, -40.0, 4800.0 if n % 5 else None),
                )
                for n, (start_s, k) in enumerate(times)
            ]
        )
        if (written := written + len(times)) == count:
            return periods_s
    raise AssertionError


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=1_000_000)
    count = parser.parse_args().records
    print("| Log | Records | Seconds | CPU seconds | Peak MB | Emitters | Periods within 1% |")
    print("|---" * 7 + "|")
    with tempfile.TemporaryDirectory() as folder:
        for name in ("a.jsonl", "a.csv"):
            periods_s = write_log(path := Path(folder, name), count)
            command = [sys.executable, "-m", "mstff", "survey", path, "--json", "--force"]
            began = time.monotonic()
            run = subprocess.Popen(
                [*command, "--report", f"{folder}/a.html"], stdout=subprocess.PIPE
            )
            found = [json.loads(line)["period_s"] or 0 for line in run.stdout]
            usage, elapsed = os.wait4(run.pid, 0)[2], time.monotonic() - began
            right = sum(abs(a / b - 1) < 0.01 for a, b in zip(found, periods_s, strict=False))
            cost = (
                f"{elapsed:.1f} | {usage.ru_utime + usage.ru_stime:.1f} | {usage.ru_maxrss >> 10}"
            )
            print(f"| {path.suffix} | {count:,} | {cost} | {len(found)} | {right} |")


if __name__ == "__main__":
    main()

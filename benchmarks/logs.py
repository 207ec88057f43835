"""Time the reading of a log of a million records, in each format. Prints CPU seconds."""

import resource
import tempfile
import time
from pathlib import Path

from mstff.formats.logs import read_log
from mstff.formats.outputs.log import Log
from mstff.records import Parameters, Record

BATCH, BATCHES = 1000, 1000
MEASURED = -31.4, 4800.0, Parameters(deviation_hz=1800.0, tones=4), "P25"

with tempfile.TemporaryDirectory() as folder:
    for path in Path(folder, "a.jsonl"), Path(folder, "a.csv"):
        Log(path).write([])
        header = path.read_bytes()
        place = 0.1234, 433_920_123.4, 12_345.6, 23.4
        Log(path).write(
            [Record(k, True, k / 7, *place, "4FSK", "FSK", 0.987, *MEASURED) for k in range(BATCH)]
        )
        rows = path.read_bytes().removeprefix(header)
        with open(path, "ab") as file:
            file.writelines([rows] * (BATCHES - 1))
        start = time.process_time()
        count = sum(1 for _ in read_log(path))
        took_s = time.process_time() - start
        peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(f"{path.suffix:7}{count:,} records, {took_s:.1f} s, {peak_mb:.0f} MB")

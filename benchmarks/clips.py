"""Does rtl_433 decode from our clips of a capture what it decodes from the capture itself?

Usage: ./run python benchmarks/clips.py FOLDER
FOLDER has captures and a manifest.csv with their `file`, `sample_rate` and `center_freq`.
"""

import contextlib
import csv
import io
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from mstff.cli import main

FORMATS = (".cu8", ".cs16", ".cf32")  # that rtl_433 reads
MAX_RATE_HZ = 3.2e6  # an RTL-SDR's


def decoded(paths, *options):
    """The distinct messages, less their times."""
    messages = set()
    for path in paths:
        command = ["rtl_433", "-c", "0", "-F", "json", *options, "-r", path]
        for line in subprocess.run(command, capture_output=True).stdout.splitlines():
            messages.add(json.dumps({**json.loads(line), "time": None}, sort_keys=True))
    return messages


def measure(capture, rate, center):
    """The messages in a capture, those in its clips, and how many clips there were."""
    with tempfile.TemporaryDirectory() as folder:
        # rtl_433 reads settings from names.
        (nameless := Path(folder, f"capture{capture.suffix}")).symlink_to(capture.resolve())
        if not (wanted := decoded([nameless], "-s", rate, "-f", center)):
            return wanted, set(), 0
        options = f"--rate {rate} --freq {center} --clip-format cu8 --clip-rate {rate}".split()
        with contextlib.redirect_stdout(io.StringIO()):
            main(["scan", str(nameless), "--clips", f"{folder}/clips", *options])
        clips = sorted(Path(folder, "clips").iterdir())
        return wanted, decoded(clips), len(clips)


folder, whole, captures, kept, messages = Path(sys.argv[1]), 0, 0, 0, 0
with open(folder / "manifest.csv", newline="") as manifest:
    for row in csv.DictReader(manifest):
        capture, rate = folder / row["file"], row["sample_rate"] or "250000"
        if capture.suffix in FORMATS and float(rate) <= MAX_RATE_HZ:
            wanted, got, clips = measure(capture, rate, row["center_freq"] or "433920000")
            if wanted:
                print(f"{len(wanted & got)} of {len(wanted)}, {clips:3} clips  {capture.name}")
                whole, captures = whole + (wanted <= got), captures + 1
                kept, messages = kept + len(wanted & got), messages + len(wanted)
print(f"Every message in {whole} of {captures} captures; {kept} of {messages} distinct messages")

"""How often is a raw capture refused when its type is stated rightly, and when wrongly?

Usage: ./run python benchmarks/sample_types.py FOLDER
"""

import sys
from collections import Counter
from pathlib import Path

from mstff.errors import InputError
from mstff.formats.sources import open_source

FORMATS = ("cf32", "cs16", "cs8", "cu8")

tried, refused = Counter(), Counter()
for capture in sorted(Path(sys.argv[1]).iterdir()):
    for stated in FORMATS if capture.suffix[1:] in FORMATS else ():
        case = "right" if stated == capture.suffix[1:] else "wrong"
        tried[case] += 1
        try:
            open_source(str(capture), stated, 1e6)
        except InputError:
            refused[case] += 1
for case, count in tried.items():
    print(f"Stated {case}: {refused[case]} of {count} refused")

"""Measure the tables of docs/results.md again: all of them, or those whose command has a word.

Each table stands between `<!-- SCRIPT ARGUMENTS -->` and `<!-- end -->`. One that needs an
environment variable which is not set is left as it is.
"""

import argparse
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent
PAGE = ROOT / "docs/results.md"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*")
    words = parser.parse_args().words
    for call in re.findall(r"<!-- (\w+\.py.*) -->", PAGE.read_text()):
        if words and not any(word in call for word in words):
            continue
        if unset := set(re.findall(r"\$(\w+)", call)) - set(os.environ):
            print(f"Skipping {call}: set {', '.join(unset)}")
            continue
        script, *arguments = map(os.path.expandvars, shlex.split(call))
        command = sys.executable, ROOT / "benchmarks" / script, *arguments
        said = subprocess.check_output(command, cwd=ROOT, text=True)
        print(tables := re.sub(r"(?m)^[^|\n].*\n", "", said).strip())  # GNU Radio logs there too
        before, marker, rest = PAGE.read_text().partition(f"<!-- {call} -->")
        PAGE.write_text(f"{before}{marker}\n\n{tables}\n\n{rest[rest.index('<!-- end -->') :]}")


if __name__ == "__main__":
    main()

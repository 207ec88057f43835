"""Run each `mstff` command and each Python example that the README and the manual show.

They run in an empty folder, on made-up captures, and long jobs get a small budget.
Usage: ./run python .ci/manual.py
"""

import os
import re
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import numpy as np

from mstff.formats import sigmf_files
from mstff.simulation.scenes import Plan, make_scene

ROOT = Path(__file__).resolve().parent.parent
BUDGETS = {
    "mstff train": "--rounds 1 --examples 64 --force",
    "generate radioml": "--windows 5",
    "generate scenes": "--count 2",
}
# The tests have stand-ins for both.
NEEDS_MORE = {"soapy:": "a radio", "mstff grc": "a screen", "mstff view": "a screen"}
PREAMBLE = "import numpy; samples = numpy.fromfile('capture.sigmf-data', 'c8')\n"


def furnish(folder):
    rng, plan = np.random.default_rng(0), Plan(center_hz=433.92e6, length=1 << 18)
    samples, truth = make_scene(plan, rng)
    sigmf_files.write(folder / "capture.sigmf-meta", samples, plan.rate_hz, plan.center_hz, truth)
    with tarfile.open(folder / "capture.sigmf", "w") as archive:
        for name in ("capture.sigmf-meta", "capture.sigmf-data"):
            archive.add(folder / name, f"capture/{name}")
    for name in ("band.cu8", "capture.cu8", "g001_433.92M_250k.cu8"):
        (8 * samples.view(np.float32) + 128).clip(0, 255).astype(np.uint8).tofile(folder / name)
    for name, label in (("door", "OOK"), ("meter", "2FSK")):
        (folder / "captures" / name).mkdir(parents=True)
        for k in range(2):
            lone = make_scene(Plan(length=1 << 17, signals=(1, 1), labels=(label,)), rng)[0]
            sigmf_files.write(folder / f"captures/{name}/{k}.sigmf-meta", lone, 2.4e6, 0.0, [])


def shown(page):
    for language, text in re.findall(r"(?s)```(sh|python)\n(.*?)```", page.read_text()):
        if language == "python":
            yield [sys.executable, "-c", PREAMBLE + text]
        for line in re.findall(r"(?m)^[^#\n]*\./run [^#\n]*mstff [^#\n]*", text):
            line = re.sub(r"^rtl_sdr [^|]*", "cat capture.cu8 ", line).replace(
                "./run", f"{ROOT}/run"
            )
            line += "".join(f" {more}" for words, more in BUDGETS.items() if words in line)
            yield ["sh", "-c", line]


def main():
    failed = 0
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]:
        with tempfile.TemporaryDirectory() as folder:
            furnish(Path(folder))
            for command in shown(page):
                title = f"{page.name}: {command[-1].splitlines()[-1].replace(f'{ROOT}/', './')}"
                if needs := [what for words, what in NEEDS_MORE.items() if words in title]:
                    print(f"skipped, as it needs {needs[0]}  {title}")
                    continue
                environment = {**os.environ, "GLOO_SOCKET_IFNAME": "lo"}
                done = subprocess.run(command, cwd=folder, env=environment, capture_output=True)
                failed += bool(done.returncode)
                print("FAILED" if done.returncode else "works", title, flush=True)
                sys.stderr.buffer.write(done.stderr[-2000:] if done.returncode else b"")
    return failed


if __name__ == "__main__":
    sys.exit(main())

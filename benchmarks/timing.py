"""How the benchmarks time a function, a command and a flowgraph."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np

MSTFF = Path(sys.executable).with_name("mstff")
# A child starts with its parent's peak memory, so a small process in between does the measuring.
WATCHER = """import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stderr=subprocess.DEVNULL)
seconds = time.perf_counter() - start
print(seconds, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024, file=sys.stderr)"""


class Run(NamedTuple):
    seconds: float
    megabytes: float
    lines: list[str]


def best_seconds(job, repeats=3):
    """The least wall time of a few calls."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def command(*arguments, repeats=3):
    """The fastest of a few runs, start-up included, with its peak memory and its output."""
    runs = []
    for _ in range(repeats):
        with tempfile.TemporaryFile("w+") as out:
            call = [sys.executable, "-c", WATCHER, *map(str, arguments)]
            done = subprocess.run(call, stdout=out, stderr=subprocess.PIPE, check=True)
            out.seek(0)
            runs.append(Run(*map(float, done.stderr.split()), out.read().splitlines()))
    return min(runs)


def flowgraph(path, make_chain, repeats=3):
    """Play a cf32 file into fresh blocks. Gives the least time, and the last block's records."""
    from gnuradio import blocks, gr

    import mstff.blocks

    runs = []
    for _ in range(repeats):
        graph, chain, records = gr.top_block(), make_chain(), []
        graph.connect(blocks.file_source(gr.sizeof_gr_complex, str(path)), chain[0])
        for one, following in zip(chain, [*chain[1:], None], strict=True):
            following = following or mstff.blocks.record_sink(records.append)
            if following.input_signature().max_streams():
                graph.connect(one, following)
            else:
                port = "records" if one is chain[-1] else "bursts"
                graph.msg_connect(one, port, following, port)
        runs.append((best_seconds(graph.run, 1), records))
    return min(runs)


def noise(rng, length):
    """Complex, of unit power."""
    return rng.standard_normal(2 * length, np.float32).view(np.complex64) * np.float32(0.5**0.5)


def table(*titles):
    """Start a Markdown table, and give the function that prints a row of it."""

    def row(*cells):
        print("| " + " | ".join(map(str, cells)) + " |", flush=True)

    print()
    row(*titles)
    print("|---" * len(titles) + "|")
    return row

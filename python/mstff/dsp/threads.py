"""Share work that releases the interpreter's lock, as large array operations do, among cores."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
MIN_SHARED_LEN = 1 << 18  # samples; handing over fewer costs more than it saves

T = TypeVar("T")


@cache
def workers(job: str) -> ThreadPoolExecutor:
    """A pool for each kind of job, so that one kind can wait for another."""
    return ThreadPoolExecutor(CORES, f"mstff-{job}")


def in_halves(work: Callable[[T], object], items: Sequence[T], samples: int) -> None:
    """Call `work` on each item: on two cores, if together they hold enough `samples`."""
    remaining = iter(items)

    def drain() -> None:
        for item in remaining:
            work(item)

    if samples < MIN_SHARED_LEN or CORES < 2:
        return drain()
    helper = workers("halves").submit(drain)
    try:
        drain()
    finally:
        if not helper.cancel():
            helper.result()

"""Share independent jobs between processes, since GNU Radio's bindings hold Python's lock."""

from collections.abc import Callable, Iterator, Sequence
from time import monotonic
from typing import Any, TypeVar

from joblib import Parallel, delayed
from tqdm import tqdm

T = TypeVar("T")
WORTH_S = 4.0  # less work is done sooner than processes start


def shared(job: Callable[..., T], arguments: Sequence[tuple[Any, ...]], unit: str) -> Iterator[T]:
    """`job(*each)`, in order. The first few are timed, to see whether the rest are worth it."""

    def results() -> Iterator[T]:
        start = monotonic()
        for done, each in enumerate(arguments):
            spent_s = monotonic() - start
            if done and spent_s > 0.3 and spent_s / done * (len(arguments) - done) > WORTH_S:
                rest = (delayed(job)(*each) for each in arguments[done:])
                yield from Parallel(n_jobs=-1, return_as="generator")(rest)
                return
            yield job(*each)

    return iter(tqdm(results(), total=len(arguments), unit=unit, disable=None))

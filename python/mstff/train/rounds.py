"""Each round's examples, drawn ahead in worker processes, and how long the rounds will take."""

import sys
from collections.abc import Callable, Iterable, Sequence
from time import monotonic
from typing import Any, NamedTuple

import numpy as np
from torch.utils.data import DataLoader
from tqdm import tqdm

WARM_UP_STEPS = 2  # the first ones allocate memory and choose kernels
TIMED_STEPS, TIMED_S = 40, 10.0  # the forecast comes after whichever ends first


class Round(NamedTuple):
    """One round's examples, and the generator as drawing them left it."""

    examples: Sequence[Any]
    rng: np.random.Generator
    torch_seed: int


def drawn_ahead(draw: Callable[[int], Round], numbers: range, workers: int) -> Iterable[Round]:
    """`draw(number)` for each number, in order. With no `workers`, this process draws."""
    return DataLoader(
        numbers,  # type: ignore[arg-type]
        batch_size=None,
        collate_fn=draw,  # type: ignore[arg-type]
        num_workers=workers,
        prefetch_factor=1 if workers else None,
    )


class Forecast:
    """Times the first steps of a run, and then says once how long all of it will take."""

    def __init__(self, rounds: int, silent: bool) -> None:
        self._rounds, self._said, self._start = rounds, silent, monotonic()
        self._drawing_s = self._timed_from = 0.0

    def step(self, done: int, steps: int, other_steps: float) -> None:
        """Call before each step, with `done` of the round's `steps` behind it.

        `other_steps` is the rest of the whole run's work, such as validation, in steps.
        """
        if self._said:
            return
        now, warm = monotonic(), min(WARM_UP_STEPS, steps - 2)
        if done == 0:
            self._drawing_s = now - self._start
        if done <= warm:
            self._timed_from = now
        elif done >= min(TIMED_STEPS, steps - 1) or now - self._timed_from > TIMED_S:
            step_s = (now - self._timed_from) / (done - warm) if warm >= 0 else self._drawing_s
            total_s = self._rounds * (self._drawing_s + steps * step_s) + other_steps * step_s
            tqdm.write(f"{self._rounds} rounds will take about {in_words(total_s)}.", sys.stderr)
            self._said = True


def in_words(seconds: float) -> str:
    """A duration to the precision of a forecast, such as `2 h 10 min`."""
    if seconds < 90:
        return f"{max(round(seconds), 1)} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours} h {minutes} min" if hours else f"{minutes} min"

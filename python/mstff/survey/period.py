"""How often an emitter sends, from the times at which it began to."""

import numpy as np

from mstff.dsp.types import Reals

JITTER = 0.05  # of the period: an interval this close to a multiple of it is on time
ON_TIME = 0.8  # of the intervals, at least. Of random ones, 1 in 5 is on time by chance
UNMISSED = 0.4  # of the intervals are one period, at least
MAX_MISSED = 8  # periods in one interval
TRAIN_RATIO = 4  # a pause this much longer than those between repeats begins a new train


def period_s(starts: Reals) -> float | None:
    """The period in seconds, or None if there are under two intervals or they are irregular.

    `starts` has a row of (run, start in seconds) for each transmission, in any order. Intervals
    count only within a run. Missed transmissions do no harm, and a sensor that repeats its packet
    has the period of its trains.
    """
    runs, times_s = starts[np.lexsort(starts.T[::-1])].T
    same_run = runs[1:] == runs[:-1]
    steps_s = np.where(same_run, np.diff(times_s), np.inf)
    ordered_s = np.sort(steps_s[same_run])
    pauses_s = ordered_s[1:][ordered_s[1:] > TRAIN_RATIO * ordered_s[:-1]]
    for pause_s in (*pauses_s[::-1], 0):
        first = np.append(True, steps_s >= pause_s)  # of a train
        intervals_s = np.diff(times_s[first])[np.diff(runs[first]) == 0]
        if found := _regular(intervals_s[intervals_s > 0]):
            return found
    return None


def _regular(intervals_s: Reals) -> float | None:
    if len(intervals_s) < 2:
        return None
    guess_s = np.sort(intervals_s)[len(intervals_s) // 4]
    for _ in range(2):  # the second time from the mean, which the jitter hardly moves
        periods = np.rint(intervals_s / guess_s).clip(1, MAX_MISSED)
        on_time = np.abs(intervals_s / guess_s - periods) <= JITTER * np.sqrt(periods)
        if not on_time.any():
            return None
        guess_s = intervals_s[on_time].sum() / periods[on_time].sum()
    unmissed = np.sum(on_time & (periods == 1))
    regular = on_time.mean() >= ON_TIME and unmissed >= max(UNMISSED * len(intervals_s), 2)
    return float(guess_s) if regular else None


def fills_gaps(starts: Reals, others: Reals) -> bool:
    """Whether `others` fall just where the clock behind `starts` was missed, or went on."""
    if not len(starts) or not (found_s := period_s(np.concatenate([starts, others]))):
        return False
    own_s = period_s(starts)
    if own_s and abs(own_s / found_s - 1) > JITTER:
        return False  # two clocks, half a period apart
    same_run = others[:, :1] == starts[:, 0]
    periods = np.where(same_run, np.abs(others[:, 1:] - starts[:, 1]), np.inf).min(axis=1) / found_s
    if not len(periods := periods[periods < MAX_MISSED + 0.5]):
        return False
    on_time = np.abs(periods - np.rint(periods).clip(1)) <= JITTER * np.sqrt(periods)
    return bool(on_time.mean() >= ON_TIME)

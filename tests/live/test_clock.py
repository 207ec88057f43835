"""A radio's times against the host's clock, which is simulated here."""

import numpy as np
import pytest

from mstff.inference.tuning import BREAK, Change
from mstff.live.clock import Arrivals, GapFinder

RATE_HZ = 1e5


class Timeline:
    """Each sample holds the time at which it was on the air. Keeps the errors of our times."""

    def __init__(self):
        self.now_s, self.errors_s, self.gaps_s = 0.0, [], []

    def push(self, samples):
        self.errors_s.append(self.now_s - samples[0])
        self.now_s += len(samples) / RATE_HZ

    def retune(self, change=BREAK):
        self.now_s += change.lost_s
        self.gaps_s += [change.lost_s] * bool(change.lost_s)


def receive(lost, rng, buffer_s=0.02, clock_speed=None, late=(), drift=0.0, **settings):
    """A minute of buffers, less those numbered in `lost`. Those in `late` wait for the last."""
    host_s, timeline = 0.0, Timeline()
    finder = GapFinder(RATE_HZ, timeline, now=lambda: host_s, **settings)
    for number in range(round(60 / buffer_s)):
        if number in lost:
            continue
        if clock_speed and (number == 0 or number - 1 in lost):
            finder.retune(Change(clock_s=1e9 + clock_speed * number * buffer_s))
        ready_s = (max(late) if number in late else number) * buffer_s * (1 + drift)
        host_s = max(host_s, 77 + ready_s + rng.exponential(0.004))
        for part in np.split(number * buffer_s + np.arange(buffer_s * RATE_HZ) / RATE_HZ, 4):
            host_s += len(part) / RATE_HZ / 20
            finder.push(part)
    return timeline


@pytest.mark.parametrize("clock_speed", [None, 1, 2])
@pytest.mark.parametrize("seed", range(3))
def test_each_overflow_is_put_in_its_place_whatever_the_radios_clock(seed, clock_speed):
    rng = np.random.default_rng(seed)
    lost = {start + k for start in (250, 1000, 2000) for k in range(rng.integers(5, 100))}
    timeline = receive(lost, rng, clock_speed=clock_speed, only_marked=bool(clock_speed))
    assert len(timeline.gaps_s) == 3
    assert len(timeline.errors_s) == 4 * (3000 - len(lost))
    assert np.abs(timeline.errors_s).max() < (1e-6 if clock_speed == 1 else 0.02)


@pytest.mark.parametrize(
    "trial",
    [{"late": range(500, 650)}, {"buffer_s": 0.5}, {"drift": 150e-6}, {"drift": -0.5}],
    ids=["3 s of samples come late", "large buffers", "a slow crystal", "faster than real time"],
)
def test_no_gap_is_found_where_nothing_was_lost(trial):
    timeline = receive((), np.random.default_rng(0), **trial)
    assert (timeline.gaps_s, timeline.now_s) == ([], pytest.approx(60))


def test_utc_is_when_a_sample_was_on_the_air_however_late_it_came():
    rng, utc_s = np.random.default_rng(0), 0.0
    arrivals = Arrivals(RATE_HZ, lambda: utc_s)
    assert arrivals.utc_s(0) is None
    for number in range(1, 301):
        if number == 101:
            arrivals.retune(Change(lost_s=5))  # a gap that is known, and at 201 one that is not
        on_air_s = 1.8e9 + number / 10 + 5 * (number > 100) + 7 * (number > 200)
        utc_s = max(utc_s, on_air_s + rng.choice([0.002, 0.05]))
        arrivals.count(10_000)
    times_s = [arrivals.utc_s(stream_s) - 1.8e9 for stream_s in (3, 18, 28)]
    assert times_s == pytest.approx([3, 18, 35], abs=0.003)

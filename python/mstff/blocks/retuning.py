"""Follow a receiver's tuning, from its tags and from a user's callbacks."""

from collections import deque
from collections.abc import Callable, Iterable
from typing import Any, Protocol, TypeVar

import pmt

from mstff.dsp.arrays import Samples
from mstff.inference.tuning import Tuning

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)
BREAKS = ("rx_freq", "rx_rate", "rx_time")
Change = tuple[float | None, float | None]  # rate and frequency; None keeps one


class Tunable(Protocol[T_co]):
    def push(self, samples: Samples) -> Iterable[T_co]: ...

    def retune(
        self, rate_hz: float | None = ..., center_hz: float | None = ...
    ) -> Iterable[T_co]: ...


class Retuning:
    """A rate of 0 follows `rx_rate` tags. Any other wins over them, as they go stale in filters."""

    def __init__(self, rate_hz: float, center_hz: float) -> None:
        self._follow_rate = not rate_hz
        self.initial = Tuning(float(rate_hz or 1), float(center_hz))
        self._center_hz = self.initial.center_hz
        self._rate_hz = self.initial.rate_hz
        self._asked: deque[Change] = deque()  # callbacks run in another thread than `work`

    def set_rate(self, rate_hz: float) -> None:
        self._follow_rate = not rate_hz
        if rate_hz:
            self._asked.append((Tuning(float(rate_hz)).rate_hz, None))

    def set_center(self, center_hz: float) -> None:
        self._asked.append((None, Tuning(1, float(center_hz)).center_hz))

    def asked(self) -> list[Change]:
        changes = [self._asked.popleft() for _ in range(len(self._asked))]
        return [change for change in changes if self._is_new(change)]

    def tagged(self, tag: Any) -> list[Change]:
        """The change that a tag stands for, if any. `rx_time` marks a gap in the samples."""
        key = str(tag.key)
        if key == "rx_time":
            return [(None, None)]
        if key != "rx_freq" and not (key == "rx_rate" and self._follow_rate):
            return []
        value = float(pmt.to_python(tag.value))
        change = (None, value) if key == "rx_freq" else (value, None)
        return [change] if self._is_new(change) else []

    def _is_new(self, change: Change) -> bool:
        before = self._rate_hz, self._center_hz
        self._rate_hz = before[0] if change[0] is None else change[0]
        self._center_hz = before[1] if change[1] is None else change[1]
        return before != (self._rate_hz, self._center_hz)

    def feed(self, block: Any, samples: Samples, stage: Tunable[T]) -> list[T]:
        """Push and consume a block's input, retuning at the very sample of each tag."""
        out = [item for change in self.asked() for item in stage.retune(*change)]

        def on_tag(tag: Any) -> list[T]:
            return [item for change in self.tagged(tag) for item in stage.retune(*change)]

        out += between_tags(block, len(samples), lambda part: stage.push(samples[part]), on_tag)
        block.consume(0, len(samples))
        return out


def between_tags(
    block: Any,
    count: int,
    on_items: Callable[[slice], Iterable[T]],
    on_tag: Callable[[Any], Iterable[T]],
) -> list[T]:
    """Visit a block's next `count` input items and their tags, in the order of the stream."""
    first, done = block.nitems_read(0), 0
    out: list[T] = []
    for tag in sorted(block.get_tags_in_range(0, first, first + count), key=lambda tag: tag.offset):
        out += on_items(slice(done, tag.offset - first))
        out += on_tag(tag)
        done = tag.offset - first
    return [*out, *on_items(slice(done, count))]


class Tuned:
    """The callbacks of a block that has a `Retuning`."""

    _retuning: Retuning

    def set_sample_rate(self, sample_rate: float) -> None:
        self._retuning.set_rate(sample_rate)

    def set_center_freq(self, center_freq: float) -> None:
        self._retuning.set_center(center_freq)

"""Follow a receiver's tuning, from its tags and from a user's callbacks."""

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

import numpy as np
import pmt

from mstff.dsp.types import Samples
from mstff.inference.stage import Stage
from mstff.inference.tuning import Change, Tuning

T = TypeVar("T")
BREAKS = ("rx_freq", "rx_rate", "rx_time")
CLOCK_SLACK_S = 1e-3  # an `rx_time` that is this close to the expected marks no gap


class Retuning:
    """Turns the stream tags named in `tags`, and calls of its setters, into changes of tuning.

    A `rate_hz` of 0 follows `rx_rate` tags. Any other wins over them, as they go stale in filters.
    """

    def __init__(self, rate_hz: float, center_hz: float, tags: Sequence[str] = BREAKS) -> None:
        self._follow_rate, self._tags = not rate_hz, tags
        self.initial = Tuning(float(rate_hz or 1), float(center_hz))
        self._now = Change(self.initial.rate_hz, self.initial.center_hz)
        self._origin_s = np.inf  # the receiver's time at item 0, had there been no gaps
        self._asked: deque[Change] = deque()  # callbacks run in another thread than `work`

    def set_rate(self, rate_hz: float) -> None:
        """Ask for a sample rate in Hz, from any thread. 0 follows the tags."""
        self._follow_rate = not rate_hz
        if rate_hz:
            self._asked.append(Change(Tuning(float(rate_hz)).rate_hz))

    def set_center(self, center_hz: float) -> None:
        """Ask for a centre frequency in Hz, from any thread."""
        self._asked.append(Change(None, Tuning(1, float(center_hz)).center_hz))

    def asked(self) -> list[Change]:
        """The changes that were asked for since the last call."""
        changes = [self._asked.popleft() for _ in range(len(self._asked))]
        return [change for change in changes if self._is_new(change)]

    def tagged(self, tag: Any, samples_per_item: int = 1) -> list[Change]:
        """The change that a tag stands for, if any."""
        key = str(tag.key)
        if key not in self._tags or (key == "rx_rate" and not self._follow_rate):
            return []
        value = pmt.to_python(tag.value)
        if key == "rx_time":  # whole and fractional seconds
            clock_s, item_s = float(np.sum(value)), samples_per_item / (self._now.rate_hz or 1)
            before_s, self._origin_s = self._origin_s, clock_s - tag.offset * item_s
            slack_s = CLOCK_SLACK_S + item_s * (samples_per_item > 1)
            return [] if abs(self._origin_s - before_s) < slack_s else [Change(clock_s=clock_s)]
        change = Change(None, float(value)) if key == "rx_freq" else Change(float(value))
        return [change] if self._is_new(change) else []

    def _is_new(self, change: Change) -> bool:
        before, self._now = self._now, self._now.then(change)
        return before != self._now

    def feed(self, block: Any, samples: Samples, stage: Stage[T]) -> list[T]:
        """Push and consume a block's input, retuning at the very sample of each tag."""
        out = [item for change in self.asked() for item in stage.retune(change)]

        def on_tag(tag: Any) -> list[T]:
            return [item for change in self.tagged(tag) for item in stage.retune(change)]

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
        """In Hz. A change ends every open signal."""
        self._retuning.set_rate(sample_rate)

    def set_center_freq(self, center_freq: float) -> None:
        """In Hz. A change ends every open signal."""
        self._retuning.set_center(center_freq)

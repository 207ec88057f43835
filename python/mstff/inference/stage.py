"""Play a source into anything that turns samples into something else."""

from collections.abc import Iterable, Iterator
from typing import Protocol, TypeVar

from mstff.dsp.types import Samples
from mstff.formats.sources import Segment
from mstff.inference.tuning import BREAK, Change

T = TypeVar("T")
Event = Samples | Change


class Stage(Protocol[T]):
    """A step of the signal's path, which is pushed samples and gives results as they are ready."""

    def push(self, samples: Samples) -> list[T]:
        """Take the next complex samples, of any number."""

    def retune(self, change: Change = BREAK) -> list[T]:
        """End every signal, and take what follows as a new observation."""


def events(segments: Iterable[Segment]) -> Iterator[Event]:
    """A recording as a stream: each segment's tuning, and then its samples."""
    for segment in segments:
        yield Change(segment.rate_hz, segment.center_hz)
        yield from segment.chunks


def deliver(stage: Stage[T], event: Event) -> list[T]:
    """Give a stage one event, samples or a change, and return what it makes of that."""
    return stage.retune(event) if isinstance(event, Change) else stage.push(event)


def play(stage: Stage[T], stream: Iterable[Event]) -> Iterator[list[T]]:
    """Play a stream to its end, giving results as they come."""
    for event in stream:
        yield deliver(stage, event)
    yield stage.retune()


def play_segments(stage: Stage[T], segments: Iterable[Segment]) -> Iterator[list[T]]:
    """As `play`, for a recording's segments."""
    return play(stage, events(segments))

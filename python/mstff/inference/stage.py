"""Play a source into anything that turns samples into something else."""

from collections.abc import Iterable, Iterator
from typing import Protocol, TypeVar

from mstff.dsp.types import Samples
from mstff.formats.sources import Segment
from mstff.inference.tuning import BREAK, Change

T = TypeVar("T")
Event = Samples | Change


class Stage(Protocol[T]):
    def push(self, samples: Samples) -> list[T]: ...

    def retune(self, change: Change = BREAK) -> list[T]:
        """End every signal, and take what follows as a new observation."""


def events(segments: Iterable[Segment]) -> Iterator[Event]:
    for segment in segments:
        yield Change(segment.rate_hz, segment.center_hz)
        yield from segment.chunks


def hear(listener: Stage[T], event: Event) -> list[T]:
    return listener.retune(event) if isinstance(event, Change) else listener.push(event)


def play(listener: Stage[T], stream: Iterable[Event]) -> Iterator[list[T]]:
    """Play a stream to its end, giving results as they come."""
    for event in stream:
        yield hear(listener, event)
    yield listener.retune()


def listen(listener: Stage[T], segments: Iterable[Segment]) -> Iterator[list[T]]:
    return play(listener, events(segments))

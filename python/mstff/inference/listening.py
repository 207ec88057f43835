"""Play a source into anything that turns samples into records."""

from collections.abc import Iterable, Iterator
from typing import Protocol

from mstff.dsp.arrays import Samples
from mstff.formats.sources import Segment
from mstff.records import Record


class Listener(Protocol):
    def push(self, samples: Samples) -> list[Record]: ...

    def retune(
        self, rate_hz: float | None = ..., center_hz: float | None = ...
    ) -> list[Record]: ...

    def flush(self) -> list[Record]: ...


def listen(listener: Listener, segments: Iterable[Segment]) -> Iterator[list[Record]]:
    """Play a source to its end, giving records as they come."""
    for segment in segments:
        yield listener.retune(segment.rate_hz, segment.center_hz)
        for samples in segment.chunks:
            yield listener.push(samples)
    yield listener.flush()

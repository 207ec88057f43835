"""The paper's answers: classes as `<c>QPSK,OOK</c>`, and boxes as `<b>[[x1,y1,x2,y2]]</b>`."""

import json
import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from mstff.query import Job, Span

SIDE = 1000
Box = tuple[int, int, int, int]
View = Literal["strongest", "whole", "cells"]
"""What signal tokens are made from: the strongest signal, all of the samples, or their cell map."""
_NUMBER = r"(?:0|[1-9]\d{0,2}|1000)"
_BOX = rf"\[{_NUMBER}(?:,{_NUMBER}){{3}}\]"
_CLASSES, _BOXES = r"<c>(?P<labels>[^<>]*)</c>", rf"<b>(?P<boxes>\[(?:{_BOX}(?:,{_BOX})*)?\])</b>"
GRAMMAR = {"recognition": _CLASSES, "detection": _CLASSES + _BOXES, "grounding": _BOXES}


class Frame(NamedTuple):
    """What an observation spans. Time runs to the right, and frequency up."""

    start_s: float
    stop_s: float
    low_hz: float
    high_hz: float

    def box(self, time_s: Span, band_hz: Span) -> Box:
        """A span in seconds and one in Hz as a box, from 0 to `SIDE`.

        It is at least one unit each way, so that a carrier has one too.
        """
        x1, x2 = _units([(t - self.start_s) / (self.stop_s - self.start_s) for t in time_s])
        y1, y2 = _units([(self.high_hz - f) / (self.high_hz - self.low_hz) for f in band_hz])
        return x1, y1, x2, y2

    def spans(self, box: Box) -> tuple[Span, Span]:
        """A box as its span in seconds, and its span in Hz."""
        start, stop = (self.start_s + x / SIDE * (self.stop_s - self.start_s) for x in box[::2])
        high, low = (self.high_hz - y / SIDE * (self.high_hz - self.low_hz) for y in box[1::2])
        return (start, stop), (low, high)

    def words(self) -> str:
        """The frame as a prompt states it, in ms and MHz."""
        time = f"{self.start_s * 1e3:.0f}-{self.stop_s * 1e3:.0f} ms"
        return f"{time}, {self.low_hz / 1e6:.7g} to {self.high_hz / 1e6:.7g} MHz."


def _units(shares: list[float]) -> tuple[int, int]:
    low, high = sorted(min(max(round(SIDE * share), 0), SIDE) for share in shares)
    if abs(shares[0] - shares[1]) * SIDE < 1 or low == high:
        low = min(max(int(SIDE * sum(shares) / 2), 0), SIDE - 1)
        high = low + 1
    return low, high


class Written(NamedTuple):
    """An answer in the paper's form."""

    labels: Sequence[str]  # none for grounding
    boxes: Sequence[Box]  # none for recognition


def write(job: Job, answer: Written) -> str:
    """An answer as the text that the model learns for this job."""
    labels = "" if job == "grounding" else f"<c>{','.join(answer.labels)}</c>"
    boxes = json.dumps(answer.boxes, separators=(",", ":"))
    return labels + ("" if job == "recognition" else f"<b>{boxes}</b>")


def read(job: Job, text: str) -> Written | None:
    """The answer in a reply, or None for text that breaks the grammar."""
    if not (found := re.fullmatch(GRAMMAR[job], text.strip())):
        return None
    parts = found.groupdict()
    labels = list(filter(None, parts.get("labels", "").split(",")))
    boxes = [tuple(box) for box in json.loads(parts.get("boxes", "[]"))]
    count = {"recognition": 1, "detection": len(boxes), "grounding": 0}[job]
    whole = len(labels) == count and all(x1 < x2 and y1 < y2 for x1, y1, x2, y2 in boxes)
    return Written(labels, boxes) if whole else None


def wanted(job: Job, text: str) -> Written:
    """An instruction's own answer, which may be blank."""
    return read(job, text) or Written([], [])

"""Choose signals from records."""

import math
import shlex
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from statistics import median
from typing import Literal

from mstff.classes import NOISE, spelling
from mstff.errors import InputError, check_choice
from mstff.records import Detection, Record

Job = Literal["recognition", "detection", "grounding"]  # what a question asks for
Span = tuple[float, float]
EVERYTHING: Span = (-math.inf, math.inf)
RANKS: dict[str, Callable[[Record], float]] = {
    "longest": lambda r: r.duration_s,
    "widest": lambda r: r.bandwidth_hz,
    "strongest": lambda r: r.snr_db + 10 * math.log10(r.bandwidth_hz),  # power, on a flat floor
    "latest": lambda r: r.start_s,
    "highest": lambda r: r.center_hz,
}
OPPOSITES = dict(
    zip(("shortest", "narrowest", "weakest", "earliest", "lowest"), RANKS, strict=True)
)
RANK_NAMES = (*RANKS, *OPPOSITES)


def time_of(record: Record) -> Span:
    return record.start_s, record.start_s + record.duration_s


def band_of(record: Record) -> Span:
    return record.center_hz - record.bandwidth_hz / 2, record.center_hz + record.bandwidth_hz / 2


def energy(signal: Record | Detection) -> float:
    """On a flat noise floor."""
    return signal.duration_s * signal.bandwidth_hz * 10 ** (signal.snr_db / 10)


def whole_signals(records: Iterable[Record]) -> list[Record]:
    """One record for each id: the span of its pieces, their median place and level, and the
    verdict and measurements of the last, which has seen the most."""
    by_id = defaultdict(list)
    for record in records:
        by_id[record.id].append(record)
    return [_joined(pieces) if len(pieces) > 1 else pieces[0] for pieces in by_id.values()]


def _joined(pieces: list[Record]) -> Record:
    start_s = min(piece.start_s for piece in pieces)
    stop_s = max(time_of(piece)[1] for piece in pieces)
    # The record that closes an id may hold only the noise after its signal.
    named = [piece for piece in pieces if piece.label != NOISE] or pieces
    powers = [piece.power_dbfs for piece in named if piece.power_dbfs is not None]
    return named[-1]._replace(
        final=pieces[-1].final,
        start_s=start_s,
        duration_s=stop_s - start_s,
        center_hz=median(piece.center_hz for piece in named),
        bandwidth_hz=median(piece.bandwidth_hz for piece in named),
        snr_db=round(median(piece.snr_db for piece in named), 2),
        power_dbfs=round(median(powers), 2) if powers else None,
    )


@dataclass(frozen=True)
class Query:
    """Every term must hold. A signal is in a band or a time if any part of it is."""

    labels: tuple[str, ...] = ()
    families: tuple[str, ...] = ()
    band_hz: Span = EVERYTHING
    time_s: Span = EVERYTHING
    overlap: Literal["time", "frequency"] | None = None  # with any other signal
    rank: str | None = None  # one of RANK_NAMES: the first signal by it

    def __post_init__(self) -> None:
        if self.rank:
            check_choice("rank", self.rank, RANK_NAMES)
        if self.overlap:
            check_choice("overlap", self.overlap, ("time", "frequency"))
        for low, high in (self.band_hz, self.time_s):
            if not low <= high:
                raise InputError(f"the range {low:g} to {high:g} is empty: give its low end first")

    @property
    def needs_all(self) -> bool:
        """Whether no answer is sure before the stream ends."""
        return bool(self.overlap or self.rank)

    def admits(self, record: Record) -> bool:
        names = (self.labels, record.label), (self.families, record.family)
        spans = (self.band_hz, band_of(record)), (self.time_s, time_of(record))
        return all(not wanted or _key(name) in map(_key, wanted) for wanted, name in names) and all(
            own[0] <= wanted[1] and wanted[0] <= own[1] for wanted, own in spans
        )

    def select(self, records: Sequence[Record]) -> list[Record]:
        """Overlap and rank are judged on whole signals, and keep all of their pieces."""
        if not self.needs_all:
            return [record for record in records if self.admits(record)]
        signals = whole_signals(records)
        if self.overlap:
            signals = _overlapping(signals, time_of if self.overlap == "time" else band_of)
        signals = [signal for signal in signals if self.admits(signal)]
        if self.rank and signals:
            first = min if self.rank in OPPOSITES else max
            signals = [first(signals, key=RANKS[OPPOSITES.get(self.rank, self.rank)])]
        ids = {signal.id for signal in signals}
        return [record for record in records if record.id in ids]

    def stream(self, batches: Iterable[list[Record]]) -> Iterator[list[Record]]:
        if self.needs_all:
            batches = [[record for batch in batches for record in batch]]
        return map(self.select, batches)

    def flags(self) -> str:
        """The options that make `mstff scan` give the same."""
        words = [word for name in self.labels for word in ("--class", name)]
        words += [word for name in self.families for word in ("--family", name)]
        for flag, span in (("--band", self.band_hz), ("--time", self.time_s)):
            words += [flag, *(f"{end:.12g}" for end in span)] if span != EVERYTHING else []
        words += ["--overlap", self.overlap] if self.overlap else []
        return shlex.join(words + ([f"--{self.rank}"] if self.rank else []))

    def check(self, classes: dict[str, str]) -> None:
        """Refuse a name that a model never gives."""
        for wanted, known in ((self.labels, classes), (self.families, classes.values())):
            for name in wanted:
                if _key(name) not in ["UNKNOWN", *map(_key, known)]:
                    choices = ", ".join(dict.fromkeys(known))
                    raise InputError(f"the model never says {name!r}: choose from {choices}")


def _key(name: str) -> str:
    return spelling(name) if name.isascii() else name.casefold()


def _overlapping(signals: list[Record], span: Callable[[Record], Span]) -> list[Record]:
    ordered, reach, found = sorted(signals, key=span), -math.inf, []
    for signal, following in zip(ordered, [*ordered[1:], None], strict=False):
        low, high = span(signal)
        if low < reach or (following and span(following)[0] < high):
            found.append(signal)
        reach = max(reach, high)
    return found

"""Choose signals from records."""

import math
import re
import shlex
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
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
    "cleanest": lambda r: r.snr_db,
    "fastest": lambda r: r.symbol_rate_hz or math.nan,  # which takes no place
    "surest": lambda r: r.confidence,
    "last-ending": lambda r: r.start_s + r.duration_s,
}
_LEAST = "shortest narrowest weakest earliest lowest noisiest slowest least-sure first-ending"
OPPOSITES = dict(zip(_LEAST.split(), RANKS, strict=True))
RANK_NAMES = (*RANKS, *OPPOSITES)
SPAN_FLAGS = {
    "band_hz": "--band",
    "time_s": "--time",
    "symbol_rate_hz": "--symbol-rate",
    "bandwidth_hz": "--width",
    "duration_s": "--duration",
    "start_s": "--starts",
    "stop_s": "--ends",
    "power_dbfs": "--power",
}
NUMBER_FLAGS = {
    "min_snr_db": "--min-snr",
    "max_snr_db": "--max-snr",
    "min_confidence": "--min-confidence",
    "max_confidence": "--max-confidence",
    "nearest_hz": "--nearest",
    "top": "--top",
    "skip": "--skip",
}


def time_of(record: Record) -> Span:
    """Its start and stop, in seconds."""
    return record.start_s, record.start_s + record.duration_s


def band_of(record: Record) -> Span:
    """Its lower and upper edge, in Hz."""
    return record.center_hz - record.bandwidth_hz / 2, record.center_hz + record.bandwidth_hz / 2


def energy(signal: Record | Detection) -> float:
    """Over the noise's density, which is taken to be flat."""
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
    protocols: tuple[str, ...] = ()  # "P25" takes in "P25 Phase 1"
    symbol_rate_hz: Span = EVERYTHING  # any other span leaves out what has no symbol rate
    bandwidth_hz: Span = EVERYTHING
    duration_s: Span = EVERYTHING  # of the whole signal
    min_snr_db: float = -math.inf
    min_confidence: float = 0.0
    max_snr_db: float = math.inf
    max_confidence: float = 1.0
    power_dbfs: Span = EVERYTHING
    start_s: Span = EVERYTHING  # of the whole signal
    stop_s: Span = EVERYTHING  # likewise
    nearest_hz: float | None = None  # in place of `rank`: by the distance of the centre from this
    top: int = 1  # so many signals by the rank,
    skip: int = 0  # after passing over so many
    either: tuple[tuple["Query", ...], ...] = ()  # one query of each group must hold
    without: tuple["Query", ...] = ()  # none of these may hold

    def __post_init__(self) -> None:
        if self.rank:
            check_choice("rank", self.rank, RANK_NAMES)
        if self.overlap:
            check_choice("overlap", self.overlap, ("time", "frequency"))
        for field in SPAN_FLAGS:
            if len(span := getattr(self, field)) != 2:
                raise InputError(f"{field} is {span}: give a low end and a high end")
            if not span[0] <= span[1]:
                ends = f"{span[0]:g} to {span[1]:g}"
                raise InputError(f"the range {ends} is empty: give its low end first")
        for confidence in (self.min_confidence, self.max_confidence):
            if not 0 <= confidence <= 1:
                raise InputError(f"no confidence is {confidence:g}: give one from 0 to 1")
        if math.isnan(self.min_snr_db) or math.isnan(self.max_snr_db):
            raise InputError("no SNR is nan: give a number of dB")
        if self.top < 1 or self.skip < 0:
            raise InputError(f"cannot skip {self.skip} and keep {self.top}: keep 1 or more")
        if (self.top, self.skip) != (1, 0) and not self.ranked:
            raise InputError("--top and --skip need a rank: add one, such as --strongest")
        if self.rank and self.nearest_hz is not None:
            raise InputError(f"a signal is the nearest or the {self.rank}: choose one")

    @property
    def ranked(self) -> bool:
        """Whether it keeps only the first signals by some measure."""
        return bool(self.rank) or self.nearest_hz is not None

    @property
    def parts(self) -> list["Query"]:
        """The queries of `either` and `without`."""
        return [*chain.from_iterable(self.either), *self.without]

    @property
    def needs_all(self) -> bool:
        """Whether it answers only when the stream ends."""
        timed = (self.start_s, self.stop_s) != (EVERYTHING, EVERYTHING)
        nested = any(part.needs_all or part.duration_s != EVERYTHING for part in self.parts)
        return bool(self.overlap) or self.ranked or timed or nested

    def admits(self, record: Record) -> bool:
        """Whether `record` by itself meets every term but overlap, rank, `either` and `without`."""
        names = (self.labels, record.label), (self.families, record.family)
        spans = (self.band_hz, band_of(record)), (self.time_s, time_of(record))
        values = (
            (self.symbol_rate_hz, record.symbol_rate_hz),
            (self.bandwidth_hz, record.bandwidth_hz),
            (self.duration_s, record.duration_s),
            (self.start_s, record.start_s),
            (self.stop_s, record.start_s + record.duration_s),
            (self.power_dbfs, record.power_dbfs),
        )
        return (
            all(not wanted or _key(name) in map(_key, wanted) for wanted, name in names)
            and all(own[0] <= wanted[1] and wanted[0] <= own[1] for wanted, own in spans)
            and all(
                span == EVERYTHING if value is None else span[0] <= value <= span[1]
                for span, value in values
            )
            and (not self.protocols or _is_named(record.protocol or "", self.protocols))
            and self.min_snr_db <= record.snr_db <= self.max_snr_db
            and self.min_confidence <= record.confidence <= self.max_confidence
        )

    def select(self, records: Sequence[Record]) -> list[Record]:
        """Overlap, rank, start, end and duration judge whole signals, and keep their pieces."""
        if not self.needs_all and self.duration_s == EVERYTHING:
            return self.among(records)
        ids = {signal.id for signal in self.among(whole_signals(records))}
        return [record for record in records if record.id in ids]

    def among(self, signals: Sequence[Record], band: Sequence[Record] = ()) -> list[Record]:
        """The whole `signals` that match: in their order, or else in that of the rank.

        Overlap is with the others in `band`, which is by default `signals`.
        """
        band, kept = band or signals, [signal for signal in signals if self.admits(signal)]
        if self.overlap:
            shared = {*map(id, _overlapping(band, time_of if self.overlap == "time" else band_of))}
            kept = [signal for signal in kept if id(signal) in shared]
        for group in self.either:
            wanted = {id(signal) for part in group for signal in part.among(kept, band)}
            kept = [signal for signal in kept if id(signal) in wanted]
        for part in self.without:
            unwanted = {*map(id, part.among(kept, band))}
            kept = [signal for signal in kept if id(signal) not in unwanted]
        if not self.ranked:
            return kept
        placed = [signal for signal in kept if not math.isnan(self._place(signal))]
        return sorted(placed, key=self._place)[self.skip : self.skip + self.top]

    def _place(self, signal: Record) -> float:
        if self.rank in OPPOSITES:
            return RANKS[OPPOSITES[self.rank]](signal)
        if self.rank:
            return -RANKS[self.rank](signal)
        return abs(signal.center_hz - (self.nearest_hz or 0.0))

    def stream(self, batches: Iterable[list[Record]]) -> Iterator[list[Record]]:
        """As `select`, with each record given as soon as it is sure to be wanted."""
        if self.needs_all:
            return map(self.select, [[record for batch in batches for record in batch]])
        if self.duration_s == EVERYTHING:
            return map(self.select, batches)
        return replace(self, duration_s=EVERYTHING).stream(_lasting(batches, *self.duration_s))

    def flags(self) -> str:
        """The options that make `mstff scan` give the same."""
        words = [word for name in self.labels for word in ("--class", name)]
        words += [word for name in self.families for word in ("--family", name)]
        words += [word for name in self.protocols for word in ("--protocol", name)]
        for field, flag in SPAN_FLAGS.items():
            span = getattr(self, field)
            words += [flag, *(f"{end:.12g}" for end in span)] if span != EVERYTHING else []
        for field, flag in NUMBER_FLAGS.items():
            value = getattr(self, field)
            words += [flag, f"{value:.12g}"] if value != getattr(Query, field) else []
        words += ["--overlap", self.overlap] if self.overlap else []
        for flag, group in [("--either", one) for one in self.either] + [
            ("--not", (one,)) for one in self.without
        ]:  # a value with no space in it would pass for an option
            words += [flag, *(f if " " in f else f"{f} " for f in map(Query.flags, group))]
        return shlex.join(words + ([f"--{self.rank}"] if self.rank else []))

    def check(self, classes: dict[str, str]) -> None:
        """Refuse a name that a model never gives."""
        for part in self.parts:
            part.check(classes)
        for wanted, known in ((self.labels, classes), (self.families, classes.values())):
            for name in wanted:
                if _key(name) not in ["UNKNOWN", *map(_key, known)]:
                    choices = ", ".join(dict.fromkeys(known))
                    raise InputError(f"the model never says {name!r}: choose from {choices}")

    def check_protocols(self, names: Iterable[str]) -> None:
        """Refuse a protocol that is not among a catalogue's `names`."""
        known = list(dict.fromkeys(names))
        for part in self.parts:
            part.check_protocols(known)
        for wanted in self.protocols:
            if not any(_is_named(name, [wanted]) for name in known):
                raise InputError(
                    f"no protocol is called {wanted!r}: choose from {', '.join(known)}"
                )


def _is_named(protocol: str, wanted: Iterable[str]) -> bool:
    """Case and punctuation do not matter, and a name may leave out its variant."""
    words = [re.sub(r"[\W_]", "", word.casefold()) for word in protocol.split()]
    spellings = {"".join(words[: k + 1]) for k in range(len(words))}
    return any(re.sub(r"[\W_]", "", name.casefold()) in spellings for name in wanted)


def _lasting(
    batches: Iterable[list[Record]], low_s: float, high_s: float
) -> Iterator[list[Record]]:
    """The pieces of the signals that last so long. They are held back until that is sure."""
    starts_s: dict[int, float] = {}
    held: dict[int, list[Record]] = defaultdict(list)
    for batch in batches:
        sure = []
        for record in batch:
            length_s = record.start_s - starts_s.setdefault(record.id, record.start_s)
            length_s += record.duration_s
            held[record.id].append(record)
            if low_s <= length_s <= high_s and (record.final or high_s == math.inf):
                sure += held.pop(record.id)
            elif record.final or length_s > high_s:
                del held[record.id]
            if record.final:
                del starts_s[record.id]
        yield sure


def _key(name: str) -> str:
    return spelling(name) if name.isascii() else name.casefold()


def _overlapping(signals: Sequence[Record], span: Callable[[Record], Span]) -> list[Record]:
    ordered, reach, found = sorted(signals, key=span), -math.inf, []
    for signal, following in zip(ordered, [*ordered[1:], None], strict=False):
        low, high = span(signal)
        if low < reach or (following and span(following)[0] < high):
            found.append(signal)
        reach = max(reach, high)
    return found

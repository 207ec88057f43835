"""Find a user's labelled signals: in one folder a class, or in annotated SigMF recordings."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from mstff.classes import FAMILIES, NOISE
from mstff.errors import InputError
from mstff.formats import raw, sigmf_files
from mstff.formats.sigmf_files import Annotation
from mstff.formats.sources import FORMATS, kind_of, open_source
from mstff.inference.classifier import SignalClassifier
from mstff.inference.front_end import Excerpt, FrontEnd
from mstff.inference.listening import listen
from mstff.query import energy
from mstff.records import Sighting

MOST_CLASSES = 100
MOST_SIGNALS = 8  # of one class in one recording
LITTER = (".", "__MACOSX", "desktop.ini", "Thumbs.db")  # what file managers leave
RIVAL = 0.2  # a capture's signals count down to this share of the energy of its strongest


class Lesson(NamedTuple):
    """The signals of one class in one recording."""

    recording: Path
    label: str
    signals: list[Excerpt]


class Reading(NamedTuple):
    """How to read files that do not say."""

    format: str | None = None
    rate_hz: float | None = None


def gather(paths: Sequence[Path], reading: Reading, classifier: SignalClassifier) -> list[Lesson]:
    lessons: list[Lesson] = []
    for path in paths:
        if not path.exists():
            raise InputError(f"there is no folder or file {path}: check the path")
        for recording in _recordings(path, reading):
            lessons += _annotated(recording, reading, classifier)
        for folder in _entries(path) if path.is_dir() else ():
            if folder.is_dir():
                if not (captures := _recordings(folder, reading)):
                    raise InputError(
                        f"{folder} holds no capture: fill or remove it, or pass --format"
                    )
                lessons += [_capture(one, folder.name, reading, classifier) for one in captures]
    return lessons


def _entries(folder: Path) -> list[Path]:
    return [one for one in sorted(folder.iterdir()) if not one.name.startswith(LITTER)]


def _recordings(path: Path, reading: Reading) -> list[Path]:
    if not path.is_dir():
        return [path]
    files = [one for one in _entries(path) if one.is_file()]
    metadata = [one for one in files if one.suffix.lower() == ".sigmf-meta"]
    described = {one.stem for one in metadata}
    others = [one for one in files if one.stem not in described and one.suffix != ".hdr"]
    return sorted(metadata + [one for one in others if _kind(one, reading) in FORMATS])


def _kind(path: Path, reading: Reading) -> str:
    own = kind_of(path, None)
    return own if own in FORMATS and own not in raw.PARTS else kind_of(path, reading.format)


def _signals(path: Path, reading: Reading) -> tuple[float, float, Iterator[Excerpt]]:
    segments = open_source(str(path), _kind(path, reading), else_rate_hz=reading.rate_hz)
    rate_hz, center_hz, _ = segments[0]
    batches = listen(FrontEnd(rate_hz), segments)
    return rate_hz, center_hz, (one for batch in batches for one in batch if one.samples.any())


def _energy(excerpt: Excerpt) -> float:
    return energy(excerpt.sighting)


def _with(signals: list[Excerpt], excerpt: Excerpt) -> list[Excerpt]:
    return sorted([*signals, excerpt], key=_energy, reverse=True)[:MOST_SIGNALS]


def _capture(path: Path, label: str, reading: Reading, classifier: SignalClassifier) -> Lesson:
    signals: list[Excerpt] = []
    for excerpt in _signals(path, reading)[2]:
        if classifier(excerpt.samples).family not in (FAMILIES[NOISE], "CARRIER"):
            signals = _with(signals, excerpt)
    if not signals and label not in classifier.classes:
        raise InputError(f"found no signal in {path}: remove it, or record again from closer")
    return Lesson(path, label, [s for s in signals if _energy(s) >= RIVAL * _energy(signals[0])])


def _annotated(path: Path, reading: Reading, classifier: SignalClassifier) -> list[Lesson]:
    if kind_of(path, None) != "sigmf":
        raise InputError(f"{path} has no class: move it into a subfolder with its class's name")
    rate_hz, center_hz, excerpts = _signals(path, reading)
    # The model's own names may be `scan`'s, on signals that the user has not yet renamed.
    known = {"", *classifier.classes, *classifier.classes.values()}
    notes = defaultdict(list)
    for note in sigmf_files.annotations(path, rate_hz, center_hz):
        if note.label not in known:
            notes[note.label].append(note)
    if len(notes) > MOST_CLASSES:
        raise InputError(f"{path} has {len(notes)} new labels: give at most {MOST_CLASSES}")
    marks = {label: _Marks(own) for label, own in notes.items()}
    found: dict[str, list[Excerpt]] = {label: [] for label in marks}
    for excerpt in excerpts:
        for label in (label for label, own in marks.items() if own.hold(excerpt.sighting)):
            found[label] = _with(found[label], excerpt)
    return [Lesson(path, label, signals) for label, signals in found.items() if signals]


class _Marks:
    """The annotations of one class, in which only those near a signal's time are tried."""

    def __init__(self, notes: list[Annotation]) -> None:
        self._notes = sorted(notes, key=lambda note: note.start_s)
        self._starts = [note.start_s for note in self._notes]
        self._reach = [*accumulate((note.start_s + note.duration_s for note in self._notes), max)]

    def hold(self, where: Sighting) -> bool:
        first = bisect(self._reach, where.start_s)
        near = range(first, bisect(self._starts, where.start_s + where.duration_s))
        return any(_holds(self._notes[k], where) for k in near)


def _holds(note: Annotation, where: Sighting) -> bool:
    """People draw boxes loosely, so the signal's centre and half of its time suffice."""
    stop_s = min(note.start_s + note.duration_s, where.start_s + where.duration_s)
    shared_s = stop_s - max(note.start_s, where.start_s)
    in_band = note.low_hz <= where.center_hz <= note.high_hz
    filled = not where.background or note.high_hz - note.low_hz > where.bandwidth_hz / 2
    return in_band and filled and shared_s >= 0.5 * min(where.duration_s, 2 * note.duration_s)

"""Find a user's labelled signals: in one folder a class, or in annotated SigMF recordings."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from mstff.classes import FAMILIES, NOISE
from mstff.classification.classifier import SignalClassifier
from mstff.errors import InputError
from mstff.formats import raw, sigmf_files
from mstff.formats.sigmf_files import Annotation
from mstff.formats.sources import FORMATS, kind_of, open_source
from mstff.inference.burst_extractor import Burst, BurstExtractor
from mstff.inference.stage import play_segments
from mstff.query import energy
from mstff.records import Detection

MAX_CLASSES = 100
MAX_SIGNALS = 8  # of one class in one recording
LITTER = (".", "__MACOSX", "desktop.ini", "Thumbs.db")  # what file managers leave
RIVAL = 0.2  # a capture's signals count down to this share of the energy of its strongest


class LabelledRecording(NamedTuple):
    """The signals of one class in one recording."""

    recording: Path
    label: str
    signals: list[Burst]


class Reading(NamedTuple):
    """How to read files that do not say."""

    format: str | None = None
    rate_hz: float | None = None


def gather(
    paths: Sequence[Path], reading: Reading, classifier: SignalClassifier, name: str | None = None
) -> list[LabelledRecording]:
    """The signals in `paths`: folders of one subfolder a class, or annotated recordings.

    With a `name`, they are captures of that one class, or folders of them.
    """
    recordings: list[LabelledRecording] = []
    for path in paths:
        if not path.exists():
            raise InputError(f"there is no folder or file {path}: check the path")
        if name is not None:
            recordings += _captures(path, name, reading, classifier)
            continue
        for recording in _recordings(path, reading):
            recordings += _annotated(recording, reading, classifier)
        for folder in _entries(path) if path.is_dir() else ():
            if folder.is_dir():
                recordings += _captures(folder, folder.name, reading, classifier)
    return recordings


def _captures(
    path: Path, label: str, reading: Reading, classifier: SignalClassifier
) -> list[LabelledRecording]:
    if not (captures := _recordings(path, reading)):
        raise InputError(f"{path} holds no capture: fill or remove it, or pass --format")
    return [_capture(one, label, reading, classifier) for one in captures]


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


def _signals(path: Path, reading: Reading) -> tuple[float, float, Iterator[Burst]]:
    segments = open_source(str(path), _kind(path, reading), else_rate_hz=reading.rate_hz)
    rate_hz, center_hz, _ = segments[0]
    batches = play_segments(BurstExtractor(rate_hz), segments)
    return rate_hz, center_hz, (one for batch in batches for one in batch if one.samples.any())


def _energy(burst: Burst) -> float:
    return energy(burst.detection)


def _with(signals: list[Burst], burst: Burst) -> list[Burst]:
    """The strongest bursts. Of two at one time, the weaker is an image or another's."""
    kept: list[Burst] = []
    for one in sorted([*signals, burst], key=_energy, reverse=True):
        if not any(_at_once(one.detection, other.detection) for other in kept):
            kept.append(one)
    return kept[:MAX_SIGNALS]


def _at_once(one: Detection, other: Detection) -> bool:
    stop_s = min(one.start_s + one.duration_s, other.start_s + other.duration_s)
    return stop_s - max(one.start_s, other.start_s) > 0.5 * max(one.duration_s, other.duration_s)


def _capture(
    path: Path, label: str, reading: Reading, classifier: SignalClassifier
) -> LabelledRecording:
    signals: list[Burst] = []
    for burst in _signals(path, reading)[2]:
        if classifier(burst.samples).family not in (FAMILIES[NOISE], "CARRIER"):
            signals = _with(signals, burst)
    if not signals and label not in classifier.classes:
        raise InputError(f"found no signal in {path}: remove it, or record again from closer")
    return LabelledRecording(
        path, label, [s for s in signals if _energy(s) >= RIVAL * _energy(signals[0])]
    )


def _annotated(
    path: Path, reading: Reading, classifier: SignalClassifier
) -> list[LabelledRecording]:
    if kind_of(path, None) != "sigmf":
        raise InputError(
            f"{path} has no class: pass --name, or move it into a subfolder of that name"
        )
    rate_hz, center_hz, bursts = _signals(path, reading)
    # The model's own names may be `scan`'s, on signals that the user has not yet renamed.
    known = {"", *classifier.classes, *classifier.classes.values()}
    notes = defaultdict(list)
    for note in sigmf_files.annotations(path, rate_hz, center_hz):
        if note.label not in known:
            notes[note.label].append(note)
    if len(notes) > MAX_CLASSES:
        raise InputError(f"{path} has {len(notes)} new labels: give at most {MAX_CLASSES}")
    marks = {label: _Marks(own) for label, own in notes.items()}
    found: dict[str, list[Burst]] = {label: [] for label in marks}
    for burst in bursts:
        for label in (label for label, own in marks.items() if own.hold(burst.detection)):
            found[label] = _with(found[label], burst)
    return [LabelledRecording(path, label, signals) for label, signals in found.items() if signals]


class _Marks:
    """The annotations of one class, in which only those near a signal's time are tried."""

    def __init__(self, notes: list[Annotation]) -> None:
        self._notes = sorted(notes, key=lambda note: note.start_s)
        self._starts = [note.start_s for note in self._notes]
        self._reach = [*accumulate((note.start_s + note.duration_s for note in self._notes), max)]

    def hold(self, where: Detection) -> bool:
        first = bisect(self._reach, where.start_s)
        near = range(first, bisect(self._starts, where.start_s + where.duration_s))
        return any(_holds(self._notes[k], where) for k in near)


def _holds(note: Annotation, where: Detection) -> bool:
    """People draw boxes loosely, so the signal's centre and half of its time suffice."""
    stop_s = min(note.start_s + note.duration_s, where.start_s + where.duration_s)
    shared_s = stop_s - max(note.start_s, where.start_s)
    in_band = note.low_hz <= where.center_hz <= note.high_hz
    filled = not where.background or note.high_hz - note.low_hz > where.bandwidth_hz / 2
    return in_band and filled and shared_s >= 0.5 * min(where.duration_s, 2 * note.duration_s)

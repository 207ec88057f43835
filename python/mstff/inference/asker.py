"""Answer a question about a stream, in either of two ways.

`measured`: a parser turns the question into a query, which runs on a scan's records.
`direct`: as in the paper, a language model writes the classes and the boxes itself.
"""

import math
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from mstff.classes import FAMILIES, UNKNOWN
from mstff.classification.classifier import SIGNAL_MODEL, ModelName, SignalClassifier
from mstff.errors import ASK_EXTRA, InputError, check_choice, fix_for
from mstff.formats.logs import Entry
from mstff.inference.scanner import Scanner
from mstff.inference.stage import Event, play
from mstff.inference.tuning import Change, Tuning
from mstff.language.limits import Scene
from mstff.language.requests import Request, request_of
from mstff.language.sentences import sentence
from mstff.language.words import Question, Vocabulary
from mstff.protocols import catalogue
from mstff.query import Job, Query, band_of, energy, time_of, whole_signals
from mstff.records import Record

if TYPE_CHECKING:
    from mstff.inference.direct import DirectAsker

ADAPTER = "ask-smolvlm"
WAYS = ("measured", "direct")


class Answer(NamedTuple):
    """The signals that answer a question."""

    job: Job
    query: Query | None  # if one was run
    records: list[Record]  # one for each signal: by their rank if one was asked for, or by time
    words: str = ""  # the answer as a sentence

    @property
    def asked(self) -> str:
        """The query, as the command that would run it."""
        if self.query is None:
            return "none: the model wrote this answer itself"
        return "classify" if self.job == "recognition" else f"scan {self.query.flags()}".strip()


class Asker:
    """Answers questions in English about complex samples.

    `model` is the classifier's shipped name or path, and `device` is as the command's. Only the
    direct way loads `adapter`, the language model's shipped name or path, and `backbone`, a folder
    or a name in place of the one that the adapter names.
    """

    def __init__(
        self,
        adapter: str = ADAPTER,
        model: ModelName = SIGNAL_MODEL,
        device: str = "onnx",
        backbone: str | None = None,
    ) -> None:
        self.classifier = SignalClassifier(model, device)
        self._adapter, self._device, self._backbone = adapter, device, backbone
        self._vocabulary = self._knowing([])

    def _knowing(self, signals: Iterable[Record]) -> Vocabulary:
        classes = {**self.classifier.names, UNKNOWN: FAMILIES[UNKNOWN]}
        protocols = [entry.name for entry in catalogue.default()]
        for signal in signals:  # a log may be of another model or catalogue
            classes.setdefault(signal.label, signal.family)
            protocols += [signal.protocol] if signal.protocol else []
        return Vocabulary(classes, dict.fromkeys(protocols))

    @cached_property
    def direct(self) -> "DirectAsker":
        """The language model, which takes seconds to load."""
        try:
            from mstff.inference.direct import DirectAsker
        except ModuleNotFoundError as error:
            raise InputError(fix_for(error, ASK_EXTRA)) from None
        return DirectAsker(self._adapter, self._device, self._backbone)

    def ask(
        self, question: str, stream: Iterable[Event], tuning: Tuning, way: str = WAYS[0]
    ) -> Answer:
        """Answer in one of `WAYS`, or raise an `InputError` that names what it cannot read.

        `stream` is arrays of samples, and any changes of tuning between them. It starts under
        `tuning`.
        """
        check_way(way)
        words = self._vocabulary.read(question)
        if way == "measured":
            return _answer(words, self.scan(stream, tuning))
        half_hz = tuning.rate_hz / 2
        band_hz = tuning.center_hz - half_hz, tuning.center_hz + half_hz
        job = request_of(words, Scene([], band_hz, (0, 1))).job
        if job == "grounding" and self._adapter == ADAPTER:
            raise InputError(
                f"cannot answer the direct way: {ADAPTER} picks the wrong signals in a search, so "
                "ask the measured way, or ask it to list all signals"
            )
        records = self.direct.records(question, job, stream, tuning)
        if job == "detection" and self._adapter == ADAPTER:  # half of its names in a list are wrong
            records = [one._replace(label=UNKNOWN, family=FAMILIES[UNKNOWN]) for one in records]
        return Answer(
            job, None, records, sentence(Request(job), records, Scene(records, band_hz, (0, 1)))
        )

    def answer(self, question: str, scene: Scene) -> Answer:
        """As `ask`, about what `scan` or `from_log` gave, so that many questions need one scan."""
        return _answer(self._vocabulary.read(question), scene)

    def scan(self, stream: Iterable[Event], tuning: Tuning) -> Scene:
        """Scan a `stream`, which is as `ask` takes it."""
        scanner, tunings = Scanner(tuning.rate_hz, tuning.center_hz, self.classifier), set()
        scanner.retune(Change(lost_s=tuning.start_s))

        def watched() -> Iterator[Event]:
            now = tuning
            for event in stream:
                if isinstance(event, Change):
                    now = now.after(0, event)
                else:
                    tunings.add(now)
                yield event

        signals = whole_signals(record for batch in play(scanner, watched()) for record in batch)
        edges = [
            t.center_hz + side * t.rate_hz / 2 for t in tunings or [tuning] for side in (-1, 1)
        ]
        return Scene(_in_order(signals), (min(edges), max(edges)), (tuning.start_s, scanner.now_s))

    def from_log(self, entries: Iterable[Entry]) -> Scene:
        """The signals of a log, whose names it learns. Their extent stands for what was scanned.

        Each run's times follow on from the first's, and from the second run on the ids are new.
        """
        runs: dict[str, list[Entry]] = {}
        for entry in entries:
            runs.setdefault(entry.run, []).append(entry)
        signals: list[Record] = []
        epochs = [(run[0].time_s or math.nan) - run[0].record.start_s for run in runs.values()]
        for run, epoch_s in zip(runs.values(), epochs, strict=True):
            shift_s = epoch_s - min(epochs)
            if math.isnan(sum(epochs)):  # the log does not say when, so they go end to end
                shift_s = max((time_of(one)[1] for one in signals), default=0.0)
            first_id = max((one.id + 1 for one in signals), default=0)
            for one in whole_signals(entry.record for entry in run):
                signals.append(one._replace(id=one.id + first_id, start_s=one.start_s + shift_s))
        if not signals:
            raise InputError("this log has no records: make one with `mstff scan --log FILE.csv`")
        self._vocabulary = self._knowing(signals)
        lows, highs = zip(*map(band_of, signals), strict=True)
        stop_s = max(time_of(one)[1] for one in signals)
        return Scene(_in_order(signals), (min(lows), max(highs)), (0.0, stop_s))


def _in_order(signals: list[Record]) -> list[Record]:
    return [one._replace(final=True) for one in sorted(signals, key=lambda one: one.start_s)]


def _answer(question: Question, scene: Scene) -> Answer:
    request = request_of(question, scene)
    if request.job == "recognition":
        found = sorted(scene.signals, key=energy)[-1:]
    else:
        found = request.query.among(scene.signals)
    slips = "".join(f" Read {a!r} as {b!r}." for a, b in question.corrections.items())
    return Answer(request.job, request.query, found, sentence(request, found, scene) + slips)


def check_way(way: str) -> None:
    """Refuse a name that is not one of `WAYS`."""
    check_choice("way", way, WAYS)

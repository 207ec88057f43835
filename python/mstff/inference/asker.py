"""Answer a question about a stream, in either of two ways.

`measured`: the language model turns the question into a query, which runs on a scan's records.
`direct`: as in the paper, it writes the classes and the boxes itself.
"""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import NamedTuple

from mstff.classes import FAMILIES, UNKNOWN
from mstff.classification.classifier import SIGNAL_MODEL, ModelName, SignalClassifier
from mstff.errors import InputError, check_choice
from mstff.inference.observation import Observation
from mstff.inference.scanner import Scanner
from mstff.inference.stage import Event, play
from mstff.inference.tuning import Change, Tuning
from mstff.language import boxes, prompts
from mstff.language.plans import Request, next_words, request_from
from mstff.language.slots import mask
from mstff.models import file, networks
from mstff.models.language import adapter as adapters
from mstff.models.language.network import Prompt, Reply
from mstff.query import Job, Query, energy, whole_signals
from mstff.records import Record

ADAPTER = "ask-smolvlm"
WAYS = ("measured", "direct")
MIN_PLAN_PROBABILITY = 0.5  # a plan that is less likely would be a guess
MAX_TOKENS = {"plan": 24, "recognition": 24, "detection": 320, "grounding": 256}
CANNOT = "cannot answer this: ask for signals by class, time, frequency, overlap or rank"


class Answer(NamedTuple):
    """The signals that answer a question."""

    job: Job
    query: Query | None  # if one was run
    records: list[Record]  # one for each signal

    @property
    def words(self) -> str:
        """The answer as a sentence."""
        count = len(self.records)
        if self.job == "recognition" and count:
            return f"This is {self.records[0].name}."
        signals = {0: "No signal", 1: "1 signal"}.get(count, f"{count} signals")
        if self.job == "grounding":
            return f"{signals} {'match' if count > 1 else 'matches'}."
        return f"{signals} {'are' if count > 1 else 'is'} on the air."

    @property
    def asked(self) -> str:
        """The query, as the command that would run it."""
        if self.query is None:
            return "none: the model wrote this answer itself"
        return "classify" if self.job == "recognition" else f"scan {self.query.flags()}".strip()


class Asker:
    """Answers questions in English about complex samples.

    `adapter` and `model` are shipped names or paths: the language model's adapter, and the
    classifier. `device` is as the command's. `backbone` is a folder or a name, in place of the one
    that the adapter names.
    """

    def __init__(
        self,
        adapter: str = ADAPTER,
        model: ModelName = SIGNAL_MODEL,
        device: str = "onnx",
        backbone: str | None = None,
    ) -> None:
        self.classifier, packed = SignalClassifier(model, device), file.load(adapter, adapter=True)
        self._classes = {**self.classifier.names, UNKNOWN: FAMILIES[UNKNOWN]}
        self._own_classes = packed.card.classes
        place = networks.device_named("cuda" if device == "cuda" else "cpu")
        self.network = adapters.restore(packed, backbone).to(place)

    def ask(
        self, question: str, stream: Iterable[Event], tuning: Tuning, way: str = WAYS[0]
    ) -> Answer:
        """Answer in one of `WAYS`, or raise `InputError` for a question that it cannot read.

        `stream` is arrays of samples, and any changes of tuning between them. It starts under
        `tuning`.
        """
        check_way(way)
        if not (request := self.read([question])[0]):
            raise InputError(CANNOT)
        if way == "measured":
            return measured(request, *self.scan(stream, tuning))
        return self._direct(question, request.job, Observation.of(stream, tuning))

    def read(self, questions: Sequence[str]) -> list[Request | None]:
        """What each question asks, or None where the model cannot tell."""
        masked = [mask(question, self._classes) for question in questions]
        grammars = [partial(next_words, question=question) for question in masked]
        asked = list(map(prompts.for_plan, masked))
        replies = self.network.reply(asked, MAX_TOKENS["plan"], grammars=grammars)
        return [
            request_from(reply.text, question, self._classes)
            if reply.probability > MIN_PLAN_PROBABILITY
            else None
            for question, reply in zip(masked, replies, strict=True)
        ]

    def scan(self, stream: Iterable[Event], tuning: Tuning) -> tuple[list[Record], float]:
        """A record for each signal, and when the stream ended, in seconds."""
        scanner = Scanner(tuning.rate_hz, tuning.center_hz, self.classifier)
        scanner.retune(Change(lost_s=tuning.start_s))
        signals = whole_signals(record for batch in play(scanner, stream) for record in batch)
        return [signal._replace(final=True) for signal in signals], scanner.now_s

    def write(self, asked: Sequence[Prompt], job: Job) -> list[Reply]:
        """The model's own reply to each prompt."""
        return self.network.reply(asked, MAX_TOKENS[job])

    def _direct(self, question: str, job: Job, observation: Observation) -> Answer:
        frame, network = observation.frame, self.network
        prompt = prompts.for_answer(
            question,
            frame if mask(question, self._classes).quantities else None,
            "signal" if job == "recognition" else "both",
            lambda: network.backbone.encode_image(observation.image()),
            lambda: prompts.signal_tokens(network, observation.signal(job == "recognition")),
        )
        (reply,) = self.write([prompt], job)
        if not (written := boxes.read(job, reply.text)):
            raise InputError(
                "cannot answer: the model's reply is malformed, so ask the measured way"
            )
        places: list[Sequence[float]] = []
        if job == "recognition":
            places.append(observation.strongest.detection[2:7])
        for (start, stop), (low, high) in map(frame.spans, written.boxes):
            snr_db = observation.snr_db((start, stop), (low, high))
            places.append((start, stop - start, (low + high) / 2, high - low, snr_db))
        records, known = [], self._own_classes
        for number, (start_s, duration_s, center_hz, bandwidth_hz, snr_db) in enumerate(places):
            label = written.labels[number] if written.labels else UNKNOWN
            records.append(
                Record(
                    id=number,
                    final=True,
                    start_s=start_s,
                    duration_s=duration_s,
                    center_hz=center_hz,
                    bandwidth_hz=bandwidth_hz,
                    snr_db=snr_db,
                    label=label if label in known else UNKNOWN,
                    family=known.get(label, FAMILIES[UNKNOWN]),
                    confidence=round(reply.probability, 4),
                )
            )
        return Answer(job, None, records)


def measured(request: Request, signals: list[Record], end_s: float) -> Answer:
    """Answer from a scan's `signals`, of a stream that ended at `end_s` seconds."""
    query = request.until(end_s)
    chosen = sorted(signals, key=energy)[-1:] if request.job == "recognition" else signals
    return Answer(request.job, query, query.select(sorted(chosen, key=lambda one: one.start_s)))


def check_way(way: str) -> None:
    """Refuse a name that is not one of `WAYS`."""
    check_choice("way", way, WAYS)

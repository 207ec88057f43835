"""Samples in, records out: the whole of `scan`, and of `classify`."""

from collections import deque
from concurrent.futures import Future

from mstff.dsp.arrays import Samples
from mstff.inference.classifier import SIGNAL_MODEL, ModelName, SignalClassifier
from mstff.inference.engine import workers
from mstff.inference.front_end import Excerpt, FrontEnd, Job
from mstff.inference.ledger import Ledger
from mstff.inference.tuning import BREAK, Change
from mstff.inference.verdict import Verdict
from mstff.records import Clip, Record


class Scanner:
    """Names every signal. With `strongest`, only the leading one, and reports noise too.

    Signals are named on other cores while the search goes on, so a record may come from a later
    call than the one that ended its signal. With `keep_samples`, each record is a `Clip`.
    """

    def __init__(
        self,
        rate_hz: float,
        center_hz: float = 0.0,
        model: ModelName | SignalClassifier = SIGNAL_MODEL,
        device: str = "onnx",
        strongest: bool = False,
        keep_samples: bool = False,
    ) -> None:
        self._front_end = FrontEnd(rate_hz, center_hz, strongest, keep_samples)
        if not isinstance(model, SignalClassifier):
            model = SignalClassifier(model, device)
        self._classifier = model
        self._ledger = Ledger(keep_noise=strongest)
        self._pending: deque[tuple[int, Future[tuple[Excerpt, Verdict]]]] = deque()
        self._seen = 0

    @property
    def now_s(self) -> float:
        """When the present tuning began: after `flush`, the stream's end."""
        return self._front_end.tuning.start_s

    def push(self, samples: Samples) -> list[Record]:
        records, step = [], self._front_end.step_len
        for first in range(0, len(samples), step):
            part = samples[first : first + step]
            self._seen += len(part)
            for job in self._front_end.jobs(part):
                self._pending.append((self._seen + step, workers("names").submit(self._name, job)))
            records += self._finished()
        return records

    def retune(self, change: Change = BREAK) -> list[Record]:
        for job in self._front_end.last_jobs(change):
            self._pending.append((0, workers("names").submit(self._name, job)))
        return self._finished(wait=True)

    def flush(self) -> list[Record]:
        return self.retune()

    def _name(self, job: Job) -> tuple[Excerpt, Verdict]:
        excerpt = job()
        return excerpt, self._classifier(excerpt.samples, excerpt.rate_hz)

    def _finished(self, wait: bool = False) -> list[Record]:
        """In order: those that are ready, and those that the search has left a step behind."""
        records: list[Record] = []
        while self._pending:
            due, future = self._pending[0]
            if not (wait or future.done() or due <= self._seen):
                break
            self._pending.popleft()
            excerpt, verdict = future.result()
            for record in self._ledger.enter(excerpt.sighting, verdict):
                records.append(Clip.of(record, *excerpt.whole) if excerpt.whole else record)
        return records

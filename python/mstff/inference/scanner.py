"""Samples in, records out: the whole of `scan`, and of `classify`."""

from collections import deque
from concurrent.futures import Future

from mstff.classification.classifier import SIGNAL_MODEL, ModelName, SignalClassifier
from mstff.classification.engines.graph import workers
from mstff.classification.record_ids import RecordIds
from mstff.dsp.types import Samples, checked_samples
from mstff.inference.burst_extractor import Burst, BurstExtractor, PendingBurst
from mstff.inference.tuning import BREAK, Change
from mstff.protocols import Description, describe
from mstff.protocols.catalogue import Catalogue, default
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
        catalogue: Catalogue | None = None,
    ) -> None:
        self._front_end = BurstExtractor(rate_hz, center_hz, strongest, keep_samples)
        if not isinstance(model, SignalClassifier):
            model = SignalClassifier(model, device)
        self._classifier, self._catalogue = model, catalogue or default()
        self._ids = RecordIds(keep_noise=strongest)
        self._pending: deque[tuple[int, Future[tuple[Burst, Description]]]] = deque()
        self._seen = 0

    @property
    def now_s(self) -> float:
        """When the present tuning began: after `flush`, the stream's end."""
        return self._front_end.tuning.start_s

    def push(self, samples: Samples) -> list[Record]:
        samples = checked_samples(samples)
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

    def _name(self, job: PendingBurst) -> tuple[Burst, Description]:
        burst = job()
        signal, where = (burst.samples, burst.rate_hz), burst.detection
        verdict = self._classifier(*signal)
        return burst, describe(*signal, where.bandwidth_hz, where.snr_db, verdict, self._catalogue)

    def _finished(self, wait: bool = False) -> list[Record]:
        """In order: those that are ready, and those that the search has left a step behind."""
        records: list[Record] = []
        while self._pending:
            due, future = self._pending[0]
            if not (wait or future.done() or due <= self._seen):
                break
            self._pending.popleft()
            burst, said = future.result()
            for record in map(said.onto, self._ids.enter(burst.detection, said.verdict)):
                records.append(Clip.of(record, *burst.whole) if burst.whole else record)
        return records

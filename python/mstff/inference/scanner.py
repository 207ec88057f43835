"""Samples in, records out: the whole of `scan`, and of `classify`."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future

from mstff.classification.classifier import SIGNAL_MODEL, ModelName, SignalClassifier
from mstff.classification.engines.graph import workers
from mstff.detection.config import DEFAULTS, DetectorConfig
from mstff.dsp.types import Samples, checked_samples
from mstff.inference.burst_extractor import Burst, BurstExtractor, PendingBurst
from mstff.inference.naming import Namer, Opinion
from mstff.inference.tuning import BREAK, Change
from mstff.protocols.catalogue import Catalogue
from mstff.records import Clip, Record

BATCH = 24  # signals named at once
MAX_WAITING = 32  # batches; the search then waits for them

Named = list[tuple[Burst, Opinion | None]]


class Scanner:
    """Names every signal in a stream of `rate_hz` around `center_hz`.

    With `strongest`, it names only the leading one, and reports noise too. With `keep_samples`,
    each record is a `Clip`. `catalogue` holds the protocols, and `config` says what counts as a
    signal.

    Signals are named on other cores while the search goes on, so a record may come from a later
    call than the one that ended its signal. While `is_behind()` holds, new signals are reported
    as unknown, and counted in `unclassified`.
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
        config: DetectorConfig = DEFAULTS,
    ) -> None:
        self._extractor = BurstExtractor(rate_hz, center_hz, strongest, keep_samples, config, False)
        if not isinstance(model, SignalClassifier):
            model = SignalClassifier(model, device)
        self._namer = Namer(model, catalogue, keep_noise=strongest)
        self._pending: deque[Future[Named]] = deque()
        self.is_behind: Callable[[], bool] = lambda: False
        self.unclassified = 0

    @property
    def now_s(self) -> float:
        """When the present tuning began: after `flush`, the stream's end."""
        return self._extractor.tuning.start_s

    def push(self, samples: Samples) -> list[Record]:
        """Take any number of complex samples, and give the records that are ready."""
        samples = checked_samples(samples)
        records, step = [], self._extractor.step_len
        for first in range(0, len(samples), step):
            self._submit(self._extractor.jobs(samples[first : first + step]))
            records += self._finished(MAX_WAITING)
        return records

    def retune(self, change: Change = BREAK) -> list[Record]:
        """End every signal, give the last records, and go on under the changed tuning."""
        self._submit(self._extractor.last_jobs(change))
        return self._finished(0)

    def keep_samples(self) -> None:
        """Make each record a `Clip`. Call it before the first sample, or after `flush`."""
        self._extractor.keep_samples = True
        self._extractor.flush()

    def flush(self) -> list[Record]:
        """End every signal, and give the last records."""
        return self.retune()

    def _submit(self, jobs: list[PendingBurst]) -> None:
        size = min(BATCH, len(jobs) // 2 + 1)
        for first in range(0, len(jobs), size):
            self._pending.append(workers("names").submit(self._name, jobs[first : first + size]))

    def _name(self, jobs: list[PendingBurst]) -> Named:
        bursts = [job() for job in jobs]
        if self.is_behind():
            return [(burst, None) for burst in bursts]
        return list(zip(bursts, self._namer.opinions([one[:3] for one in bursts]), strict=True))

    def _finished(self, max_waiting: int) -> list[Record]:
        """In order: the batches that are ready, and then more until few enough wait."""
        records: list[Record] = []
        while self._pending and (len(self._pending) > max_waiting or self._pending[0].done()):
            for burst, opinion in self._pending.popleft().result():
                where = burst.detection
                self.unclassified += bool(
                    where.classify_len and not opinion and not where.background
                )
                for record in self._namer.records(where, opinion):
                    records.append(Clip.of(record, *burst.whole) if burst.whole else record)
        return records

"""Samples in, records out: the whole of `scan`, and of `classify`."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial

from mstff.classification.classifier import SIGNAL_MODEL, ModelName, SignalClassifier
from mstff.detection.config import DEFAULTS, DetectorConfig
from mstff.dsp.threads import CORES, workers
from mstff.dsp.types import Samples, checked_samples
from mstff.inference.burst_extractor import SILENCE, Burst, BurstExtractor, PendingBurst
from mstff.inference.helper_process import HelperProcess
from mstff.inference.naming import Namer, Opinion, opinions
from mstff.inference.tuning import BREAK, Change
from mstff.protocols.catalogue import Catalogue, default
from mstff.records import Clip, Record

MIN_CROWD = 8  # signals from one search
BATCH = 32  # or about so many are named at once: the network takes a quarter longer over 16
HELPER_FROM = 24  # signals in crowds, after which a helper process is worth starting
HELPER_BATCHES = 2  # that wait for it from earlier searches; more would add to the delay
MAX_WAITING = 32  # batches; the search then waits for them

Named = list[tuple[Burst, Opinion | None]]


class Scanner:
    """Names every signal in a stream of `rate_hz` around `center_hz`.

    With `strongest`, it names only the leading one, and reports noise too. With `keep_samples`,
    each record is a `Clip`. `catalogue` holds the protocols, and `config` says what counts as a
    signal.

    Signals are named on other cores while the search goes on, so a record may come from a later
    call than the one that ended its signal. When many signals end at once, `sheds` is given their
    number, and says whether to report them as unknown, so as to keep up with a live source.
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
        sheds: Callable[[int], bool] = lambda signals: False,
    ) -> None:
        self._extractor = BurstExtractor(rate_hz, center_hz, strongest, keep_samples, config, False)
        if not isinstance(model, SignalClassifier):
            model = SignalClassifier(model, device)
        self._name = partial(_name, model, catalogue or default())
        self._namer = Namer(keep_noise=strongest)
        self._pending: deque[Future[Named]] = deque()
        self._sheds, self._named = sheds, 0
        self._may_share = CORES > 1 and model.device in ("cpu", "onnx")
        self._helper: HelperProcess[list[PendingBurst], Named] | None = None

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
        return records + self._finished(MAX_WAITING)  # so that a push of nothing collects too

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
        """Few signals are named in threads. Many are shared between this process and a helper."""
        crowded = len(jobs) >= MIN_CROWD
        if crowded and self._sheds(len(jobs)):
            self._pending.append(_done([(job(), None) for job in jobs]))
            return
        self._named += len(jobs) * crowded
        if self._named >= HELPER_FROM and self._may_share and not self._helper:
            self._helper = HelperProcess(self._name)
        batches = max(round(len(jobs) / BATCH), 1)
        size = -(-len(jobs) // batches) if crowded else len(jobs) // 4 + 1
        for first in range(0, len(jobs), size):
            batch = jobs[first : first + size]
            if not crowded:
                self._pending.append(workers("names").submit(self._name, batch))
            elif self._helper and self._helper.has_room(HELPER_BATCHES + batches):
                self._pending.append(self._helper.submit(batch))
            else:
                self._pending.append(_done(self._name(batch)))

    def _finished(self, max_waiting: int) -> list[Record]:
        """In order: the batches that are ready, and then more until few enough wait."""
        records: list[Record] = []
        while self._pending and (len(self._pending) > max_waiting or self._pending[0].done()):
            for burst, opinion in self._pending.popleft().result():
                for record in self._namer.records(burst.detection, opinion):
                    records.append(Clip.of(record, *burst.whole) if burst.whole else record)
        return records


def _name(classifier: SignalClassifier, catalogue: Catalogue, jobs: list[PendingBurst]) -> Named:
    bursts = [job() for job in jobs]
    said = opinions(classifier, catalogue, [burst[:3] for burst in bursts])
    return [(b._replace(samples=SILENCE), one) for b, one in zip(bursts, said, strict=True)]


def _done(named: Named) -> Future[Named]:
    future: Future[Named] = Future()
    future.set_result(named)
    return future

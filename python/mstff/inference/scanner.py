"""Samples in, records out: the whole of `scan`, and of `classify`."""

from mstff.dsp.arrays import Samples
from mstff.inference.classifier import SIGNAL_MODEL, ModelName, SignalClassifier
from mstff.inference.front_end import Excerpt, FrontEnd
from mstff.inference.ledger import Ledger
from mstff.inference.tuning import BREAK, Change
from mstff.records import Clip, Record


class Scanner:
    """Names every signal. With `strongest`, only the leading one, and reports noise too.

    With `keep_samples`, each record is a `Clip`.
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

    def push(self, samples: Samples) -> list[Record]:
        return self._named(self._front_end.push(samples))

    def retune(self, change: Change = BREAK) -> list[Record]:
        return self._named(self._front_end.retune(change))

    def flush(self) -> list[Record]:
        return self.retune()

    def _named(self, excerpts: list[Excerpt]) -> list[Record]:
        return [
            Clip.of(record, *one.whole) if one.whole else record
            for one in excerpts
            for record in self._ledger.enter(
                one.sighting, self._classifier(one.samples, one.rate_hz)
            )
        ]

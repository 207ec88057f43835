"""Samples in, records out: the whole of `scan`, and of `classify`."""

from mstff.dsp.arrays import Samples
from mstff.inference.classifier import SIGNAL_MODEL, ModelName, SignalClassifier
from mstff.inference.front_end import Excerpt, FrontEnd
from mstff.inference.ledger import Ledger
from mstff.records import Record


class Scanner:
    """Names every signal. With `strongest`, only the leading one, and reports noise too."""

    def __init__(
        self,
        rate_hz: float,
        center_hz: float = 0.0,
        model: ModelName | SignalClassifier = SIGNAL_MODEL,
        device: str = "onnx",
        strongest: bool = False,
    ) -> None:
        self._front_end = FrontEnd(rate_hz, center_hz, strongest)
        if not isinstance(model, SignalClassifier):
            model = SignalClassifier(model, device)
        self._classifier = model
        self._ledger = Ledger(keep_noise=strongest)

    def push(self, samples: Samples) -> list[Record]:
        return self._named(self._front_end.push(samples))

    def retune(self, rate_hz: float | None = None, center_hz: float | None = None) -> list[Record]:
        return self._named(self._front_end.retune(rate_hz, center_hz))

    def flush(self) -> list[Record]:
        return self.retune()

    def _named(self, excerpts: list[Excerpt]) -> list[Record]:
        entries = (self._ledger.enter(e.sighting, self._classifier(e.samples)) for e in excerpts)
        return [record for entry in entries for record in entry]

import pmt

from mstff.blocks.runtime.base import Responder
from mstff.blocks.runtime.messages import Pmt, burst_samples, detection_from, record_pdu
from mstff.classification.classifier import SIGNAL_MODEL, SignalClassifier
from mstff.inference.burst_extractor import BurstExtractor
from mstff.inference.naming import Namer, opinions
from mstff.protocols.catalogue import default


class burst_classifier(Responder):
    """Name bursts. One that our detector did not send goes through the front end first."""

    def __init__(self, model: str = SIGNAL_MODEL, device: str = "onnx", live: bool = False) -> None:
        self._classifier, self._namer = SignalClassifier(model, device), Namer(keep_noise=False)
        super().__init__("burst_classifier", "bursts", "records", live)

    def _answer(self, message: Pmt) -> list[Pmt]:
        samples = burst_samples(message)
        fields = pmt.to_python(pmt.car(message)) or {}
        if "track" in fields:
            signals = [(detection_from(fields), samples, fields["sample_rate"])]
        else:
            stage = BurstExtractor(
                fields.get("sample_rate", 1), fields.get("frequency", 0), strongest=True
            )
            signals = [one[:3] for one in stage.push(samples) + stage.flush()]
        named = zip(signals, opinions(self._classifier, default(), signals), strict=True)
        return [
            record_pdu(r) for signal, said in named for r in self._namer.records(signal[0], said)
        ]

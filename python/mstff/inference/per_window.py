"""One record for each window of a stream, with no detection or filtering."""

import numpy as np

from mstff.classification.classifier import WINDOW_MODEL, ModelName, WindowClassifier
from mstff.dsp.types import Samples, checked_samples
from mstff.dsp.windows import unit_power_windows
from mstff.inference.tuning import BREAK, Change, Tuning
from mstff.records import Record


class PerWindow:
    """Classifies each window of a stream of `rate_hz` samples a second, tuned to `center_hz`.

    `model` is an MSTFFNet model's name or path. A record's SNR is the network's estimate.
    """

    def __init__(
        self,
        rate_hz: float,
        center_hz: float = 0.0,
        model: ModelName = WINDOW_MODEL,
        device: str = "onnx",
    ) -> None:
        self._tuning = Tuning(rate_hz, center_hz)
        self._classifier = WindowClassifier(model, device)
        self._left: Samples = np.empty(0, np.complex64)
        self._used = 0  # samples of this tuning already classified
        self._records = 0

    def push(self, samples: Samples) -> list[Record]:
        """Take any number of complex samples, and give a record for each window they complete."""
        length, tuning = self._classifier.window_len, self._tuning
        samples = np.concatenate([self._left, checked_samples(samples)])
        windows = unit_power_windows(samples, length, length)
        self._left = samples[windows.size :]
        if not len(windows):
            return []
        _, probabilities, snr_db = self._classifier(windows)
        verdicts = self._classifier.verdicts(probabilities)
        starts_s = (
            tuning.start_s + (self._used + np.arange(0, windows.size, length)) / tuning.rate_hz
        )
        columns = zip(
            starts_s.tolist(), snr_db.astype(float).round(2).tolist(), verdicts, strict=True
        )
        records = [
            Record(
                id=number,
                final=True,
                start_s=start_s,
                duration_s=length / tuning.rate_hz,
                center_hz=float(tuning.center_hz),
                bandwidth_hz=float(tuning.rate_hz),
                snr_db=snr,
                label=verdict.label,
                family=verdict.family,
                confidence=verdict.confidence,
            )
            for number, (start_s, snr, verdict) in enumerate(columns, self._records)
        ]
        self._used += windows.size
        self._records += len(records)
        return records

    def retune(self, change: Change = BREAK) -> list[Record]:
        """No window spans a retune: the samples short of a whole one are dropped."""
        self._tuning = self._tuning.after(self._used + len(self._left), change)
        self._left, self._used = self._left[:0], 0
        return []

    def flush(self) -> list[Record]:
        """End the stream. No record is ever held back."""
        return self.retune()

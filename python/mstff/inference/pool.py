"""Pool the evidence of a stream of windows into verdicts."""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from mstff.classification.classifier import WindowClassifier
from mstff.classification.decision import calibrated
from mstff.classification.record_ids import RecordIds
from mstff.dsp.downconversion import SNR_RANGE_DB
from mstff.dsp.types import Reals, Samples
from mstff.errors import InputError
from mstff.inference.tuning import Change, Tuning
from mstff.protocols import describe
from mstff.records import Detection, Record


class Announcement(NamedTuple):
    """The next `windows` hold so many `samples` of one signal."""

    detection: Detection
    windows: int
    samples: int
    rate_hz: float
    rhythm: Reals
    signal: Samples  # unbroken, for measuring


class Pool:
    """Closes after `size` windows, or after the number that a `front_end` block announced."""

    def __init__(self, classifier: WindowClassifier, size: int, tuning: Tuning) -> None:
        self._classifier, self.tuning = classifier, tuning
        self.hop = classifier.window_len  # samples from one window to the next
        self.resize(size)
        self._ids = RecordIds(keep_noise=True)
        self._position = 0  # windows under this tuning, before this pool
        self._spoiled = 0
        self._clear()

    def _clear(self) -> None:
        self._logits = np.zeros((1, len(self._classifier.card.classes)))
        self._snr_db = 0.0
        self._windows = self._counted = 0
        self._announced: Announcement | None = None

    def resize(self, size: int) -> None:
        """Pool so many windows from now on."""
        if size < 1:
            raise InputError(f"cannot pool {size} windows: give 1 or more")
        self._size = int(size)

    def announce(self, signal: Announcement) -> list[Record]:
        """Close the pool, and open one for a detected signal."""
        records = self.close()
        self._announced = signal
        return records

    def retune(self, change: Change) -> list[Record]:
        """Close the pool, and go on under the changed tuning."""
        records = self.close()
        self.tuning = self.tuning.after(self._position * self.hop, change)
        self._position = 0
        return records

    def spoil(self, windows: int) -> None:
        """The next `windows` straddle a retune, and are evidence for neither side."""
        self._spoiled = max(self._spoiled, windows)

    def push(self, logits: Reals, snr_db: Reals) -> list[Record]:
        """Take windows' logits and SNRs, and give the records of the pools that they fill.

        A row of zero logits is a silent window.
        """
        records = []
        while len(logits):
            size = self._announced.windows if self._announced else self._size
            count = min(max(size - self._windows, 1), len(logits))
            counted = logits[:count].any(axis=1) & (np.arange(count) >= self._spoiled)
            self._spoiled = max(self._spoiled - count, 0)
            self._logits += logits[:count][counted].sum(axis=0, dtype=float)
            self._snr_db += float(snr_db[:count][counted].sum(dtype=float))
            self._windows += count
            self._counted += int(counted.sum())
            logits, snr_db = logits[count:], snr_db[count:]
            if self._windows >= size:
                records += self.close()
        return records

    def close(self) -> list[Record]:
        """Give the record of the windows so far, if there are any, and start afresh."""
        if not self._windows:
            return []
        classifier, tuning, counted = self._classifier, self.tuning, self._counted
        if self._announced:
            detection, _, samples, rate_hz, curves, signal = self._announced
        else:
            samples = (counted - 1) * min(self.hop, classifier.window_len) + classifier.window_len
            span = (
                tuning.time_s(self._position * self.hop),
                self._windows * self.hop / tuning.rate_hz,
            )
            snr_db = round(self._snr_db / counted, 2) if counted else SNR_RANGE_DB[0]
            detection = Detection(-1, True, *span, tuning.center_hz, tuning.rate_hz, snr_db)
            rate_hz, curves, signal = 0.0, np.empty(0), np.empty(0, np.complex64)
        probabilities = self._logits
        if counted:
            probabilities = softmax(
                calibrated(self._logits / counted, samples, classifier.card.calibration), axis=-1
            )
        self.probabilities = probabilities[0]  # of each class, in the pool that closed last
        self._position += self._windows
        self._clear()
        verdict = classifier.verdict(probabilities, lambda: curves, rate_hz)
        said = describe(signal, rate_hz, detection.bandwidth_hz, detection.snr_db, verdict)
        return list(map(said.onto, self._ids.enter(detection, said.verdict)))

"""Samples in; each signal out, measured, centred and resampled."""

import itertools
from typing import NamedTuple

import numpy as np

from mstff.dsp.arrays import Samples
from mstff.dsp.channeliser import channelise, cut_out
from mstff.inference.detector import Detection, Detector
from mstff.inference.tuning import BREAK, Change, Tuning
from mstff.records import Sighting


class Excerpt(NamedTuple):
    sighting: Sighting
    samples: Samples  # unit power; of a long signal, its loudest stretch
    rate_hz: float
    source_offset: int  # where the sighting starts, in samples of the stream
    whole: tuple[Samples, float] | None = None  # all of the signal and its rate, if they are kept


class FrontEnd:
    """With `strongest`, gives only the signal that leads at each time, or else the whole band."""

    def __init__(
        self,
        rate_hz: float,
        center_hz: float = 0.0,
        strongest: bool = False,
        keep_samples: bool = False,
    ) -> None:
        self.tuning = Tuning(rate_hz, center_hz)
        self._strongest, self._keep = strongest, keep_samples
        self._tracks = itertools.count()
        self._detector = Detector(rate_hz, self._tracks, keep_samples)
        self._open: set[int] = set()
        self._before = 0  # samples under earlier tunings
        self._seen = 0

    def push(self, samples: Samples) -> list[Excerpt]:
        self._seen += len(samples)
        return self._excerpts(self._detector.push(samples))

    def retune(self, change: Change = BREAK) -> list[Excerpt]:
        """End every signal, and take what follows as a new observation."""
        tuning = self.tuning.after(self._seen, change)
        excerpts = self._excerpts(self._detector.flush())
        self.tuning, self._detector = tuning, Detector(tuning.rate_hz, self._tracks, self._keep)
        self._before, self._seen = self._before + self._seen, 0
        return excerpts

    def flush(self) -> list[Excerpt]:
        return self.retune()

    def _excerpts(self, detections: list[Detection]) -> list[Excerpt]:
        excerpts = []
        for detection in sorted(detections, key=lambda one: one.start):
            wanted = detection.strongest if self._strongest else not detection.eclipsed
            if not wanted and detection.track not in self._open:
                continue
            # A signal that is no longer wanted gets one last piece, which closes it.
            final = detection.final or not wanted
            if final:
                self._open.discard(detection.track)
            else:
                self._open.add(detection.track)
            excerpts.append(self._excerpt(detection, final))
        return excerpts

    def _excerpt(self, detection: Detection, final: bool) -> Excerpt:
        tuning, channel = self.tuning, channelise(detection.cutting)
        start, stop = detection.start + channel.trimmed[0], detection.stop - channel.trimmed[1]
        sighting = Sighting(
            track=detection.track,
            final=final,
            start_s=tuning.time_s(start),
            duration_s=(stop - start) / tuning.rate_hz,
            center_hz=tuning.center_hz + channel.center * tuning.rate_hz,
            bandwidth_hz=channel.width * tuning.rate_hz,
            snr_db=round(channel.snr_db, 2),
            background=detection.background,
        )
        samples = np.zeros(1, np.complex64) if detection.eclipsed else channel.samples
        whole = None
        if detection.whole is not None:
            kept, rate = cut_out(detection.whole, channel)
            whole = kept, rate * tuning.rate_hz
        return Excerpt(
            sighting, samples, channel.rate * tuning.rate_hz, self._before + start, whole
        )

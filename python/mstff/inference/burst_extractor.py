"""Samples in; each signal out, measured, centred and resampled."""

import itertools
from collections.abc import Callable
from functools import partial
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


Job = Callable[[], Excerpt]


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

    @property
    def step_len(self) -> int:
        """Samples from one search to the next."""
        return self._detector.step_len

    def push(self, samples: Samples) -> list[Excerpt]:
        return [job() for job in self.jobs(samples)]

    def retune(self, change: Change = BREAK) -> list[Excerpt]:
        return [job() for job in self.last_jobs(change)]

    def flush(self) -> list[Excerpt]:
        return self.retune()

    def jobs(self, samples: Samples) -> list[Job]:
        """As `push`, with the channelising left for the caller to run, in any thread."""
        self._seen += len(samples)
        return self._jobs(self._detector.push(samples))

    def last_jobs(self, change: Change) -> list[Job]:
        tuning = self.tuning.after(self._seen, change)
        jobs = self._jobs(self._detector.flush())
        self.tuning, self._detector = tuning, Detector(tuning.rate_hz, self._tracks, self._keep)
        self._before, self._seen = self._before + self._seen, 0
        return jobs

    def _jobs(self, detections: list[Detection]) -> list[Job]:
        jobs: list[Job] = []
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
            jobs.append(partial(_excerpt, detection, final, self.tuning, self._before))
        return jobs


def _excerpt(detection: Detection, final: bool, tuning: Tuning, before: int) -> Excerpt:
    channel = channelise(detection.cutting)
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
    return Excerpt(sighting, samples, channel.rate * tuning.rate_hz, before + start, whole)

"""Samples in; each signal out, measured, centred and resampled."""

import itertools
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from mstff.detection.detector import Candidate, Detector
from mstff.dsp.downconversion import cut_out, down_convert
from mstff.dsp.types import Samples
from mstff.inference.tuning import BREAK, Change, Tuning
from mstff.records import Detection


class Burst(NamedTuple):
    detection: Detection
    samples: Samples  # unit power; of a long signal, its loudest stretch
    rate_hz: float
    source_offset: int  # where the detection starts, in samples of the stream
    whole: tuple[Samples, float] | None = None  # all of the signal and its rate, if they are kept


PendingBurst = Callable[[], Burst]


class BurstExtractor:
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

    def push(self, samples: Samples) -> list[Burst]:
        return [job() for job in self.jobs(samples)]

    def retune(self, change: Change = BREAK) -> list[Burst]:
        return [job() for job in self.last_jobs(change)]

    def flush(self) -> list[Burst]:
        return self.retune()

    def jobs(self, samples: Samples) -> list[PendingBurst]:
        """As `push`, with the channelising left for the caller to run, in any thread."""
        self._seen += len(samples)
        return self._jobs(self._detector.push(samples))

    def last_jobs(self, change: Change) -> list[PendingBurst]:
        tuning = self.tuning.after(self._seen, change)
        jobs = self._jobs(self._detector.flush())
        self.tuning, self._detector = tuning, Detector(tuning.rate_hz, self._tracks, self._keep)
        self._before, self._seen = self._before + self._seen, 0
        return jobs

    def _jobs(self, candidates: list[Candidate]) -> list[PendingBurst]:
        jobs: list[PendingBurst] = []
        for candidate in sorted(candidates, key=lambda one: one.start):
            wanted = candidate.strongest if self._strongest else not candidate.explained
            if not wanted and candidate.track not in self._open:
                continue
            # A signal that is no longer wanted gets one last piece, which closes it.
            final = candidate.final or not wanted
            if final:
                self._open.discard(candidate.track)
            else:
                self._open.add(candidate.track)
            jobs.append(partial(_burst, candidate, final, self.tuning, self._before))
        return jobs


def _burst(candidate: Candidate, final: bool, tuning: Tuning, before: int) -> Burst:
    channel = down_convert(candidate.snippet)
    start, stop = candidate.start + channel.trimmed[0], candidate.stop - channel.trimmed[1]
    detection = Detection(
        track=candidate.track,
        final=final,
        start_s=tuning.time_s(start),
        duration_s=(stop - start) / tuning.rate_hz,
        center_hz=tuning.center_hz + channel.center * tuning.rate_hz,
        bandwidth_hz=channel.width * tuning.rate_hz,
        snr_db=round(channel.snr_db, 2),
        background=candidate.background,
    )
    samples = np.zeros(1, np.complex64) if candidate.explained else channel.samples
    whole = None
    if candidate.whole is not None:
        kept, rate = cut_out(candidate.whole, channel)
        whole = kept, rate * tuning.rate_hz
    return Burst(detection, samples, channel.rate * tuning.rate_hz, before + start, whole)

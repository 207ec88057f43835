"""Samples in; each signal out, measured, centred and resampled."""

import itertools
import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from mstff.detection.candidates import Candidate
from mstff.detection.config import DEFAULTS, DetectorConfig
from mstff.detection.detector import Detector
from mstff.dsp.downconversion import SNR_RANGE_DB, down_convert
from mstff.dsp.types import Samples
from mstff.inference.tuning import BREAK, Change, Tuning
from mstff.records import Detection

SILENCE = np.zeros(1, np.complex64)


class Burst(NamedTuple):
    detection: Detection
    samples: Samples  # unit power; of a long signal, one stretch
    rate_hz: float
    source_offset: int  # where the detection starts, in samples of the stream
    whole: tuple[Samples, float, float] | None = None  # if kept: all samples, their rate and centre


PendingBurst = Callable[[], Burst]


class BurstExtractor:
    """Detects the signals in a stream of `rate_hz` around `center_hz`, and down-converts each.

    With `strongest`, it gives only the signal that leads at each time, or else the whole band.
    With `keep_samples`, each burst has its `whole`. Without `every_snippet`, a piece that is not
    due for classification has no samples.
    """

    def __init__(
        self,
        rate_hz: float,
        center_hz: float = 0.0,
        strongest: bool = False,
        keep_samples: bool = False,
        config: DetectorConfig = DEFAULTS,
        every_snippet: bool = True,
    ) -> None:
        self.tuning = Tuning(rate_hz, center_hz)
        self.keep_samples, self._strongest = keep_samples, strongest
        self._config, self._every_snippet = config, every_snippet or strongest
        self._tracks = itertools.count()
        self._detector = self._new_detector()
        self._open: set[int] = set()
        self._before = 0  # samples under earlier tunings
        self._seen = 0

    def _new_detector(self) -> Detector:
        settings = self.keep_samples, self._config, self._every_snippet
        return Detector(self.tuning.rate_hz, self._tracks, *settings)

    @property
    def step_len(self) -> int:
        """Samples from one search to the next."""
        return self._detector.step_len

    def push(self, samples: Samples) -> list[Burst]:
        """Complex samples in; the signals, or pieces of them, that are now complete out."""
        return [job() for job in self.jobs(samples)]

    def retune(self, change: Change = BREAK) -> list[Burst]:
        """End every signal, and take what follows under the changed tuning."""
        return [job() for job in self.last_jobs(change)]

    def flush(self) -> list[Burst]:
        """End every signal."""
        return self.retune()

    def jobs(self, samples: Samples) -> list[PendingBurst]:
        """As `push`, with the down-conversion left for the caller to run, in any thread."""
        self._seen += len(samples)
        return self._jobs(self._detector.push(samples))

    def last_jobs(self, change: Change) -> list[PendingBurst]:
        """As `retune`, likewise."""
        tuning = self.tuning.after(self._seen, change)
        jobs = self._jobs(self._detector.flush())
        self.tuning, self._before, self._seen = tuning, self._before + self._seen, 0
        self._detector = self._new_detector()
        return jobs

    def _jobs(self, candidates: list[Candidate]) -> list[PendingBurst]:
        jobs: list[PendingBurst] = []
        for candidate in sorted(candidates, key=lambda one: one.piece.start):
            wanted = candidate.strongest if self._strongest else not candidate.explained
            if not wanted and candidate.track not in self._open:
                continue
            # A signal that is no longer wanted gets one last piece, which closes it.
            final, new = candidate.final or not wanted, candidate.track not in self._open
            if final:
                self._open.discard(candidate.track)
            else:
                self._open.add(candidate.track)
            jobs.append(partial(_burst, candidate, new, final, self.tuning, self._before))
        return jobs


def _burst(candidate: Candidate, new: bool, final: bool, tuning: Tuning, before: int) -> Burst:
    piece, band, snippet = candidate.piece, candidate.band, candidate.snippet
    start, stop, center, width, power = (
        piece.start,
        piece.stop,
        piece.center,
        piece.width,
        piece.power,
    )
    snr_db = min(max(10 * math.log10(piece.snr), SNR_RANGE_DB[0]), SNR_RANGE_DB[1])
    samples, rate, clip_center = SILENCE, band.rate, candidate.clip_center
    if snippet:
        channel = down_convert(snippet)
        samples, rate = SILENCE if candidate.explained else channel.samples, rate * channel.rate
        head, tail = (round(count / band.rate) for count in channel.trimmed)
        if head + tail < stop - start:
            start, stop = start + head, stop - tail
        if (candidate.first and candidate.final) or candidate.background:
            center, width = band.center + channel.center * band.rate, channel.width * band.rate
            snr_db, power = channel.snr_db, channel.power
            clip_center = center if candidate.first and candidate.final else clip_center
    detection = Detection(
        track=candidate.track,
        final=final,
        start_s=tuning.time_s(start),
        duration_s=(stop - start) / tuning.rate_hz,
        center_hz=float(tuning.center_hz + center * tuning.rate_hz),
        bandwidth_hz=float(width * tuning.rate_hz),
        snr_db=round(snr_db, 2),
        background=candidate.background,
        power_dbfs=round(10 * math.log10(power + 1e-300) - 20 * math.log10(candidate.gain), 2),
        classify_len=candidate.classify_len * bool(candidate.due or new),
    )
    whole = None
    if cut := candidate.whole:
        tuned_hz = float(round(tuning.center_hz + clip_center * tuning.rate_hz))  # as in a name
        clip_center = (tuned_hz - tuning.center_hz) / tuning.rate_hz
        index = np.arange(cut.first, cut.first + len(cut.samples))
        turns = index * ((band.center - clip_center) / band.rate) % 1
        mixer = np.exp(2j * np.pi * turns.astype(np.float32)) / np.float32(candidate.gain)
        whole = cut.samples * mixer, band.rate * tuning.rate_hz, tuned_hz
    return Burst(detection, samples, rate * tuning.rate_hz, before + start, whole)

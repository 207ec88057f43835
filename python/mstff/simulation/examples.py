"""Labelled examples: captures, cut out and down-converted as in a scan."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from mstff.classes import NOISE, UNKNOWN
from mstff.classification.classifier import PIECE_LEN
from mstff.detection.candidates import Candidate
from mstff.detection.detector import Detector
from mstff.dsp.downconversion import OVERSAMPLING, PASSBAND, STOPBAND, Snippet, down_convert
from mstff.dsp.types import Samples
from mstff.dsp.windows import unit_power
from mstff.formats.bank import Bank
from mstff.simulation.distributions import Chance, LogUniform, Normal, pick
from mstff.simulation.receiver import Capture, Receiver
from mstff.simulation.true_boxes import true_box

MAX_LEN = 12_288
SHARES = {NOISE: 2.8, "OOK": 3.8, "2FSK": 2.7, "OFDM": 3.5, "CARRIER": 2.0}
SHARES |= {"QPSK": 1.5, "BPSK": 1.4, "AM-SSB": 1.5, "AM-DSB": 1.5, "NBFM": 1.8, "WBFM": 1.5}
SHARES |= {"4FSK": 1.6, "GFSK": 1.3, "LORA": 1.3, "QAM16": 1.3}
SHARES |= {"OQPSK": 0.7, "CPFSK": 0.7, "APSK": 0.7}
"""How often a class is drawn, where that is not 1: the varied and the common get more."""
MISMEASURED, WIDTH_ERROR, CENTER_ERROR = Chance(0.3), LogUniform(0.75, 2.2), Normal(0.04)
DETECTOR_RATES_HZ = {1.9e5: 3, 1e6: 2, 2.4e6: 1}  # its settings are in seconds and Hz
MIN_COVERAGE, MIN_OFDM_COVERAGE = 0.25, 0.1  # of a signal's area; a part of OFDM is still OFDM
MIN_GHOST_WIDTH = 0.1  # a narrower box in noise holds a spur
MIN_FULL_BAND_SNR_DB = 3
MIN_RAW_SNR_DB = 2  # a window of a fainter signal is noise, unless a front end filters it
FULL_BAND_OFDM = Chance(0.4)  # it looks just like noise, which is far more common

# An example that cannot be told from one of another label is drawn again.
MIN_OUTLIER_VIEW = 0.75  # of its width; a slice of an outlier may be a known signal
MIN_CARRIER_SNR_DB = -3  # a brief carrier is shown in a view far wider than its own box
MIN_OFDM_VIEW = 0.87  # of its width; a narrower view hides its edges, and busy OFDM is then noise
KURTOSIS_TOLERANCE = 0.1  # idle resource blocks and gaps between packets move it further

Cut = Callable[[Capture, str, np.random.Generator], Snippet | None]


@dataclass(frozen=True)
class Example:
    """One signal at unit power, as the classifier is handed it."""

    samples: Samples
    label: str
    snr_db: float  # against all the noise in `samples`
    band_snr_db: float  # within the signal's own width
    family: str = ""  # of an outlier, if it plainly has one
    min_len: int = 0  # of an outlier: fewer of its samples may look like a known class


def draw_examples(
    bank: Bank,
    labels: Sequence[str],
    count: int,
    rng: np.random.Generator,
    *,
    raw_share: float = 0.0,
    detected_share: float = 0.0,
    outlier_share: float = 0.1,
) -> list[Example]:
    """`count` examples of `labels`, from `bank`'s waveforms.

    `raw_share` of them skip the front end, as windows do under `--per-window`. Of the rest,
    `detected_share` are cut by the detector's box, and the others by their true one. If `unknown`
    is among the labels, `outlier_share` of the examples are synthetic outliers.
    """
    receiver = Receiver(bank, rng)
    shares = {label: SHARES.get(label, 1.0) for label in labels if label != UNKNOWN}
    outlier = Chance((outlier_share if shares else 1.0) * (UNKNOWN in labels))

    def draw(is_outlier: bool) -> Example:
        while True:
            label = UNKNOWN if is_outlier else pick(rng, shares)
            raw, detected = rng.random() < raw_share, rng.random() < detected_share
            capture = receiver.capture(label, tuned=raw)
            if capture.outlier and capture.drawn_snr_db < capture.outlier.min_snr_db:
                continue
            cut = _detected_box if detected else true_box
            if example := _raw(capture, label) if raw else _cut_out(capture, label, cut, rng):
                return example

    return [draw(outlier(rng)) for _ in range(count)]


def _raw(capture: Capture, label: str) -> Example | None:
    if label != NOISE and capture.snr_db < MIN_RAW_SNR_DB:
        return None
    return _labelled(unit_power(capture.samples[:MAX_LEN]), 1.0, capture.snr_db, capture, label)


def _cut_out(capture: Capture, label: str, cut: Cut, rng: np.random.Generator) -> Example | None:
    if not (snippet := cut(capture, label, rng)):
        return None
    wrong = snippet.noise is not None and MISMEASURED(rng)
    errors = (WIDTH_ERROR(rng), CENTER_ERROR(rng)) if wrong else (1, 0)
    channel = down_convert(snippet, *errors)
    view = channel.rate / OVERSAMPLING
    snr_db = capture.snr_db - 10 * math.log10(min(view * (PASSBAND + STOPBAND), 1))
    first = rng.integers(max(len(channel.samples) - MAX_LEN, 1))
    samples = channel.samples[first : first + MAX_LEN].copy()
    if (
        (label == UNKNOWN and view < MIN_OUTLIER_VIEW * capture.width)
        or (label == "CARRIER" and snr_db < MIN_CARRIER_SNR_DB)
        or (label == "OFDM" and view < MIN_OFDM_VIEW * capture.width and _is_gaussian(samples))
    ):
        return None
    return _labelled(samples, channel.rate, snr_db, capture, label)


def _labelled(
    samples: Samples, rate: float, snr_db: float, capture: Capture, label: str
) -> Example | None:
    """None for an outlier that is too short to show. `rate`: samples for each of the capture's."""
    if not (outlier := capture.outlier):
        return Example(samples, label, snr_db, capture.drawn_snr_db)
    min_len = math.ceil(outlier.min_len * capture.stretch * rate)
    if min_len > min(len(samples), PIECE_LEN):
        return None
    return Example(samples, label, snr_db, capture.drawn_snr_db, outlier.family, min_len)


def _is_gaussian(samples: Samples) -> bool:
    """Whether unit-power samples have the fourth moment of steady noise."""
    return abs(float(np.mean(np.abs(samples) ** 4)) - 2) < KURTOSIS_TOLERANCE


def _detected_box(capture: Capture, label: str, rng: np.random.Generator) -> Snippet | None:
    """What the detector makes of a capture's signal, if it finds it."""
    detector = Detector(pick(rng, DETECTOR_RATES_HZ))
    found = detector.push(capture.samples) + detector.flush()
    boxes = [one for one in found if one.snippet and (one.piece.slack or not one.background)]
    whole_band = next(
        (one.snippet for one in found if one not in boxes and not one.explained), None
    )
    if label == NOISE:
        wide = [one.snippet for one in boxes if one.piece.high - one.piece.low > MIN_GHOST_WIDTH]
        return wide[0] if wide else whole_band
    best = max(boxes, key=lambda one: _coverage(one, capture), default=None)
    if best and _coverage(best, capture) > (MIN_OFDM_COVERAGE if label == "OFDM" else MIN_COVERAGE):
        return best.snippet
    stands_out = capture.snr_db > MIN_FULL_BAND_SNR_DB and not capture.crowded
    return whole_band if stands_out and (label != "OFDM" or FULL_BAND_OFDM(rng)) else None


def _coverage(candidate: Candidate, capture: Capture) -> float:
    piece = candidate.piece
    band = min(piece.high, capture.high) - max(piece.low, capture.low)
    time = min(piece.stop, capture.stop) - max(piece.start, capture.start)
    area = (capture.high - capture.low) * (capture.stop - capture.start)
    return max(band, 0) * max(time, 0) / area

"""Cut a capture's signal out by its truth, with the errors that any detector makes.

A model that learns from these does not inherit one detector's misses.
"""

import math

import numpy as np

from mstff.classes import NOISE
from mstff.dsp.downconversion import Snippet
from mstff.simulation.distributions import Chance, LogUniform, Normal, Uniform, pick
from mstff.simulation.receiver import Capture

MEASURED = Chance(0.4)  # the down-converter finds the width itself, within a box that has room
ROOM, NOISE_ERROR = Uniform(-0.03, 0.3), LogUniform(0.8, 1.25)
VIEWS = {LogUniform(0.88, 1.3): 6, LogUniform(0.72, 2.2): 3, LogUniform(2, 4): 0.4}
"""The width that the classifier is shown, over the signal's own."""
CLASS_VIEWS: dict[str, dict[LogUniform, float]] = {
    "OOK": {
        LogUniform(0.8, 1.3): 4,
        LogUniform(0.25, 1): 2,
        LogUniform(1, 6): 3,
        LogUniform(6, 30): 1.2,
    },
    "AM-DSB": {LogUniform(0.8, 1.3): 4, LogUniform(0.3, 0.8): 2, LogUniform(1.3, 2.5): 1},
    "AM-SSB": {LogUniform(0.9, 1.4): 4, LogUniform(0.6, 3): 3},
    "OFDM": {LogUniform(0.9, 1.3): 6, LogUniform(0.9, 2.2): 2},
    "CARRIER": {LogUniform(1, 10): 2.5, LogUniform(10, 120): 2.5},
}
"""Key clicks and clipping widen a box round OOK, and noise hides its and AM's weak sidebands."""
MIN_VIEW_SNR_DB = 1.0  # no detector draws a box so wide that its signal is fainter than this
MAX_CROWDED_VIEW = 1.35  # nor one that takes in a neighbour
CENTER_ERROR, SPARE_ROOM_ERROR = Normal(0.035), Normal(0.17)  # in widths, and of the spare room
WHOLE_BAND, MIN_FILLING_WIDTH = Chance(0.4), 0.5
TIGHT_MARGIN, LOOSE, LOOSE_SHARE = LogUniform(1, 500), Chance(0.25), LogUniform(0.03, 0.8)
"""The noise at each end: a few samples that are trimmed, or a share of the signal that stays."""
FALSE_ALARM, FALSE_ALARM_WIDTH = Chance(0.55), LogUniform(0.005, 0.6)


def true_box(capture: Capture, label: str, rng: np.random.Generator) -> Snippet:
    """A box round the capture's signal. In noise it is a false alarm, or the whole band."""
    if label == NOISE:
        width = FALSE_ALARM_WIDTH(rng) if FALSE_ALARM(rng) else 1.0
        low = -0.5 + rng.random() * (1 - width)
        return Snippet(capture.samples, low, low + width, None)
    label = capture.host or label
    head, tail = slack = int(TIGHT_MARGIN(rng)), int(TIGHT_MARGIN(rng))
    if LOOSE(rng):
        length = capture.stop - capture.start
        head, tail, slack = (
            int(length * LOOSE_SHARE(rng) / 3),
            int(length * LOOSE_SHARE(rng)),
            (0, 0),
        )
    center, width = (capture.low + capture.high) / 2, capture.width
    noise = 10 ** (-capture.snr_db / 10) * NOISE_ERROR(rng)
    if width > MIN_FILLING_WIDTH and WHOLE_BAND(rng):
        return Snippet(capture.samples[capture.start : capture.stop], -0.5, 0.5, None)
    if label != "AM-DSB" and MEASURED(rng):
        samples = capture.samples[max(capture.start - head, 0) : capture.stop + tail]
        low, high = (center + side * width * (0.5 + ROOM(rng)) for side in (-1, 1))
        return Snippet(samples, low, min(high, low + 1), noise, slack)
    head, tail = (0, 0) if any(slack) else (head, tail)
    samples = capture.samples[max(capture.start - head, 0) : capture.stop + tail]
    widest = max(math.pow(10, (capture.drawn_snr_db - MIN_VIEW_SNR_DB) / 10), 1.3)
    widest = min(widest, MAX_CROWDED_VIEW) if capture.crowded else widest
    view = min(width * min(pick(rng, CLASS_VIEWS.get(label, VIEWS))(rng), widest), 1)
    spare = max(view - width, 0)
    center += min(width, view) * CENTER_ERROR(rng) + spare * min(
        max(SPARE_ROOM_ERROR(rng), -0.4), 0.4
    )
    return Snippet(samples, center - view / 2, center + view / 2, None)

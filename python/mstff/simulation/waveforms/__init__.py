"""Clean waveforms of every class, made by GNU Radio's modulators with seeded, varied settings."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.fft import next_fast_len
from scipy.signal import resample

from mstff.dsp.types import Samples
from mstff.dsp.windows import unit_power
from mstff.errors import check_choice
from mstff.simulation.waveforms import analogue, keyed, linear, spread

NATURAL_WIDTH = 0.25
"""About this share of the sample rate is occupied before any resampling. Slow keying, AM and a
carrier are narrower."""
SETTLING = 512  # samples dropped while the filters fill

MAKERS: dict[str, Callable[[np.random.Generator, int], Samples]] = {
    **{label: partial(linear.draw, label) for label in linear.POINTS},
    **{label: partial(keyed.draw_fsk, label) for label in keyed.FSK_CLASSES},
    "OOK": keyed.draw_ook,
    "OFDM": spread.draw_ofdm,
    "LORA": spread.draw_lora,
    "AM-DSB": analogue.draw_dsb,
    "AM-SSB": analogue.draw_ssb,
    "NBFM": analogue.draw_nbfm,
    "WBFM": analogue.draw_wbfm,
    "CARRIER": analogue.draw_carrier,
}


def render(
    label: str, length: int, rng: np.random.Generator, width: float = NATURAL_WIDTH
) -> Samples:
    """`length` samples of unit power, centred on 0 Hz, about `width` of the sample rate wide."""
    check_choice("modulation", label, MAKERS)
    ratio = NATURAL_WIDTH / width
    # Every maker returns at least the samples that it is asked for.
    if ratio == 1:
        samples = MAKERS[label](rng, length + 2 * SETTLING)
    else:
        total = next_fast_len(length + int(2 * SETTLING * ratio) + 1)
        count = round(total / ratio)
        samples = resample(MAKERS[label](rng, count)[:count].astype(np.complex64), total)
    samples = unit_power(samples[int(SETTLING * ratio) :][:length])
    return samples if samples.any() else render(label, length, rng, width)  # not only a pause

"""Clean waveforms of every class, made by GNU Radio's modulators with seeded, varied settings."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.fft import next_fast_len
from scipy.signal import resample

from mstff.dsp.types import Samples
from mstff.dsp.windows import unit_power
from mstff.errors import check_choice
from mstff.simulation.waveforms import analogue, keyed, linear, on_off, spread
from mstff.simulation.waveforms.chain import Waveform

NATURAL_WIDTH = 0.25
"""About this share of the sample rate is occupied before any resampling. Slow keying, AM and a
carrier are narrower."""
SETTLING = 512  # samples dropped while the filters fill

MAKERS: dict[str, Callable[[np.random.Generator, int], Waveform]] = {
    **{label: partial(linear.draw, label) for label in linear.POINTS},
    **{label: partial(keyed.draw_fsk, label) for label in keyed.FSK_CLASSES},
    "OOK": on_off.draw,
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
    return transmit(label, length, rng, width).samples


def transmit(
    label: str,
    length: int,
    rng: np.random.Generator,
    width: float = NATURAL_WIDTH,
    rate_hz: float = 1.0,
) -> Waveform:
    """As `render`, with the waveform's true parameters at a sample rate of `rate_hz`.

    Where they apply, these are `symbol_rate_hz` (chips for line codes and spread signals, whole
    symbols for OFDM and LoRa), `order`, `rolloff`, `tone_spacing_hz`, `deviation_hz` (the
    outermost tone's, or FM's at full modulation), `subcarrier_spacing_hz`, `prefix_share`,
    `dft_spread` (SC-FDMA), `spreading_factor`, `sweep_hz` and `depth`.
    """
    check_choice("modulation", label, MAKERS)
    ratio = NATURAL_WIDTH / width
    # Every maker returns at least the samples that it is asked for.
    if ratio == 1:
        samples, parameters = MAKERS[label](rng, length + 2 * SETTLING)
        natural_hz = rate_hz
    else:
        total = next_fast_len(length + int(2 * SETTLING * ratio) + 1)
        count = round(total / ratio)
        samples, parameters = MAKERS[label](rng, count)
        samples = resample(samples[:count].astype(np.complex64), total)
        natural_hz = rate_hz * count / total
    samples = unit_power(samples[int(SETTLING * ratio) :][:length])
    if not samples.any():  # only a pause
        return transmit(label, length, rng, width, rate_hz)
    scaled = {k: v * natural_hz if k.endswith("_hz") else v for k, v in parameters.items()}
    return Waveform(samples, scaled)

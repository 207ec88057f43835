"""FSK's symbol rate and tones together: an open eye vouches for the rate."""

from typing import NamedTuple

from mstff.dsp.types import Samples
from mstff.measurement.lines import Periodogram
from mstff.measurement.series import discriminator, loudest
from mstff.measurement.symbol_rate import (
    fsk_rate,
    linear_rate,
    lone_fsk_rate,
    staggered_rate,
    tone_rate,
)
from mstff.measurement.tones import MAX_SYMBOLS, Tones, tones

AGREEMENT = 0.003  # two estimates this close, as a share, are one
QUICK_LEN = 12000  # samples: an eye that opens at all has its line in so many
MAX_TONE_SHARE = 0.5  # of the modulation's power, in one line
MAX_CHANGES = 0.94  # more is a sine wave that is read at its peaks
MIN_RATE = 1 / 16  # symbols a sample. Narrow FSK has about a quarter; frames make slower lines


class Fsk(NamedTuple):
    symbol_rate_hz: float
    tones: Tones | None  # None if the eye is closed


def open_eye(samples: Samples, rate_hz: float) -> Fsk | None:
    """The quick test, and the only one that speech cannot pass."""
    samples = loudest(samples, QUICK_LEN)
    for estimate in fsk_rate, linear_rate:
        if (hz := estimate(samples, rate_hz)) and (opened := _opened(samples, rate_hz, hz)):
            return None if _is_one_tone(samples) else opened
    return None


def _is_one_tone(samples: Samples) -> bool:
    """Whether the frequency swings as a sine wave does, which has levels at any few instants."""
    power = Periodogram(discriminator(samples)).power
    peak = int(power.argmax())
    return bool(power[max(peak - 4, 0) : peak + 5].sum() > MAX_TONE_SHARE * power.sum())


def fsk(samples: Samples, rate_hz: float) -> Fsk | None:
    """A rate at which the eye is open, or else on which two estimators agree, or a lone line."""
    found: list[float] = []
    for estimate in fsk_rate, linear_rate, staggered_rate, tone_rate:
        if not (hz := estimate(samples, rate_hz)):
            continue
        if opened := _opened(samples, rate_hz, hz):
            return opened
        multiples = (1, 2, 3, 4) if estimate is tone_rate else (1,)
        agrees = any(abs(other / hz / k - 1) < AGREEMENT for other in found for k in multiples)
        if agrees and (estimate is tone_rate or hz > MIN_RATE * rate_hz):
            return Fsk(hz, None)
        found.append(hz)
    hz = lone_fsk_rate(samples, rate_hz) if found else None
    return Fsk(hz, None) if hz and hz > MIN_RATE * rate_hz else None


def _opened(samples: Samples, rate_hz: float, symbol_rate_hz: float) -> Fsk | None:
    eye = tones(samples, rate_hz, symbol_rate_hz)
    # A long preamble may hide the data, and the packets of a train each have their own timing.
    last = round(MAX_SYMBOLS / 2 * rate_hz / symbol_rate_hz)
    if (not eye or eye.changes > MAX_CHANGES) and len(samples) > 1.5 * last:
        samples = samples[-last:]
        eye = tones(samples, rate_hz, symbol_rate_hz)
    if not eye or eye.changes > MAX_CHANGES:
        return None
    if eye.held > 1:
        symbol_rate_hz /= eye.held
        eye = tones(samples, rate_hz, symbol_rate_hz) or eye
    return Fsk(symbol_rate_hz, eye)

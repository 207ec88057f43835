"""A quick test of whether a signal could have a given symbol rate, which spares a search."""

from functools import cached_property

import numpy as np

from mstff.dsp.types import Reals, Samples
from mstff.measurement.lines import Periodogram
from mstff.measurement.series import block_means, discriminator, loudest, power_of

MAX_LEN = 16384  # samples
MIN_SYMBOLS = 600  # so many make a line of far more than MIN_RATIO, at any usable SNR
MIN_RATIO = 7.0  # of a line over its continuum
SLOW = 8.0  # samples a symbol, from which FSK's tones may be far apart
TOLERANCE = 0.003  # of the rate


class Clock:
    """Of `samples` at `rate_hz`. Its spectra serve every rate that is asked about."""

    def __init__(self, samples: Samples, rate_hz: float) -> None:
        self._samples, self._rate_hz = loudest(samples, MAX_LEN), rate_hz

    def may_be(self, symbol_rate_hz: float) -> bool:
        """False only if a long signal shows no line at all at `symbol_rate_hz`."""
        symbol_len = self._rate_hz / symbol_rate_hz
        if len(self._samples) < MIN_SYMBOLS * symbol_len or symbol_len < 2.1:
            return True
        if _has_line(self._slopes, 1 / symbol_len):
            return True
        if symbol_len < SLOW:
            return False
        stride = int(symbol_len / 4)
        means = block_means(self._frequency, stride)
        return _has_line(Periodogram((means[2:] - means[:-2]) ** 2), stride / symbol_len)

    @cached_property
    def _slopes(self) -> Periodogram:
        return Periodogram(power_of(np.diff(self._samples)))

    @cached_property
    def _frequency(self) -> Reals:
        return discriminator(self._samples)


def _has_line(spectrum: Periodogram, frequency: float) -> bool:
    reach = TOLERANCE * frequency + 4 / spectrum.size
    return spectrum.strongest(frequency - reach, frequency + reach, MIN_RATIO) is not None

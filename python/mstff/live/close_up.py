"""One signal, taken out of a band's samples to be looked at or saved."""

from typing import NamedTuple

import numpy as np
import scipy.fft

from mstff.classification.classifier import SignalClassifier
from mstff.dsp.downconversion import Channel, Snippet, cut_out, down_convert
from mstff.dsp.types import Reals
from mstff.live.scrollback import MAX_SAMPLES, Excerpt, SampleSource
from mstff.live.waterfall import in_db, spectra
from mstff.query import time_of
from mstff.records import Clip, Record

CYCLES = 8192  # of 1/width: as much of a long signal as the classifier reads
MAX_VIEW_SAMPLES = 1 << 22  # of the band, so that a click is answered within a second
MARGIN_S = 0.05  # of noise on either side of a clip, from which decoders take their threshold
SPECTRUM_BINS = 256
CLASSES_SHOWN = 5


class CloseUp(NamedTuple):
    """A signal as the classifier sees it: centred, filtered and at unit power."""

    signal: Record
    classes: list[tuple[str, float]]  # the likeliest first, with their probabilities
    offsets_hz: Reals  # from its centre
    spectrum_db: Reals  # against its peak, at those offsets
    rate_hz: float  # of the next two
    envelope: Reals  # against its root mean square
    frequency_hz: Reals  # instantaneous, from its centre
    channel: Channel
    surroundings: Excerpt  # the band's samples, with a margin, which a live stream may soon drop

    def clip(self) -> Clip:
        """All that was at hand of the signal, at its own gain, for a decoder or for `teach`."""
        samples, tuning = self.surroundings
        narrow, rate = cut_out(samples, self.channel)
        center_hz = tuning.center_hz + self.channel.center * tuning.rate_hz
        return Clip.of(self.signal._replace(center_hz=center_hz), narrow, rate * tuning.rate_hz)


def close_up(
    signal: Record, source: SampleSource, rate_hz: float, classifier: SignalClassifier
) -> CloseUp | None:
    """`signal`, from the samples of `source` at about `rate_hz`; None if those have gone.

    Of a signal longer than MAX_SAMPLES, it takes the end.
    """
    start_s, stop_s = time_of(signal)
    start_s = max(start_s, stop_s - MAX_SAMPLES / rate_hz)
    excerpt = source.read(start_s - MARGIN_S, stop_s + MARGIN_S, (start_s + stop_s) / 2)
    if excerpt is None:
        return None
    samples, tuning = excerpt
    np.nan_to_num(samples.view(np.float32), False, 0, 0, 0)
    center = (signal.center_hz - tuning.center_hz) / tuning.rate_hz
    width = min(max(signal.bandwidth_hz / tuning.rate_hz, 1e-9), 1)
    first, stop = (max(round((t - tuning.start_s) * tuning.rate_hz), 0) for t in (start_s, stop_s))
    own = samples[first:stop]
    length = int(min(CYCLES / width, MAX_VIEW_SAMPLES))
    own = own[max(len(own) - length, 0) // 2 :][:length]
    if abs(center) > 0.5 or not own.any():
        return None
    channel = _channel(own / np.abs(own).max(), center, width, signal.snr_db)
    narrow, narrow_hz = channel.samples, channel.rate * tuning.rate_hz
    chances = zip(classifier.classes, classifier.probabilities(narrow)[0].tolist(), strict=True)
    bins = min(SPECTRUM_BINS, 1 << max(len(narrow).bit_length() - 3, 2))
    padded = np.pad(narrow, (0, max(bins - len(narrow), 0)))
    spectrum_db = in_db(spectra(padded, bins, bins // 2).mean(axis=0))
    return CloseUp(
        signal,
        sorted(chances, key=lambda one: -one[1])[:CLASSES_SHOWN],
        (np.arange(bins) / bins - 0.5) * narrow_hz,
        spectrum_db - spectrum_db.max(),
        narrow_hz,
        np.abs(narrow),
        np.angle(narrow[1:] * narrow[:-1].conj()) * narrow_hz / (2 * np.pi),
        channel,
        excerpt,
    )


def _channel(samples: np.ndarray, center: float, width: float, snr_db: float) -> Channel:
    """A record gives no noise density, but its SNR says how the power in its band divides."""
    size = scipy.fft.next_fast_len(len(samples))
    bins = np.arange(round((center - width / 2) * size), round((center + width / 2) * size) + 1)
    band = scipy.fft.fft(samples, size).take(bins, mode="wrap")
    density = float(np.mean(np.abs(band) ** 2)) / len(samples)
    noise = density / (1 + 10 ** (snr_db / 10)) + 1e-30
    reach = min(0.55 * width, 0.5)  # a little beyond the 99% width, short of any neighbour
    return down_convert(Snippet(samples, center - reach, center + reach, noise))

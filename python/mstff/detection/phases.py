"""Link lobes by their phases: sidebands are conjugates, and FM's sum has a constant envelope."""

import numpy as np
import scipy.fft

from mstff.detection.cfar import runs
from mstff.detection.lobes import Lobes
from mstff.detection.zoom import Patch
from mstff.dsp.spectrogram import BLACKMAN_HARRIS, cosine_window
from mstff.dsp.types import Flags, Integers, Reals

MAX_TONES = 64
MAX_TONE_HZ = 3000  # the spacing of the lines that a tone leaves on FM
MIN_BEATING = 0.03  # relative variance of the power; less is lost in other ripple
MAX_IMAGE_POWER = 0.25  # of its source's; the sidebands of AM at 0 Hz are equal
AUDIO_HZ = 5000  # how far an AM station's sidebands reach
SIDELOBE_POWER = 0.02  # of a signal's: a lobe with less may be its sidelobe
PHASE_COHERENCE = 0.6  # of a pair of sidebands, or of a signal and its image
SIDEBAND_BALANCE = 1.4  # as a ratio of their powers
MIN_COMB_LINES = 5  # so many coherent, evenly spaced lines are one periodic signal
FIRST_SIDELOBE = 0.06  # of the main lobe's power; square pulses put 0.03 in each
SIDELOBE_REACH = 10  # widths from a signal's centre
MIN_SIDELOBE_BINS = 8  # fewer may be a carrier, and those of a raster can be coherent
MAX_PHASE_FRAMES = 24  # enough, since every bin counts
CONJUGATE_SHARE = 0.4  # mean resultant of the bins' phases, which noise dilutes


def _coherent(products: np.ndarray) -> Flags:
    """For each column, whether its phase holds still from frame to frame."""
    needed = max(PHASE_COHERENCE, 3.5 / len(products) ** 0.5)
    return np.abs(products.sum(axis=0)) > needed * np.abs(products).sum(axis=0)


def link_constant_envelopes(lobes: Lobes, patch: Patch, rate_hz: float, same: Flags) -> None:
    """Link chains of close lobes whose sum has a constant envelope, as FM's has.

    Independent signals would beat, by a variance that their powers predict.
    """
    widths, gaps = lobes.high - lobes.low, lobes.low[1:] - lobes.high[:-1]
    close = gaps < np.maximum(np.minimum(widths[1:], widths[:-1]) / 2, MAX_TONE_HZ / rate_hz)
    for first, last in (runs(close) + np.array([0, 1])).tolist():
        shares = lobes.power[first:last] / (total := lobes.power[first:last].sum())
        low, high = patch.column(lobes.low[first]) - 2, patch.column(lobes.high[last - 1]) + 3
        bins = slice(max(int(low), 0), int(high))
        beating = 1 - shares @ shares
        noise = 2 * patch.noise[bins].sum() * patch.bin_width / total
        if patch.spectra is None or last - first > MAX_TONES or beating < max(noise, MIN_BEATING):
            continue
        size = scipy.fft.next_fast_len(max(2 * (bins.stop - bins.start), 32))
        middle = slice(size * 3 // 10, size * 7 // 10)  # of each frame, where its window is high
        power = np.abs(scipy.fft.ifft(patch.spectra[:, bins], size)[:, middle]) ** 2
        power = power / cosine_window(BLACKMAN_HARRIS, size)[middle] ** 2
        if power.var(axis=1).sum() < (noise + beating / 4) * (power.mean(axis=1) ** 2).sum():
            same[first:last, first] = True


def link_carriers_sidebands(lobes: Lobes, patch: Patch, rate_hz: float, same: Flags) -> Flags:
    """Give each carrier the lobes around it, if those on one side are the conjugates of those on
    the other. Returns the lobes so claimed."""
    claimed, spectra = np.zeros(len(lobes.power), bool), patch.spectra
    carriers = np.flatnonzero(lobes.has_carrier)
    if spectra is None or not len(carriers) or 20 * patch.bin_width * rate_hz > AUDIO_HZ:
        return claimed
    distance = np.abs((lobes.low + lobes.high)[:, None] / 2 - lobes.peak[carriers]) * rate_hz
    strong = (distance < AUDIO_HZ) & (lobes.power[carriers] > lobes.power[:, None])
    owner = carriers[
        np.where(strong, lobes.power[carriers] / (distance + 500) ** 2, 0).argmax(axis=1)
    ]
    sides = np.flatnonzero(strong.any(axis=1))
    own, centre = (np.rint(patch.column(lobes.peak[k])).astype(int) for k in (sides, owner[sides]))
    one, other, carrier = (
        spectra[:, bins.clip(0, spectra.shape[1] - 1)].astype(complex)
        for bins in (own, 2 * centre - own, centre)
    )
    balance = (np.abs(other) ** 2).sum(axis=0) / (np.abs(one) ** 2).sum(axis=0)
    sure = (
        _coherent(one * other * carrier.conj() ** 2)
        & (balance > 0.3)
        & ~(lobes.is_line[sides] & lobes.has_carrier[sides])
    )
    faint = lobes.power[sides] < SIDELOBE_POWER / 4 * lobes.power[owner[sides]]
    sides = sides[np.isin(owner[sides], owner[sides[sure]]) & (sure | faint)]
    same[sides, owner[sides]] = claimed[sides] = claimed[owner[sides]] = True
    return claimed


def link_by_phase(lobes: Lobes, patch: Patch, same: Flags, images: Flags) -> None:
    """Find images and sidebands by their phases, which works for bare tones too."""
    if patch.spectra is None:
        return
    spectra, count, power = patch.spectra, len(lobes.power), lobes.power
    peaks = np.rint(patch.column(lobes.peak)).astype(int)

    def lobe_at(frequency: Reals) -> Integers:
        found = np.searchsorted(lobes.high + patch.bin_width, frequency).clip(0, count - 1)
        return np.where(lobes.low[found] - patch.bin_width <= frequency, found, -1)

    def values(columns: Integers) -> np.ndarray:
        return spectra[:, columns.clip(0, spectra.shape[1] - 1)].astype(complex)

    source = lobe_at(-lobes.peak)
    weak = np.flatnonzero((source >= 0) & (power < MAX_IMAGE_POWER * power[source]))
    opposite = np.rint(patch.column(-lobes.peak[weak])).astype(int)
    weak = weak[_coherent(values(peaks[weak]) * values(opposite))]
    images[weak, source[weak]] = True

    sizes = np.abs(values(peaks))
    is_tone = lobes.is_line & (sizes.std(axis=0) < 0.3 * sizes.mean(axis=0))
    # Stations on a raster may be coherent too, so pairs must nest outwards from their centre.
    centre, pairs = np.arange(count), []
    for reach in range(1, MAX_TONES // 2):
        centre = centre[(centre >= reach) & (centre + reach < count)]
        lower, upper = centre - reach, centre + reach
        beat = values(peaks[lower]) * values(2 * peaks[centre] - peaks[lower])
        sure = lobe_at(2 * lobes.peak[centre] - lobes.peak[lower]) == upper
        sure &= _coherent(beat * values(peaks[centre]).conj() ** 2)
        bare = is_tone[lower] & is_tone[upper]
        if reach == 1:
            comb = np.zeros(count, bool)
            comb[centre[sure & bare & is_tone[centre]]] = True
            for first, last in runs(comb).tolist():
                same[first - 1 : last + 1, first] |= last - first + 2 >= MIN_COMB_LINES
        sure &= bare | ~lobes.has_carrier[lower] & ~lobes.has_carrier[upper]
        sure &= np.abs(np.log(power[lower] / power[upper])) < np.log(SIDEBAND_BALANCE)
        if not len(centre := centre[sure]):
            break
        pairs.append(centre)
    for reach, centre in enumerate(pairs, 1):
        nested = np.isin(centre, pairs[1]) if len(pairs) > 1 else False
        centre = centre[nested | (power[centre] > 3.5 * power[centre - reach])]
        same[centre - reach, centre] = same[centre + reach, centre] = True


def link_sidelobes(lobes: Lobes, patch: Patch, same: Flags) -> None:
    """Give OOK or BPSK its sidelobes. A real waveform's are conjugates in every bin."""
    if (spectra := patch.spectra) is None:
        return
    middles, widths = (lobes.low + lobes.high) / 2, lobes.high - lobes.low
    near = np.abs(middles - middles[:, None]) < SIDELOBE_REACH * widths[:, None]
    near &= lobes.power < lobes.power[:, None]
    flanks = near & (lobes.power < FIRST_SIDELOBE * lobes.power[:, None])
    flanked = np.triu(flanks).any(axis=1) & np.tril(flanks).any(axis=1)
    low, high = (np.rint(patch.column(edge)).astype(int) for edge in (lobes.low, lobes.high))

    def products(lobe: int, twice_centre: int) -> np.ndarray:
        bins = np.arange(max(low[lobe], 0), min(high[lobe] + 1, spectra.shape[1]))
        mirrored = (twice_centre - bins).clip(0, spectra.shape[1] - 1)
        return spectra[:MAX_PHASE_FRAMES, bins] * spectra[:MAX_PHASE_FRAMES, mirrored]

    for main in np.flatnonzero(flanked).tolist():
        # The square of a real waveform has a line at twice its frequency.
        own = spectra[: MAX_PHASE_FRAMES // 4, (first := max(low[main], 0)) : high[main] + 1]
        squared = scipy.fft.ifft(own, scipy.fft.next_fast_len(2 * own.shape[1])) ** 2
        twice_centre = 2 * first + int(np.abs(scipy.fft.fft(squared)).sum(axis=0).argmax())
        own = products(main, twice_centre)
        if np.abs(phases := own.sum(axis=1)).sum() < PHASE_COHERENCE * np.abs(own).sum():
            continue
        sides = np.flatnonzero(near[main])
        sure = np.zeros(len(sides), bool)
        for k in np.flatnonzero(high[sides] - low[sides] >= MIN_SIDELOBE_BINS).tolist():
            turned = products(sides[k], twice_centre) * phases.conj()[:, None]
            sure[k] = np.cos(np.angle(turned)).mean() > CONJUGATE_SHARE
        if sure.any():  # and with them its clock's lines, which are too narrow to judge
            faint = lobes.power[sides] < SIDELOBE_POWER / 4 * lobes.power[main]
            narrow = high[sides] - low[sides] < MIN_SIDELOBE_BINS
            same[sides[sure | faint & narrow], main] = True

"""`mstff.scan` on crowded bands of NumPy signals: how many are found once, and named."""

import argparse
import sys
import time
from pathlib import Path

import numpy as np
from scipy import fft, ndimage, signal
from timing import noise, table

import mstff
from mstff.dsp.downconversion import occupied_bins
from mstff.evaluation.detection import Scene, match
from mstff.formats.sigmf_files import Annotation

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from signals import chirps, fsk, ook, qpsk, tone

SECONDS = 3.0


class Band:
    def __init__(self, rng, rate_hz):
        self.rng, self.rate_hz, self.truth = rng, rate_hz, []
        self.samples = noise(rng, round(SECONDS * rate_hz))

    def add(self, family, make, own_rate_hz, center_hz, start_s=0.0, duration_s=SECONDS):
        """`make(length, seed)` gives samples at `own_rate_hz`. The SNR is 12 to 30 dB."""
        length = fft.next_fast_len(round(duration_s * self.rate_hz))
        own = make(round(length * own_rate_hz / self.rate_hz), self.rng.integers(1 << 30))
        own = (own / np.sqrt(np.mean(np.abs(own) ** 2))).astype(np.complex64)
        bins = occupied_bins(np.abs(fft.fftshift(fft.fft(own))).astype(float) ** 2, 0.99)
        low_hz, high_hz = center_hz + (np.array(bins) / len(own) - 0.5) * own_rate_hz
        power = 10 ** self.rng.uniform(1.2, 3) * (high_hz - low_hz) / self.rate_hz
        tuned = signal.resample(own, length) * tone(length, center_hz / self.rate_hz)
        first = round(start_s * self.rate_hz)
        self.samples[first : first + length] += power**0.5 * tuned
        self.truth.append(Annotation(start_s, length / self.rate_hz, low_hz, high_hz, family))

    def channels(self, count, step_hz):
        """So many of a raster's channels, in the middle 80% of the band."""
        reach = int(0.4 * self.rate_hz / step_hz)
        return step_hz * (self.rng.choice(2 * reach, count, replace=False) - reach + 0.5)

    def when(self, shortest_s, longest_s):
        duration_s = self.rng.uniform(shortest_s, longest_s)
        return self.rng.uniform(0.05, SECONDS - duration_s - 0.05), duration_s


def psk(length, seed):
    return qpsk(length, 4, seed)


def am(length, seed):
    """At 16 kS/s: noise of 300 to 2,500 Hz, to a depth of 90%."""
    sos = signal.butter(6, (300, 2500), "bandpass", fs=16e3, output="sos")
    return 1 + 0.9 * np.tanh(
        2 * signal.sosfilt(sos, noise(np.random.default_rng(seed), length).real)
    )


def transponder(band):
    low_hz = -0.4 * band.rate_hz
    while low_hz + 1.5 * (baud := 10 ** band.rng.uniform(4.2, 5.5)) < 0.4 * band.rate_hz:
        band.add("PSK", psk, 4 * baud, low_hz + 0.75 * baud)
        low_hz += 1.5 * baud


def sensors(band):
    kinds = (
        ("ASK", lambda length, seed: ook(length, 20, seed), 40e3),
        ("FSK", lambda length, seed: fsk(length, 16, 3.0, seed), 80e3),
        ("CHIRP", lambda length, _: chirps(length, 0.5, 256), 125e3),
    )
    for number, center_hz in enumerate(band.channels(18, 80e3)):
        band.add(*kinds[number % 3], center_hz, *band.when(0.03, 0.3))


def pagers(band):
    def pager(length, seed):
        return fsk(length, 20, 7.5, seed)

    for center_hz in band.channels(20, 25e3):
        band.add("FSK", pager, 24e3, center_hz, *band.when(0.5, 2.5))


def air_band(band):
    for center_hz in band.channels(20, 25e3):
        band.add("AM", am, 16e3, center_hz, *band.when(0.8, 2.5))


def satellites(band):
    def drifting(length, seed):
        time_s = np.arange(length) / 38.4e3 - SECONDS / 2
        return psk(length, seed) * np.exp(1j * np.pi * band.rng.uniform(-600, 600) * time_s**2)

    for center_hz in band.channels(12, 25e3):
        band.add("PSK", drifting, 38.4e3, center_hz)


def fading(band):
    def faded(length, seed):
        scatter = signal.resample(noise(np.random.default_rng(seed), 12), length)
        return psk(length, seed) * (1 + 0.6 * scatter)

    for center_hz in band.channels(24, 25e3):
        band.add("PSK", faded, 64e3, center_hz)


def cheap_receiver(band):
    """Eight bits, a drooping passband, an image 35 dB down, and an offset."""
    for center_hz in band.channels(30, 25e3):
        band.add("PSK", psk, 64e3, center_hz, *band.when(0.2, 2.5))
    heard = ndimage.convolve1d(band.samples, [0.12, 0.76, 0.12])
    heard = 6 * (heard + 0.018 * heard.conj()) + 3
    band.samples = (heard.round() / 128).astype(np.complex64)


BANDS = {
    "Transponder: PSK of 16 to 316 kBd, side by side": (transponder, 4e6),
    "Sensors: OOK, FSK and chirp packets": (sensors, 2e6),
    "Pagers: wide FSK on a 25 kHz raster": (pagers, 1e6),
    "Air band: AM calls": (air_band, 1e6),
    "Satellites: PSK that drifts by up to 600 Hz a second": (satellites, 5e5),
    "PSK channels that fade, each by itself": (fading, 1e6),
    "PSK calls through a cheap receiver": (cheap_receiver, 2e6),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    seed, model = parser.parse_args().seed, mstff.load_model()
    row = table("Band", "MS/s", "Found", "Other ids", "F1", "Found and named", "× real time")
    for title, (fill, rate_hz) in BANDS.items():
        fill(band := Band(np.random.default_rng(seed), rate_hz))
        start = time.perf_counter()
        found = mstff.scan(band.samples, rate_hz, model=model)
        speed = SECONDS / (time.perf_counter() - start)
        pairs, count = match(Scene(band.truth, found), lambda *_: True), len(band.truth)
        named = sum(one.family == band.truth[place].label for place, one in pairs.items())
        f1 = 2 * len(pairs) / (count + len(found))
        counts = f"{len(pairs)} of {count}", len(found) - len(pairs)
        row(title, f"{rate_hz / 1e6:g}", *counts, f"{f1:.2f}", named, f"{speed:.1f}")


if __name__ == "__main__":
    main()

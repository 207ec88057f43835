"""Wideband scenes: several signals that do not overlap, in white noise, with their truth."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import fft

from mstff.dsp.downconversion import occupied_bins
from mstff.dsp.types import Samples
from mstff.errors import InputError, check_choice
from mstff.formats import sigmf_files
from mstff.formats.atomic import check_target
from mstff.formats.sigmf_files import Annotation
from mstff.inference.tuning import Tuning
from mstff.simulation.distributions import log_uniform
from mstff.simulation.processes import shared
from mstff.simulation.waveforms import MAKERS, render

LENGTHS = (1 << 16, 1 << 25)
WIDTHS = (0.002, 0.4)  # of the sample rate, at least and at most
MIN_SIGNAL_LEN = 256  # samples
GUARD = 0.8  # each signal keeps this many nominal widths clear on either side of its centre
TRIES = 100


@dataclass(frozen=True)
class Plan:
    """What a scene of `length` samples holds. Each pair is a least and a most."""

    rate_hz: float = 2.4e6
    center_hz: float = 0.0
    length: int = 1 << 20
    signals: tuple[int, int] = (2, 5)
    snr_db: tuple[float, float] = (10, 30)  # within each signal's width
    labels: tuple[str, ...] = ()  # all, if empty
    widths: tuple[float, float] = (0.015, 0.15)  # of the sample rate
    durations: tuple[float, float] = (0.1, 0.9)  # of the scene; from 1 on, a signal is steady

    def __post_init__(self) -> None:
        Tuning(self.rate_hz, self.center_hz)
        for label in self.labels:
            check_choice("modulation", label, MAKERS)
        if not LENGTHS[0] <= self.length <= LENGTHS[1]:
            raise InputError(f"a scene of {self.length} samples: give {LENGTHS[0]} to {LENGTHS[1]}")
        if not (self.signals[0] <= self.signals[1] <= 100 and self.snr_db[0] <= self.snr_db[1]):
            raise InputError("give each range from least to most, and at most 100 signals")
        if not WIDTHS[0] <= self.widths[0] <= self.widths[1] <= WIDTHS[1]:
            raise InputError(f"the widths are {self.widths}: give a range within {WIDTHS}")
        if not (least := MIN_SIGNAL_LEN / self.length) <= self.durations[0] <= self.durations[1]:
            raise InputError(
                f"the durations are {self.durations}: give a range from {least:.2g} up"
            )


def make_scene(plan: Plan, rng: np.random.Generator) -> tuple[Samples, list[Annotation]]:
    """The noise has unit power. A signal for which no room is found is left out."""
    samples = rng.standard_normal(2 * plan.length, np.float32).view(np.complex64) * 0.5**0.5
    truth = []
    for start, stop, center, width in _places(plan, rng):
        label = str(rng.choice(plan.labels or list(MAKERS)))
        signal = render(label, stop - start, rng, width)
        spectrum = fft.fftshift(fft.fft(signal, bins := fft.next_fast_len(len(signal))))
        low, high = np.array(occupied_bins(spectrum.real**2 + spectrum.imag**2, 0.99)) / bins
        snr_db = rng.uniform(*plan.snr_db)
        # Where a carrier holds nearly all of the power, the sidebands must still be heard.
        heard = max(high - low, width / 3)
        gain = np.exp(2j * np.pi * rng.random()) * (heard * 10 ** (snr_db / 10)) ** 0.5
        samples[start:stop] += signal * _tone(len(signal), center, gain)
        snr_db += 10 * np.log10(heard / (high - low))
        edges = [plan.center_hz + (center + k - 0.5) * plan.rate_hz for k in (low, high)]
        span = start / plan.rate_hz, len(signal) / plan.rate_hz
        truth.append(Annotation(*span, edges[0], edges[1], label, round(float(snr_db), 2)))
    return samples, sorted(truth)


def write_scenes(
    plan: Plan, folder: Path, count: int, seeds: list[int], overwrite: bool
) -> list[Path]:
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"scene-{number:05}.sigmf-meta" for number in range(count)]
    for path in paths:
        check_target(path, overwrite)
        check_target(path.with_suffix(".sigmf-data"), overwrite)
    jobs = [(plan, path.resolve(), [seeds[0], k, *seeds[1:]]) for k, path in enumerate(paths)]
    return list(shared(_write_scene, jobs, "scene"))


def _write_scene(plan: Plan, path: Path, seeds: list[int]) -> Path:
    samples, truth = make_scene(plan, np.random.default_rng(seeds))
    sigmf_files.write(path, samples, plan.rate_hz, plan.center_hz, truth)
    return path


def _tone(length: int, frequency: float, gain: complex) -> Samples:
    """As an outer product, which takes few exponentials."""
    turns = 2j * np.pi * frequency * np.arange(side := int(length**0.5) + 1)
    coarse, fine = (x.astype(np.complex64) for x in (gain * np.exp(side * turns), np.exp(turns)))
    return np.outer(coarse, fine).ravel()[:length]


def _places(plan: Plan, rng: np.random.Generator) -> list[tuple[int, int, float, float]]:
    wanted, pause = rng.integers(plan.signals[0], plan.signals[1] + 1), plan.length // 20
    places: list[tuple[int, int, float, float]] = []
    for _ in range(TRIES * wanted):
        width = log_uniform(rng, *plan.widths)
        length = int(plan.length * min(log_uniform(rng, *plan.durations), 1))
        center = rng.uniform(-1, 1) * (0.48 - width)
        start = int(rng.integers(max(plan.length - length, 1)))
        if all(
            start > stop + pause
            or start + length < first - pause
            or abs(center - other) > GUARD * (width + other_width)
            for first, stop, other, other_width in places
        ):
            places.append((start, start + length, center, width))
        if len(places) == wanted:
            break
    return places

"""Draw a short capture: a waveform from the bank, as a real receiver might have recorded it."""

import math
from dataclasses import dataclass

import numpy as np
import torch
from scipy.fft import next_fast_len
from torch import Tensor

from mstff.classes import FAMILIES, NOISE, UNKNOWN
from mstff.dsp.types import Samples
from mstff.dsp.windows import unit_power
from mstff.formats.bank import Bank
from mstff.simulation import impairments as imp
from mstff.simulation.distributions import log_uniform, pick
from mstff.simulation.outliers import invent

MAX_LEN = 40_000
VOICE = ("AM-DSB", "AM-SSB", "NBFM")
SLOW = ("OOK", "2FSK", "MFSK", "LORA", "WBFM")
PACKETS = ("ASK", "PSK", "QAM", "FSK", "OFDM")
CLIPPABLE = ("FSK", "FM", "CHIRP", "CARRIER")  # hard clipping leaves these recognisable, and OOK


@dataclass(frozen=True)
class Capture:
    samples: Samples
    low: float  # the signal's band, in cycles a sample
    high: float
    start: int
    stop: int
    snr_db: float  # against the noise of the whole band


class Receiver:
    def __init__(self, bank: Bank, rng: np.random.Generator, device: torch.device) -> None:
        self._bank, self._rng, self._device = bank, rng, device

    def capture(self, label: str, tuned: bool = False) -> Capture:
        """`tuned` asks for a steady signal near the centre, as a user without a front end gives."""
        if label == NOISE:
            return self._noise_alone()
        rng = self._rng
        x, stretch = self._transmission(label, tuned)
        low, high = _band(x)
        # A carrier can hold 99% of the power, but its sidebands must be heard too.
        width = max(high - low, 0.003 if label == "CARRIER" else min(0.08 / stretch, 1))
        snr_db = pick(rng, {rng.uniform(0, 10): 2, rng.uniform(8, 32): 6, rng.uniform(30, 55): 1})
        snr_db += 5 * (label == UNKNOWN)  # a faint stranger looks like a faint signal of a class
        density = width / 10 ** (snr_db / 10)

        room = max(0.48 - max(-low, high), 0.02)
        offset = rng.uniform(-room, room)
        if self._chance(0.8 if tuned else 0.3):
            offset *= log_uniform(rng, 0.002, 0.15)
        offset = math.copysign(max(abs(offset), 0.008), offset) if label == "CARRIER" else offset
        drift = rng.normal() * log_uniform(rng, 1e-4, 0.02) * width
        jitter = imp.phase_noise(rng, x, log_uniform(rng, 1e-3, 0.06) * math.sqrt(width))
        x = imp.frequency_offset(x, offset, drift, jitter + rng.uniform(0, 2 * math.pi))

        steady = tuned or self._chance(0.4)
        start, spare = (0, 0) if steady else rng.integers(0, max(len(x) // 2, 4000), 2).tolist()
        stop = start + len(x)
        x = torch.nn.functional.pad(x, (start, next_fast_len(stop + spare) - stop))
        if not tuned and self._chance(0.1):
            x = x + self._neighbour(len(x), stretch, offset, width)
        x = self._record(x, density, FAMILIES[label] in CLIPPABLE or label == "OOK")
        low, high = low + offset, high + offset
        if self._chance(0.5):
            x, low, high = imp.spectral_inversion(x), -high, -low
        return Capture(x.cpu().numpy(), low, high, start, stop, -10 * math.log10(density))

    def _chance(self, probability: float) -> bool:
        return bool(self._rng.random() < probability)

    def _phase(self) -> complex:
        return complex(np.exp(2j * np.pi * self._rng.random()))

    def _clean(self, label: str, length: int) -> Tensor:
        rng = self._rng
        if label == UNKNOWN:
            keyed = [name for name in self._bank.labels if FAMILIES[name] in (*CLIPPABLE, "PSK")]
            made = invent(rng, length, lambda n: self._clean(rng.choice(keyed), n).cpu().numpy())
            return torch.from_numpy(unit_power(made)).to(self._device)
        while True:
            whole = self._bank.waveform(label, int(rng.integers(self._bank.waveforms.shape[1])))
            part = np.resize(np.roll(whole, -rng.integers(max(len(whole) - length, 1))), length)
            x = torch.from_numpy(part).to(self._device)
            if (power := imp.power(x)) > 30:  # not a pause, in the bank's 8-bit units
                return x / math.sqrt(power)

    def _transmission(self, label: str, tuned: bool) -> tuple[Tensor, float]:
        """The signal at the antenna, at unit power, and the factor by which it was slowed."""
        rng, family = self._rng, FAMILIES[label]
        least = 5000 if label in VOICE else 1500 if label in SLOW else 400
        length = next_fast_len(int(max(log_uniform(rng, least, 16000) for _ in range(2))))
        x = self._clean(label, length)
        if family in PACKETS and self._chance(0.25):
            x = self._in_packets(x, lead_in=family == "FSK" and self._chance(0.3))
        if label == "AM-SSB" and self._chance(0.25):  # a pilot, or someone tuning up nearby
            x = imp.add_tone(x, rng.uniform(-0.35, 0.35), log_uniform(rng, 0.2, 1.5))
        if label == "OOK" and self._chance(0.15):  # a DC spike or spur, heard in every gap
            x = imp.add_tone(x, rng.normal(0, 0.03), log_uniform(rng, 0.04, 0.25) * self._phase())
        if label == "CARRIER" and self._chance(0.3):  # a receiver's spurs come in clusters
            spread = log_uniform(rng, 0.002, 0.03)
            for _ in range(rng.integers(1, 4)):
                level = log_uniform(rng, 0.15, 0.9) * self._phase()
                x = imp.add_tone(x, rng.normal(0, spread), level)
        if self._chance(0.15):
            x = imp.amplifier(x, rng.uniform(1.3, 3))
        if self._chance(0.4):
            reach, loudest = (30, 0.7) if family == "OFDM" else (6, 0.4)
            echoes = range(rng.integers(1, 4))
            gains = [log_uniform(rng, 0.03, loudest) * self._phase() for _ in echoes]
            x = imp.multipath(x, [log_uniform(rng, 0.3, reach) for _ in echoes], gains)
        if self._chance(0.3):
            x = x * (log_uniform(rng, 0.02, 0.25) * imp.wander(rng, x, rng.integers(2, 8))).exp()
        if label == "CARRIER" and self._chance(0.25):  # a spur, which strong bursts push down
            x = x * (rng.uniform(0.05, 0.4) * imp.wander(rng, x, rng.integers(2, 8)).sign()).exp()
        fills_band = self._chance({"OFDM": 0.25, "OOK": 0.1, "WBFM": 0.1}.get(label, 0.03))
        stretch = (
            rng.uniform(0.24, 0.55) if fills_band else log_uniform(rng, 0.55, 5 if tuned else 8)
        )
        stretch = min(stretch, MAX_LEN / min(length, 8000 if label in VOICE else 5000))
        x = x[: next_fast_len(int(MAX_LEN / stretch))]
        x = imp.resample(x, next_fast_len(max(int(len(x) * stretch), 256)))
        return x / math.sqrt(imp.power(x) + 1e-12), stretch

    def _in_packets(self, x: Tensor, lead_in: bool) -> Tensor:
        rng = self._rng
        period = int(log_uniform(rng, 350, 5000))
        time = torch.arange(len(x), device=x.device)
        place, on = time % period, period * rng.uniform(0.35, 0.95)
        if lead_in:  # the oscillator runs before the data starts
            tone = imp.frequency_offset(torch.ones_like(x), rng.uniform(-0.05, 0.05))
            x = torch.where(place < on * rng.uniform(0.03, 0.3), tone, x)
        packets = len(x) // period + 1
        spread = rng.uniform(0.2, 0.8) if self._chance(0.3) else 0.0  # several senders
        gains = np.exp(spread * rng.standard_normal(packets) + 2j * np.pi * rng.random(packets))
        ramp = (torch.minimum(place, on - place) / log_uniform(rng, 1, 20)).clamp(0, 1)
        return x * ramp * x.new_tensor(gains)[time // period]

    def _neighbour(self, length: int, stretch: float, offset: float, width: float) -> Tensor:
        """Another signal: strong and beside this one, or weak and on top of it."""
        rng = self._rng
        x = self._clean(
            str(rng.choice(self._bank.labels)), next_fast_len(int(length / stretch / 2))
        )
        beside = width / 2 + 0.1 / stretch + width * rng.uniform(0.05, 0.5)
        if beside < 0.45 and self._chance(0.7):
            offset, level_db = offset + beside * rng.choice([-1, 1]), rng.uniform(-20, 0)
        else:
            offset, level_db = offset + width * rng.uniform(-0.5, 0.5), rng.uniform(-30, -15)
        return imp.frequency_offset(imp.resample(x, length), offset) * 10 ** (level_db / 20)

    def _record(self, x: Tensor, density: float, clippable: bool) -> Tensor:
        """Add the receiver's noise and faults to a signal of about unit power."""
        rng, sigma = self._rng, math.sqrt(density)
        x = imp.add_noise(rng, x, density)
        if self._chance(0.35):
            x = imp.band_shape(
                x, rng.uniform(0.36, 0.52), log_uniform(rng, 2, 30), rng.normal(0, 2)
            )
        for _ in range(rng.integers(1, 4) if self._chance(0.25) else 0):
            level = min(sigma * log_uniform(rng, 0.02, 0.4), 0.3)
            x = imp.add_tone(x, rng.uniform(-0.5, 0.5), level * self._phase())
        if self._chance(0.5):
            level = min(
                sigma * log_uniform(rng, 0.02, 30), rng.uniform(0, 0.6 if clippable else 0.2)
            )
            x = imp.add_tone(x, 0, level * self._phase())
        if self._chance(0.4):
            x = imp.imbalance(x, rng.normal(0, 0.4), rng.normal(0, 0.03))
        rail = 4 * math.sqrt(1 + density) * log_uniform(rng, 1, 4)
        if self._chance(0.4 if clippable else 0.15):
            rail = max(
                log_uniform(rng, 0.02, 1.2) if clippable else rng.uniform(0.9, 2), 1.2 * sigma
            )
            x = imp.clip(x, rail)
        return imp.quantise(x, rail / 128) if self._chance(0.5) else x

    def _noise_alone(self) -> Capture:
        rng = self._rng
        length = next_fast_len(int(log_uniform(rng, 1024, MAX_LEN)))
        x = imp.gaussian(rng, length, self._device)
        kind = pick(rng, {"white": 6, "shelf": 1, "gain": 1.5, "impulses": 1.5, "dc": 1})
        if kind == "shelf":
            x = imp.band_shape(
                x, rng.uniform(0.15, 0.45), log_uniform(rng, 1, 40), rng.normal(0, 3)
            )
        elif kind == "gain":
            x = x * (rng.uniform(0.05, 0.5) * imp.wander(rng, x, rng.integers(2, 12)).sign()).exp()
        elif kind == "impulses":
            x[rng.integers(length, size=rng.integers(1, 20))] *= log_uniform(rng, 4, 60)
        elif kind == "dc":
            x = imp.add_tone(x, 0, log_uniform(rng, 0.5, 40) * self._phase())
        scale = 0.25 / math.sqrt(imp.power(x))
        hiss = scale**2 * (log_uniform(rng, 1e-3, 0.1) if kind == "shelf" else 1)
        x = self._record(x * scale * (kind != "white"), hiss, clippable=True)
        if self._chance(0.05):
            x[rng.integers(length) :][: int(log_uniform(rng, 16, 500))] = 0
        return Capture(x.cpu().numpy(), -0.5, 0.5, 0, length, -math.inf)


def _band(x: Tensor) -> tuple[float, float]:
    """The edges that hold 99% of a clean signal's power."""
    spectrum = torch.view_as_real(torch.fft.fftshift(torch.fft.fft(x)))
    total = spectrum.square().sum(-1).cumsum(0)
    low, high = torch.searchsorted(total, total[-1] * total.new_tensor([0.005, 0.995])).tolist()
    return low / len(x) - 0.5, (high + 1) / len(x) - 0.5

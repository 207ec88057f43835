"""One transmission as it reaches the antenna: a bank's waveform, keyed, amplified and faded.

Lengths and delays are in the bank's samples, of which about four span 1 / the signal's width.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from scipy.fft import next_fast_len
from torch import Tensor

from mstff.classes import FAMILIES
from mstff.dsp.types import Samples
from mstff.dsp.windows import unit_power
from mstff.formats.bank import Bank, quantise
from mstff.simulation import impairments as imp
from mstff.simulation.distributions import (
    EVEN_ODDS,
    Chance,
    Count,
    Distribution,
    LogUniform,
    Normal,
    Uniform,
    log_uniform,
    random_phase,
)
from mstff.simulation.outliers import Grammar, Outlier

MAX_LEN = 40_000  # samples of a capture's signal
VOICE = ("AM-DSB", "AM-SSB", "NBFM")
LONGEST = 16_000
SHORTEST = dict.fromkeys(VOICE, 3000) | dict.fromkeys(("OOK", "2FSK", "MFSK", "LORA", "WBFM"), 1500)
SHORTEST["OFDM"] = 1500  # Wi-Fi's shortest packet
SHORTEST_OTHER = 400
PACKET_FAMILIES = ("ASK", "PSK", "QAM", "FSK", "OFDM")
OUTLIER_LEAD = LogUniform(64, 1024)  # dropped, since a bank's waveform is cut from anywhere too
MIN_BANK_POWER = 30  # in the bank's 8-bit units; less is a pause

SHORT_PACKET, SHORT_SHARE = Chance(0.14), Uniform(0.45, 2)  # of the class's shortest length
LEAD_IN, LEAD_IN_SHARE = Chance(0.15), Uniform(0.03, 0.45)  # a carrier before a packet's data
LEAD_IN_CLASSES, LEAD_IN_OFFSET = ("2FSK", "GFSK", "4FSK", "BPSK", "QPSK"), Normal(0.02)
IN_SLOTS, SLOT_PERIOD, SLOT_DUTY = Chance(0.28), LogUniform(350, 6000), Uniform(0.2, 0.97)
MIN_SLOT, SLOT_RAMP = 160, LogUniform(1, 20)
SEVERAL_SENDERS, SENDER_SPREAD_NEPER = Chance(0.3), Uniform(0.2, 0.8)

Tone = tuple[Chance, Distribution, Distribution]
TONES_IN_BAND: dict[str, Tone] = {
    "AM-SSB": (Chance(0.12), Uniform(-0.3, 0.3), LogUniform(0.2, 0.9)),  # someone tunes up nearby
    "OOK": (Chance(0.15), Normal(0.03), LogUniform(0.04, 0.25)),  # heard in every gap
    "OFDM": (Chance(0.15), Normal(0.05), LogUniform(0.05, 0.6)),  # a pilot, or a leaking carrier
}
SPUR_IN_BAND: Tone = Chance(0.1), Normal(0.08), LogUniform(0.04, 0.35)
"""How often a tone lies within a signal, its frequency, and its amplitude against the signal's."""
CLUSTERED, CLUSTER_SPREAD, CLUSTER_LEVEL = (
    Chance(0.3),
    LogUniform(0.002, 0.03),
    LogUniform(0.1, 0.5),  # tones of like strength are no one carrier
)
HUMS, HUM_SPREAD, HUM_LEVEL = Chance(0.35), LogUniform(0.001, 0.03), LogUniform(0.003, 0.04)
"""A carrier's weak sidebands, from its supply or its synthesiser."""
PUSHED_DOWN, PUSH_NEPER = Chance(0.25), Uniform(0.05, 0.4)  # a spur, by strong bursts elsewhere

COMPRESSED, SATURATION = Chance(0.15), Uniform(1.3, 3)  # against the RMS amplitude
ECHOED, ECHOES = Chance(0.4), Count(1, 3)
ECHO = LogUniform(0.3, 6), LogUniform(0.03, 0.4)  # its delay, and its gain
OFDM_ECHO = LogUniform(0.3, 30), LogUniform(0.03, 0.7)  # which a cyclic prefix is made to bear
FADES, FADE_DELAY, FADE_KNOTS = Chance(0.08), LogUniform(0.3, 12), Count(2, 5)
SHADOWED, SHADOW_NEPER, SHADOW_KNOTS = Chance(0.3), LogUniform(0.02, 0.25), Count(2, 7)

FILLS_BAND = {"OFDM": Chance(0.25), "OOK": Chance(0.12), "WBFM": Chance(0.1)}
OTHER_FILLS_BAND = Chance(0.05)
FILLING_STRETCH, STRETCH = Uniform(0.24, 0.55), LogUniform(0.55, 6)
"""The receiver's samples for each of the bank's."""


class Transmission(NamedTuple):
    """A signal at the antenna, at unit power."""

    samples: Tensor
    stretch: float  # the factor by which it was slowed
    outlier: Outlier | None = None  # as its grammar made it


class Transmitter:
    """Draws transmissions from `bank` with `rng`."""

    def __init__(self, bank: Bank, rng: np.random.Generator) -> None:
        self._bank, self._rng = bank, rng
        self.labels = bank.labels

    def clean(self, label: str, length: int) -> Tensor:
        """`length` samples of a class, at unit power."""
        rng = self._rng
        while True:
            variants = self._bank.waveforms[self.labels.index(label)]
            whole = variants[rng.integers(len(variants))]
            part = _complex(whole[rng.integers(max(len(whole) - length, 1)) :][:length])
            x = torch.from_numpy(part if len(part) == length else np.resize(part, length))
            if (power := imp.power(x)) > MIN_BANK_POWER:
                return x / math.sqrt(power)

    def outlier(self, grammar: Grammar, length: int) -> Outlier:
        """`length` samples at unit power, rounded to 8 bits as a bank's are."""
        while True:
            lead = int(OUTLIER_LEAD(self._rng))
            made = grammar.draw(self._rng, lead + length, self._any_of)
            samples = unit_power(made.samples[lead:])
            if samples.any():  # not only a pause
                return made._replace(samples=unit_power(_complex(quantise(samples))))

    def _any_of(self, labels: Sequence[str], length: int) -> Samples:
        stock = [label for label in labels if label in self.labels] or self.labels
        return self.clean(stock[self._rng.integers(len(stock))], length).numpy()

    def __call__(self, label: str, grammar: Grammar | None = None) -> Transmission:
        """A signal of a class, or an outlier of `grammar` that is sent as that class is."""
        rng, in_packets = self._rng, FAMILIES.get(label) in PACKET_FAMILIES
        shortest = SHORTEST.get(label, SHORTEST_OTHER)
        length = max(log_uniform(rng, shortest, LONGEST) for _ in range(2))
        if in_packets and SHORT_PACKET(rng):
            length = shortest * SHORT_SHARE(rng)
        count = next_fast_len(int(length))
        outlier = self.outlier(grammar, count) if grammar else None
        x = torch.from_numpy(outlier.samples) if outlier else self.clean(label, count)
        x = self._keyed(x, label) if in_packets else x
        x = self._propagated(self._with_tones(x, label), label)
        fills_band = FILLS_BAND.get(label, OTHER_FILLS_BAND)(rng)
        stretch = (FILLING_STRETCH if fills_band else STRETCH)(rng)
        stretch = min(max(stretch, 128 / len(x)), MAX_LEN / min(len(x), LONGEST / 2))
        x = x[: next_fast_len(int(MAX_LEN / stretch))]
        x = imp.resample(x, next_fast_len(int(len(x) * stretch)))
        return Transmission(x / math.sqrt(imp.power(x) + 1e-12), stretch, outlier)

    def _keyed(self, x: Tensor, label: str) -> Tensor:
        """As one packet, or as a train of packets or time slots with gaps between them."""
        rng, slotted = self._rng, IN_SLOTS(self._rng)
        period = int(SLOT_PERIOD(rng)) if slotted else len(x)
        on = max(period * SLOT_DUTY(rng), MIN_SLOT) if slotted else len(x)
        time = torch.arange(len(x))
        place = time % period
        if label in LEAD_IN_CLASSES and LEAD_IN(rng):
            offset = LEAD_IN_OFFSET(rng) if FAMILIES[label] == "FSK" else 0.0
            carrier = imp.frequency_offset(torch.ones_like(x), offset)
            x = torch.where(place < min(on, len(x)) * LEAD_IN_SHARE(rng), carrier, x)
        if not slotted:
            return x
        count = len(x) // period + 1
        spread = SENDER_SPREAD_NEPER(rng) if SEVERAL_SENDERS(rng) else 0.0
        gains = np.exp(spread * rng.standard_normal(count) + 2j * np.pi * rng.random(count))
        ramp = (torch.minimum(place, on - place) / SLOT_RAMP(rng)).clamp(0, 1)
        return x * ramp * x.new_tensor(gains)[time // period]

    def _with_tones(self, x: Tensor, label: str) -> Tensor:
        rng = self._rng
        if label != "CARRIER":
            happens, frequency, level = TONES_IN_BAND.get(label, SPUR_IN_BAND)
            if not happens(rng):
                return x
            return imp.add_tone(
                x, frequency(rng), level(rng) * random_phase(rng) * imp.power(x) ** 0.5
            )
        if CLUSTERED(rng):  # a receiver's spurs come in clusters
            spread = CLUSTER_SPREAD(rng)
            for _ in range(ECHOES(rng)):
                x = imp.add_tone(x, rng.normal(0, spread), CLUSTER_LEVEL(rng) * random_phase(rng))
        elif HUMS(rng):
            spread = HUM_SPREAD(rng)
            for _ in range(ECHOES(rng)):
                offset, amplitude = rng.normal(0, spread), HUM_LEVEL(rng)
                for side in (1, -1) if EVEN_ODDS(rng) else (1,):
                    x = imp.add_tone(x, side * offset, amplitude * random_phase(rng))
        if PUSHED_DOWN(rng):
            x = x * (PUSH_NEPER(rng) * imp.wander(rng, x, SHADOW_KNOTS(rng)).sign()).exp()
        return x

    def _propagated(self, x: Tensor, label: str) -> Tensor:
        rng = self._rng
        if COMPRESSED(rng):
            x = imp.amplifier(x, SATURATION(rng))
        if ECHOED(rng):
            (delay, gain), echoes = OFDM_ECHO if label == "OFDM" else ECHO, range(ECHOES(rng))
            gains = [gain(rng) * random_phase(rng) for _ in echoes]
            x = imp.multipath(x, [delay(rng) for _ in echoes], gains)
        # Without an equaliser, deep fades leave nothing of QAM's levels.
        if FAMILIES.get(label) != "QAM" and FADES(rng):
            return imp.fade(rng, x, FADE_DELAY(rng), FADE_KNOTS(rng))
        if SHADOWED(rng):
            return x * (SHADOW_NEPER(rng) * imp.wander(rng, x, SHADOW_KNOTS(rng))).exp()
        return x


def _complex(parts: np.ndarray) -> Samples:
    return parts.astype(np.float32).view(np.complex64)[:, 0]

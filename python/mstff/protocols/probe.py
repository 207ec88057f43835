"""One signal under test, which remembers what has been worked out from it."""

from collections.abc import Callable, Hashable
from typing import Any, Literal, TypeVar

import numpy as np

from mstff.dsp.types import Reals, Samples
from mstff.measurement.series import (
    block_means,
    discriminator,
    loudest,
    power_of,
    subcarrier,
    symbol_means,
)

Result = TypeVar("Result")
Carrier = Literal["FM", "AM"]
SEARCHED = 4800  # symbols in which a sync word is sought, unless its frames are longer
TRACKING_LEN = 2048  # quarter bits over which the phase of a carrier is averaged


class Probe:
    """`samples` at `rate_hz`, as `mstff.measurement` takes them. Checks share their work here."""

    def __init__(self, samples: Samples, rate_hz: float) -> None:
        self.samples, self.rate_hz = samples, rate_hz
        self._known: dict[Hashable, Any] = {}

    def measure(self, estimate: Callable[..., Result], *arguments: Hashable) -> Result:
        """`estimate(samples, rate_hz, *arguments)`, worked out once."""
        if (key := (estimate, arguments)) not in self._known:
            self._known[key] = estimate(self.samples, self.rate_hz, *arguments)
        return self._known[key]


def inside(samples: Samples, rate_hz: float, carrier: Carrier, hz: float, width_hz: float) -> Probe:
    """The signal that is `width_hz` wide about `hz`, in the audio of an FM or AM `carrier`."""
    audio = discriminator(samples) if carrier == "FM" else np.abs(samples)
    return Probe(*subcarrier(audio, rate_hz, hz, width_hz))


def searched(samples: Samples, rate_hz: float, length: int) -> Probe:
    """A probe of the loudest `length` samples."""
    return Probe(loudest(samples, length), rate_hz)


def two_level(samples: Samples, rate_hz: float, symbol_rate_hz: float) -> Reals:
    """Soft bits of FSK about 0, (symbols, timing phases), even if one tone is rare."""
    samples = loudest(samples, round(2 * SEARCHED * rate_hz / symbol_rate_hz))
    soft = frequencies(samples, rate_hz, symbol_rate_hz)
    if not soft.size:
        return soft
    ordered = np.sort(soft[:, 0])
    return soft - (ordered[len(soft) // 14] + ordered[-1 - len(soft) // 14]) / 2


def frequencies(samples: Samples, rate_hz: float, symbol_rate_hz: float) -> Reals:
    """Soft symbols of FSK, (symbols, timing phases), in radians a sample."""
    return symbol_means(discriminator(samples), rate_hz / symbol_rate_hz, 3)


def amplitudes(samples: Samples, rate_hz: float, symbol_rate_hz: float) -> Reals:
    """Soft symbols of ASK, likewise."""
    return symbol_means(np.abs(samples), rate_hz / symbol_rate_hz, 3)


def phase_steps(samples: Samples, rate_hz: float, symbol_rate_hz: float) -> Samples:
    """Soft symbols of PSK, likewise: each times the conjugate of the one before."""
    symbols = symbol_means(samples, rate_hz / symbol_rate_hz, 2)
    symbols /= np.sqrt(np.abs(symbols)) + 1e-10  # halfway to a limiter, against fading
    return symbols[1:] * symbols[:-1].conj()


def rail_products(samples: Samples, rate_hz: float, symbol_rate_hz: float) -> Reals:
    """Soft bits of offset QPSK, likewise: each times the one before, which no carrier phase alters.

    Which rail comes first is unknown, so the bits follow a second time with the rails exchanged.
    """
    bits = symbol_means(samples, rate_hz / symbol_rate_hz / 2, 4)
    flat = bits.ravel()
    if len(flat) < 2 * TRACKING_LEN:
        return bits.real[:0]
    offset = np.fft.fftfreq(len(flat))[np.abs(np.fft.fft(flat**4)).argmax()] / 4
    flat = flat * np.exp(-2j * np.pi * offset * np.arange(len(flat)))
    blocks = -block_means(flat**4, TRACKING_LEN)
    middles = (np.arange(len(blocks)) + 0.5) * TRACKING_LEN
    phase = np.interp(np.arange(len(flat)), middles, np.unwrap(np.angle(blocks)) / 4)
    bits = (flat * np.exp(-1j * phase)).reshape(bits.shape)
    even = np.arange(len(bits))[:, None] % 2 == 0
    rails = np.concatenate([np.where(k, bits.real, bits.imag) for k in (even, ~even)])
    rails = np.tanh(2 * rails / (rails.std() + 1e-10))
    return rails[1:] * rails[:-1]


def powers(samples: Samples, rate_hz: float, symbol_rate_hz: float) -> Reals:
    """The power of each symbol."""
    return symbol_means(power_of(samples), rate_hz / symbol_rate_hz, 3)[:, 0]

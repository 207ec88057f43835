"""What a channel and a cheap receiver do to a signal. Each maps complex (length,) to the same.

Frequencies are in cycles a sample. Functions that draw take a NumPy `rng`.
"""

import math
from collections.abc import Sequence

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor


def gaussian(rng: np.random.Generator, length: int) -> Tensor:
    """Complex white noise of unit power."""
    generator = torch.Generator().manual_seed(int(rng.integers(1 << 62)))
    parts = torch.randn(length, 2, generator=generator)
    return torch.view_as_complex(parts * math.sqrt(0.5))


def wander(rng: np.random.Generator, like: Tensor, knots: int) -> Tensor:
    """A real curve through `knots` standard normal values, as long as `like`."""
    values = like.real.new_tensor(rng.standard_normal((1, 1, max(knots, 2))))
    return F.interpolate(values, len(like), mode="linear", align_corners=True)[0, 0]


def power(x: Tensor) -> float:
    """The mean of the squared magnitude."""
    samples = x.numpy()
    return float(np.vdot(samples, samples).real) / len(samples)


def occupied_band(x: Tensor) -> tuple[float, float]:
    """The frequencies between which 99% of a clean signal's power lies."""
    total = torch.fft.fftshift(_squared(torch.fft.fft(x))).cumsum(0)
    low, high = torch.searchsorted(total, total[-1] * total.new_tensor([0.005, 0.995])).tolist()
    return low / len(x) - 0.5, (high + 1) / len(x) - 0.5


def resample(x: Tensor, length: int) -> Tensor:
    """To `length` samples. What does not fit the new band is cut off, as by a receiver's filter."""
    spectrum, half = torch.fft.fft(x, norm="forward"), min(len(x), length) // 2
    zeros = spectrum.new_zeros(length - 2 * half)
    return torch.fft.ifft(torch.cat([spectrum[:half], zeros, spectrum[-half:]]), norm="forward")


def multipath(x: Tensor, delays: Sequence[float], gains: Sequence[complex]) -> Tensor:
    """Add echoes, delayed by any fraction of a sample."""
    turns = -2 * math.pi * torch.fft.fftfreq(len(x))
    response = 1 + sum(g * _phasor(turns * d) for d, g in zip(delays, gains, strict=True))
    return torch.fft.ifft(torch.fft.fft(x) * response)


def frequency_offset(
    x: Tensor, offset: float, drift: float = 0.0, jitter: Tensor | float = 0.0
) -> Tensor:
    """Shift by `offset`, rising by `drift` from end to end, and add `jitter` radians of phase."""
    time = torch.arange(len(x), dtype=torch.float64)
    cycles = time * (offset - drift / 2 + drift / 2 / len(x) * time)
    return x * _phasor(2 * math.pi * cycles.frac().float() + jitter)


def phase_noise(rng: np.random.Generator, like: Tensor, step_rad: float) -> Tensor:
    """A random walk of phase, `step_rad` RMS a sample."""
    return wander(rng, like, len(like) // 4).cumsum(0) * (step_rad / 2)


def amplifier(x: Tensor, saturation: float) -> Tensor:
    """A power amplifier that saturates softly at this amplitude (Rapp's model)."""
    level = _squared(x) / saturation**2
    return x * (1 + level * level).rsqrt().sqrt()


def add_noise(rng: np.random.Generator, x: Tensor, density: float) -> Tensor:
    """AWGN of this power over the whole band."""
    return x + math.sqrt(density) * gaussian(rng, len(x))


def add_tone(x: Tensor, frequency: float, amplitude: complex) -> Tensor:
    """A spur, or with frequency 0, a DC offset."""
    return x + (
        amplitude * frequency_offset(torch.ones_like(x), frequency) if frequency else amplitude
    )


def band_shape(x: Tensor, edge: float, order: float, tilt_db: float) -> Tensor:
    """A receiver's response: 3 dB down at ±`edge`, and sloping by `tilt_db` across the band."""
    frequency = torch.fft.fftfreq(len(x))
    response = _butterworth(frequency.abs() / edge, order)
    return torch.fft.ifft(torch.fft.fft(x) * response * (frequency * tilt_db / 8.686).exp())


def channel_filter(x: Tensor, center: float, reach: float, order: float, stop_db: float) -> Tensor:
    """Butterworth's response: 3 dB down `reach` either side of `center`, at most `stop_db` down."""
    distance = ((torch.fft.fftfreq(len(x)) - center + 0.5) % 1 - 0.5).abs()
    response = _butterworth(distance / reach, order).clamp(min=10 ** (-stop_db / 20))
    return torch.fft.ifft(torch.fft.fft(x) * response)


def notch_dc(x: Tensor, corner: float) -> Tensor:
    """A receiver's DC blocker: a first-order high-pass that is 3 dB down at `corner`."""
    jf = 1j * torch.fft.fftfreq(len(x))
    return torch.fft.ifft(torch.fft.fft(x) * jf / (jf + corner))


def fade(rng: np.random.Generator, x: Tensor, delay: float, knots: int) -> Tensor:
    """Two paths, `delay` samples apart, that each fade by themselves, as over the ionosphere."""
    gains = [torch.complex(wander(rng, x, knots), wander(rng, x, knots)) / 2 for _ in range(2)]
    return x * gains[0] + (multipath(x, [delay], [1]) - x) * gains[1]


def agc(x: Tensor, span: int, depth: float) -> Tensor:
    """Automatic gain control, which takes out a share `depth` of each change of level in dB.

    The level is the mean power over about the last `span` samples.
    """
    level = F.avg_pool1d(_squared(x)[None], span, ceil_mode=True)[None]
    level = F.interpolate(level, len(x), mode="linear")[0, 0].roll(span // 2)
    return x * (level / level.mean() + 1e-3).pow(-depth / 2)


def add_impulses(rng: np.random.Generator, x: Tensor, count: int, amplitude: float) -> Tensor:
    """Clicks of one sample and this RMS amplitude, as from lightning, ignition or a supply."""
    places = torch.as_tensor(rng.integers(len(x), size=count))
    return x.index_put((places,), x[places] + amplitude * gaussian(rng, count))


def imbalance(x: Tensor, gain_db: float, skew_rad: float) -> Tensor:
    """I/Q imbalance: Q is `gain_db` stronger than I, and `skew_rad` off a right angle to it."""
    gain = 10 ** (gain_db / 20)
    return torch.complex(x.real, gain * (x.imag * math.cos(skew_rad) + x.real * math.sin(skew_rad)))


def clip(x: Tensor, rail: float) -> Tensor:
    """I and Q each saturate, as in a converter."""
    return torch.view_as_complex(torch.view_as_real(x).clamp(-rail, rail))


def quantise(x: Tensor, step: float) -> Tensor:
    """Levels at odd multiples of half a step, as an RTL-SDR's are."""
    return torch.view_as_complex(((torch.view_as_real(x) / step).floor() + 0.5) * step)


def spectral_inversion(x: Tensor) -> Tensor:
    """Swap I and Q, which mirrors the spectrum."""
    return torch.complex(x.imag, x.real)


def _butterworth(frequency: Tensor, order: float) -> Tensor:
    return (1 + frequency.pow(2 * order).clamp(max=1e12)).rsqrt()


def _squared(x: Tensor) -> Tensor:
    return x.real.square() + x.imag.square()  # a sum over an axis of two is far slower


def _phasor(angle: Tensor) -> Tensor:
    return torch.complex(angle.cos(), angle.sin())

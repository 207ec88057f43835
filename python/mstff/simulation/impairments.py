"""What a channel and a cheap receiver do to a signal. Each maps complex (length,) to the same.

Frequencies are in cycles a sample. Functions that draw take a NumPy `rng`, on any device.
"""

import math
from collections.abc import Sequence

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor


def gaussian(rng: np.random.Generator, length: int, device: torch.device) -> Tensor:
    """Complex white noise of unit power."""
    generator = torch.Generator(device).manual_seed(int(rng.integers(1 << 62)))
    parts = torch.randn(length, 2, generator=generator, device=device)
    return torch.view_as_complex(parts * math.sqrt(0.5))


def wander(rng: np.random.Generator, like: Tensor, knots: int) -> Tensor:
    """A real curve through `knots` standard normal values, as long as `like`."""
    values = like.real.new_tensor(rng.standard_normal((1, 1, max(knots, 2))))
    return F.interpolate(values, len(like), mode="linear", align_corners=True)[0, 0]


def power(x: Tensor) -> float:
    return float(torch.view_as_real(x).square().sum()) / len(x)


def resample(x: Tensor, length: int) -> Tensor:
    """To `length` samples. What does not fit the new band is cut off, as by a receiver's filter."""
    spectrum, half = torch.fft.fft(x, norm="forward"), min(len(x), length) // 2
    zeros = spectrum.new_zeros(length - 2 * half)
    return torch.fft.ifft(torch.cat([spectrum[:half], zeros, spectrum[-half:]]), norm="forward")


def multipath(x: Tensor, delays: Sequence[float], gains: Sequence[complex]) -> Tensor:
    """Add echoes, delayed by any fraction of a sample."""
    turns = -2 * math.pi * torch.fft.fftfreq(len(x), device=x.device)
    response = 1 + sum(g * _phasor(turns * d) for d, g in zip(delays, gains, strict=True))
    return torch.fft.ifft(torch.fft.fft(x) * response)


def frequency_offset(
    x: Tensor, offset: float, drift: float = 0.0, jitter: Tensor | float = 0.0
) -> Tensor:
    """Shift by `offset`, rising by `drift` from end to end, and add `jitter` radians of phase."""
    time = torch.arange(len(x), device=x.device, dtype=torch.float64)
    cycles = time * (offset - drift / 2 + drift / 2 / len(x) * time)
    return x * _phasor(2 * math.pi * cycles.frac().float() + jitter)


def phase_noise(rng: np.random.Generator, like: Tensor, step_rad: float) -> Tensor:
    """A random walk of phase, `step_rad` RMS a sample."""
    return wander(rng, like, len(like) // 4).cumsum(0) * (step_rad / 2)


def amplifier(x: Tensor, saturation: float) -> Tensor:
    """A power amplifier that saturates softly at this amplitude (Rapp's model)."""
    level = torch.view_as_real(x).square().sum(-1) / saturation**2
    return x * (1 + level * level).rsqrt().sqrt()


def add_noise(rng: np.random.Generator, x: Tensor, density: float) -> Tensor:
    return x + math.sqrt(density) * gaussian(rng, len(x), x.device)


def add_tone(x: Tensor, frequency: float, amplitude: complex) -> Tensor:
    """A spur, or with frequency 0, a DC offset."""
    return x + (
        amplitude * frequency_offset(torch.ones_like(x), frequency) if frequency else amplitude
    )


def band_shape(x: Tensor, edge: float, order: float, tilt_db: float) -> Tensor:
    """A receiver's response: 3 dB down at ±`edge`, and sloping by `tilt_db` across the band."""
    frequency = torch.fft.fftfreq(len(x), device=x.device)
    response = (1 + (frequency.abs() / edge).pow(2 * order).clamp(max=1e12)).rsqrt()
    return torch.fft.ifft(torch.fft.fft(x) * response * (frequency * tilt_db / 8.686).exp())


def imbalance(x: Tensor, gain_db: float, skew_rad: float) -> Tensor:
    gain = 10 ** (gain_db / 20)
    return torch.complex(x.real, gain * (x.imag * math.cos(skew_rad) + x.real * math.sin(skew_rad)))


def clip(x: Tensor, rail: float) -> Tensor:
    """I and Q each saturate, as in a converter."""
    return torch.view_as_complex(torch.view_as_real(x).clamp(-rail, rail))


def quantise(x: Tensor, step: float) -> Tensor:
    """Levels at odd multiples of half a step, as an RTL-SDR's are."""
    return torch.view_as_complex(((torch.view_as_real(x) / step).floor() + 0.5) * step)


def spectral_inversion(x: Tensor) -> Tensor:
    return torch.complex(x.imag, x.real)


def _phasor(angle: Tensor) -> Tensor:
    return torch.complex(angle.cos(), angle.sin())

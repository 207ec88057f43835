"""Per-sample views of an I/Q signal, which both networks take as input channels."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from mstff.models.batok.config import CHANNEL_REACH

WIDTHS = {"iq": 2, "amplitude": 1, "power": 1, "phase_step": 1, "turns": 6, "folds": 3, "sweep": 2}

Complex = tuple[Tensor, Tensor]  # ONNX has no complex arithmetic


def count(names: Sequence[str]) -> int:
    """How many input channels these views make."""
    return sum(WIDTHS[name] for name in names)


def lift(iq: Tensor, names: Sequence[str]) -> Tensor:
    """Turn unit-power (batch, 2, length) into (batch, count(names), length).

    `iq`, `amplitude`, `power` and `phase_step` are BATok's five channels. The others are ours, and
    ignore the carrier's phase, which a small network would otherwise have to learn. Their names are
    stored in models: `turns` are lag products, `folds` M-th power features, and `sweep` a
    second-order lag product, which is steady for a chirp.
    """
    i, q = iq[:, :1], iq[:, 1:]
    power = i * i + q * q
    limiter = 1.2 / (power + 0.2).sqrt()
    limited = i * limiter, q * limiter
    views = {
        "iq": lambda: [iq],
        "amplitude": lambda: [power.sqrt()],
        "power": lambda: [power],
        "phase_step": lambda: [angle(*_lag_product((i, q), 1))],
        "turns": lambda: [part for lag in (1, 4, 16) for part in _lag_product(limited, lag)],
        "folds": lambda: _mth_power_features(limited),
        "sweep": lambda: list(_lag_product(_lag_product(limited, 16), CHANNEL_REACH - 16)),
    }
    return torch.cat([view for name in names for view in views[name]()], dim=1)


def angle(real: Tensor, imag: Tensor) -> Tensor:
    """The phase in (-π, π], and 0 at the origin, alike in torch and in an exported graph."""
    left = (real < 0).to(real.dtype)
    side = 1 - 2 * (imag < 0).to(real.dtype)
    return torch.atan(imag / (real.abs() + 1e-20)) * (1 - 2 * left) + torch.pi * left * side


def _lag_product(x: Complex, lag: int) -> Complex:
    """x[t]·conj(x[t - lag]), with zeros before the start."""
    i, q = x
    old_i, old_q = (F.pad(part[..., :-lag], (lag, 0)) for part in x)
    return i * old_i + q * old_q, q * old_i - i * old_q


def _mth_power_features(x: Complex) -> list[Tensor]:
    """Even powers of lag products over about one and two symbols, in which PSK's data cancels."""
    one, two = _square(_lag_product(x, 4)), _square(_lag_product(x, 7))
    return [two[0], _square(one)[0], _square(two)[0]]


def _square(x: Complex) -> Complex:
    return x[0] * x[0] - x[1] * x[1], 2 * x[0] * x[1]

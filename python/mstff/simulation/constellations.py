"""Constellations of unit mean power."""

import numpy as np

from mstff.dsp.types import Samples

APSK_RINGS = {16: {4: 1.0, 12: 2.85}, 32: {4: 1.0, 12: 2.84, 16: 5.27}}
"""DVB-S2's rings at code rate 3/4, as points: radius."""


def psk(order: int) -> Samples:
    return _unit(np.exp(2j * np.pi * np.arange(order) / order))


def pam(order: int) -> Samples:
    return _unit(np.arange(1 - order, order, 2))


def qam(order: int) -> Samples:
    side = pam(round(order**0.5))
    return _unit((side[:, None] + 1j * side).ravel())


def apsk(order: int) -> Samples:
    rings = APSK_RINGS[order].items()
    return _unit(np.concatenate([r * psk(n) * np.exp(1j * np.pi / n) for n, r in rings]))


def _unit(points: np.ndarray) -> Samples:
    return (points / np.sqrt(np.mean(np.abs(points) ** 2))).astype(np.complex64)

"""Fill a bank with the transmitter's waveforms."""

import numpy as np

from mstff.classes import MODULATIONS
from mstff.formats.bank import Bank, quantise
from mstff.simulation.processes import shared
from mstff.simulation.waveforms import render


def make_bank(variants: int, length: int, seed: int) -> Bank:
    labels = tuple(MODULATIONS)
    waveforms = np.empty((len(labels), variants, length, 2), np.int8)
    jobs = [(length, seed, column) for column in range(variants)]
    for column, made in enumerate(shared(_one_of_each, jobs, "variant")):
        waveforms[:, column] = made
    return Bank(labels, waveforms)


def _one_of_each(length: int, seed: int, column: int) -> list[np.ndarray]:
    return [
        quantise(render(label, length, np.random.default_rng([seed, row, column])))
        for row, label in enumerate(MODULATIONS)
    ]

"""Fill a bank with the transmitter's waveforms."""

import numpy as np
from tqdm import tqdm

from mstff.blocks.waveforms import render
from mstff.classes import MODULATIONS
from mstff.formats.bank import Bank, quantise


def make_bank(variants: int, length: int, seed: int) -> Bank:
    labels = tuple(MODULATIONS)
    waveforms = np.empty((len(labels), variants, length, 2), np.int8)
    for row, column in tqdm(list(np.ndindex(len(labels), variants)), unit="waveform", disable=None):
        rng = np.random.default_rng([seed, row, column])
        waveforms[row, column] = quantise(render(labels[row], length, rng))
    return Bank(labels, waveforms)

"""Synthetic outliers: random signals of no class, from which a model learns to say `unknown`.

Each grammar draws from the space round some known classes, and leaves out what belongs to one.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mstff.simulation.outliers import (
    analogue,
    keyed,
    linear,
    mixtures,
    multicarrier,
    pulses,
    sweeps,
)
from mstff.simulation.outliers.parts import Known, Outlier

__all__ = ["GRAMMARS", "Grammar", "Outlier"]


class Grammar(NamedTuple):
    """A kind of outlier, and the classes whose transmission, receiver and box it is given.

    Where the novelty is in the amplitude, no host is a class that a receiver may clip hard.
    """

    draw: Callable[[np.random.Generator, int, Known], Outlier]
    hosts: tuple[str, ...]


PSK, QAM = ("BPSK", "QPSK", "8PSK"), ("QAM16", "QAM64", "APSK")
FSK, FM = ("2FSK", "GFSK", "4FSK", "MFSK"), ("NBFM", "WBFM")
UNCLIPPED = ("QAM16", "PAM4", "8PSK", "AM-SSB")

GRAMMARS = {
    Grammar(linear.ring, PSK): 6.0,
    Grammar(linear.line, ("PAM4",)): 5.0,
    Grammar(linear.plane, QAM): 9.0,
    Grammar(linear.reshaped, PSK + QAM): 5.0,
    Grammar(keyed.odd_tones, FSK): 6.0,
    Grammar(keyed.tone_pattern, FSK): 4.0,
    Grammar(keyed.hopping, (*FSK, "LORA")): 5.0,
    Grammar(keyed.twice_keyed, UNCLIPPED): 5.0,
    Grammar(sweeps.swept, ("LORA", "LORA", "GFSK")): 11.0,
    Grammar(pulses.coded, ("OOK", "LORA", *UNCLIPPED)): 7.0,
    Grammar(pulses.sampled, UNCLIPPED): 4.0,
    Grammar(analogue.without_carrier, ("AM-SSB", "PAM4")): 5.0,
    Grammar(analogue.with_carrier, ("AM-DSB", "AM-SSB")): 4.0,
    Grammar(analogue.odd_angle, (*FM, "GFSK")): 3.0,
    Grammar(analogue.two_messages, UNCLIPPED): 4.0,
    Grammar(multicarrier.subcarriers, ("OFDM", *UNCLIPPED)): 6.0,
    Grammar(multicarrier.comb, ("OFDM", *UNCLIPPED)): 4.0,
    Grammar(mixtures.summed, UNCLIPPED): 3.0,
    Grammar(mixtures.multiplied, UNCLIPPED): 4.0,
    Grammar(mixtures.textured, UNCLIPPED): 3.0,
    Grammar(mixtures.looped, UNCLIPPED): 2.0,
}
"""The weight of each: more for a grammar that has more to vary."""

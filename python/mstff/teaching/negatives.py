"""Synthetic signals of the shipped classes, which a user's classes must not claim.

They depend on the model alone, so the default model's ship ready-made.
"""

import zlib
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mstff.classes import FAMILIES, NOISE
from mstff.classification.classifier import WINDOW_MODEL, SignalClassifier
from mstff.classification.engines.graph import workers
from mstff.classification.rhythm import rhythm
from mstff.dsp.types import Flags, Reals, Samples
from mstff.formats import bank
from mstff.formats.atomic import writing
from mstff.models import file

SHIPPED = file.SHIPPED / "negatives.npz"
TRAINING_NEGATIVES, TEST_NEGATIVES = 1200, 800


class FeatureExtractor:
    """A signal's rhythm, and what a model makes of it."""

    def __init__(self, base: file.Model) -> None:
        self.classifier, helper = SignalClassifier(base), file.load(WINDOW_MODEL)
        # The classifier block can run only a window model, so that one's answers must serve too.
        helper = helper if helper.card.classes == base.card.classes else base
        self._voters = self.classifier, self.classifier, SignalClassifier(helper)
        self.key = zlib.crc32(base.graph + helper.graph)

    def __call__(self, samples: Samples, turn: int = 0) -> tuple[Reals, Reals]:
        return rhythm(samples), self._voters[turn % 3].probabilities(samples)


class Negatives(NamedTuple):
    key: int  # of the extractor that heard it
    curves: Reals
    said: Reals
    held_out: Flags
    noise: Flags

    def save(self, path: Path) -> None:
        arrays = {**self._asdict(), "curves": self.curves.astype(np.float16)}
        with writing(path) as out:
            np.savez_compressed(out, **arrays)


def negatives_for(extractor: FeatureExtractor) -> Negatives:
    with np.load(SHIPPED) as stored:
        return Negatives(**stored) if stored["key"] == extractor.key else draw_negatives(extractor)


def draw_negatives(extractor: FeatureExtractor, waveforms: Path = bank.SHIPPED) -> Negatives:
    from mstff.simulation.examples import draw_examples  # torch takes a second to import

    rng, (training, held_out) = np.random.default_rng(0), bank.load(waveforms).split()
    examples = draw_examples(training, list(FAMILIES), TRAINING_NEGATIVES, rng)
    examples += draw_examples(held_out, list(FAMILIES)[:-1], TEST_NEGATIVES, rng)
    turns = [*range(TRAINING_NEGATIVES), *[0] * TEST_NEGATIVES]
    heard = workers("names").map(extractor, [one.samples for one in examples], turns)
    curves, said = map(np.array, zip(*heard, strict=True))
    noise = np.array([one.label == NOISE for one in examples])
    return Negatives(
        extractor.key, curves, said, np.arange(len(examples)) >= TRAINING_NEGATIVES, noise
    )

"""Synthetic signals of the shipped classes, which a user's classes must not claim.

They depend on the model alone, so the default model's ship ready-made.
"""

import zlib
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mstff.classes import FAMILIES, NOISE
from mstff.classification.classifier import WINDOW_MODEL, SignalClassifier
from mstff.classification.rhythm import rhythm
from mstff.dsp.threads import workers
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

    def __call__(self, samples: Samples, turn: int | None = None) -> tuple[Reals, Reals]:
        """The rhythm and the class probabilities, as in a scan.

        An example for the head has a `turn`. It needs no timing, and every third asks the window
        model.
        """
        return rhythm(samples, turn is None), self._voters[(turn or 0) % 3].probabilities(samples)


class Negatives(NamedTuple):
    """One row for each synthetic signal."""

    key: int  # of the extractor that made them
    curves: Reals  # each one's rhythm
    said: Reals  # a model's class probabilities
    held_out: Flags
    noise: Flags

    def save(self, path: Path) -> None:
        """Write them as an `.npz` file."""
        arrays = {
            **self._asdict(),
            "curves": np.minimum(self.curves, np.finfo(np.float16).max).astype(np.float16),
        }
        with writing(path) as out:
            np.savez_compressed(out, **arrays)


def negatives_for(extractor: FeatureExtractor) -> Negatives:
    """The shipped ones if they are this extractor's, and else new ones."""
    with np.load(SHIPPED) as stored:
        return Negatives(**stored) if stored["key"] == extractor.key else draw_negatives(extractor)


def draw_negatives(extractor: FeatureExtractor, waveforms: Path = bank.SHIPPED) -> Negatives:
    """Simulate them from the bank at `waveforms`. This needs torch."""
    from mstff.simulation.examples import draw_examples  # torch takes a second to import

    rng, (training, held_out) = np.random.default_rng(0), bank.load(waveforms).split()
    examples = draw_examples(training, list(FAMILIES), TRAINING_NEGATIVES, rng)
    examples += draw_examples(held_out, list(FAMILIES)[:-1], TEST_NEGATIVES, rng)
    turns = [*range(TRAINING_NEGATIVES), *[None] * TEST_NEGATIVES]
    extracted = workers("names").map(extractor, [one.samples for one in examples], turns)
    curves, said = map(np.array, zip(*extracted, strict=True))
    noise = np.array([one.label == NOISE for one in examples])
    return Negatives(
        extractor.key, curves, said, np.arange(len(examples)) >= TRAINING_NEGATIVES, noise
    )

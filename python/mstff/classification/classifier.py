"""Name a channelised signal, or single windows, with one model or several."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.special import softmax

from mstff.classification.decision import Verdict, calibrated, decide
from mstff.classification.engines.graph import make_engine
from mstff.classification.few_shot import FewShotHead, features
from mstff.classification.rhythm import rhythm
from mstff.dsp.downconversion import SNR_RANGE_DB
from mstff.dsp.types import Reals, Samples
from mstff.dsp.windows import loud_windows
from mstff.errors import InputError
from mstff.models import file
from mstff.models.batok.config import MIN_LEN

WINDOW_MODEL = "air"
SIGNAL_MODEL = "air-batok"
PIECE_LEN = 4096  # BATok reads a long signal as a few pieces of this length
MAX_PIECES = 3

ModelName = str | Path | file.Model


def loaded(model: ModelName) -> file.Model:
    return model if isinstance(model, file.Model) else file.load(model)


class Scorer:
    """One model."""

    def __init__(self, model: ModelName, device: str = "onnx") -> None:
        model = loaded(model)
        self.card, self._taught = model.card, FewShotHead(model) if model.card.taught else None
        self.engine = make_engine(model, device)

    def pooled(self, samples: Samples) -> tuple[Reals, int]:
        """The mean of the logits over a signal, and the number of samples behind it."""
        if self.card.network == "mstffnet":
            rows = loud_windows(samples, self.card.config["window_len"])
        else:
            rows = loud_windows(samples, min(max(len(samples), MIN_LEN), PIECE_LEN), MAX_PIECES)
        return self.engine(rows)[0].mean(axis=0, keepdims=True), min(rows.size, len(samples))

    def verdicts(self, probabilities: Reals) -> list[Verdict]:
        return decide(probabilities, self.card.classes, self.card.calibration)

    def verdict(self, probabilities: Reals, curves: Callable[[], Reals], rate_hz: float) -> Verdict:
        """For one signal. A user's classes need its rhythm, and its rate: 0 if that is unknown."""
        verdict = self.verdicts(probabilities)[0]
        if self._taught and rate_hz and probabilities.any():
            return self._taught.revise(verdict, features(curves(), rate_hz, probabilities))
        return verdict


class SignalClassifier:
    """Whole signals. Models joined by `+` vote with the mean of their calibrated logits."""

    def __init__(self, model: ModelName = SIGNAL_MODEL, device: str = "onnx") -> None:
        joined = isinstance(model, str) and not Path(model).is_file()
        names = str(model).split("+") if joined else [model]
        self._scorers = [Scorer(name, device) for name in names]
        self.classes = self._scorers[0].card.classes
        self.names = self.classes | self._scorers[0].card.taught  # all that it may say
        if any(list(scorer.card.classes) != list(self.classes) for scorer in self._scorers):
            raise InputError(f"the models in {model!r} have different classes: use one of them")

    def probabilities(self, samples: Samples) -> Reals:
        """(1, classes); all zero for silence."""
        if not samples.any():
            return np.zeros((1, len(self.classes)), np.float32)
        votes = [calibrated(*s.pooled(samples), s.card.calibration) for s in self._scorers]
        return softmax(np.mean(votes, axis=0), axis=-1)

    def __call__(self, samples: Samples, rate_hz: float = 0.0) -> Verdict:
        probabilities = self.probabilities(samples)
        return self._scorers[0].verdict(probabilities, lambda: rhythm(samples), rate_hz)


class WindowClassifier(Scorer):
    """Single windows, with no front end."""

    def __init__(self, model: ModelName = WINDOW_MODEL, device: str = "onnx") -> None:
        model = loaded(model)
        if model.card.taught and model.card.network != "mstffnet":
            # A user's classes were taught on the window model's answers too.
            windows = file.load(WINDOW_MODEL)
            if windows.card.classes == model.card.classes:
                card = replace(windows.card, taught=model.card.taught)
                model = replace(windows, card=card, taught=model.taught)
        super().__init__(model, device)
        if self.card.network != "mstffnet":
            raise InputError(f"this model reads whole signals: for windows, use {WINDOW_MODEL!r}")
        self.window_len: int = self.card.config["window_len"]

    def __call__(self, windows: Samples) -> tuple[Reals, Reals, Reals]:
        """Logits, probabilities and SNRs of unit-power windows. Silent ones get zeros."""
        logits, snr_db = self.engine(windows)
        probabilities = softmax(calibrated(logits, self.window_len, self.card.calibration), axis=-1)
        silent = ~windows.any(axis=1)
        logits[silent], probabilities[silent], snr_db[silent] = 0, 0, SNR_RANGE_DB[0]
        return logits, probabilities, snr_db

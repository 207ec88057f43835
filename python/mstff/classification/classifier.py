"""Name a channelised signal, or single windows, with one model or several."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from scipy.special import softmax

from mstff.classification.decision import Verdict, calibrated, decide
from mstff.classification.engines.graph import make_engine
from mstff.classification.few_shot import FewShotHead, features
from mstff.classification.rhythm import rhythm
from mstff.dsp.downconversion import SNR_RANGE_DB
from mstff.dsp.types import Integers, Reals, Samples
from mstff.dsp.windows import loud_windows
from mstff.errors import InputError
from mstff.models import file
from mstff.models.batok.config import MIN_LEN

WINDOW_MODEL = "air"
SIGNAL_MODEL = "air-batok"
PIECE_LEN = 4096  # BATok reads a long signal as a few pieces of this length
MAX_PIECES = 3
MAX_LEN = MAX_PIECES * PIECE_LEN

ModelName = str | Path | file.Model


def loaded(model: ModelName) -> file.Model:
    return model if isinstance(model, file.Model) else file.load(model)


class Scorer:
    """One model."""

    def __init__(self, model: ModelName, device: str = "onnx") -> None:
        model = loaded(model)
        self.card, self.engine = model.card, make_engine(model, device)
        with file.blamed(model):
            self._taught = FewShotHead(model) if model.card.taught else None
            if self._taught:  # try it now, and not at the first signal
                even = np.full((1, len(self.card.classes)), 1 / len(self.card.classes))
                self.verdict(even, lambda: rhythm(np.ones(1024, np.complex64)), 1e6)

    def pooled(self, samples: Samples) -> tuple[Reals, int]:
        """The mean of the logits over a signal, and the number of samples behind it."""
        logits, lengths = self.pooled_each([(samples, MAX_LEN)])
        return logits, int(lengths[0])

    def pooled_each(self, signals: Sequence[tuple[Samples, int]]) -> tuple[Reals, Integers]:
        """As `pooled`, a row for each signal, which comes with the most samples to read of it.

        Rows of one length go through the network together.
        """
        rows = [self._rows(*signal) for signal in signals]
        logits = np.empty((len(rows), len(self.card.classes)), np.float32)
        for length in {one.shape[1] for one in rows}:
            alike = [k for k, one in enumerate(rows) if one.shape[1] == length]
            counts = np.array([len(rows[k]) for k in alike])
            each = self.engine(np.concatenate([rows[k] for k in alike]))[0]
            logits[alike] = np.add.reduceat(each, counts.cumsum() - counts) / counts[:, None]
        return logits, np.minimum([one.size for one in rows], [len(x) for x, _ in signals])

    def _rows(self, samples: Samples, max_len: int) -> Samples:
        if self.card.network == "mstffnet":
            length = self.card.config["window_len"]
            return loud_windows(samples, length, max(4 * max_len // 3 // length, 1))
        length = min(max(len(samples), MIN_LEN), PIECE_LEN, max_len)
        return loud_windows(samples, length, min(max_len // length, MAX_PIECES))

    def verdicts(self, probabilities: Reals) -> list[Verdict]:
        return decide(probabilities, self.card.classes, self.card.calibration)

    def verdict(self, probabilities: Reals, curves: Callable[[], Reals], rate_hz: float) -> Verdict:
        """For one signal. A user's classes need its rhythm, and its rate: 0 if that is unknown."""
        return self.revised(self.verdicts(probabilities)[0], probabilities, curves, rate_hz)

    def revised(
        self, verdict: Verdict, probabilities: Reals, curves: Callable[[], Reals], rate_hz: float
    ) -> Verdict:
        """`verdict`, or one of the user's classes if the signal is of one."""
        if self._taught and rate_hz and probabilities.any():
            return self._taught.revise(verdict, features(curves(), rate_hz, probabilities))
        return verdict


class SignalClassifier:
    """Whole signals. Models joined by `+` vote with the mean of their calibrated logits."""

    def __init__(self, model: ModelName = SIGNAL_MODEL, device: str = "onnx") -> None:
        joined = isinstance(model, str) and not Path(model).is_file()
        names = str(model).split("+") if joined else [model]
        self._load([loaded(name) for name in names], device)
        if any(list(scorer.card.classes) != list(self.classes) for scorer in self._scorers):
            raise InputError(f"the models in {model!r} have different classes: use one of them")

    def __getstate__(self) -> tuple[list[file.Model], str]:
        return [
            replace(model, weights={}, stages={}, path=None) for model in self._models
        ], self.device

    def __setstate__(self, state: tuple[list[file.Model], str]) -> None:
        self._load(*state)

    def _load(self, models: list[file.Model], device: str) -> None:
        self._models, self.device = models, device
        self._scorers = [Scorer(model, device) for model in models]
        self.classes = self._scorers[0].card.classes
        self.names = self.classes | self._scorers[0].card.taught  # all that it may say

    def probabilities(self, samples: Samples) -> Reals:
        """(1, classes); all zero for silence."""
        return self._probabilities([(samples, MAX_LEN)])

    def _probabilities(self, signals: Sequence[tuple[Samples, int]]) -> Reals:
        probabilities = np.zeros((len(signals), len(self.classes)), np.float32)
        if live := [k for k, (samples, _) in enumerate(signals) if samples.any()]:
            chosen = [signals[k] for k in live]
            votes = [calibrated(*s.pooled_each(chosen), s.card.calibration) for s in self._scorers]
            probabilities[live] = softmax(np.mean(votes, axis=0), axis=-1)
        return probabilities

    def __call__(self, samples: Samples, rate_hz: float = 0.0) -> Verdict:
        """The verdict on unit-power samples. A user's classes need their `rate_hz`."""
        return self.each([(samples, rate_hz, MAX_LEN)])[0]

    def each(self, signals: Sequence[tuple[Samples, float, int]]) -> list[Verdict]:
        """A verdict for each (samples, their rate in Hz, the most of them to read), in batches."""
        scorer, rows = self._scorers[0], self._probabilities([(x, most) for x, _, most in signals])
        return [
            scorer.revised(verdict, row[None], partial(rhythm, samples), rate_hz)
            for verdict, row, (samples, rate_hz, _) in zip(
                scorer.verdicts(rows), rows, signals, strict=True
            )
        ]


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

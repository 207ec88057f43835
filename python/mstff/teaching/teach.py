"""Add a user's classes to a model. Its network stays as it is, so it forgets nothing."""

import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits

from mstff.classes import FAMILIES, NOISE, UNKNOWN
from mstff.classification.classifier import Scorer, SignalClassifier
from mstff.classification.engines.graph import workers
from mstff.classification.few_shot import features
from mstff.dsp.downconversion import Snippet, down_convert
from mstff.dsp.types import Reals, Samples
from mstff.errors import InputError
from mstff.evaluation.scores import share
from mstff.inference.burst_extractor import Burst
from mstff.models.file import Model
from mstff.simulation.distributions import log_uniform
from mstff.teaching.negatives import FeatureExtractor, negatives_for
from mstff.teaching.recordings import MAX_CLASSES, LabelledRecording

FOLDS = 5
VARIANTS = 1500  # of all the recordings together
CLOCK_ERROR = 1.05  # between two transmitters of one kind
OTHER_TIMING = (1.18, 4.0)  # a signal that is slower or faster by this much is another's


class Row(NamedTuple):
    features: Reals
    target: int  # 0 for no class of the user's
    recording: int  # -1 for a synthetic signal


def teach(base: Model, recordings: Sequence[LabelledRecording], seed: int = 0) -> Model:
    """A recording that bears a name the model already gives is taken as a counter-example."""
    if base.card.taught:
        raise InputError("this model has been taught before: teach all classes to a shipped one")
    rng, extractor = np.random.default_rng(seed), FeatureExtractor(base)
    families = _families(recordings, extractor.classifier)
    targets = {name: place for place, name in enumerate(families, 1)}
    card = replace(base.card, taught=families)
    folds = _folds(recordings, targets)
    rows, retimed = _variant_rows(recordings, targets, extractor, seed)
    rates_hz = [one.rate_hz for labelled in recordings for one in labelled.signals]

    def like_rate() -> float:
        return rates_hz[rng.integers(len(rates_hz))] * log_uniform(rng, 0.25, 4)

    negatives = negatives_for(extractor)
    for k in np.flatnonzero(~negatives.held_out):
        for rate_hz in (like_rate(), like_rate(), like_rate(), log_uniform(rng, 1e3, 3e7)):
            rows.append(Row(features(negatives.curves[k], rate_hz, negatives.said[k]), 0, -1))

    def fitted(without: set[int]) -> Model:
        kept, others = ([r for r in part if r.recording not in without] for part in (rows, retimed))
        return replace(base, card=card, taught=_fit(kept + _unlike(others, kept), seed))

    with warnings.catch_warnings(), threadpool_limits(1):
        warnings.simplefilter("ignore", ConvergenceWarning)
        model, *partial = workers("fits").map(fitted, [set(), *folds])
    answers = {
        number: _answer(recordings[number], extractor, judge)
        for fold, judge in zip(folds, map(Scorer, partial), strict=True)
        for number in fold
    }
    judge = Scorer(model)
    taken = [
        (noise, _named(judge, curves, said, like_rate()) in targets)
        for curves, said, held_out, noise in zip(*negatives[1:], strict=True)
        if held_out
    ]
    scores = _scores(recordings, answers, targets, taken)
    return replace(model, card=replace(card, training={**card.training, "taught": scores}))


def _variant_rows(
    recordings: Sequence[LabelledRecording],
    targets: dict[str, int],
    extractor: FeatureExtractor,
    seed: int,
) -> tuple[list[Row], list[Row]]:
    """Variants of the user's signals, and the same at timings that are not theirs."""

    def varied(job: tuple[int, int]) -> tuple[Row, Row, Row]:
        (number, turn), rng = job, np.random.default_rng([seed, *job])
        signals, target = recordings[number].signals, targets.get(recordings[number].label, 0)
        samples, rate_hz = _variant(signals[turn % len(signals)], rng)
        curves, said = extractor(samples, turn)

        def row(factor: float, target: int) -> Row:
            return Row(features(curves, rate_hz * factor, said), target, number)

        one, two = (row(CLOCK_ERROR ** rng.uniform(-1, 1), target) for _ in range(2))
        return one, two, row(log_uniform(rng, *OTHER_TIMING) ** rng.choice([-1, 1]), 0)

    turns = range(max(VARIANTS // len(recordings), 20))
    jobs = [
        (k, turn) for k, labelled in enumerate(recordings) if labelled.signals for turn in turns
    ]
    ones, twos, retimed = zip(*workers("names").map(varied, jobs), strict=True)
    return [*ones, *twos], list(retimed)


def _families(
    recordings: Sequence[LabelledRecording], classifier: SignalClassifier
) -> dict[str, str]:
    known, votes = {*classifier.classes, *classifier.classes.values()}, dict[str, Counter[str]]()
    for labelled in recordings:
        if labelled.label not in known:
            for one in labelled.signals:
                votes.setdefault(labelled.label, Counter())[classifier(one.samples).family] += 1
    if not 1 <= len(votes) <= MAX_CLASSES:
        raise InputError(
            f"found {len(votes)} new classes: give 1 to {MAX_CLASSES}, as one subfolder of"
            " captures each, or as SigMF annotations"
        )
    unsure = FAMILIES[UNKNOWN], FAMILIES[NOISE]
    return {
        name: next((family for family, _ in count.most_common() if family not in unsure), unsure[0])
        for name, count in sorted(votes.items())
    }


def _folds(recordings: Sequence[LabelledRecording], targets: dict[str, int]) -> list[set[int]]:
    """Places in `recordings`. A recording stays in one fold, and a class is spread over them."""
    fold_of, turns = {}, Counter[str]()
    for labelled in recordings:
        if labelled.recording not in fold_of:
            fold_of[labelled.recording] = turns[labelled.label] % FOLDS
        turns[labelled.label] += 1
    for name in targets:
        if len({fold_of[one.recording] for one in recordings if one.label == name}) < 2:
            raise InputError(f"{name!r} has no recording to spare for a test: give two or more")
    places = list(enumerate(fold_of[labelled.recording] for labelled in recordings))
    return [{k for k, own in places if own == fold} for fold in sorted(set(fold_of.values()))]


def _variant(burst: Burst, rng: np.random.Generator) -> tuple[Samples, float]:
    """A part of a signal, as the channeliser might hand it on from further away."""
    length = min(int(len(burst.samples) * rng.uniform(0.4, 1)) + 1, 32768, len(burst.samples))
    part = burst.samples[rng.integers(len(burst.samples) - length + 1) :][:length]
    density = 10 ** (-rng.uniform(4, 35) / 10) / 3
    noise = rng.standard_normal(2 * length, np.float32).view(np.complex64) * (density / 2) ** 0.5
    snippet = Snippet((part.conj() if rng.random() < 0.5 else part) + noise, -0.3, 0.3, density)
    channel = down_convert(snippet, log_uniform(rng, 0.5, 2), rng.normal(0, 0.03))
    return channel.samples, channel.rate * burst.rate_hz


def _unlike(retimed: Sequence[Row], rows: Sequence[Row]) -> list[Row]:
    """Slowed down, one class may be just like another, and is then no counter-example."""
    alike = np.zeros(len(retimed), bool)
    x = normalize([row.features for row in retimed])
    for target in {row.target for row in rows} - {0}:
        own = normalize([row.features for row in rows if row.target == target])
        centre = own.mean(axis=0)
        alike |= x @ centre > np.quantile(own @ centre, 0.02)
    return [row for row, like in zip(retimed, alike, strict=True) if not like]


def _fit(rows: Sequence[Row], seed: int) -> dict[str, np.ndarray]:
    """Columns that are always zero, as most durations are, are left out of the work."""
    x, y = np.array([row.features for row in rows], np.float32), [row.target for row in rows]
    used = np.abs(x).mean(axis=0) > 1e-5
    network = MLPClassifier(
        (64,), alpha=0.02, learning_rate_init=5e-3, max_iter=25, random_state=seed
    )
    network.fit(3 * x.compress(used, axis=1), y)
    hidden = np.zeros((x.shape[1], 64), np.float32)
    hidden[used] = 3 * network.coefs_[0]
    out, bias = network.coefs_[1], network.intercepts_[1]
    if len(bias) == 1:  # of two classes, the library keeps only the second's logit
        out, bias = np.pad(out, [(0, 0), (1, 0)]), np.pad(bias, (1, 0))
    layers = hidden, network.intercepts_[0], out, bias
    names = "hidden.weight", "hidden.bias", "out.weight", "out.bias"
    return {name: np.ascontiguousarray(layer) for name, layer in zip(names, layers, strict=True)}


def _answer(labelled: LabelledRecording, extractor: FeatureExtractor, judge: Scorer) -> str:
    """For the recording's strongest signal."""
    if not labelled.signals:
        return NOISE
    return _named(judge, *extractor(labelled.signals[0].samples), labelled.signals[0].rate_hz)


def _named(judge: Scorer, curves: Reals, said: Reals, rate_hz: float) -> str:
    return judge.verdict(said, lambda: curves, rate_hz).label


def _scores(
    recordings: Sequence[LabelledRecording],
    answers: dict[int, str],
    targets: dict[str, int],
    taken: list[tuple[bool, bool]],
) -> dict[str, Any]:
    by_class = {
        name: [answers[k] for k, labelled in enumerate(recordings) if labelled.label == name]
        for name in targets
    }
    return {
        "held_out": {
            name: {"recordings": len(said), "right": said.count(name)}
            for name, said in by_class.items()
        },
        "shipped_taken": share([hit for noise, hit in taken if not noise]),
        "noise_taken": share([hit for noise, hit in taken if noise]),
    }

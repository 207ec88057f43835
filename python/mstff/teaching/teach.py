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

from mstff.classes import NOISE
from mstff.classification.classifier import Scorer, SignalClassifier
from mstff.classification.few_shot import TIMING_CLASSES, TIMINGS, features
from mstff.dsp.downconversion import Snippet, down_convert
from mstff.dsp.threads import workers
from mstff.dsp.types import Reals, Samples
from mstff.errors import InputError
from mstff.evaluation.scores import share
from mstff.inference.burst_extractor import Burst
from mstff.models.file import Model
from mstff.simulation.distributions import LogUniform, Normal, Uniform, log_uniform
from mstff.teaching.kinds import TaughtBurst, family_of_class, taught_bursts, typical
from mstff.teaching.negatives import FeatureExtractor, negatives_for
from mstff.teaching.recordings import LabelledRecording

FOLDS = 5
VARIANTS = 1500  # of all the recordings together
CLOCK_ERROR = 1.05  # between two transmitters of one kind
OTHER_TIMING = (1.18, 4.0)  # a signal that is slower or faster by this much is another's
PART, MAX_PART_LEN = Uniform(0.4, 1), 32768  # of a burst, in a variant
SNR_DB, WIDTH_ERROR, CENTER_ERROR = Uniform(4, 35), LogUniform(0.5, 2), Normal(0.03)


class Row(NamedTuple):
    """One example for the head."""

    features: Reals
    target: int  # 0 for no class of the user's
    recording: int  # -1 for a synthetic signal


def teach(base: Model, recordings: Sequence[LabelledRecording], seed: int = 0) -> Model:
    """`base` with the classes of `recordings`. Its card holds their scores, under `taught`.

    A recording that bears a name the model already gives is taken as a counter-example.
    """
    if base.card.taught:
        raise InputError("this model has been taught before: teach all classes to a shipped one")
    rng, extractor = np.random.default_rng(seed), FeatureExtractor(base)
    lone = {
        label for label, count in Counter(one.label for one in recordings).items() if count == 1
    }
    recordings, classes = _as_tested(recordings, lone, extractor.classifier)
    targets = {name: place for place, name in enumerate(classes, 1)}
    card = replace(base.card, taught={name: family_of_class(own) for name, own in classes.items()})
    folds = _folds(recordings, classes)
    rows, retimed = _variant_rows(recordings, targets, extractor, seed)
    rates_hz = [one.rate_hz for labelled in recordings for one in labelled.signals]

    def like_rate() -> float:
        return rates_hz[rng.integers(len(rates_hz))] * log_uniform(rng, 0.25, 4)

    negatives = negatives_for(extractor)
    for k in np.flatnonzero(~negatives.held_out):
        for rate_hz in (like_rate(), like_rate(), like_rate(), log_uniform(rng, 1e3, 3e7)):
            rows.append(Row(features(negatives.curves[k], rate_hz, negatives.said[k]).row, 0, -1))

    def fitted(without: set[int]) -> Model:
        kept, others = ([r for r in part if r.recording not in without] for part in (rows, retimed))
        head = _fit(kept + _unlike(others, kept), seed)
        return replace(base, card=card, taught=head | _timings(classes, without))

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
    scores = _scores(recordings, answers, {name: name in lone for name in targets}, taken)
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
            return Row(features(curves, rate_hz * factor, said).row, target, number)

        one, two = (row(CLOCK_ERROR ** rng.uniform(-1, 1), target) for _ in range(2))
        return one, two, row(log_uniform(rng, *OTHER_TIMING) ** rng.choice([-1, 1]), 0)

    turns = range(max(VARIANTS // len(recordings), 20))
    jobs = [
        (k, turn) for k, labelled in enumerate(recordings) if labelled.signals for turn in turns
    ]
    ones, twos, retimed = zip(*workers("names").map(varied, jobs), strict=True)
    return [*ones, *twos], list(retimed)


def _as_tested(
    recordings: Sequence[LabelledRecording], lone: set[str], classifier: SignalClassifier
) -> tuple[list[LabelledRecording], dict[str, list[TaughtBurst]]]:
    """The parts that can be held out, with only the bursts that are used, and those by class.

    A part is a whole recording, or one burst of a class in `lone`, which has no other recording.
    """
    classes, parts = taught_bursts(recordings, classifier), []
    for number, labelled in enumerate(recordings):
        own = [one for one in classes.get(labelled.label, ()) if one.number == number and one.used]
        if labelled.label not in classes:
            parts.append((labelled, own))
            continue
        for part in [[one] for one in own] if labelled.label in lone else [own]:
            parts.append((labelled._replace(signals=[one.burst for one in part]), part))
    classes = {name: [] for name in classes}
    for number, (labelled, part) in enumerate(parts):
        for one in part:
            classes[labelled.label].append(one._replace(number=number))
    return [labelled for labelled, _ in parts], classes


def _folds(
    recordings: Sequence[LabelledRecording], classes: dict[str, list[TaughtBurst]]
) -> list[set[int]]:
    """Places in `recordings`. Each class is spread over the folds, and none takes all of it."""
    folds: list[set[int]] = [set() for _ in range(FOLDS)]
    for name, bursts in classes.items():
        if len({one.number for one in bursts}) > 1:
            for turn, k in enumerate(k for k, one in enumerate(recordings) if one.label == name):
                folds[turn % FOLDS].add(k)
    whole = [{one.number for one in bursts} for bursts in classes.values()]
    return [fold for fold in folds if fold and not any(own <= fold for own in whole)]


def _timings(classes: dict[str, list[TaughtBurst]], without: set[int]) -> dict[str, np.ndarray]:
    kept = [
        (place, one.timing.packed())
        for place, bursts in enumerate(classes.values())
        for one in typical([one for one in bursts if one.number not in without])
    ]
    places, values = zip(*kept, strict=True)
    return {TIMING_CLASSES: np.array(places, np.int32), TIMINGS: np.array(values)}


def _variant(burst: Burst, rng: np.random.Generator) -> tuple[Samples, float]:
    """A part of a signal, as the down-converter might hand it on from further away."""
    length = min(int(len(burst.samples) * PART(rng)) + 1, MAX_PART_LEN, len(burst.samples))
    part = burst.samples[rng.integers(len(burst.samples) - length + 1) :][:length]
    density = 10 ** (-SNR_DB(rng) / 10) / 3
    noise = rng.standard_normal(2 * length, np.float32).view(np.complex64) * (density / 2) ** 0.5
    snippet = Snippet((part.conj() if rng.random() < 0.5 else part) + noise, -0.3, 0.3, density)
    channel = down_convert(snippet, WIDTH_ERROR(rng), CENTER_ERROR(rng))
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
    by_burst: dict[str, bool],
    taken: list[tuple[bool, bool]],
) -> dict[str, Any]:
    held_out = {}
    for name, lone in by_burst.items():
        said = [answer for k, answer in answers.items() if recordings[k].label == name]
        held_out[name] = {"recordings": 0 if lone else len(said), "right": said.count(name)}
        held_out[name] |= {"bursts": len(said)} if lone else {}
    return {
        "held_out": held_out,
        "shipped_taken": share([hit for noise, hit in taken if not noise]),
        "noise_taken": share([hit for noise, hit in taken if noise]),
    }

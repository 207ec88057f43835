"""Questions and answers about annotated recordings, after the paper's EMSpec-Instruct."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image

from mstff.classes import MODULATIONS, UNKNOWN, spelling
from mstff.errors import InputError
from mstff.formats import sigmf_files
from mstff.formats.atomic import writing
from mstff.formats.instructions import INDEX, NO_MATCH, Instructions, Item
from mstff.inference.observation import Observation
from mstff.language import boxes
from mstff.language.boxes import Frame
from mstff.query import Job, Query, band_of, time_of
from mstff.records import Record
from mstff.simulation.distributions import pick
from mstff.simulation.processes import shared
from mstff.simulation.questions import Exact, Writer, draw_query

PARTS = {"training": 0.8, "validation": 0.05, "test": 0.15}
ONE_SIGNAL = {"both": 0.15, "signal": 0.75, "image": 0.1}
SCENE = {"both": 0.6, "signal": 0.1, "image": 0.3}
"""The mixes of modality: I/Q says more about a class, and an image about a place."""
KINDS = {"class": 3, "time": 3, "frequency": 3, "combined": 3, "relational": 4, "overlap": 1.5}
_OURS = {spelling(label): label for label in MODULATIONS}


def make_instructions(
    recordings: Sequence[Path],
    folder: Path,
    per_scene: int,
    seed: int,
    reword: Callable[[str, Mapping[str, str]], str] | None = None,
) -> Instructions:
    """Each recording gets a question of detection, and `per_scene` of grounding.

    One with a single annotation gets a question of recognition in place of those.
    """
    folder.mkdir(parents=True, exist_ok=True)
    recordings = list(dict.fromkeys(path.resolve() for path in recordings))
    order = np.random.default_rng(seed).permutation(len(recordings))
    parts = np.digitize((order + 0.5) / len(order), np.cumsum(list(PARTS.values())))
    scenes, classes = [], dict(MODULATIONS)
    images = [f"images/{number:06}.png" for number in range(len(recordings))]
    for number, (frame, truth) in enumerate(_look_at_all(recordings, folder, images)):
        classes |= {one.label: one.family for one in truth}
        place = Path(os.path.relpath(recordings[number], folder.resolve())).as_posix()
        scenes.append(((place, images[number], list(PARTS)[parts[number]]), frame, truth))

    items = []
    for number, (where, frame, truth) in enumerate(scenes):
        rng = np.random.default_rng([seed, number])
        writer = Writer(where[2] == "test", rng)
        for job, kind, exact, answer in _questions(frame, truth, classes, per_scene, rng):
            question = writer.write(exact)
            if reword and where[2] == "training":
                question = reword(question, classes)
            modality = pick(rng, ONE_SIGNAL if job == "recognition" else SCENE)
            query = "" if isinstance(exact, str) else exact.query.flags()
            items.append(Item(*where, job, kind, modality, query, question, answer))
    return Instructions(folder, classes, items)


def _look_at_all(
    recordings: Sequence[Path], folder: Path, images: list[str]
) -> list[tuple[Frame, list[Record]]]:
    """An earlier set in the folder stays whole until every recording has been read."""
    with TemporaryDirectory(dir=folder.resolve()) as aside:
        drafts = [Path(aside, Path(name).name) for name in images]
        seen = list(shared(_look, list(zip(recordings, drafts, strict=True)), "recording"))
        (folder / INDEX).unlink(missing_ok=True)
        (folder / "images").mkdir(exist_ok=True)
        for draft, name in zip(drafts, images, strict=True):
            draft.replace(folder / name)
    return seen


def _look(recording: Path, image: Path) -> tuple[Frame, list[Record]]:
    observation = Observation.read(recording)
    with writing(image) as file:
        Image.fromarray(observation.image()).save(file, "PNG", compress_level=1)
    return observation.frame, _truth_of(recording, observation)


def _truth_of(recording: Path, observation: Observation) -> list[Record]:
    """Annotations as records, in order of time. An SNR that they lack is measured."""
    tuning, truth = observation.tuning, []
    notes = sigmf_files.annotations(recording, tuning.rate_hz, tuning.center_hz)
    for number, note in enumerate(sorted(notes, key=lambda one: one[:4])):
        label = _OURS.get(spelling(note.label), note.label.strip() or UNKNOWN)
        if not {*label}.isdisjoint("<>,") or not label.isprintable() or len(label) > 40:
            fix = "use up to 40 printable characters, without < > or ,"
            raise InputError(f"{recording} has the label {label!r}: {fix}")
        one = note._replace(label=label).record(number)
        if note.snr_db is None:
            one = one._replace(snr_db=observation.snr_db(time_of(one), band_of(one)))
        truth.append(one)
    return truth


def _questions(
    frame: Frame,
    truth: list[Record],
    classes: Mapping[str, str],
    count: int,
    rng: np.random.Generator,
) -> Iterator[tuple[Job, str, Exact | str, str]]:
    def answer(job: Job, signals: list[Record]) -> str:
        places = [frame.box(time_of(one), band_of(one)) for one in signals]
        return boxes.write(job, boxes.Written([one.label for one in signals], places))

    if len(truth) == 1:
        yield "recognition", "recognition", "recognition", answer("recognition", truth)
    yield "detection", "detection", Exact(Query()), answer("detection", truth)
    for _ in range(count if len(truth) != 1 else 0):
        kind = pick(rng, KINDS)
        exact = draw_query(kind, frame, truth, classes, rng)
        matches = exact.query.select(truth)
        yield "grounding", kind if matches else NO_MATCH, exact, answer("grounding", matches)

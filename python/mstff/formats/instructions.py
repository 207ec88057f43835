"""A set of questions and answers: `instructions.jsonl` in a folder, with waterfalls beside it."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path

from mstff.errors import InputError
from mstff.formats.atomic import writing
from mstff.query import Job

VERSION = 1
INDEX = "instructions.jsonl"
MAX_BYTES = 1 << 30
MODALITIES = ("both", "signal", "image")
NO_MATCH, BEYOND = "no match", "unanswerable"


@dataclass(frozen=True)
class Item:
    recording: str  # SigMF, from the set's folder
    image: str  # likewise
    part: str  # training, validation or test: the same for all items of a recording
    job: Job
    kind: str  # the job, a type of grounding question, NO_MATCH or BEYOND
    modality: str
    query: str  # as the options of `mstff scan`
    plan: str
    question: str
    answer: str  # in the paper's grammar; empty if there is none


@dataclass(frozen=True)
class Instructions:
    folder: Path
    classes: dict[str, str]
    items: list[Item]

    def part(self, name: str) -> list[Item]:
        return [item for item in self.items if name in (item.part, "all")]

    def save(self) -> None:
        head = {"version": VERSION, "items": len(self.items), "classes": self.classes}
        with writing(self.folder / INDEX) as file:
            lines: Iterable[dict] = [head, *map(asdict, self.items)]
            file.writelines(f"{json.dumps(line)}\n".encode() for line in lines)


def recognises(path: Path) -> bool:
    return path.name == INDEX or (path / INDEX).is_file()


def load(path: Path) -> Instructions:
    index = path if path.name == INDEX else path / INDEX
    if not index.is_file():
        raise InputError(f"{index} is missing: make it with `mstff generate instructions`")
    if index.stat().st_size > MAX_BYTES:
        raise InputError(f"{index} is over 1 GiB: split the set")
    try:
        head, *lines = map(json.loads, filter(bytes.strip, index.read_bytes().splitlines()))
        version, count, classes = head["version"], head["items"], head["classes"]
        items = [Item(**line) for line in lines] if version <= VERSION else []
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{index} is damaged ({error}): generate it again") from error
    if version > VERSION:
        raise InputError(f"{index} is of version {version}: upgrade gr-mstff")
    if len(items) != count:
        raise InputError(f"{index} has {len(items)} of its {count} items: generate it again")
    return Instructions(index.parent, classes, items)

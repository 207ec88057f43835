"""A set of questions and answers: `instructions.jsonl` in a folder, with waterfalls beside it."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated

import msgspec

from mstff.errors import InputError, check_version
from mstff.formats.atomic import writing
from mstff.query import Job

VERSION = 2  # the first also had a `plan` for each item, which is passed over
INDEX = "instructions.jsonl"
MAX_BYTES = 1 << 30
MODALITIES = ("both", "signal", "image")
NO_MATCH = "no match"


@dataclass(frozen=True)
class Item:
    """One question about a recording, with its answer."""

    recording: str  # SigMF, from the set's folder
    image: str  # likewise
    part: Annotated[str, msgspec.Meta(pattern="^(training|validation|test)$")]  # of its recording
    job: Job
    kind: str  # the job, a type of grounding question, or NO_MATCH
    modality: Annotated[str, msgspec.Meta(pattern=f"^({'|'.join(MODALITIES)})$")]
    query: str  # as the options of `mstff scan`
    question: str
    answer: str  # in the paper's grammar; version 1 has some that are empty


@dataclass(frozen=True)
class Instructions:
    """The items in a folder, and the family of each class that they name."""

    folder: Path
    classes: dict[str, str]
    items: list[Item]

    def part(self, name: str) -> list[Item]:
        """The items of one part, or of `all`."""
        return [item for item in self.items if name in (item.part, "all")]

    def save(self) -> None:
        """Write the index."""
        head = {"version": VERSION, "items": len(self.items), "classes": self.classes}
        with writing(self.folder / INDEX) as file:
            lines: Iterable[dict] = [head, *map(asdict, self.items)]
            file.writelines(f"{json.dumps(line)}\n".encode() for line in lines)


class _Head(msgspec.Struct):
    items: int
    classes: dict[str, str]


def recognises(path: Path) -> bool:
    """Whether this is a set's folder or its index."""
    return path.name == INDEX or (path / INDEX).is_file()


def load(path: Path) -> Instructions:
    """The set in this folder, or with this index."""
    index = path if path.name == INDEX else path / INDEX
    if not index.is_file():
        raise InputError(f"{index} is missing: make it with `mstff generate instructions`")
    if index.stat().st_size > MAX_BYTES:
        raise InputError(f"{index} is over 1 GiB: split the set")
    try:
        first, *lines = filter(str.strip, index.read_text("utf-8-sig").split("\n"))
        fields = msgspec.json.decode(first, type=dict)
        check_version(index, "set of instructions", fields.get("version"), VERSION)
        head = msgspec.convert(fields, _Head, strict=False)
        items = list(map(msgspec.json.Decoder(Item).decode, lines))
    except InputError:
        raise
    except (msgspec.MsgspecError, ValueError, RecursionError) as error:
        raise InputError(f"{index} is damaged ({error}): generate it again") from error
    if len(items) != head.items:
        raise InputError(f"{index} has {len(items)} of its {head.items} items: generate it again")
    return Instructions(index.parent, head.classes, items)

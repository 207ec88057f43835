"""Catalogues of protocols: ours, and a user's own files."""

import math
import os
from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from functools import cache
from pathlib import Path
from typing import Any, get_origin

import msgspec

from mstff.classes import MODULATIONS
from mstff.errors import InputError
from mstff.protocols.checks import CHECKS
from mstff.protocols.checks.evidence import Check, require

VERSION = 1
BUILT_IN = Path(__file__).with_name("catalogue.toml")
MAX_BYTES = 1 << 20
VARIABLE = "MSTFF_CATALOGUE"


@dataclass(frozen=True, kw_only=True)
class Protocol:
    """One entry. Its rate and width make a signal a candidate, and its check makes the name."""

    name: str
    modulation: tuple[str, ...]  # classes or families. The first stands unless another was seen
    bandwidth_hz: tuple[float, ...]  # the lowest and highest 99% width, as measured
    check: Check
    symbol_rate_hz: tuple[float, ...] = ()
    rate_tolerance: float = 0.004  # a share
    source: str = ""

    def __post_init__(self) -> None:
        require(self.name.strip() and self.name.isprintable(), "name must be printable text")
        choices = dict.fromkeys([*MODULATIONS, *MODULATIONS.values()])
        known = self.modulation and set(self.modulation) <= set(choices)
        require(known, f"modulation must be among {', '.join(choices)}")
        widths = self.bandwidth_hz
        require(len(widths) == 2 and widths[0] < widths[1], "bandwidth_hz must be [low, high]")

    @property
    def families(self) -> list[str]:
        """Of each modulation."""
        return [MODULATIONS.get(label, label) for label in self.modulation]


Catalogue = tuple[Protocol, ...]


@cache
def built_in() -> Catalogue:
    """The entries that ship."""
    return read(BUILT_IN)


@cache
def default() -> Catalogue:
    """What `load` gives with no paths, read once."""
    return load()


def load(paths: str | Path | Iterable[str | Path] = ()) -> Catalogue:
    """The entries in a user's TOML files, at `paths` and in $MSTFF_CATALOGUE, and then ours."""
    named = [paths] if isinstance(paths, str | Path) else list(paths)
    named += filter(None, os.environ.get(VARIABLE, "").split(os.pathsep))
    return (*(entry for path in named for entry in read(Path(path).expanduser())), *built_in())


def read(path: Path) -> Catalogue:
    """One file's entries. A fault raises an InputError that names the entry and the key."""
    if not path.is_file() or path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is not a catalogue: name a TOML file of under 1 MiB")
    data = path.read_bytes()
    try:
        table = msgspec.toml.decode(
            data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
        )
    except (ValueError, msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"{path} is not TOML in UTF-8: {error}") from error
    if table.pop("version", VERSION) != VERSION:
        raise InputError(f"{path} is not a catalogue of version {VERSION}: update mstff")
    entries = table.pop("protocol", None)
    if table or not isinstance(entries, list) or not all(isinstance(e, dict) for e in entries):
        raise InputError(f"{path} is not a catalogue: start each entry with [[protocol]]")
    catalogue = []
    for number, entry in enumerate(entries, 1):
        try:
            catalogue.append(_protocol(dict(entry)))
        except (ValueError, msgspec.ValidationError) as error:
            raise InputError(f"{path}, entry {number} ({entry.get('name')!r}): {error}") from error
    return tuple(catalogue)


def _protocol(entry: dict[str, Any]) -> Protocol:
    name = str(entry.pop("check", ""))
    require(name in CHECKS, f"check must be one of {', '.join(map(repr, CHECKS))}")
    own, shared = (
        {field.name: field.type for field in fields(k)} for k in (CHECKS[name], Protocol)
    )
    for key, value in entry.items():
        kind = (own | shared).get(key)
        require(kind, f"{key!r} is no key of this check: choose from {', '.join(shared | own)}")
        items = value if isinstance(value, list) else [value]
        usable = all(0 <= item < math.inf for item in items if isinstance(item, int | float))
        require(usable, f"{key} must be finite, and not below 0")
        if get_origin(kind) is tuple:  # one item may stand for a list of it
            entry[key] = items
    check = msgspec.convert(entry, CHECKS[name])
    protocol = replace(msgspec.convert(entry | {"check": {}}, Protocol), check=check)
    rated = protocol.symbol_rate_hz and all(protocol.symbol_rate_hz)
    require(rated or not check.needs_rate, "this check needs symbol_rate_hz, above 0")
    return protocol

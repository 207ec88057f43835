"""The labelled waterfall of a whole stream, as a picture file."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from mstff.errors import InputError
from mstff.formats.atomic import check_target
from mstff.gui.painting import save
from mstff.inference.stage import Event, hear
from mstff.inference.tuning import Tuning
from mstff.live.waterfall import Waterfall
from mstff.records import Record


class Plot:
    def __init__(self, path: Path, tuning: Tuning, overwrite: bool) -> None:
        if path.suffix.lower() != ".png":
            raise InputError(f"{path} would be a PNG: end its name in .png")
        check_target(path, overwrite)
        self._path, self._waterfall = path, Waterfall(tuning)
        self._records: list[Record] = []

    def watching(self, stream: Iterable[Event]) -> Iterator[Event]:
        for event in stream:
            hear(self._waterfall, event)
            yield event

    def write(self, records: Sequence[Record]) -> None:
        self._records += map(Record._make, records)  # without any samples

    def close(self) -> None:
        save(self._path, self._waterfall.picture(), self._records)

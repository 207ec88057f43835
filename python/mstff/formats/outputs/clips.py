"""Each signal's samples as a file of its own, under a quota."""

import logging
from collections.abc import Sequence
from pathlib import Path

from mstff.errors import InputError, check_choice
from mstff.formats.outputs.clip_files import FORMATS, ClipFile
from mstff.formats.outputs.quota import Quota
from mstff.formats.outputs.stamp import Origin
from mstff.records import Clip, Record

QUOTA_BYTES = 10**9
RATES_HZ = (1e3, 1e9)  # less is a forgotten k or M
MAX_CLIP_S = 600  # a longer signal goes on in a new file, so that a kill loses no more
STALE_S = 30  # an id with no piece for this long has ended: a filter took its final record

_log = logging.getLogger("mstff")


class Clips:
    """Saves one file in `folder` for each signal, when its final record comes.

    Args:
        quota_bytes: all in the folder counts. Nothing is deleted: what does not fit is not kept.
        format, rate_hz: as for `ClipFile`.
        origin: gives the time and the run in each name.
    """

    def __init__(
        self,
        folder: str | Path,
        quota_bytes: float = QUOTA_BYTES,
        format: str = "sigmf",
        rate_hz: float | None = None,
        origin: Origin | None = None,
    ) -> None:
        if not quota_bytes > 0:
            raise InputError(f"a quota of {quota_bytes} bytes: give one above 0, such as 1e9")
        if rate_hz is not None and not RATES_HZ[0] <= rate_hz <= RATES_HZ[1]:
            raise InputError(f"a clip rate of {rate_hz:g}: give one from 1k to 1G, such as 250k")
        self._format, self._rate_hz = format.lower().lstrip("."), rate_hz
        check_choice("clip format", self._format, FORMATS)
        self._folder, self._origin = Path(folder).expanduser(), origin or Origin()
        self._folder.mkdir(parents=True, exist_ok=True)
        self._quota = Quota(self._folder, quota_bytes)
        self._open: dict[int, ClipFile] = {}
        self.refused = 0  # records whose samples did not fit
        self.narrowed = 0  # clips whose rate is less than their signal's width

    def write(self, records: Sequence[Record]) -> None:
        """Take these, which must be `Clip`s."""
        for piece in records:
            if not isinstance(piece, Clip):
                raise InputError("this record has no samples: set the scanner to keep them")
            self._origin.utc(piece)  # which learns the stream's clock as records come
            self._add(piece)
        now_s = max((piece.start_s for piece in records), default=0.0)
        for id, file in list(self._open.items()):
            if file.last.start_s + file.last.duration_s < now_s - STALE_S:
                self._finish(id)

    def close(self) -> None:
        """Save the signals that have not ended."""
        try:
            for id in list(self._open):
                self._finish(id)
        finally:
            self._quota.close()

    def _add(self, piece: Clip) -> None:
        if (file := self._open.get(piece.id)) and not file.takes(piece):
            self._finish(piece.id)
            file = None
        claimed = file.claim() if file else 0
        file = file or ClipFile(piece, self._folder, self._format, self._rate_hz)
        if fits := self._quota.take(file.claim(len(piece.samples)) - claimed):
            file.add(piece)
            self._open[piece.id] = file
        else:
            self.refused += 1
            _warn("is at its quota", str(self._folder), self.refused)
        if piece.final or not fits or piece.start_s - file.first.start_s > MAX_CLIP_S:
            self._finish(piece.id)

    def _finish(self, id: int) -> None:
        if file := self._open.pop(id, None):
            file.save(self._origin.utc(file.first), self._origin.run)
            self._quota.take(file.size() - file.claim())
            if file.last.bandwidth_hz > file.rate_hz and FORMATS[self._format][1] == 2:
                self.narrowed += 1
                _warn("is too low a rate for some signals", file.rate_hz, self.narrowed)


def _warn(problem: str, subject: object, count: int) -> None:
    """Ever more seldom: at the first, second, fourth and so on."""
    if count.bit_count() == 1:
        _log.warning("mstff: %r %s; clips cut or not kept so far: %d", subject, problem, count)

"""What logs and the feed add to a record: when it was, and which run of which source made it."""

import math
import os
import time
from collections.abc import Callable
from datetime import datetime, timezone
from typing import Any

from mstff.records import Record

VERSION = 2


class Origin:
    """One run over one source. Ids start again with each, so a signal is a `run` and an `id`.

    Args:
        source: the file or radio, as the user named it.
        epoch_s: the UTC time of the stream's start, in seconds since 1970. If it is None, it is
            taken to be the latest at which no record ends after it is written. For a live source
            that is true to within the scanner's delay.
        clock: gives the same for any time in the stream, or None. Where it knows, it wins.
    """

    def __init__(
        self,
        source: str = "",
        epoch_s: float | None = None,
        clock: Callable[[float], float | None] = lambda start_s: None,
    ) -> None:
        self._clock = clock
        self.source, self.epoch_s, self._estimate_s = source, epoch_s, math.inf
        self.run = f"{datetime.now(timezone.utc):%Y%m%dT%H%M%SZ}-{os.urandom(3).hex()}"

    def utc(self, record: Record) -> datetime:
        """When the record's signal began."""
        if (utc_s := self._clock(record.start_s)) is not None:
            epoch_s: float | None = utc_s - record.start_s
        else:
            epoch_s = self.epoch_s
        if epoch_s is None:
            latest_s = time.time() - record.start_s - record.duration_s
            epoch_s = self._estimate_s = min(self._estimate_s, latest_s)
        return datetime.fromtimestamp(min(max(epoch_s + record.start_s, 0), 2**37), timezone.utc)

    def stamped(self, record: Record) -> dict[str, Any]:
        """The record's fields, with `time`, `version`, `source` and `run`."""
        fields = record._asdict()
        when = self.utc(record).isoformat(timespec="milliseconds")
        fields.update(time=when, version=VERSION, source=self.source, run=self.run)
        return fields

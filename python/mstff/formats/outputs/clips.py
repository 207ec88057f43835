"""Each signal's I/Q as a SigMF recording of its own, under a quota."""

import itertools
import logging
import re
from collections.abc import Sequence
from datetime import datetime, timezone
from pathlib import Path

from mstff.errors import InputError
from mstff.formats import sigmf_files
from mstff.records import Clip, Record

QUOTA_BYTES = 10**9
OVERHEAD_BYTES = 8192  # a clip's metadata, and the disk's rounding


class Clips:
    """All in the folder counts. Nothing is deleted: a clip that does not fit is not kept."""

    def __init__(self, folder: str | Path, quota_bytes: float = QUOTA_BYTES) -> None:
        if not quota_bytes > 0:
            raise InputError(f"a quota of {quota_bytes} bytes: give one above 0, such as 1e9")
        self._folder, self.refused = Path(folder).expanduser(), 0
        self._folder.mkdir(parents=True, exist_ok=True)
        self._room = quota_bytes - sum(path.lstat().st_size for path in self._folder.rglob("*"))

    def write(self, records: Sequence[Record]) -> None:
        for clip in records:
            if not isinstance(clip, Clip):
                raise InputError("this record has no samples: set the scanner to keep them")
            if (size := clip.samples.nbytes + OVERHEAD_BYTES) <= self._room:
                self._save(clip)
                self._room -= size
                continue
            self.refused += 1
            if self.refused.bit_count() == 1:
                note = "mstff: %s is at its quota; clips not kept so far: %d"
                logging.getLogger("mstff").warning(note, self._folder, self.refused)

    def close(self) -> None:
        """Nothing is held back."""

    def _save(self, clip: Clip) -> None:
        label = re.sub(r"[^\w-]+", "_", clip.name)[:40]
        stem = f"{datetime.now(timezone.utc):%Y%m%dT%H%M%SZ}_{clip.center_hz:.0f}Hz_{label}"
        paths = (self._folder / f"{stem}_{number}.sigmf-data" for number in itertools.count())
        meta = next(path for path in paths if not path.exists()).with_suffix(".sigmf-meta")
        whole = clip._replace(start_s=0.0, duration_s=len(clip.samples) / clip.rate_hz)
        entry = sigmf_files.annotation_of(whole, clip.rate_hz)
        entry["core:comment"] += f", from {clip.start_s:.4f} s"
        sigmf_files.write_entries(meta, clip.samples, clip.rate_hz, clip.center_hz, [entry])

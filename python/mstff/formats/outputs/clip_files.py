"""One signal's samples as a file that a decoder or a viewer reads."""

import re
import tempfile
import wave
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import count
from math import ceil
from pathlib import Path

import numpy as np

from mstff.formats import raw, sigmf_files, sigmf_metadata
from mstff.formats.atomic import naming, writing
from mstff.records import Clip

FORMATS = {  # by extension: the type of each number, and how many a sample has
    "sigmf": ("<f4", 2),
    **{name: (raw.PARTS[name], 2) for name in ("cu8", "cs8", "cs16", "cf32")},
    "wav": ("<i2", 2),
    "fm.s16": ("<i2", 1),  # an FM discriminator's output
    "am.s16": ("<i2", 1),  # the envelope
}
LEVEL = 0.7  # of full scale, at the peak: resampling may overshoot by a third
ROUND_RATES_HZ = (8e3, 12e3, 16e3, 24e3, 48e3, 96e3, 192e3, 250e3, 500e3)  # then whole MS/s
CHANNEL_WIDTHS = 1.5  # the band that a demodulator hears, in widths of the signal
OVERHEAD_BYTES = 8192  # a clip's metadata, and the disk's rounding
HELD_BYTES = 1 << 18  # of each unfinished clip in memory; more wait in a file that has no name
MAX_WAV_BYTES = 1 << 31


class ClipFile:
    """Gathers the pieces of one signal, from `first` on, and then saves them in `folder`.

    `format` is one of FORMATS. Without `rate_hz`, SigMF keeps the pieces' rate, and other formats
    take the next round one. SigMF also keeps their scale; in the others the peak is at LEVEL.
    """

    def __init__(self, first: Clip, folder: Path, format: str, rate_hz: float | None) -> None:
        self.first = self.last = first
        self._folder, self._format = folder, format
        self._part, self._channels = np.dtype(FORMATS[format][0]), FORMATS[format][1]
        self.rate_hz = rate_hz or (first.rate_hz if format == "sigmf" else _round(first.rate_hz))
        self._spool = tempfile.SpooledTemporaryFile(HELD_BYTES, dir=str(folder))  # noqa: SIM115
        self._count, self._peak = 0, 0.0

    def size(self, more: int = 0) -> int:
        """At least the bytes that the file will take, with so many `more` samples."""
        frames = ceil((self._count + more) * self.rate_hz / self.first.rate_hz) + 1
        return frames * self._channels * self._part.itemsize + OVERHEAD_BYTES

    def claim(self, more: int = 0) -> int:
        """Likewise, but no less than the samples take while they wait on disk."""
        waiting = 8 * (self._count + more)
        return max(self.size(more), waiting if waiting > HELD_BYTES else 0)

    def takes(self, piece: Clip) -> bool:
        """Whether this piece goes on where the last one ended."""
        gap_s = piece.start_s - self.last.start_s - self.last.duration_s
        fits = self._format != "wav" or self.size(len(piece.samples)) < MAX_WAV_BYTES
        tuned = (piece.rate_hz, piece.tuned_hz) == (self.first.rate_hz, self.first.tuned_hz)
        return fits and tuned and abs(gap_s) < self.last.duration_s / 2

    def add(self, piece: Clip) -> None:
        """Append the next piece's samples."""
        samples = np.nan_to_num(np.asarray(piece.samples, np.complex64), posinf=0, neginf=0)
        with naming(self._folder):
            self._spool.write(samples.tobytes())
        self._count += len(samples)
        self._peak, self.last = max(self._peak, float(np.abs(samples).max(initial=0))), piece

    def save(self, began: datetime, run: str) -> None:
        """Write the file, whose name has the time when the signal `began`, and `run`'s end."""
        with self._spool:
            path = self._free_path(f"{began:%Y%m%dT%H%M%SZ}_{run[-6:]}_id{self.last.id}")
            chunks = (raw.encode(frames, self._part) for frames in self._frames())
            if self._format == "sigmf":
                sigmf_files.write_pair(path, chunks, self._metadata(began))
                return
            with writing(path) as file:
                if self._format != "wav":
                    file.writelines(chunk.data for chunk in chunks)
                    return
                with wave.open(file, "wb") as sound:
                    sound.setparams((2, 2, round(self.rate_hz), 0, "NONE", ""))
                    for chunk in chunks:
                        sound.writeframesraw(chunk.tobytes())

    def _free_path(self, start: str) -> Path:
        """It ends as rtl_433 wants. Without `iq`, that takes a label AM or FM for a format."""
        label = re.sub(r"[^\w-]+", "_", self.last.protocol or self.last.name)[:40]
        center, rate = _decimal(self.first.tuned_hz / 1e6), _decimal(self.rate_hz / 1e3)
        end = f"{label}{'_iq' * (self._channels == 2)}_{center}M_{rate}k"
        suffix = "sigmf-meta" if self._format == "sigmf" else self._format
        starts = (f"{start}-{number}" if number > 1 else start for number in count(1))
        paths = (self._folder / f"{one}_{end}.{suffix}" for one in starts)
        return next(path for path in paths if not path.exists())

    def _frames(self) -> Iterable[np.ndarray]:
        from mstff.dsp.playback import frequency, resampled

        own_hz, gain = self.first.rate_hz, LEVEL / (self._peak or 1)
        frames = self._spooled(1.0 if self._format == "sigmf" else gain)
        if self._channels == 2:
            return resampled(frames, 2, own_hz, self.rate_hz)
        heard_hz = CHANNEL_WIDTHS * self.last.bandwidth_hz or own_hz
        channel = resampled(frames, 2, own_hz, min(heard_hz, own_hz))
        # At twice the channel's rate, the discriminator's output stays within half of full scale.
        wide = resampled(channel, 2, min(heard_hz, own_hz), 2 * heard_hz)
        samples = (pairs.view(np.complex64)[:, 0] for pairs in wide)
        sound = frequency(samples) if self._format == "fm.s16" else map(np.abs, samples)
        return resampled((one[:, None] for one in sound), 1, 2 * heard_hz, self.rate_hz)

    def _spooled(self, gain: float) -> Iterator[raw.Frames]:
        self._spool.seek(0)
        while data := self._spool.read(8 * raw.CHUNK_LEN):
            pairs = np.frombuffer(data, np.float32).reshape(-1, 2)
            yield (pairs.astype(float) * gain).astype(np.float32)

    def _metadata(self, began: datetime) -> sigmf_metadata.Metadata:
        """The signal is taken to lie in the middle, between equal margins."""
        first, last, length_s = self.first, self.last, self._count / self.first.rate_hz
        duration_s = min(last.start_s + last.duration_s - first.start_s, length_s)
        margin_s = (length_s - duration_s) / 2
        whole = last._replace(start_s=margin_s, duration_s=duration_s)
        entry = sigmf_files.annotation_of(whole, self.rate_hz)
        entry["core:comment"] += f", from {first.start_s:.4f} s"
        # Rounding must not take it past the last sample.
        total = int(length_s * self.rate_hz + 1e-6)
        entry["core:sample_count"] = min(
            entry["core:sample_count"], total - entry["core:sample_start"]
        )
        metadata = sigmf_metadata.describing("cf32_le", self.rate_hz, first.tuned_hz)
        when = sigmf_metadata.datetime_of(began.timestamp() - margin_s)
        metadata["captures"][0]["core:datetime"] = when
        return {**metadata, "annotations": [entry]}


def _round(rate_hz: float) -> float:
    return next((one for one in ROUND_RATES_HZ if one >= rate_hz), ceil(rate_hz / 1e6) * 1e6)


def _decimal(value: float) -> str:
    return np.format_float_positional(round(value, 6) + 0.0, trim="-")

"""Sound files that libsndfile decodes, such as FLAC and Ogg: as a source, or as a programme."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

import numpy as np
import soundfile

from mstff.dsp.types import Reals
from mstff.errors import InputError
from mstff.formats import raw

MAX_SECONDS = 3600  # of a programme, which is held in memory


@contextmanager
def _opened(path: Path) -> Iterator[soundfile.SoundFile]:
    try:
        with open(path, "rb") as stream, soundfile.SoundFile(stream) as file:
            yield file
    except soundfile.LibsndfileError as error:
        raise InputError(
            f"{path} is not a sound file, or is damaged ({error.error_string.rstrip('.')}): "
            "give a whole WAV, FLAC or Ogg file"
        ) from error


def run_of(path: Path) -> raw.Run:
    """Its rate and layout, as `frames_of` decodes it.

    Two channels are I and Q only if they are lossless and differ.
    """
    with _opened(path) as file:
        rate_hz, channels, length = file.samplerate, file.channels, file.frames
        lossless = file.subtype.startswith(("PCM", "FLOAT", "DOUBLE"))
    if channels > 2:
        raise InputError(f"{path} has {channels} channels: save one, or two for I and Q")
    layout: raw.Layout = "real" if channels == 1 else "twin"
    if channels == 2 and lossless:
        layout = raw.stereo_layout(islice(frames_of(path), raw.MAX_SILENT_CHUNKS))
    decoded = (0, length * channels * 4)
    return raw.Run(path, np.dtype(np.float32), [decoded], rate_hz, layout=layout)


def frames_of(path: Path) -> Iterator[raw.Frames]:
    """Its samples, a chunk at a time."""
    with _opened(path) as file:
        while len(frames := file.read(raw.CHUNK_LEN, dtype="float32", always_2d=True)):
            yield frames


def load(path: Path, rate_hz: int) -> Reals:
    """Mono, without any offset, at `rate_hz`."""
    from scipy.signal import resample_poly  # slow to import

    with _opened(path) as file:
        if file.frames > MAX_SECONDS * file.samplerate:
            raise InputError(f"{path} lasts over an hour: give a part of it")
        sound, own_rate_hz = file.read(dtype="float32", always_2d=True), file.samplerate
    sound = np.nan_to_num(sound.mean(axis=1))
    if not len(sound) or sound.min() == sound.max():
        raise InputError(f"{path} is silent: give a recording with sound in it")
    return resample_poly(sound - sound.mean(), rate_hz, own_rate_hz)

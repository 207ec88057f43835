"""A user's sound file, as the programme of an analogue transmitter."""

from pathlib import Path

import numpy as np
import soundfile
from scipy.signal import resample_poly

from mstff.dsp.types import Reals
from mstff.errors import InputError

MAX_SECONDS = 3600


def load(path: Path, rate_hz: int) -> Reals:
    """Mono, without any offset, at `rate_hz`."""
    try:
        with open(path, "rb") as stream, soundfile.SoundFile(stream) as file:
            if file.frames > MAX_SECONDS * file.samplerate:
                raise InputError(f"{path} lasts over an hour: give a part of it")
            sound, own_rate_hz = file.read(dtype="float32", always_2d=True), file.samplerate
    except soundfile.LibsndfileError as error:
        raise InputError(f"{path} is not a sound file: give a WAV") from error
    sound = np.nan_to_num(sound.mean(axis=1))
    if not len(sound) or sound.min() == sound.max():
        raise InputError(f"{path} is silent: give a recording with sound in it")
    return resample_poly(sound - sound.mean(), rate_hz, own_rate_hz)

"""Small PNGs for the report."""

import io

import numpy as np

from mstff.dsp.spectrogram import frame_powers
from mstff.dsp.types import Reals, Samples

SHADES = [(8, 8, 28), (40, 30, 110), (150, 45, 120), (240, 110, 60), (252, 240, 170)]
LEVELS = 64  # colours, which is as many as the eye tells apart
THUMBNAIL_ROWS, THUMBNAIL_COLUMNS = 40, 96  # frequency runs up, and time to the right
WIDTHS_SHOWN = 2.5
MAX_BINS = 1 << 14  # so that a thumbnail takes at most 20 ms
DEPTH_DB = (15, 45)  # of its colours, at least and at most


def png(shares: Reals) -> bytes:
    """An image of (rows, columns) values from 0, the darkest, to 1. Its first row is at the top."""
    from PIL import Image  # the Qt widgets share our shades, and need not wait for this

    ramp = [
        np.interp(np.linspace(0, 4, LEVELS), range(5), part) for part in zip(*SHADES, strict=True)
    ]
    image = Image.fromarray(np.rint(shares.clip(0, 1) * (LEVELS - 1)).astype(np.uint8))
    image.putpalette(np.stack(ramp, axis=1).astype(np.uint8).tobytes())
    image.save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def thumbnail(samples: Samples, center: float, width: float) -> bytes:
    """The spectrogram around a signal, or no bytes if `samples` are too few or silent.

    `center` and `width` are shares of the sample rate.
    """
    shown = min(WIDTHS_SHOWN * max(width, 1 / MAX_BINS), 1)
    wanted = min(THUMBNAIL_ROWS / shown, len(samples) / 12, MAX_BINS)  # 12 frames show its shape
    bins = 1 << max(int(wanted).bit_length() - 1, 4)
    if len(samples) < bins:
        return b""
    firsts = np.linspace(0, len(samples) - bins, THUMBNAIL_COLUMNS).astype(int)
    frames = np.concatenate([samples[first : first + bins] for first in firsts])
    parts = np.nan_to_num(frames.view(np.float32), False, 0, 0, 0)
    if not (peak := float(np.abs(parts).max())) > 1e-30:
        return b""
    hertz = center + np.linspace(0.5, -0.5, THUMBNAIL_ROWS) * shown
    rows = np.rint((hertz + 0.5) * bins).astype(int)
    power = frame_powers(frames, bins, 1 / peak).take(rows, axis=1, mode="wrap").T
    power_db = 10 * np.log10(power + 1e-30)
    floor_db, peak_db = np.quantile(power_db, [0.15, 0.998])
    depth_db = np.clip(peak_db - floor_db, *DEPTH_DB)
    return png((power_db - max(floor_db, peak_db - depth_db)) / depth_db)

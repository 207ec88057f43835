"""Samples that every format can hold exactly, and a reader of whole files."""

import numpy as np
from signals import noise

from mstff.formats.sources import open_source

PARTS = np.rint(noise(1001).view(np.float32) * 25).clip(-127, 127)
SAMPLES = PARTS.view(np.complex64)


def scaled(part):
    """What PARTS are read as, once they are stored as this type."""
    part = np.dtype(part)
    return SAMPLES if part.kind == "f" else SAMPLES / np.float32(2.0 ** (8 * part.itemsize - 1))


def read(path, **options):
    segments = open_source(str(path), **options)
    return [(rate, center, np.concatenate(list(chunks))) for rate, center, chunks in segments]

"""Samples that every format can hold exactly, and a reader of whole files."""

import numpy as np
from signals import noise

from mstff.formats.sources import open_source

PARTS = np.rint(noise(1001).view(np.float32) * 25).clip(-127, 127)
SAMPLES = PARTS.view(np.complex64)


def read(path, **options):
    segments = open_source(str(path), **options)
    return [(rate, center, np.concatenate(list(chunks))) for rate, center, chunks in segments]

"""BATok's result for a long signal, holding the features of only a few chunks at a time.

Its stages are `BATok`'s `survey`, `attend` and `finish`, run in torch or as exported graphs.
"""

import math
from collections.abc import Callable, Iterable, Sequence

import numpy as np
from scipy.special import softmax

from mstff.dsp.types import Reals
from mstff.models.batok.config import CHANNEL_REACH, MIXER_KERNEL, STEM_KERNEL, Config

CHUNK_LEN = 1 << 14
CHUNKED_FROM = 3 * CHUNK_LEN  # a shorter signal is faster whole

GraphCall = Callable[..., Sequence[np.ndarray]]
"""Takes a stage's name, then its arguments."""


def in_chunks(
    run: GraphCall,
    config: Config,
    iq: Reals,
    each: Callable[..., Iterable[Sequence[np.ndarray]]] = map,
    chunk_len: int = CHUNK_LEN,
) -> tuple[Reals, Reals]:
    """Logits and tokens of (batch, 2, length). `each` maps over the chunks, on any threads."""
    length, steps = iq.shape[-1], [stride * config.stem_stride for stride in config.strides]
    mixing = config.mixers * (MIXER_KERNEL // 2) * max(steps)
    reach = max(config.kernels) // 2 * config.stem_stride + mixing + CHANNEL_REACH + STEM_KERNEL
    halo, size = (math.ceil(n / math.lcm(*steps)) * math.lcm(*steps) for n in (reach, chunk_len))
    starts, quarter = range(0, length, size), np.array(config.tokens(length) // 4, np.int64)

    def chunk(start: int) -> tuple[np.ndarray, ...]:
        lead = min(halo, start)
        own = np.array([lead, lead + size], np.int64)
        return np.ascontiguousarray(iq[..., start - lead : start + size + halo]), own

    sums = np.sum([one[0] for one in each(lambda k: run("survey", *chunk(k)), starts)], 0, float)
    moments = (sums[:, 1:] / sums[:, :1]).astype(np.float32)

    def attend(start: int) -> Sequence[np.ndarray]:
        times = np.array([start / length, 1 / length], np.float32)
        return run("attend", *chunk(start), moments, times, quarter)

    weights, attended = zip(*each(attend, starts), strict=True)
    logits, tokens = run("finish", (softmax(weights, axis=0) * attended).sum(axis=0), quarter)
    return logits, tokens

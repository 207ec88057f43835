"""Run an array through a chain of GNU Radio blocks."""

import threading
from typing import NamedTuple

import numpy as np
from gnuradio import blocks, gr

from mstff.dsp.types import Samples

_starting = threading.Lock()  # GNU Radio fails to map a buffer if another thread maps memory too


class Waveform(NamedTuple):
    """Clean samples, and the settings that made them, such as `symbol_rate_hz`.

    A modulator gives those that end in `_hz` for a rate of one sample a second.
    """

    samples: Samples
    parameters: dict[str, float]


def run_chain(data: np.ndarray, *chain: gr.basic_block) -> Samples:
    """Real or complex data in, with rows as vectors; the chain's complex output back."""
    make_source = blocks.vector_source_c if np.iscomplexobj(data) else blocks.vector_source_f
    source = make_source(data.ravel().tolist(), False, data[0].size)
    flowgraph = gr.top_block()
    flowgraph.handle_sigint = False  # or Ctrl-C would just cut this waveform short
    flowgraph.connect(source, *chain, sink := blocks.vector_sink_c())
    with _starting:
        flowgraph.start()
    flowgraph.wait()
    return np.fromiter(sink.data(), np.complex64)

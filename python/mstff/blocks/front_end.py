from collections import deque

import numpy as np
import pmt
from gnuradio import blocks, gr

from mstff.blocks.runtime.base import LARGE_INPUT, LARGE_OUTPUT, Buffers, Guarded
from mstff.blocks.runtime.messages import SIGNAL_TAG, Pmt, announcement
from mstff.blocks.runtime.retuning import Retuning, Tuned
from mstff.dsp.types import Samples
from mstff.dsp.windows import WINDOW_LEN, loud_windows
from mstff.inference.burst_extractor import Burst, BurstExtractor


class front_end(Tuned, gr.hier_block2):
    """Find, centre and resample the strongest signal, and give it out as tagged windows."""

    def __init__(self, sample_rate: float, center_freq: float = 0.0) -> None:
        size = gr.sizeof_gr_complex
        ports = gr.io_signature(1, 1, size), gr.io_signature(1, 1, size * WINDOW_LEN)
        gr.hier_block2.__init__(self, "front_end", *ports)
        self._retuning = Retuning(sample_rate, center_freq)
        inlet = blocks.copy(size)
        inlet.set_min_output_buffer(0, LARGE_INPUT)  # without a port, `copy` ignores it
        self.connect(self, inlet, _windows(self._retuning, inlet), self)


class _windows(Guarded, gr.basic_block):
    """A Python block is not told that its input has ended, so this one watches `inlet` finish."""

    def __init__(self, retuning: Retuning, inlet: blocks.copy) -> None:
        gr.basic_block.__init__(self, "front_end", [np.complex64], [(np.complex64, WINDOW_LEN)])
        self.set_tag_propagation_policy(gr.TPP_DONT)
        self.set_min_output_buffer(LARGE_OUTPUT)
        self._retuning, self._inlet = retuning, inlet
        self._stage = BurstExtractor(
            retuning.initial.rate_hz, retuning.initial.center_hz, strongest=True
        )
        self._queue: deque[tuple[Pmt | None, Samples]] = deque()
        self._drained = False

    def start(self) -> bool:
        self._drained = False
        return True

    def _ending(self) -> bool:
        return not self._drained and self._inlet.detail().done()

    def forecast(self, noutput_items: int, ninputs: int) -> list[int]:
        return [0 if self._queue or self._ending() else 1]

    def general_work(self, input_items: Buffers, output_items: Buffers) -> int:
        if not self._queue:
            total = self.nitems_read(0) + len(input_items[0])
            last = self._ending() and total == self._inlet.nitems_written(0)
            bursts = self._retuning.feed(self, input_items[0], self._stage)
            if last:
                bursts += self._stage.flush()
                self._drained = True
            self._queue.extend(map(_tagged_windows, bursts))
        if not self._queue:
            return 0
        out, (tag, windows) = output_items[0], self._queue.popleft()
        if tag is not None:
            self.add_item_tag(0, self.nitems_written(0), pmt.intern(SIGNAL_TAG), tag)
        if len(windows) > len(out):
            self._queue.appendleft((None, windows[len(out) :]))
        count = min(len(windows), len(out))
        out[:count] = windows[:count]
        return count


def _tagged_windows(burst: Burst) -> tuple[Pmt, Samples]:
    windows = loud_windows(burst.samples)
    return announcement(burst, windows), windows

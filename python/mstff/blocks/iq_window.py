from collections import deque

import numpy as np
import pmt
from gnuradio import gr

from mstff.blocks.runtime.base import LARGE_OUTPUT, Buffers, LargeInput
from mstff.blocks.runtime.messages import HOP_TAG, SPOILED_TAG, Pmt
from mstff.blocks.runtime.retuning import BREAKS
from mstff.dsp.history import HistoryBuffer
from mstff.dsp.windows import WINDOW_LEN, unit_power_windows
from mstff.errors import InputError

MAX_LEN = 1 << 24


class iq_window(LargeInput, gr.basic_block):
    """Group a complex stream into unit-power vectors of `window_len` samples, `hop` apart.

    A tag goes to the first window that holds its sample or a later one.
    """

    def __init__(self, window_len: int = WINDOW_LEN, hop: int | None = None) -> None:
        hop = window_len if hop is None else hop
        if not (2 <= window_len <= MAX_LEN and hop >= 1):
            raise InputError(f"window {window_len}, hop {hop}: give 2 to {MAX_LEN}, and 1 or more")
        self._length, self._hop = int(window_len), int(hop)
        gr.basic_block.__init__(self, "iq_window", [np.complex64], [(np.complex64, self._length)])
        self.set_tag_propagation_policy(gr.TPP_DONT)
        self.set_min_output_buffer(max(LARGE_OUTPUT * WINDOW_LEN // self._length, 4))
        self._enlarge_input()
        self._history = HistoryBuffer(np.complex64)
        self._windows = 0
        self._tags: deque[tuple[int, Pmt, Pmt]] = deque()
        if self._hop != self._length:
            self._tags.append((0, pmt.intern(HOP_TAG), pmt.from_long(self._hop)))

    def general_work(self, input_items: Buffers, output_items: Buffers) -> int:
        history, out, first = self._history, output_items[0], self._windows * self._hop
        room = first + (len(out) - 1) * self._hop + self._length - history.stop
        samples = self._fresh(input_items[0])[:room]
        self._take_tags(len(samples))
        history.append(samples)
        self.consume(0, len(samples))
        windows = unit_power_windows(history[first : history.stop], self._length, self._hop)
        out[: len(windows)] = windows
        while self._tags and self._tags[0][0] < self._windows + len(windows):
            window, key, value = self._tags.popleft()
            self.add_item_tag(0, self.nitems_written(0) + window - self._windows, key, value)
        self._windows += len(windows)
        history.forget_before(self._windows * self._hop)
        return len(windows)

    def _take_tags(self, count: int) -> None:
        read = self.nitems_read(0)
        for tag in sorted(
            self.get_tags_in_range(0, read, read + count), key=lambda tag: tag.offset
        ):
            sample = self._history.stop + tag.offset - read
            window = max((sample - self._length) // self._hop + 1, 0)
            self._tags.append((window, tag.key, tag.value))
            straddling = -(-sample // self._hop) - window
            if straddling and str(tag.key) in BREAKS:
                self._tags.append((window, pmt.intern(SPOILED_TAG), pmt.from_long(straddling)))

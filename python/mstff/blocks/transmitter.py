from collections.abc import Sequence

import numpy as np
import pmt
from gnuradio import gr

from mstff.blocks import waveforms
from mstff.blocks.base import WORK_DONE, Buffers, Guarded
from mstff.blocks.messages import TRUTH_TAG, to_dict
from mstff.dsp.arrays import Samples
from mstff.errors import InputError

WIDTH_RANGE = (0.002, 0.5)
BURST_RANGE = (128, 1 << 22)


class transmitter(Guarded, gr.sync_block):
    """Send each modulation in turn as a unit-power burst, with settings drawn afresh each time."""

    def __init__(
        self,
        modulations: str | Sequence[str] = "QPSK",
        width: float = waveforms.NATURAL_WIDTH,
        burst_len: int = 32768,
        gap_len: int = 0,
        repeat: bool = True,
        seed: int = 0,
    ) -> None:
        self.set_modulations(modulations)
        self.set_width(width)
        if not BURST_RANGE[0] <= burst_len <= BURST_RANGE[1] or gap_len < 0:
            raise InputError(
                f"burst {burst_len}, gap {gap_len}: give 128 to 4194304, and 0 or more"
            )
        gr.sync_block.__init__(self, "transmitter", None, [np.complex64])
        self._burst_len, self._gap_len, self._repeat = int(burst_len), int(gap_len), repeat
        self._rng = np.random.default_rng(seed)
        self._burst: Samples = np.empty(0, np.complex64)
        self._left = 0  # of this burst and its gap
        self._sent = 0

    def set_modulations(self, modulations: str | Sequence[str]) -> None:
        """A list, or names with commas between them. It takes effect at the next burst."""
        names = modulations.split(",") if isinstance(modulations, str) else modulations
        labels = [name.strip().upper() for name in names] or [""]
        for label in labels:
            waveforms.check_label(label)
        self._labels = labels

    def set_width(self, width: float) -> None:
        if not WIDTH_RANGE[0] <= width <= WIDTH_RANGE[1]:
            raise InputError(
                f"the width is {width}: give 0.002 to 0.5, as a share of the sample rate"
            )
        self._width = width

    def work(self, input_items: Buffers, output_items: Buffers) -> int:
        if not self._left:
            labels = self._labels
            if self._sent >= len(labels) and not self._repeat:
                return WORK_DONE
            label = labels[self._sent % len(labels)]
            self._burst = waveforms.render(label, self._burst_len, self._rng, self._width)
            self._left, self._sent = self._burst_len + self._gap_len, self._sent + 1
            truth = to_dict({"label": label, "samples": self._burst_len})
            self.add_item_tag(0, self.nitems_written(0), pmt.intern(TRUTH_TAG), truth)
        out = output_items[0][: self._left]
        part, self._burst = self._burst[: len(out)], self._burst[len(out) :]
        out[: len(part)], out[len(part) :] = part, 0
        self._left -= len(out)
        return len(out)

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pmt
from gnuradio import gr

from mstff.blocks.runtime.base import WORK_DONE, Buffers, Guarded, uninterrupted
from mstff.blocks.runtime.messages import TRUTH_TAG, fields_pdu, to_dict
from mstff.dsp.types import Samples
from mstff.errors import InputError, check_choice
from mstff.formats import sound
from mstff.simulation import waveforms
from mstff.simulation.waveforms import radioml

WIDTH_RANGE = (0.002, 0.5)
BURST_RANGE = (128, 1 << 22)
SENT = pmt.intern("sent")


def check_burst_len(burst_len: int) -> None:
    """Refuse a number of samples outside `BURST_RANGE`."""
    if not BURST_RANGE[0] <= burst_len <= BURST_RANGE[1]:
        raise InputError(f"a burst of {burst_len} samples: give 128 to 4194304")


class transmitter(Guarded, gr.sync_block):
    """Send each modulation in turn as a unit-power burst, and say which on the `sent` port.

    The `air` profile draws its settings afresh each time. The others have RadioML's, which fix the
    width, and can take their `audio` from a file.
    """

    def __init__(
        self,
        modulations: str | Sequence[str] = "QPSK",
        width: float = waveforms.NATURAL_WIDTH,
        burst_len: int = 32768,
        gap_len: int = 0,
        repeat: bool = True,
        seed: int = 0,
        profile: str = "air",
        audio: str | Path = "",
    ) -> None:
        self._radioml = None if profile == "air" else radioml.profile_named(profile)
        if audio and (not self._radioml or self._radioml.defective):
            raise InputError(f"the {profile} profile has its own audio: use the correct profile")
        self._programme = sound.load(Path(audio), radioml.AUDIO_RATE_HZ) if audio else None
        self.set_modulations(modulations)
        self.set_width(width)
        check_burst_len(burst_len)
        if gap_len < 0:
            raise InputError(f"a gap of {gap_len} samples: give 0 or more")
        gr.sync_block.__init__(self, "transmitter", None, [np.complex64])
        self.message_port_register_out(SENT)
        self._burst_len, self._gap_len, self._repeat = int(burst_len), int(gap_len), repeat
        self._rng = np.random.default_rng(seed)
        self._burst: Samples = np.empty(0, np.complex64)
        self._left = 0  # of this burst and its gap
        self._sent = 0

    def set_modulations(self, modulations: str | Sequence[str]) -> None:
        """A list, names with commas between them, or "all". It takes effect at the next burst."""
        known = self._radioml.classes if self._radioml else tuple(waveforms.MAKERS)
        names = modulations.split(",") if isinstance(modulations, str) else modulations
        labels = [name.strip().upper() for name in names] or [""]
        labels = list(known) if labels == ["ALL"] else labels
        for label in labels:
            check_choice("modulation", label, known)
        self._labels = labels

    def set_width(self, width: float) -> None:
        """The bandwidth, as a share of the sample rate. It takes effect at the next burst."""
        if not WIDTH_RANGE[0] <= width <= WIDTH_RANGE[1]:
            raise InputError(
                f"the width is {width}: give 0.002 to 0.5, as a share of the sample rate"
            )
        self._width = width

    def _render(self, label: str) -> Samples:
        burst = label, self._burst_len, self._rng
        if self._radioml:
            return radioml.render(*burst, self._radioml.defective, self._programme)
        return waveforms.render(*burst, self._width)

    def work(self, input_items: Buffers, output_items: Buffers) -> int:
        if not self._left:
            labels = self._labels
            if self._sent >= len(labels) and not self._repeat:
                return WORK_DONE
            label = labels[self._sent % len(labels)]
            self._burst = uninterrupted(self._render, label)
            self._left, self._sent = self._burst_len + self._gap_len, self._sent + 1
            truth = to_dict({"label": label, "samples": self._burst_len})
            self.add_item_tag(0, self.nitems_written(0), pmt.intern(TRUTH_TAG), truth)
            self.message_port_pub(SENT, fields_pdu({"sent": label}))
        out = output_items[0][: self._left]
        part, self._burst = self._burst[: len(out)], self._burst[len(out) :]
        out[: len(part)], out[len(part) :] = part, 0
        self._left -= len(out)
        return len(out)

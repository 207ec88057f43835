from collections import Counter
from collections.abc import Sequence

import numpy as np
import pmt
from gnuradio import channels, gr

from mstff.blocks.runtime.base import Buffers, Guarded, uninterrupted
from mstff.blocks.runtime.messages import RUN_TAG, TRUTH_TAG, to_dict
from mstff.blocks.transmitter import check_burst_len
from mstff.dsp.types import Samples
from mstff.dsp.windows import unit_power
from mstff.errors import InputError
from mstff.simulation.waveforms.chain import run_chain
from mstff.simulation.waveforms.radioml import CFO_STEP_HZ, RATE_HZ, profile_named

SNRS_DB = tuple(range(-20, 20, 2))
EDGE = 32  # samples at either end of a run that hold the channel's transients
PUBLISHED_SEED = 100
"""GNU Radio's fader has changed. This seed tilts a spectrum as the sets' own, 0x1337, did."""
PUBLISHED_PHASE = -1.7  # radians; turns that seed's carriers to where the sets have theirs


class channel(Guarded, gr.basic_block):
    """RadioML's channel: AWGN, Rician fading, and drift of the carrier (CFO) and the clock.

    It starts afresh for each run of `run_len` samples. Each modulation's runs take `snrs_db` in
    turn. `profile` is `correct`, or a published set's name for its defects.
    """

    def __init__(
        self,
        snrs_db: Sequence[float] = SNRS_DB,
        run_len: int = 32768,
        profile: str = "correct",
        seed: int = 0,
    ) -> None:
        check_burst_len(run_len)
        self._snrs_db = np.ravel(snrs_db).astype(float).tolist()
        if not self._snrs_db or not all(abs(snr_db) <= 100 for snr_db in self._snrs_db):
            raise InputError(f"the SNRs are {self._snrs_db}: give some from -100 to 100 dB")
        self._profile, self._run_len = profile_named(profile), int(run_len)
        self._about = {"profile": profile, "seed": seed, "samples": self._run_len}
        self._rng = np.random.default_rng([seed, 1])  # not a transmitter's numbers
        self._turns: Counter[str] = Counter()
        gr.basic_block.__init__(self, "channel", [np.complex64], [np.complex64])
        self.set_output_multiple(self._run_len)
        self.set_tag_propagation_policy(gr.TPP_DONT)

    def start(self) -> bool:
        self._restarted = bool(self._turns)
        return True

    def forecast(self, noutput_items: int, ninputs: int) -> list[int]:
        return [self._run_len]

    def general_work(self, input_items: Buffers, output_items: Buffers) -> int:
        length, rng, first = self._run_len, self._rng, self.nitems_read(0)
        tags = self.get_tags_in_window(0, 0, length)
        truths = [
            (t.offset - first, pmt.to_python(t.value)) for t in tags if str(t.key) == TRUTH_TAG
        ]
        restarted, self._restarted = self._restarted, False
        if restarted and truths and truths[0][0]:  # GNU Radio dropped this burst's start
            self.consume(0, truths[0][0])
            return 0
        if any(offset or truth["samples"] != length for offset, truth in truths):
            raise InputError(f"a run is not one burst: send {length} samples, with no gap")
        label = truths[0][1]["label"] if truths else ""
        snr_db = self._snrs_db[self._turns[label] % len(self._snrs_db)]
        self._turns[label] += 1
        sigma = (0.5 * 10 ** (-self._profile.true_snr_db(snr_db, label) / 10)) ** 0.5
        # The stock model's own noise repeats a pool of 8,192 values, so runs would share it.
        noise = rng.standard_normal(2 * length, np.float32).view(np.complex64)
        faded = uninterrupted(self._faded, input_items[0][:length], label)
        output_items[0][:length] = faded + sigma * noise
        run = to_dict({**self._about, "label": label, "snr_db": snr_db})
        self.add_item_tag(0, self.nitems_written(0), pmt.intern(RUN_TAG), run)
        for tag in tags:
            self.add_item_tag(0, self.nitems_written(0) + tag.offset - first, tag.key, tag.value)
        self.consume(0, length)
        return length

    def _faded(self, samples: Samples, label: str) -> Samples:
        """At unit power, so that the SNR is what the label says."""
        seed = PUBLISHED_SEED if self._profile.defective else int(self._rng.integers(1, 1 << 24))
        walks = (0.01, 50, CFO_STEP_HZ, 500)
        fader = (8, 1, True, 4, [0, 0.9, 1.7], [1, 0.8, 0.3], 8)
        model = channels.dynamic_channel_model(RATE_HZ, *walks, *fader, 0, seed)
        spare = 2 * EDGE + len(samples) // 2000  # the clock may run fast by 250 ppm
        faded = run_chain(np.pad(samples, (0, spare), "edge"), model)[: len(samples)]
        phase = PUBLISHED_PHASE + self._profile.phase(label, self._rng)
        return unit_power(faded) * np.complex64(np.exp(1j * phase))

"""I/Q under one tuning, as the language model is given it: a waterfall, and samples for BATok."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from mstff.classification.classifier import PIECE_LEN
from mstff.dsp.cell_map import cell_map
from mstff.dsp.downconversion import Snippet, down_convert
from mstff.dsp.spectrogram import frame_powers
from mstff.dsp.types import Reals, Samples
from mstff.dsp.windows import loud_windows, unit_power
from mstff.errors import InputError
from mstff.formats.sources import open_source
from mstff.inference.burst_extractor import Burst, BurstExtractor
from mstff.inference.stage import Event, events
from mstff.inference.tokenizer import gathered
from mstff.inference.tuning import Change, Tuning
from mstff.language.boxes import Frame, View
from mstff.models.batok.config import MIN_LEN
from mstff.query import Span, energy

IMAGE_PX = 256
DEPTH_DB = 35  # from the noise floor, which is black, to white
ROOM, MIN_ROOM = 0.25, 0.006  # of a region's width, and of the band, in which to measure its signal


@dataclass(frozen=True)
class Observation:
    """Samples that are held whole, and their tuning."""

    samples: Samples  # at unit power
    tuning: Tuning

    @classmethod
    def of(cls, stream: Iterable[Event], tuning: Tuning) -> "Observation":
        """Gather a stream, of at most BATok's `MAX_LEN` samples, that starts under `tuning`."""

        def chunks() -> Iterator[Samples]:
            nonlocal tuning
            begun = False
            for event in stream:
                if not isinstance(event, Change):
                    begun |= len(event) > 0
                    yield event
                elif not begun:
                    tuning = tuning.after(0, event)
                elif tuning.after(0, event) != tuning:
                    raise InputError("the model reads one tuning at a time: cut the source")

        if (length := len(samples := gathered(chunks()))) < IMAGE_PX:
            raise InputError(f"the model cannot read {length} samples: give {IMAGE_PX} or more")
        return cls(unit_power(np.nan_to_num(samples, False, 0, 0, 0)), tuning)

    @classmethod
    def read(cls, recording: Path) -> "Observation":
        """Gather a SigMF recording."""
        segments = open_source(str(recording), "sigmf")
        try:
            return cls.of(events(segments), Tuning(*segments[0][:2]))
        except InputError as error:
            raise InputError(f"{recording}: {error}") from error

    @property
    def frame(self) -> Frame:
        """The time and the band that it spans."""
        tuning = self.tuning
        band = (tuning.center_hz + side * tuning.rate_hz / 2 for side in (-1, 1))
        return Frame(tuning.start_s, tuning.time_s(len(self.samples)), *band)

    @cached_property
    def _power(self) -> Reals:
        """Laid out as the image is."""
        whole = self.samples[: len(self.samples) // IMAGE_PX * IMAGE_PX]
        frames = frame_powers(whole, IMAGE_PX)
        firsts = np.arange(IMAGE_PX) * len(frames) // IMAGE_PX
        counts = np.maximum(np.diff(firsts, append=len(frames)), 1)
        return (np.add.reduceat(frames, firsts) / counts[:, None]).T[::-1]

    @cached_property
    def _floor(self) -> float:
        return float(np.median(self._power)) + 1e-30

    def image(self) -> np.ndarray:
        """A square waterfall in 256 greys. Time runs to the right, and frequency up."""
        levels = (
            np.log10((self._power / self._floor).clip(1, 10 ** (DEPTH_DB / 10))) * 10 / DEPTH_DB
        )
        return (levels * 255).astype(np.uint8)

    def snr_db(self, time_s: Span, band_hz: Span) -> float:
        """The SNR within a box, read from the waterfall."""
        x1, y1, x2, y2 = (
            min(k * IMAGE_PX // 1000, IMAGE_PX - 1) for k in self.frame.box(time_s, band_hz)
        )
        excess = self._power[y1 : y2 + 1, x1 : x2 + 1].mean() / self._floor - 1
        return round(float(10 * np.log10(max(excess, 0.01))), 2)

    @cached_property
    def strongest(self) -> Burst:
        """The signal with the most energy, down-converted as BATok learnt its signals."""
        tuning = self.tuning
        extractor = BurstExtractor(tuning.rate_hz, tuning.center_hz, strongest=True)
        found = extractor.push(self.samples) + extractor.flush()
        if not found:
            raise InputError("the model cannot read so few samples: give more")
        return max(found, key=lambda one: (not one.detection.background, energy(one.detection)))

    def view(self, view: View) -> np.ndarray:
        """What the tokens are made from: complex samples, or a cell map."""
        if view != "strongest":
            return self.samples if view == "whole" else cell_map(self.samples)
        return _middle_piece(self.strongest.samples, len(self.strongest.samples))

    def within(self, edges: Reals) -> Samples:
        """The signal in a region, down-converted. Its length is a power of two, for batches.

        `edges` are shares: its start, its low frequency, its stop and its high frequency.
        """
        start, stop = (edges[::2] * len(self.samples)).astype(int)
        low, high = edges[1::2].astype(float) - 0.5
        room = min(max(ROOM * (high - low), MIN_ROOM), (1 - high + low) / 2)
        samples = self.samples[max(min(start, stop - MIN_LEN), 0) : max(stop, MIN_LEN)]
        signal = down_convert(Snippet(samples, low - room, high + room, self._floor)).samples
        return _middle_piece(signal, 1 << len(signal).bit_length() - 1)


def _middle_piece(samples: Samples, length: int) -> Samples:
    pieces = loud_windows(samples, min(max(length, MIN_LEN), PIECE_LEN), 3)
    return pieces[len(pieces) // 2]

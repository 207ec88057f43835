"""The hypothesis that one steady signal fills the band, and passes for its noise floor."""

import numpy as np

from mstff.detection.box import Box, Piece
from mstff.detection.candidates import Candidate, Cut
from mstff.detection.stream import Stream
from mstff.dsp.channeliser import Subband
from mstff.dsp.downconversion import Snippet

SNIPPET_S = 0.1  # holds a frame of DAB
SNIPPET_LEN = 1 << 15, 1 << 18  # samples, at least and at most
DOMINANT = 0.3  # signals with this share of all energy leave no room for one that fills the band
NEGLIGIBLE = 0.015  # a signal with less of the band's power is not the band's strongest
STOPBAND_DEPTH = 5.0  # as a ratio: then the noise outside the passband may be the true floor
WHOLE_BAND = Subband(8, 0, 8)


class FullBandHypothesis:
    """Offers the receiver's passband to the classifier about once a second, as one track."""

    def __init__(self, stream: Stream, track: int, keep_samples: bool) -> None:
        self._stream, self._track, self._keep = stream, track, keep_samples
        self.start, self._energy = 0, 0.0  # since the last report

    def note(self, energy: float) -> None:
        """Add to the band's energy."""
        self._energy += energy

    def report(self, final: bool, signals: list[tuple[Box, float]]) -> list[Candidate]:
        """Call this after each steady search, with the recent signals and their powers."""
        stream, grid, floor = self._stream, self._stream.grid, self._stream.floor
        stop = stream.now if final else stream.now - grid.row_len
        if not (final or self._keep) and stop - self.start + grid.span_len < 1.01 * grid.rate_hz:
            return []
        length = int(np.clip(SNIPPET_S * grid.rate_hz, *SNIPPET_LEN))
        samples = stream.samples[stream.now - length : stream.now]
        # Without its dropouts, which would make noise look keyed.
        samples = (samples[samples != 0] - np.complex64(stream.dc_offset)) * np.float32(stream.gain)
        low, high = grid.band(floor.passband.start, floor.passband.stop)
        level = float(floor.noise[floor.passband].mean())
        shelf = high - low < 0.9 and level > STOPBAND_DEPTH * floor.stopband
        snippet = Snippet(samples, -0.5, 0.5, floor.stopband if shelf else None)
        piece = Piece(self.start, stop, low, high, 0.0, 1.0, level, level, 0, suspect=True)
        whole = None
        if self._keep:
            first = max(self.start, stream.samples.start)
            whole = Cut(stream.channeliser.cut(WHOLE_BAND, first, stop), WHOLE_BAND, first)
        explained = sum(max(box.shared_len(piece), 0) * power for box, power in signals)
        wide = any(
            2 * box.shared_band(piece) > high - low
            and 2 * box.shared_len(piece) > stop - self.start
            for box, power in signals
            if power
        )
        share = wide or explained / (self._energy + 1e-300)
        found = Candidate(
            self._track,
            not self.start,
            final,
            piece,
            stream.gain,
            snippet,
            WHOLE_BAND,
            True,
            strongest=share <= NEGLIGIBLE,
            explained=share > DOMINANT,
            whole=whole,
        )
        self.start, self._energy = stop, 0.0
        return [found]

"""The hypothesis that one steady signal fills the band, and passes for its noise floor."""

import numpy as np
import scipy.fft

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
BLOCK_SNR = 21.0  # as a ratio: an idle LTE cell still sends one resource element in so many
MIN_BLOCKS = 8  # bursts; a cell schedules a thousand times a second
SLICES, MIN_SLICES = 8, 6  # of the passband; all but two must repeat, since some may be faded
MAX_PILOT_WIDTH = 0.005  # of the band: what is narrower may be a pilot, or a spur
MIN_REPEAT = 7.0  # of an autocorrelation's power over its median; noise tops it once in 128 lags
MIN_LAG = 8  # samples of a slice; the shape of its spectrum shows at shorter lags
WHOLE_BAND = Subband(8, 0, 8)

Signals = list[tuple[Box, float]]  # each with its power


class FullBandHypothesis:
    """Offers the receiver's passband to the classifier about once a second, as one track."""

    def __init__(self, stream: Stream, track: int, keep_samples: bool) -> None:
        self._stream, self._track, self._keep = stream, track, keep_samples
        self.start, self._energy = 0, 0.0  # since the last report
        self._explained = 0  # up to here, the samples held signals that have their own records

    def note(self, energy: float) -> None:
        """Add to the band's energy."""
        self._energy += energy

    def report(self, final: bool, signals: Signals) -> list[Candidate]:
        """Call this after each steady search, with the recent signals."""
        stream, grid = self._stream, self._stream.grid
        piece = self._piece(stream.now if final else stream.now - grid.row_len)
        if final or self._keep or piece.stop - self.start + grid.span_len >= 1.01 * grid.rate_hz:
            others = self._beside_blocks(piece, signals)
            return [self._candidate(piece, final, signals if others is None else others)]
        return []

    def report_cell(self, signals: Signals) -> list[Candidate]:
        """At once, if `signals` hold the resource blocks of a cell, whose records it then saves."""
        piece = self._piece(self._stream.now - self._stream.grid.row_len)
        others = self._beside_blocks(piece, signals)
        return [] if others is None else [self._candidate(piece, False, others)]

    def _piece(self, stop: int) -> Piece:
        floor = self._stream.floor
        low, high = self._stream.grid.band(floor.passband.start, floor.passband.stop)
        level = float(floor.noise[floor.passband].mean())
        return Piece(self.start, stop, low, high, 0.0, 1.0, level, level, 0, suspect=True)

    def _share(self, piece: Piece, signals: Signals) -> float:
        """How much of the band's energy `signals` explain."""
        explained = sum(max(box.shared_len(piece), 0) * power for box, power in signals)
        wide = any(
            2 * box.shared_band(piece) > piece.high - piece.low
            and 2 * box.shared_len(piece) > piece.stop - piece.start
            for box, power in signals
            if power
        )
        return wide or explained / (self._energy + 1e-300)

    def _beside_blocks(self, piece: Piece, signals: Signals) -> Signals | None:
        """The other signals, if many are busy resource blocks of OFDM that fills the band."""
        others = [
            (box, power)
            for box, power in signals
            if power > BLOCK_SNR * piece.noise * (box.high - box.low)
            or 2 * box.shared_len(piece) > piece.stop - piece.start
        ]
        if len(signals) - len(others) < MIN_BLOCKS or self._share(piece, others) > DOMINANT:
            return None
        wide = [box for box, _ in signals if box.high - box.low > MAX_PILOT_WIDTH]
        return others if self._floor_repeats(piece, wide) else None

    def _floor_repeats(self, piece: Piece, boxes: list[Box]) -> bool:
        """Whether, outside `boxes`, the whole passband repeats at one lag. OFDM's prefix does."""
        stream = self._stream
        samples = stream.samples[stream.now - self._snippet_len : stream.now]
        size = scipy.fft.next_fast_len(len(samples))
        width = int((piece.high - piece.low) * size / SLICES)
        if width < 16 * MIN_LAG:
            return False
        spectrum = scipy.fft.fft((samples - np.complex64(stream.dc_offset)) * stream.gain, size)
        bins = int(piece.low * size) + np.arange(SLICES * width).reshape(SLICES, width)
        slices = scipy.fft.ifft(spectrum.take(bins, mode="wrap"))
        table = np.array([(box.start, box.stop, box.low, box.high) for box in boxes])
        table = table.reshape(-1, 4)
        times = (table[:, :2] - stream.now + len(samples)) * width / size
        places = (table[:, 2:] - piece.low) * size / width + [0, 1]
        for start, stop, low, high in np.hstack([times, places]).clip(0).astype(int).tolist():
            slices[low:high, start:stop] = 0
        power = np.abs(scipy.fft.fft(slices, scipy.fft.next_fast_len(width + width // 4))) ** 2
        correlation = np.abs(scipy.fft.rfft(power / width)[:, MIN_LAG : width // 4]) ** 2
        repeats = correlation > MIN_REPEAT * np.median(correlation, axis=1, keepdims=True)
        return bool(repeats.sum(axis=0).max() >= MIN_SLICES)

    @property
    def _snippet_len(self) -> int:
        return int(np.clip(SNIPPET_S * self._stream.grid.rate_hz, *SNIPPET_LEN))

    def _candidate(self, piece: Piece, final: bool, signals: Signals) -> Candidate:
        stream, floor = self._stream, self._stream.floor
        samples = stream.samples[max(stream.now - self._snippet_len, self._explained) : stream.now]
        # Without its dropouts, which would make noise look keyed.
        samples = (samples[samples != 0] - np.complex64(stream.dc_offset)) * np.float32(stream.gain)
        shelf = piece.high - piece.low < 0.9 and piece.noise > STOPBAND_DEPTH * floor.stopband
        whole = None
        if self._keep:
            first = max(self.start, stream.samples.start)
            whole = Cut(stream.channeliser.cut(WHOLE_BAND, first, piece.stop), WHOLE_BAND, first)
        share = self._share(piece, signals)
        found = Candidate(
            self._track,
            not self.start,
            final,
            piece,
            stream.gain,
            Snippet(samples, -0.5, 0.5, floor.stopband if shelf else None),
            WHOLE_BAND,
            True,
            strongest=share <= NEGLIGIBLE,
            explained=share > DOMINANT,
            whole=whole,
        )
        self.start, self._energy = piece.stop, 0.0
        self._explained = piece.stop if found.explained else self._explained
        return found

"""What a receiver shows with no antenna: spurs, its DC spike, and the edges of its filter."""

from mstff.detection.artefacts import is_click, is_impulse
from mstff.detection.box import Piece
from mstff.detection.stream import Stream

MIN_CYCLES = 450  # duration times width: a piece with fewer is hardly more than a tone
NARROW_MARGIN_DB, SPUR_MARGIN_DB = 11, 19  # over the threshold: if modulated, and if bare
MAX_SPUR_WIDTH = 0.004  # of the band
MIN_JUDGED_S, BRIEF_MARGIN_DB = 0.2, 20  # in less time, a narrow signal cannot be told from a spur
DC_WIDTH_HZ = 150  # what is narrower, and at 0 Hz, is the receiver's own offset drifting
ALIAS_ZONE = 0.015  # of the band, at either edge
EDGE_SNR = 6.0  # as a ratio; no error of the floor makes more
DC_SNR = 1000.0  # as a ratio: an error in the estimate of the offset stands out less


def is_receivers_own(stream: Stream, piece: Piece) -> bool:
    """Whether a piece is a click, the DC spike, or an error of the floor."""
    if piece.suspect:
        return False
    brief = is_click(stream, piece) or is_impulse(stream, piece, piece.energy)
    return brief or _is_dc_spike(stream, piece) or _is_filter_edge(stream, piece)


def _is_dc_spike(stream: Stream, piece: Piece) -> bool:
    narrow = not piece.resolved or piece.width * stream.grid.rate_hz < DC_WIDTH_HZ
    all_along = not piece.keyed and piece.start <= stream.samples.start + piece.slack
    return abs(piece.center) < piece.width / 2 and narrow and (all_along or piece.snr < DC_SNR)


def _is_filter_edge(stream: Stream, piece: Piece) -> bool:
    """Whether a faint piece lies where the floor is too steep to be known well enough."""
    if abs(piece.center) > 0.5 - ALIAS_ZONE:
        return piece.snr < EDGE_SNR or piece.width * (piece.stop - piece.start) < MIN_CYCLES
    if piece.snr > EDGE_SNR:
        return False
    margin = 1.5 * (piece.high - piece.low) + 2 / stream.grid.bins
    floor = stream.floor.noise[stream.grid.columns(piece.low - margin, piece.high + margin)]
    return bool(floor.max() > (1 + piece.snr) * floor.min())


def tone_margin_db(piece: Piece, rate_hz: float) -> float:
    """How far over the threshold a piece must be. Receivers abound in faint spurs."""
    length = piece.stop - piece.start
    few_cycles = piece.width * length < MIN_CYCLES and piece.width < MAX_SPUR_WIDTH
    if piece.resolved and not few_cycles and (piece.line_share < 0.8 or piece.snr > 30):
        return 0
    if length < MIN_JUDGED_S * rate_hz:
        return BRIEF_MARGIN_DB
    return NARROW_MARGIN_DB if piece.keyed or piece.line_share < 0.8 else SPUR_MARGIN_DB

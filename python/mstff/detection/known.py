"""What earlier steady searches have settled, and need not be shown again."""

from collections.abc import Sequence

import numpy as np

from mstff.detection.box import LINE_BINS, Piece
from mstff.detection.evidence import Kinship
from mstff.detection.lobes import Lobes
from mstff.detection.timing import OTHER_RADIO
from mstff.detection.tracker import MIN_CHANNELS, Track


class Known:
    """The steady ones of `tracks`."""

    def __init__(self, tracks: Sequence[Track] = ()) -> None:
        self._tracks = sorted((one for one in tracks if one.steady), key=lambda one: one.box.low)
        self._low, self._high = (
            np.array([(t.box.low, t.box.high) for t in self._tracks]).reshape(-1, 2).T
        )

    def holds(self, piece: Piece) -> bool:
        """Whether a closer look has already shown a piece to be one signal."""
        reach = piece.width / 2
        found = np.flatnonzero(
            (self._low < piece.center + reach) & (self._high > piece.center - reach)
        )
        if len(found) != 1:
            return False
        latest = self._tracks[found[0]].latest
        level = 1 / OTHER_RADIO < piece.power / latest.power < OTHER_RADIO
        return level and piece.width < 1.3 * latest.width + LINE_BINS * piece.bin_width

    def kinship(self, lobes: Lobes) -> Kinship | None:
        """The lobes grouped by their tracks; None if any is new."""
        middles = (lobes.low + lobes.high) / 2
        owners = np.searchsorted(self._low, middles) - 1
        if owners.min() < 0 or (middles > self._high[owners]).any():
            return None
        if np.bincount(owners).max() >= MIN_CHANNELS:  # they may have been taken for one by mistake
            return None
        return Kinship(owners, np.zeros(len(owners), bool))


NOTHING_KNOWN = Known()

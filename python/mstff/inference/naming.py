"""From down-converted signals to records: classify, measure, and keep one verdict for each id."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from mstff.classes import FAMILIES, NOISE, UNKNOWN
from mstff.classification.classifier import SignalClassifier
from mstff.classification.decision import Verdict
from mstff.classification.record_ids import RecordIds
from mstff.dsp.types import Samples
from mstff.protocols import Description, describe
from mstff.protocols.catalogue import Catalogue
from mstff.records import Detection, Record

UNNAMED = Description(Verdict(UNKNOWN, FAMILIES[UNKNOWN], 0.0))
VAGUE = (FAMILIES[UNKNOWN], FAMILIES[NOISE], "CARRIER")
VAGUE_WEIGHT = 0.2  # a pause sounds like one of those, so they count for less
FULL_BAND_CONFIDENCE = 0.8  # it is looked at every second, so it takes more certainty
FULL_BAND_PERIOD_S = 1.0  # from one look to the next, though the first may be sooner
MIN_CYCLES = 16  # duration times width
MAX_OPINIONS = 8  # the latest, for each id

Signal = tuple[Detection, Samples, float]  # where it is, its samples, and their rate in Hz


class Opinion(NamedTuple):
    """What one stretch of a signal was taken for."""

    said: Description
    weight: float


def opinions(
    classifier: SignalClassifier, catalogue: Catalogue, signals: Sequence[Signal]
) -> list[Opinion | None]:
    """One for each signal that is due for classification, which is done in batches."""
    due = [(x, hz, where.classify_len) for where, x, hz in signals if where.classify_len]
    verdicts, found = iter(classifier.each(due)), list[Opinion | None]()
    for where, samples, rate_hz in signals:
        if not where.classify_len:
            found.append(None)
            continue
        said = describe(
            samples, rate_hz, where.bandwidth_hz, where.snr_db, next(verdicts), catalogue
        )
        weight = said.verdict.confidence * len(samples) ** 0.5
        found.append(Opinion(said, weight * (VAGUE_WEIGHT if said.verdict.family in VAGUE else 1)))
    return found


class Namer:
    """Turns each track's pieces, in order, into records. With `keep_noise`, noise gets one too."""

    def __init__(self, keep_noise: bool) -> None:
        self._ids, self._keep_noise = RecordIds(keep_noise), keep_noise
        self._filler: Detection | None = None  # the latest of an OFDM signal that fills the band
        self._opinions: dict[int, list[Opinion]] = {}

    def records(self, where: Detection, opinion: Opinion | None) -> list[Record]:
        """One record or none, with the verdict on all of the track so far."""
        votes = self._opinions.pop(where.track, [])[-MAX_OPINIONS:]
        if where.background:
            return self._full_band(where, opinion, votes)
        votes += [opinion] if opinion else []
        if not where.final:
            self._opinions[where.track] = votes
        said = consensus(votes) if votes else UNNAMED
        if not self._ids.is_open(where.track) and (
            self._is_texture(where, said) or _is_click(where, said)
        ):
            return []
        return [said.onto(record) for record in self._ids.enter(where, said.verdict)]

    def _full_band(
        self, where: Detection, opinion: Opinion | None, earlier: list[Opinion]
    ) -> list[Record]:
        """What fills the band is usually noise, so it counts only while the evidence holds."""
        if opinion and is_convincing(opinion.said):
            said = consensus(votes := [*earlier, opinion])
            if not where.final:
                self._opinions[where.track] = votes
            if (
                self._filler
                and where.final
                and self._is_texture(where, said)
                and where.track != self._filler.track
            ):
                return []
            longest = not self._filler or 2 * where.duration_s > self._filler.duration_s
            if said.verdict.family == "OFDM" and (longest or where.start_s > self._filler_stop_s):
                self._filler = where
        elif earlier:  # the signal ended with the last piece
            said, where = (
                consensus(earlier),
                where._replace(final=True, duration_s=where.duration_s / 1000),
            )
            if self._filler and self._filler.track == where.track:
                self._filler = self._filler._replace(final=True)
        elif self._keep_noise and opinion:
            sure = opinion.said.verdict.label == NOISE
            said, where = opinion.said if sure else UNNAMED, where._replace(final=True)
        else:
            return []
        return [said.onto(record) for record in self._ids.enter(where, said.verdict)]

    @property
    def _filler_stop_s(self) -> float:
        """If it goes on, that is after its next piece."""
        filler = self._filler
        if not filler:
            return 0.0
        awaited_s = 0 if filler.final else 1.5 * max(filler.duration_s, FULL_BAND_PERIOD_S)
        return filler.start_s + filler.duration_s + awaited_s

    def _is_texture(self, where: Detection, said: Description) -> bool:
        """Whether it is a pilot or a busy resource block of the OFDM signal that fills the band."""
        filler = self._filler
        if not filler or (said.verdict.family != "OFDM" and (said.symbol_rate_hz or said.protocol)):
            return False
        inside = abs(where.center_hz - filler.center_hz) < filler.bandwidth_hz / 2
        return (
            inside and filler.start_s <= where.start_s + where.duration_s / 2 <= self._filler_stop_s
        )


def _is_click(where: Detection, said: Description) -> bool:
    """Whether it is too brief to carry a modulation, and is no bare pulse either."""
    brief = (
        where.final
        and where.duration_s < 1e-3
        and where.duration_s * where.bandwidth_hz < MIN_CYCLES
    )
    return brief and said.verdict.family not in ("CARRIER", "ASK")


def is_convincing(said: Description) -> bool:
    """Whether something that fills the band is a signal. To the network, noise is like OFDM."""
    family, measured = said.verdict.family, said.protocol or said.symbol_rate_hz
    sure = said.verdict.confidence >= FULL_BAND_CONFIDENCE and family not in ("OFDM", "AM")
    return family not in VAGUE and bool(measured or sure)


def consensus(votes: Sequence[Opinion]) -> Description:
    """A confirmed protocol, or else the weightiest opinion of the weightiest family."""
    if len(votes) == 1:
        return votes[0].said
    if not (best := [one for one in votes if one.said.protocol]):
        weights = Counter[str]()
        for one in votes:
            weights[one.said.verdict.family] += one.weight  # type: ignore[assignment]
        best = [one for one in votes if one.said.verdict.family == weights.most_common(1)[0][0]]
    return max(best, key=lambda one: (one.said.symbol_rate_hz is not None, one.weight)).said

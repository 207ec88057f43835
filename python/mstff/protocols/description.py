"""From a signal and the network's verdict to all that a record says of it."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from mstff.classes import FAMILIES, MODULATIONS, UNKNOWN
from mstff.classification.decision import Verdict
from mstff.dsp.types import Samples
from mstff.protocols.catalogue import Catalogue, Protocol, default
from mstff.protocols.checks.evidence import CERTAIN, Match
from mstff.protocols.findings import TWO_TONES, Finding, Signal, measure
from mstff.protocols.probe import Probe
from mstff.records import NO_PARAMETERS, Parameters, Record

MIN_SAMPLES = 64
MEASURED, CONFIRMED = (
    0.9,
    0.99,
)  # the confidence in a verdict that a measurement, or a name, settles
MIN_SYMBOLS = 16  # for a check to be tried
MIN_SYMBOL_LEN = 0.9  # samples
SAME_RATE = 5e-4  # a share
MAX_TELEGRAPH_HZ = 250.0
RATE_DIGITS, DIGITS = 6, 4  # significant


class Description(NamedTuple):
    """The fields are as in a `Record`."""

    verdict: Verdict
    symbol_rate_hz: float | None = None
    parameters: dict[str, Any] = NO_PARAMETERS
    protocol: str | None = None

    def onto(self, record: Record) -> Record:
        """`record` with these measurements. Its verdict stays."""
        return record._replace(
            symbol_rate_hz=self.symbol_rate_hz, parameters=self.parameters, protocol=self.protocol
        )


class Confirmation(NamedTuple):
    protocol: Protocol
    match: Match
    symbol_rate_hz: float  # at which it was tried


def describe(
    samples: Samples,
    rate_hz: float,
    bandwidth_hz: float,
    snr_db: float,
    verdict: Verdict,
    catalogue: Catalogue | None = None,
) -> Description:
    """Measure one signal, name its protocol, and correct `verdict` where either settles it.

    `samples` at `rate_hz` hold the signal, centred and filtered, with about three samples for each
    1 / `bandwidth_hz`, its 99% width. `snr_db` is not trusted, since a signal that fills the band
    has no floor beside it. `catalogue` is from `catalogue.load`; by default it is ours. A class
    that a user taught is never corrected.
    """
    if len(samples) < MIN_SAMPLES or not 0 < np.vdot(samples, samples).real < np.inf:
        return Description(verdict)
    signal = Signal(Probe(samples, rate_hz), bandwidth_hz, verdict)
    finding, name = measure(signal), None
    verdict = _corrected(verdict, finding.label, MEASURED)
    if found := list(_confirmations(signal, finding, catalogue or default())):
        best = max(found, key=lambda one: one.match.bits - one.protocol.check.min_bits)
        finding, name = _merged(finding, best, verdict), best.protocol.name
        verdict = _corrected(verdict, finding.label, CONFIRMED)
    return Description(
        verdict,
        finding.symbol_rate_hz and _rounded(finding.symbol_rate_hz, RATE_DIGITS),
        Parameters({key: _rounded(value, DIGITS) for key, value in finding.parameters.items()}),
        name,
    )


def _confirmations(
    signal: Signal, finding: Finding, catalogue: Catalogue
) -> Iterator[Confirmation]:
    probe, width_hz = signal.probe, signal.bandwidth_hz
    sure = None
    for entry in catalogue:
        if sure and entry.name != sure:
            return
        if not entry.bandwidth_hz[0] <= width_hz <= entry.bandwidth_hz[1]:
            continue
        if finding.only and not {*finding.only} & {*entry.modulation, *entry.families}:
            continue
        for hz in _rates(entry, finding):
            if hz and not MIN_SYMBOL_LEN <= probe.rate_hz / hz <= len(probe.samples) / MIN_SYMBOLS:
                continue
            if (match := entry.check(probe, hz)) and match.bits >= entry.check.min_bits:
                sure = entry.name if match.bits >= CERTAIN + entry.check.min_bits else sure
                yield Confirmation(entry, match, hz)


def _rates(entry: Protocol, finding: Finding) -> list[float]:
    """The symbol rates at which to try `entry`: 0 if it needs none, and none if it is ruled out."""
    measured, nominal = finding.symbol_rate_hz, list(entry.symbol_rate_hz)
    if not entry.check.needs_rate:
        return [0.0] if not finding.settled or finding.label in entry.modulation else []
    if not measured:
        return [] if finding.settled else nominal
    # Half a stop bit or an idle pattern misleads the estimate, and slow signals cost little.
    slow = measured < MAX_TELEGRAPH_HZ
    for hz in nominal:
        if (error := abs(measured / hz - 1)) <= entry.rate_tolerance:
            doubted = SAME_RATE < error < 10 * SAME_RATE  # a frame's own lines lie close by
            return [*(other for other in nominal if (doubted if other == hz else slow)), measured]
    # A subcarrier's tones can pass for FSK, but not for PSK.
    tones = getattr(entry.check, "carrier", None) and finding.label in TWO_TONES
    if slow or tones or not finding.settled:
        return nominal
    if finding.label not in TWO_TONES:
        return []
    # Far tones and a long preamble leave only a harmonic of the rate.
    orders = {hz: measured / hz for hz in nominal if measured > hz}
    return [hz for hz, order in orders.items() if abs(order / round(order) - 1) < SAME_RATE]


def _merged(finding: Finding, confirmed: Confirmation, verdict: Verdict) -> Finding:
    """What the protocol settles, with those of the measurements that agree with it."""
    entry, match, tried_hz = confirmed
    agreed = verdict.family in entry.families
    label = entry.modulation[entry.families.index(verdict.family) if agreed else 0]
    if verdict.label in entry.modulation or (label in TWO_TONES and verdict.label in TWO_TONES):
        label = verdict.label
    hz = match.symbol_rate_hz or tried_hz or None
    if getattr(entry.check, "sync_rate_hz", 0) and hz != finding.symbol_rate_hz:
        hz = None  # its sync word says nothing of the rate of its data
    kept = finding.parameters if agreed else {}
    return Finding(label, hz, {**kept, **match.parameters})


def _corrected(verdict: Verdict, label: str | None, confidence: float) -> Verdict:
    """`verdict`, or `label` if that says otherwise. A family as a label leaves the class open."""
    if not label or verdict.label not in FAMILIES:
        return verdict
    family = MODULATIONS.get(label, label)
    if label not in MODULATIONS:
        return verdict if family == verdict.family else Verdict(UNKNOWN, family, confidence)
    return Verdict(label, family, max(confidence, verdict.confidence * (label == verdict.label)))


def _rounded(value: Any, digits: int) -> Any:
    return value if isinstance(value, int | str) else float(f"{value:.{digits}g}")

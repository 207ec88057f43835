"""From a signal and the network's verdict to all that a record says of it."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from mstff.classes import FAMILIES, MODULATIONS, UNKNOWN
from mstff.classification.decision import Verdict
from mstff.dsp.types import Samples
from mstff.protocols.catalogue import Catalogue, Protocol, default
from mstff.protocols.checks.evidence import Match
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
    finding, confidence, name = measure(signal), MEASURED, None
    if confirmed := _best(list(_confirmations(signal, finding, catalogue or default())), verdict):
        finding, confidence = _merged(finding, confirmed, verdict), CONFIRMED
        name = confirmed.protocol.name
    return Description(
        _corrected(verdict, finding.label, confidence),
        finding.symbol_rate_hz and _rounded(finding.symbol_rate_hz, RATE_DIGITS),
        Parameters({key: _rounded(value, DIGITS) for key, value in finding.parameters.items()}),
        name,
    )


def _confirmations(
    signal: Signal, finding: Finding, catalogue: Catalogue
) -> Iterator[Confirmation]:
    probe, width_hz = signal.probe, signal.bandwidth_hz
    for entry in catalogue:
        if not entry.bandwidth_hz[0] <= width_hz <= entry.bandwidth_hz[1]:
            continue
        if finding.label == "OOK" and entry.family not in ("ASK", "AM"):
            continue
        if finding.label in ("4FSK", "MFSK") and entry.modulation in TWO_TONES:
            continue
        for hz in _rates(entry, finding):
            if hz and not MIN_SYMBOL_LEN <= probe.rate_hz / hz <= len(probe.samples) / MIN_SYMBOLS:
                continue
            if (match := entry.check(probe, hz)) and match.bits >= entry.check.min_bits:
                yield Confirmation(entry, match, hz)


def _rates(entry: Protocol, finding: Finding) -> list[float]:
    """The symbol rates at which to try `entry`: 0 if it needs none, and none if it is ruled out."""
    measured = finding.symbol_rate_hz
    if not entry.check.needs_rate:
        return [0.0] if not finding.settled or finding.label == entry.modulation else []
    if not measured:
        return [] if finding.settled else list(entry.symbol_rate_hz)
    for hz in entry.symbol_rate_hz:
        if abs(measured / hz - 1) <= entry.rate_tolerance:
            # A frame's own lines may draw the estimate aside.
            return (
                [measured, hz]
                if SAME_RATE < abs(measured / hz - 1) < 10 * SAME_RATE
                else [measured]
            )
    if not finding.settled or (getattr(entry.check, "carrier", None) and finding.label):
        return list(entry.symbol_rate_hz)
    # Stop bits of one and a half make a line at twice the rate.
    return [hz for hz in entry.symbol_rate_hz if abs(measured / hz / 2 - 1) <= 0.004]


def _best(found: list[Confirmation], verdict: Verdict) -> Confirmation | None:
    """The name with most evidence. Of its entries, one of the network's family is preferred."""
    if not found:
        return None
    name = max(found, key=lambda one: one.match.bits - one.protocol.check.min_bits).protocol.name
    named = [one for one in found if one.protocol.name == name]
    return max(
        named,
        key=lambda one: (
            one.protocol.modulation == verdict.label,
            one.protocol.family == verdict.family,
            one.match.bits,
        ),
    )


def _merged(finding: Finding, confirmed: Confirmation, verdict: Verdict) -> Finding:
    entry, match, tried_hz = confirmed
    label = finding.label or verdict.label
    agreed = (
        FAMILIES.get(finding.label, finding.label) if finding.label else verdict.family
    ) == entry.family
    fits = entry.modulation == entry.family or (
        label in TWO_TONES and entry.modulation in TWO_TONES
    )
    hz = match.symbol_rate_hz or tried_hz or None
    if getattr(entry.check, "sync_rate_hz", 0) and hz != finding.symbol_rate_hz:
        hz = None  # its sync word says nothing of the rate of its data
    same = not finding.symbol_rate_hz or not hz or abs(finding.symbol_rate_hz / hz - 1) < 0.02
    kept = finding.parameters if agreed and (same or "tones" in finding.parameters) else {}
    return Finding(
        label if agreed and fits and label != UNKNOWN else entry.modulation,
        hz,
        {**kept, **match.parameters},
    )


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

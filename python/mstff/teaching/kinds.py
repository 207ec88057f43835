"""Measure each burst that a user gave, and find the kinds of transmitter within each class."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.sparse.csgraph import connected_components

from mstff.classes import FAMILIES, NOISE, UNKNOWN
from mstff.classification.classifier import SignalClassifier
from mstff.classification.timing import CLOCK_TOLERANCE, Timing, confirms, measure_timing
from mstff.errors import InputError
from mstff.inference.burst_extractor import Burst
from mstff.measurement.pulses import keying, line_code
from mstff.teaching.recordings import MAX_CLASSES, LabelledRecording

MIN_PACKET_SYMBOLS = 20  # a pulse that holds this many is a packet, and its carrier is not keyed
MAX_TIMINGS = 48  # kept of one class, which bounds the work of a comparison
NO_FAMILY = FAMILIES[UNKNOWN], FAMILIES[NOISE]
WIDEBAND = ("OFDM", "CHIRP")  # their pulses are packets, though no symbol rate shows it


class TaughtBurst(NamedTuple):
    """One burst of a user's class, with what was measured of it."""

    burst: Burst
    number: int  # its recording's place among all
    recording: Path
    family: str
    timing: Timing  # only the estimates that suit the family
    used: bool = True


def taught_bursts(
    recordings: Sequence[LabelledRecording], classifier: SignalClassifier
) -> dict[str, list[TaughtBurst]]:
    """The bursts of each new class, by its name.

    Where most of a class's recordings have a timing, bursts without one are not used: they would
    let the class claim any signal of their width. Where few have, no timing is used.
    """
    known = {*classifier.classes, *classifier.classes.values()}
    classes: dict[str, list[TaughtBurst]] = {}
    for number, labelled in enumerate(recordings):
        for burst in labelled.signals if labelled.label not in known else ():
            family, timing = _measured(burst, classifier(burst.samples).family)
            one = TaughtBurst(burst, number, labelled.recording, family, timing)
            classes.setdefault(labelled.label, []).append(one)
    if not 1 <= len(classes) <= MAX_CLASSES:
        raise InputError(
            f"found {len(classes)} new classes: give 1 to {MAX_CLASSES}, as one subfolder of"
            " captures each, or as SigMF annotations"
        )
    return {name: _agreeing(bursts) for name, bursts in sorted(classes.items())}


def _measured(burst: Burst, family: str) -> tuple[str, Timing]:
    """The family, with measurements overruling the network, and the timing that suits it."""
    every, bare = measure_timing(burst.samples, burst.rate_hz), Timing(burst.rate_hz)
    keyed = len(every.pulses_s) > 0
    pulse_s = np.median(every.pulses_s[:, 0]) if keyed else len(burst.samples) / burst.rate_hz
    has_tones = every.deviation_hz > 0 and family not in ("PSK", "QAM", *WIDEBAND)
    if (family == "FSK" or has_tones) and every.fsk_rate_hz * pulse_s > MIN_PACKET_SYMBOLS:
        return "FSK", bare._replace(fsk_rate_hz=every.fsk_rate_hz, deviation_hz=every.deviation_hz)
    if family in ("PSK", "QAM") and every.linear_rate_hz * pulse_s > MIN_PACKET_SYMBOLS:
        return family, bare._replace(linear_rate_hz=every.linear_rate_hz)
    if keyed and (family == "ASK" or (family not in WIDEBAND and _has_line_code(burst))):
        return "ASK", bare._replace(pulses_s=every.pulses_s)
    return family, bare


def _has_line_code(burst: Burst) -> bool:
    keyed = keying(burst.samples, burst.rate_hz)
    return bool(keyed and (code := line_code(keyed)) and code.name)


def _agreeing(bursts: list[TaughtBurst]) -> list[TaughtBurst]:
    timed = {one.number for one in bursts if one.timing.measured}
    if 2 * len(timed) >= len({one.number for one in bursts}):
        return [one._replace(used=one.timing.measured) for one in bursts]
    return [one._replace(timing=Timing(one.timing.rate_hz)) for one in bursts]


def family_of_class(bursts: Sequence[TaughtBurst]) -> str:
    """The commonest among the bursts that are used."""
    votes = Counter(one.family for one in bursts if one.used and one.family not in NO_FAMILY)
    return votes.most_common(1)[0][0] if votes else FAMILIES[UNKNOWN]


def typical(bursts: Sequence[TaughtBurst]) -> list[TaughtBurst]:
    """At most `MAX_TIMINGS` of the bursts that are used, spread over all of them."""
    used = [one for one in bursts if one.used]
    return used[:: max(-(-len(used) // MAX_TIMINGS), 1)]


def kinds_among(bursts: Sequence[TaughtBurst]) -> list[list[TaughtBurst]]:
    """Groups of which no burst would confirm another group's, the largest first."""
    used = typical(bursts)
    alike = [[confirms(one.timing, other.timing) for other in used] for one in used]
    count, group_of = connected_components(np.array(alike), directed=False)
    groups = [[used[k] for k in np.flatnonzero(group_of == group)] for group in range(count)]
    return sorted(groups, key=len, reverse=True)


def in_words(timing: Timing) -> str:
    """A burst's timing for people, such as `pulses 500 µs, periods 1500 2500 µs`."""
    if len(timing.pulses_s):
        pulses, periods = (_common_us(column) for column in timing.pulses_s.T)
        return f"pulses {pulses} µs, periods {periods} µs"
    if baud := timing.fsk_rate_hz or timing.linear_rate_hz:
        deviation = f", ±{timing.deviation_hz:,.0f} Hz" if timing.deviation_hz else ""
        return f"{baud:,.{2 if baud < 100 else 0}f} baud{deviation}"
    return "no timing"


def _common_us(durations_s: np.ndarray) -> str:
    ordered = np.sort(durations_s)
    groups = np.split(
        ordered, np.flatnonzero(ordered[1:] > (1 + CLOCK_TOLERANCE) * ordered[:-1]) + 1
    )
    common = sorted(sorted(groups, key=len)[-3:], key=np.median)
    return " ".join(f"{1e6 * np.median(g):.0f}" for g in common if len(g) > 0.05 * len(ordered))

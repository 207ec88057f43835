"""Decide which groups of transmissions one device made."""

import math
from collections.abc import Sequence

import numpy as np

from mstff.classes import FAMILIES, UNKNOWN
from mstff.dsp.types import Reals
from mstff.survey.groups import CENTER_SHARE, WIDTH_RATIO, WIDTH_RATIOS, Group, rates_agree
from mstff.survey.period import fills_gaps, period_s

BINARY_FSK = {"2FSK", "GFSK", "CPFSK"}  # one transmitter gets all three names
VOICE = {"AM", "FM", "CARRIER"}  # families between which a pause in speech moves the verdict
LOOKALIKE_WIDTH, LOOKALIKE_LENGTH = 1.5, 1.25  # ratios, between the packets of one device
MINORITY = 1 / 3  # of an emitter's transmissions may be misnamed
RARE = 0.1  # of them may have a wrong symbol rate
DOUBTFUL = 0.9  # a mean confidence under this does not make another device
DRIFT = 50e-6  # of the frequency: a cheap oscillator's step between two transmissions, at most
TOGETHER_S = 0.005  # about how well the detector times the edges of a narrow signal
MAX_RIVALS = 12  # the nearest devices that one is compared with
MAX_PASSES = 3  # what has been joined has a wider range and a fuller clock, so it may join more


class Device:
    """Groups that one device made. The first, which is the largest, gives its width and length."""

    def __init__(self, group: Group) -> None:
        self.groups, self.pieces = [group], group.pieces
        self.label, self.family, self.protocol = group.label, group.family, group.protocol
        self.rate_hz, self.width_hz = group.rate_hz, group.width_hz
        self.low_hz, self.high_hz = group.low_hz, group.high_hz
        self.first_s, self.last_s = group.first_s, group.last_s
        self.length_s = group.on_s / group.pieces
        self.confidence = group.confidence_sum / group.pieces

    def take(self, other: "Device") -> None:
        """Add a smaller one's groups, and what only it knows."""
        self.groups += other.groups
        self.pieces += other.pieces
        self.rate_hz, self.protocol = self.rate_hz or other.rate_hz, self.protocol or other.protocol
        self.low_hz, self.high_hz = min(self.low_hz, other.low_hz), max(self.high_hz, other.high_hz)
        self.first_s, self.last_s = min(self.first_s, other.first_s), max(self.last_s, other.last_s)
        if self.label == UNKNOWN and other.family != FAMILIES[UNKNOWN]:
            self.label, self.family = other.label, other.family

    def transmissions(self) -> int:
        """How many it made. Those of two groups that began together are one."""
        starts = [np.sort(np.array(one.starts)[1::2]) for one in self.groups]
        close = [int((np.diff(one) <= TOGETHER_S).sum()) for one in starts]
        shared = int((np.diff(np.sort(np.concatenate(starts))) <= TOGETHER_S).sum()) - sum(close)
        return max(sum(one.count for one in self.groups) - shared, 1)

    def starts(self) -> Reals:
        """Rows of (run, start in seconds), over the span for which every group still has them."""
        starts = [np.reshape(one.starts, (-1, 2)) for one in self.groups]
        pairs = zip(starts, self.groups, strict=True)
        since_s = max((own[0, 1] for own, one in pairs if len(own) < one.count), default=-math.inf)
        whole = np.concatenate(starts)
        return whole[whole[:, 1] >= since_s]


def devices_of(groups: Sequence[Group]) -> list[Device]:
    """Each group is in one of them."""
    devices = list(map(Device, groups))
    for _ in range(MAX_PASSES):
        before, devices = len(devices), _joined(devices)
        if len(devices) == before:
            break
    return devices


def _joined(devices: list[Device]) -> list[Device]:
    """From the largest down, each joins the likeliest larger one that it can belong to."""
    hosts: list[Device] = []
    bands = np.empty((3, len(devices)))  # each host's lowest and highest centre, and its width
    for one in sorted(devices, key=lambda one: (-one.pieces, one.first_s)):
        low_hz, high_hz, widths_hz = bands[:, : len(hosts)]
        apart_hz = np.maximum(low_hz - one.high_hz, one.low_hz - high_hz)
        wide_hz = np.maximum(widths_hz, one.width_hz)
        near = np.flatnonzero(apart_hz < np.maximum(wide_hz, DRIFT * abs(one.low_hz)))
        apart = apart_hz[near].clip(0) / wide_hz[near]
        unlike = apart + np.abs(np.log(widths_hz[near] / one.width_hz))
        fitting = [
            (unlike[n] + math.log(ratio(hosts[near[n]].length_s, one.length_s)), near[n])
            for n in unlike.argsort()[:MAX_RIVALS]
            if _belongs(one, hosts[near[n]], apart[n])
        ]
        if fitting:
            hosts[k := min(fitting)[1]].take(one)
        else:
            k = len(hosts)
            hosts.append(one)
        bands[:, k] = hosts[k].low_hz, hosts[k].high_hz, hosts[k].width_hz
    return hosts


def ratio(one: float, other: float) -> float:
    """The larger over the smaller."""
    return max(one, other, 1e-12) / max(min(one, other), 1e-12)


def can_be_one(one: tuple[str, str | None], other: tuple[str, str | None]) -> bool:
    """Whether two pairs of label and protocol can be one device's.

    Two classes that a user taught cannot. A protocol may be missing, or go on with a variant.
    """
    if one[0] != other[0] and not {one[0], other[0]} & FAMILIES.keys():
        return False
    return not one[1] or not other[1] or one[1].split()[:1] == other[1].split()[:1]


def _belongs(one: Device, host: Device, apart: float) -> bool:
    """Whether `one` is a part of the larger `host`, from which it is `apart` widths away."""
    if not can_be_one((one.label, one.protocol), (host.label, host.protocol)):
        return False
    labels, families = {one.label, host.label}, {one.family, host.family}
    widths, lengths = ratio(one.width_hz, host.width_hz), ratio(one.length_s, host.length_s)
    lookalike, share = (
        widths <= LOOKALIKE_WIDTH and lengths <= LOOKALIKE_LENGTH,
        one.pieces / host.pieces,
    )
    same_rate = not one.rate_hz or not host.rate_hz or rates_agree(one.rate_hz, host.rate_hz)
    same_class = len(families) == 1 and (len(labels - {UNKNOWN}) < 2 or labels <= BINARY_FSK)
    same_kind, doubtful = same_rate and same_class, share <= MINORITY and one.confidence < DOUBTFUL

    def on_its_clock() -> bool:
        return fills_gaps(host.starts(), one.starts())

    if apart >= CENTER_SHARE:  # a step in frequency is drift only if the two take turns
        if not (same_kind and lookalike) or one.family in VOICE:
            return False
        in_turn = one.first_s >= host.last_s or one.last_s <= host.first_s
        return on_its_clock() or (in_turn and apart < 1 and _as_often(one, host))
    if same_kind and widths <= WIDTH_RATIOS.get(host.family, WIDTH_RATIO):
        return True
    if same_kind and share <= MINORITY and _begin_together(one, host):
        return True
    if families <= VOICE and "WBFM" not in labels:
        nested = widths <= WIDTH_RATIOS["FM"] and share <= MINORITY
        return nested or ("CARRIER" in families and not _together(one, host))
    if FAMILIES[UNKNOWN] in families and same_rate:
        return lookalike or (share <= MINORITY and widths <= WIDTH_RATIO)
    if host.family in VOICE and widths <= LOOKALIKE_WIDTH and doubtful:  # calls have any length
        return True
    if not lookalike:
        return same_kind and lengths <= LOOKALIKE_LENGTH and on_its_clock()
    if len(families) == 1:
        return same_rate or share <= RARE
    return doubtful or on_its_clock()


def _begin_together(one: Device, host: Device) -> bool:
    """Whether each transmission of `one` is just a part of one of the host's."""
    own_s, hosts_s = one.starts()[:, 1:], host.starts()[:, 1]
    return bool(len(own_s) and (np.abs(own_s - hosts_s) <= TOGETHER_S).any(axis=1).all())


def _as_often(one: Device, other: Device) -> bool:
    """Whether they have one period, or either has none."""
    first_s, second_s = period_s(one.starts()), period_s(other.starts())
    return not first_s or not second_s or ratio(first_s, second_s) <= LOOKALIKE_LENGTH


def _together(one: Device, other: Device) -> bool:
    """Whether they were on the air for longer than taking turns would allow, as a spur is."""
    span_s = max(one.last_s, other.last_s) - min(one.first_s, other.first_s)
    return sum(group.on_s for group in [*one.groups, *other.groups]) > span_s * (1 + RARE)

"""Tell when bytes are plainly not samples of the stated type, and what they more likely are.

Each test looks for a mark that one kind of misreading leaves and that no receiver does, however
hard it clips. Where that mark is absent, the stated type stands.
"""

import numpy as np

from mstff.dsp.types import Reals

MIN_BYTES = 4096  # fewer show nothing for certain
SIGNATURES = {
    **dict.fromkeys([b"\x1f\x8b\x08", b"PK\x03\x04", b"\xfd7zXZ"], "a compressed file"),
    **dict.fromkeys([b"\x28\xb5\x2f\xfd", b"7z\xbc\xaf", b"BZh91AY", b"ZIQ_"], "a compressed file"),
    **dict.fromkeys([b"fLaC", b"OggS"], "a sound file"),
    **dict.fromkeys([b"\x89PNG", b"\x89HDF", b"%PDF"], "another kind of file"),
}
TEXT = bytes([*b"\t\n\r", *range(32, 127)])

WILD_OCTAVES = 106  # a float beyond 2 to this power, or under its inverse, is no sample
WILD_SHARE = 0.25  # of the distinct floats; a few such are only glitches
LEAP_OCTAVES = 80  # between neighbours; rounding error lies 53 below a double
LEAP_SHARE = 0.2  # random exponents leap that far 47% of the time
SAMPLE_OCTAVES = (-40, 20)  # the exponents that samples in floating point really have

BLOCK_LEN = 512  # numbers that are judged together as quiet or not
QUIET, QUIET_SHARE = 0.25, 0.1  # so many blocks that stay under this level vouch for the sign
RAIL_MEDIAN = 0.8  # of full scale; a sine that fills the range has a median size of 0.71
RAIL_ZONE = 0.98  # a zero crossing that wraps around passes through here
MIN_SHARE = 0.01  # of the values, for anything to be said of them
SMOOTHER = 0.3  # the mean square of the steps falls by this if wrapping made most of them
ROUGH, ROUGHER = 40, 3  # the low half's mean step (85 if it is random), and that over the high's
ALIKE, UNLIKE = 0.08, 0.2  # Kolmogorov-Smirnov distances between two lanes of bytes
RELATED = 0.5  # a correlation that independent lanes never reach


def likelier(data: bytes, part: np.dtype) -> str | None:
    """What `data` seems to hold, if that is plainly not numbers of the type `part`.

    Gives a format such as `cu8`, or a phrase such as `text`. `data` starts as its file does, and
    may be joined from blocks of it whose lengths are multiples of 16 bytes.
    """
    if len(data) < MIN_BYTES:
        return None
    for signature, kind in SIGNATURES.items():
        if data.startswith(signature):
            return kind
    if b"\n" in data and not data.translate(None, TEXT) and len(set(data[:MIN_BYTES])) > 8:
        return "text"
    octets = np.frombuffer(data, "u1", len(data) // 16 * 16)
    # Digital silence says nothing of the type.
    octets = octets.reshape(-1, 16)[octets.view("u8").reshape(-1, 2).any(axis=1)].ravel()
    if len(octets) < MIN_BYTES:
        return None
    if part.kind == "f":
        return _integer_type(octets) if _is_wild(octets.view(part)) else None
    if part.itemsize > 2 or part.byteorder == ">":
        return "cf32" if part.itemsize == 4 and _is_float(octets) else None
    if _is_float(octets):
        return "cf32"
    if part.itemsize == 1 and _is_wide(octets):
        return "cs16"
    if part.itemsize == 2 and _is_narrow(octets):
        return _byte_type(octets)
    if not _wraps(octets.view(part)):
        return None
    if part.itemsize == 2 and _distance(octets[::2], octets[1::2]) < ALIKE:
        return _byte_type(octets)
    return f"c{'u' if part.kind == 'i' else 's'}{8 * part.itemsize}"


def _is_wild(floats: np.ndarray) -> bool:
    """Read as floats, integers have exponents that are extreme, or leap about."""
    distinct = np.unique(floats.view(f"u{floats.itemsize}")).view(floats.dtype)
    with np.errstate(all="ignore"):
        octaves, extremes = np.log2(np.abs(floats)), np.log2(np.abs(distinct[distinct != 0]))
        leaps = np.abs(np.diff(octaves.reshape(-1, 2), axis=0))
    if len(extremes) > 3 and np.mean(~(np.abs(extremes) < WILD_OCTAVES)) > WILD_SHARE:
        return True
    return bool(np.mean(np.isfinite(leaps) & (leaps > LEAP_OCTAVES), axis=0).max() > LEAP_SHARE)


def _integer_type(octets: np.ndarray) -> str:
    if _is_float(octets):
        return "cf32"
    if not _is_wild(octets.view("<f8")) and _is_uniform(octets[1::8]):
        return "cf64"
    return "cs16" if _is_wide(octets) else _byte_type(octets)


def _byte_type(octets: np.ndarray) -> str:
    return "cs8" if np.median(np.abs(_scaled(octets))) > 0.5 else "cu8"


def _is_float(octets: np.ndarray) -> bool:
    """Each four bytes end in a sample's exponent, of either sign, and begin with loose digits."""
    floats = octets.view("<f4")[octets.view("<u4") << 1 != 0]
    octaves = ((floats.view("<u4") >> 23) & 0xFF).astype(int) - 127
    usual = (SAMPLE_OCTAVES[0] < octaves) & (octaves < SAMPLE_OCTAVES[1])
    if len(floats) < 64 or usual.mean() < 0.98 or not 0.05 < np.signbit(floats).mean() < 0.95:
        return False
    low, high = floats.view("<i2").reshape(-1, 2).T.astype(float)
    if np.ptp(octaves) < 3 or _related(low, high):  # a steady level, or PSK at 0 Hz
        return False
    return _distance(np.abs(low), np.abs(high)) > UNLIKE


def _is_wide(octets: np.ndarray) -> bool:
    """The bytes are by turns the low and the high half of 16 bits, and so are unlike I and Q."""
    low, high = octets.view("i1").reshape(-1, 2).T
    only_sign = np.isin(high, (-2, -1, 0, 1)).all() and 0.1 < np.mean(high < 0) < 0.9
    if only_sign and low.std() > 2 and np.mean((high < 0) == (low < 0)) > 0.75:
        return True
    if not low.any():
        return len(np.unique(high)) > 4
    low_step, high_step = (np.abs(np.diff(one.astype(int))).mean() for one in (low, high))
    if low_step > ROUGH and 0 < ROUGHER * high_step < low_step:
        return True
    return _is_uniform(low) and low_step > ROUGH and _distance(low, high) > UNLIKE


def _is_narrow(octets: np.ndarray) -> bool:
    """The halves of each 16 bits are as alike as I and Q. A true low half is spread evenly."""
    if np.isin(octets.view("<u2"), (0x7FFF, 0x8000, 0x8001)).mean() > QUIET_SHARE:  # clipped
        return False
    kind = "u1" if _byte_type(octets) == "cu8" else "i1"
    low, high = octets.view(kind).reshape(-1, 2).T.astype(float)
    if min(len(np.unique(low)), len(np.unique(high))) < 4 or _related(low, high):
        return False
    sizes = np.percentile(np.abs([low - np.median(low), high - np.median(high)]), 80, axis=1) + 1
    return bool(sizes.max() < 1.5 * sizes.min() and sizes.max() < 64)


def _wraps(integers: np.ndarray) -> bool:
    """With the wrong sign, zero lies at full scale: the signal jumps from one rail to the other."""
    values = _scaled(integers)
    sizes, limits = np.abs(values), np.iinfo(integers.dtype)
    blocks = sizes[: len(sizes) // BLOCK_LEN * BLOCK_LEN].reshape(-1, BLOCK_LEN)
    if np.mean(blocks.max(axis=1) < QUIET) > QUIET_SHARE or np.mean(values > 0) in (0, 1):
        return False
    # Clipping piles values on the rails themselves, and leaves the rest spread over the range.
    free = sizes[(integers > limits.min + 1) & (integers < limits.max)]
    if len(free) < MIN_SHARE * len(values):  # noise of under one step, which only bytes have
        return integers.itemsize == 1 and _is_white(np.sign(values))
    if np.mean(sizes > RAIL_ZONE) < MIN_SHARE:
        return False
    if np.median(free) > RAIL_MEDIAN and np.mean(free > RAIL_ZONE) >= MIN_SHARE:
        return True
    steps = [np.mean(np.diff(v.reshape(-1, 2), axis=0) ** 2) for v in (values, values % 2 - 1)]
    return bool(len(free) > len(values) / 2 and steps[1] < SMOOTHER * steps[0])


def _is_white(parts: Reals) -> bool:
    """Whether I and Q have a flat spectrum, but for an offset and a spur or two."""
    samples = (parts.reshape(-1, 2) @ [1, 1j])[: len(parts) // 128 * 64].reshape(-1, 64)
    levels = np.sort(np.mean(np.abs(np.fft.fft(samples)) ** 2, axis=0))
    return bool(levels[-4] < 3 * levels[16])


def _scaled(integers: np.ndarray) -> Reals:
    limits = np.iinfo(integers.dtype)
    return (integers - (limits.min + limits.max) / 2) / ((limits.max - limits.min + 1) / 2)


def _distance(first: np.ndarray, second: np.ndarray) -> float:
    first, second = np.sort(first), np.sort(second)
    places = np.unique(np.concatenate([first, second]))
    below = [np.searchsorted(one, places, "right") / len(one) for one in (first, second)]
    return float(np.abs(below[0] - below[1]).max())


def _is_uniform(octets: np.ndarray) -> bool:
    return _distance(octets.view("u1"), np.arange(256)) < ALIKE


def _related(first: np.ndarray, second: np.ndarray) -> bool:
    first, second = first - first.mean(), second - second.mean()
    return bool(abs(first @ second) > RELATED * np.sqrt((first @ first) * (second @ second)))

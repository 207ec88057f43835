"""Samples of another type than the stated one are refused, and true ones never are."""

import gzip
from itertools import permutations

import numpy as np
import pytest
from recordings import read
from signals import noise, qpsk, tone

from mstff.errors import InputError
from mstff.formats import raw
from mstff.formats.sample_type import likelier

TYPES = {name: np.dtype(raw.PARTS[name]) for name in ("cf32", "cs16", "cs8", "cu8")}
LENGTH = 4096
BURST = np.arange(LENGTH) > LENGTH // 2
SIGNALS = {
    "noise": noise(LENGTH),
    "burst": 0.05 * noise(LENGTH) + BURST * qpsk(LENGTH, 8),
    "tone": 0.01 * noise(LENGTH) + tone(LENGTH, 0.013),
    "quarter-rate tone": tone(LENGTH, 0.25),
    "offset": 0.05 * noise(LENGTH) + 0.6 + 0.2j,
    "square QPSK": np.repeat(np.sign(noise(LENGTH // 8).view("f4")).view("c8"), 8),
    "BPSK on I": np.repeat(np.sign(noise(LENGTH // 8).real), 8) + 0.01 * noise(LENGTH),
    "keyed": BURST * tone(LENGTH, 0.1),
}


def stored(samples, format):
    return raw.encode(samples.astype("c8").view("f4"), TYPES[format]).tobytes()


@pytest.mark.parametrize("level", [0.003, 0.03, 0.3, 0.5, 0.9, 3, 10])
def test_true_samples_pass_however_weak_or_clipped(level):
    refused = [
        (name, format)
        for name, samples in SIGNALS.items()
        for format, part in TYPES.items()
        if likelier(stored(level * samples, format), part)
    ]
    assert not refused


@pytest.mark.parametrize(("true", "stated"), list(permutations(TYPES, 2)))
@pytest.mark.parametrize("signal", ["noise", "burst"])
def test_the_true_type_is_named(true, stated, signal):
    assert likelier(stored(0.1 * SIGNALS[signal], true), TYPES[stated]) == true


@pytest.mark.parametrize("gain", [1e-25, 1e25])
def test_floats_may_have_any_scale_and_some_glitches(gain):
    samples = gain * noise(LENGTH)
    samples[::50], samples[1000:2000] = np.inf, np.nan
    assert not likelier(stored(samples, "cf32"), TYPES["cf32"])


def test_the_refusal_names_the_fix_and_can_be_overruled(tmp_path):
    (path := tmp_path / "a.cs8").write_bytes(data := stored(0.05 * noise(LENGTH), "cu8"))
    with pytest.raises(InputError, match=r"a\.cs8 looks like cu8 .* --format force-cs8"):
        read(path, rate_hz=1e6)
    assert len(read(path, rate_hz=1e6, format="force-cs8")[0][2]) == LENGTH
    for content, words in (gzip.compress(data), "compressed"), (b"0.1234,-0.567\n" * 999, "text"):
        path.write_bytes(content)
        with pytest.raises(InputError, match=words):
            read(path, rate_hz=1e6)

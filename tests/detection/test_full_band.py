"""A signal that fills the band has one id, and nothing else passes for one."""

import numpy as np
import pytest
from signals import noise, qpsk, scene

import mstff

LTE_RATE = 7.68e6


def cell(seconds, references=True, load=0.15):
    """A downlink of 5 groups of resource blocks, each busy in a share `load` of the subframes."""
    rng, subframes = np.random.default_rng(0), round(seconds * 1000)
    busy = (rng.random((subframes, 5)) < load).repeat(14, axis=0).repeat(90, axis=1)
    busy[0::7, 0::6] |= references
    busy[4::7, 3::6] |= references
    grid = np.zeros((len(busy), 512), complex)
    grid[:, np.r_[-225:0, 1:226]] = busy * 1j ** rng.integers(4, size=busy.shape)
    n = np.r_[0:31, 32:63]
    grid[6::70, np.r_[-36:37]] = 0
    grid[6::70, n - 31] = references * np.exp(-1j * np.pi * 29 * n * (n + 1) / 63)
    symbols = np.fft.ifft(grid, norm="ortho")
    sent = np.concatenate([np.r_[x[-(36 if k % 7 else 40) :], x] for k, x in enumerate(symbols)])
    return (3 * sent + noise(len(sent))) / 100


@pytest.mark.parametrize("seconds", [0.04, 0.3])
def test_a_lightly_loaded_cell_is_one_signal(seconds):
    (record,) = mstff.scan(cell(seconds), LTE_RATE)
    assert record.protocol == "LTE"
    assert record.duration_s == pytest.approx(seconds, rel=0.01)


def test_bursts_of_ofdm_with_only_noise_between_them_keep_their_ids():
    records = mstff.scan(cell(0.04, references=False, load=0.1), LTE_RATE)
    assert len(records) >= 8
    assert max(record.duration_s for record in records) < 0.02


@pytest.mark.parametrize("seed", range(2))
def test_the_silence_after_a_strong_burst_does_not_take_its_name(seed):
    """At a low rate, the whole band's snippet is longer than the time between two looks."""
    samples = scene(60_000, (qpsk(26_000, 8), 3000, 0.12, 20), seed=seed)
    assert [record.family for record in mstff.scan(samples / 100, 12e3)] == ["PSK"]

"""The time-frequency branch: its map, its regions, and what it learns."""

import numpy as np
import pytest
import torch
from signals import noise, qpsk, scene, tone

from mstff.dsp.cell_map import CHANNELS, COLUMNS, PARTS, ROWS, cell_map
from mstff.inference.observation import Observation
from mstff.inference.tuning import Tuning
from mstff.models.language import regions
from mstff.models.language.regions import Cells, Region, RegionEncoder
from mstff.train.process_group import ProcessGroup
from mstff.train.recipe import Recipe
from mstff.train.region_task import RegionTask, Scene


@pytest.mark.parametrize("length", [1 << 16, 100_001, 3_000_000])
@pytest.mark.parametrize("seed", range(2))
def test_a_tone_lights_the_cells_of_its_time_and_frequency(length, seed):
    rng = np.random.default_rng(seed)
    frequency, column = rng.uniform(-0.45, 0.45), rng.integers(2, COLUMNS - 6)
    start, stop = (np.array([column, column + 4]) * length) // COLUMNS
    samples = noise(length)
    samples[start:stop] += 3 * tone(stop - start, frequency)
    cells = cell_map(samples)
    assert cells.shape == (CHANNELS, ROWS, COLUMNS)
    by_frequency = cells[:PARTS, :, column + 1].T.ravel()
    assert by_frequency.argmax() == round((frequency + 0.5) * ROWS * PARTS)
    by_time = cells[PARTS:, round((frequency + 0.5) * ROWS)].T.ravel()
    assert np.flatnonzero(by_time > 2)[[0, -1]] == pytest.approx(
        [column * PARTS, (column + 4) * PARTS - 1], abs=1
    )
    assert cell_map(1e3 * samples) == pytest.approx(cells, abs=0.01)


def test_cells_that_agree_become_one_region_in_order_of_time(monkeypatch):
    wanted = np.array([[0.5, 0.1, 0.9, 0.2], [0.1, 0.12, 0.3, 0.18], [0.2, 0.6, 0.8, 0.61]])
    rng, count = np.random.default_rng(0), ROWS * COLUMNS
    edges, presence = rng.random((count, 4)), np.full(count, -9.0)
    edges[:60], presence[:60] = np.tile(wanted, (20, 1)) + rng.normal(0, 0.002, (60, 4)), 3
    said = Cells(*(torch.tensor(x)[None] for x in (presence, edges, rng.random((count, 4)))))
    monkeypatch.setattr(RegionEncoder, "forward", lambda *_: said)
    (found,) = RegionEncoder(4).regions([cell_map(noise(1 << 16))])
    assert np.array([one.edges for one in found]) == pytest.approx(wanted[[1, 2, 0]], abs=0.002)


def test_a_regions_tokens_hold_its_edges_as_the_answer_writes_them():
    region = Region(np.array([0.125, 0.3, 0.5, 0.42]), np.zeros(3), 0.9)
    tokens = regions.tokens_of(region, 0, np.zeros(5))
    assert tokens.shape == (regions.ROLES, regions.token_width(3, 5))
    assert regions.spelling(region) == "[125,580,500,700"
    codes = tokens[1:, : -regions.ROLES - regions.MAX_REGIONS][:, -2 * len(regions.PERIODS) :]
    cos, sin = np.split(codes.reshape(4, 4, -1)[:, 1:], 2, axis=-1)
    digits = (np.arctan2(sin, cos)[..., 0] / (2 * np.pi) % 1 * 10).astype(int)
    assert (digits @ [100, 10, 1]).tolist() == [125, 580, 500, 700]


def test_a_region_is_cut_out_without_its_neighbour():
    samples = scene(1 << 17, (qpsk(1 << 16, 16), 1 << 15, 0.2, 10)) + 30 * tone(1 << 17, -0.1)
    cut = Observation.of([samples], Tuning(1e6)).within(np.array([0.25, 0.66, 0.75, 0.74]))
    fourth = np.abs(np.fft.fft(cut**4)) / np.sum(np.abs(cut) ** 4)
    assert fourth.max() > 0.5 > 3 * np.abs(np.fft.fft(cut)).max() / np.abs(cut).sum()


@pytest.mark.parametrize("seed", range(4))
def test_a_training_batch_keeps_each_box_on_its_signal(seed):
    """Also when it runs backwards in time."""
    samples = scene(1 << 16, (qpsk(1 << 14, 16), 1 << 13, 0.2, 10))
    task = RegionTask(
        Recipe("language", "", 1, 1, 1, 1, 1, 0), ProcessGroup(torch.device("cpu")), []
    )
    step = 0, [Scene(cell_map(samples), [(125, 260, 375, 340)])]
    maps, edges, _ = task.batch(step, np.random.default_rng(seed))
    lit = (maps[0, PARTS:].permute(1, 2, 0).flatten(1) > 2).nonzero().float()
    corners = lit.quantile(torch.tensor([0.005, 0.995]), dim=0) / torch.tensor(
        [ROWS, COLUMNS * PARTS]
    )
    assert corners.flip(1).ravel().tolist() == pytest.approx(edges[0, 0].tolist(), abs=0.015)

"""A time-frequency branch beside BATok, whose tokens can say where each signal of a band is.

BATok sees only a few lags, which cannot part signals that are on at once. This branch reads a cell
map. Each cell says whether it lies at a signal's centre, and where that signal's edges are. Cells
that agree are pooled into a region. Its tokens hold that place, and BATok's view of its samples.

Edges are shares of the map: start, low frequency, stop and high frequency.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from scipy.linalg import block_diag
from torch import Tensor, nn

from mstff.dsp.cell_map import CHANNELS, COLUMNS, ROWS
from mstff.dsp.types import Integers, Reals

DILATIONS = ((1, 1), (2, 2), (4, 4), (8, 8), (1, 1), (3, 2), (6, 4), (1, 8), (2, 2), (1, 1))
"""In rows and columns. Together they reach across all of the time, and nearly half of the band."""
CELL = (1 / COLUMNS, 1 / ROWS)
USUAL_LOG_HALVES = (-2.0, -4.0)  # of half a signal's duration and width, where learning starts
MAX_REGIONS = 8
MIN_PROBABILITY = 0.5  # that a region's best cell is a signal's centre
POOLED_CELLS = 512  # the likeliest; a signal's centre has a few dozen
SCALES = 3
"""An edge has a token at each, ten times as fine as the last. From one token for all of them, a
short training teaches the language model only the coarsest."""
ROLES = 1 + 4 * (1 + SCALES)  # a token for the signal, and for each edge a mark and its scales
PERIODS = (1, 0.5, 0.2, 0.1, 0.05, 0.01)  # of a token's position code, as shares of its scale
FEATURE_SCALE = 0.25  # so that the many features do not drown the class


class Cells(NamedTuple):
    """What each cell says, as (batch, cells, ...). Cells run along each row in turn."""

    presence: Tensor  # logit
    edges: Tensor
    features: Tensor


class Region(NamedTuple):
    """The mean of the cells that agree on one signal."""

    edges: Reals
    features: Reals
    probability: float


class RegionEncoder(nn.Module):
    """Dilated convolutions of `width` channels over a cell map."""

    centres: Tensor  # (cells, 2): each cell's time and frequency
    cell: Tensor
    usual: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.stem = nn.Conv2d(CHANNELS, width, 3, padding=1)
        self.blocks = nn.ModuleList(
            nn.Sequential(
                nn.BatchNorm2d(width),
                nn.ReLU(),
                nn.Conv2d(width, width, 3, padding=dilation, dilation=dilation),
            )
            for dilation in DILATIONS
        )
        self.neck = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, width), nn.GELU())
        self.head = nn.Linear(width, 5)
        with torch.no_grad():
            self.head.weight *= 0.1
            self.head.bias[0] = -4  # few cells are centres
        rows, columns = ((torch.arange(n) + 0.5) / n for n in (ROWS, COLUMNS))
        self.register_buffer("centres", torch.cartesian_prod(rows, columns).flip(-1), False)
        self.register_buffer("cell", torch.tensor(CELL), False)
        self.register_buffer("usual", torch.tensor(USUAL_LOG_HALVES), False)

    def forward(self, maps: Tensor) -> Cells:
        """For cell maps, (batch, CHANNELS, ROWS, COLUMNS)."""
        x = self.stem(maps.float().contiguous(memory_format=torch.channels_last))
        for block in self.blocks:
            x = x + block(x)
        features = self.neck(x.flatten(2).transpose(1, 2))
        presence, offset, size = self.head(features).split([1, 2, 2], dim=-1)
        half = (size + self.usual).clamp(-9, 0).exp()
        middle = self.centres + offset * (self.cell + half.detach() / 2)
        return Cells(presence[..., 0], torch.cat([middle - half, middle + half], dim=-1), features)

    @torch.no_grad()
    def regions(self, maps: Sequence[Reals]) -> list[list[Region]]:
        """The regions of each cell map, in order of their starts."""
        cells = self(torch.from_numpy(np.stack(maps)).to(self.cell.device))
        chances, best = cells.presence.sigmoid().topk(POOLED_CELLS)
        features = F.layer_norm(cells.features, cells.features.shape[-1:])
        values = torch.cat([cells.edges, features], dim=-1).take_along_dim(best[..., None], dim=1)
        return list(map(_pooled, chances.cpu().numpy(), values.cpu().numpy()))


def _pooled(chances: Reals, values: Reals) -> list[Region]:
    """Non-maximum suppression with voting, over cells in falling order of their chances."""
    found: list[Region] = []
    while len(found) < MAX_REGIONS and len(chances) and chances[0] >= MIN_PROBABILITY:
        middles, sizes = (values[:, :2] + values[:, 2:4]) / 2, values[:, 2:4] - values[:, :2]
        reach = np.maximum(np.maximum(sizes, sizes[0]) / 2, CELL)
        agree = (np.abs(middles - middles[0]) <= reach).all(axis=1)
        mean = np.average(values[agree], axis=0, weights=chances[agree] ** 2)
        found.append(Region(mean[:4].clip(0, 1), mean[4:], float(chances[0])))
        chances, values = chances[~agree], values[~agree]
    return sorted(found, key=lambda one: tuple(one.edges[:2].round(3)))


def token_width(features: int, summary: int) -> int:
    """The width of `tokens_of`'s rows, for features and summaries of these widths."""
    return features + summary + 7 + 2 * len(PERIODS) + ROLES + MAX_REGIONS


def tokens_of(region: Region, rank: int, summary: Reals) -> Reals:
    """(ROLES, token_width), for a region of this `rank` in time, and BATok's `summary` of it."""
    sizes = np.log10(np.maximum(region.edges[2:] - region.edges[:2], 1e-3)) + 1
    place = [4 * region.edges - 2, sizes, [region.probability]]
    whole = np.concatenate([FEATURE_SCALE * region.features, summary, *place])
    scaled = (_units(region)[:, None] + 0.5) / 10.0 ** np.arange(SCALES, 0, -1)
    angles = 2 * np.pi * scaled[..., None] / PERIODS
    codes = np.pad(np.dstack([np.cos(angles), np.sin(angles)]), [(0, 0), (1, 0), (0, 0)])
    ranks = np.eye(MAX_REGIONS)[[rank] * ROLES]
    parts = block_diag(whole, codes.reshape(ROLES - 1, -1)), np.eye(ROLES), ranks
    return np.hstack(parts).astype(np.float32)


def spelling(region: Region) -> str:
    """For each token but the first, the character to whose embedding it is first fitted."""
    return "[" + ",".join(f"{units:0{SCALES}}" for units in _units(region))


def _units(region: Region) -> Integers:
    """Edges in the paper's order and units, with frequency counted from the top."""
    start, low, stop, high = region.edges
    units = np.round(np.array([start, 1 - high, stop, 1 - low]) * 10**SCALES)
    return units.clip(0, 10**SCALES - 1).astype(int)

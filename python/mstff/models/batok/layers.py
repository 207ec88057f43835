"""BATok's stem, branches and resampler. Sequences are (batch, length, width).

A mask is (batch, length, 1), one where a position holds signal. None means that all do.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mstff.models import channels
from mstff.models.batok.config import MIXER_KERNEL, STEM_KERNEL, Config

GROUPS = 8


def masked(x: Tensor, mask: Tensor | None) -> Tensor:
    """`x` with its padding set to zero."""
    return x if mask is None else x * mask


def mean_over_time(x: Tensor, mask: Tensor | None) -> Tensor:
    """The mean over the positions that hold signal, (batch, 1, width)."""
    if mask is None:
        return x.mean(1, keepdim=True)
    return (x * mask).sum(1, keepdim=True) / mask.sum(1, keepdim=True)


def moments_of(x: Tensor, mask: Tensor | None) -> Tensor:
    """Each channel's mean and mean square, (batch, 2, width)."""
    return torch.cat([mean_over_time(x, mask), mean_over_time(x * x, mask)], dim=1)


def standardised(level: Tensor, moments: Tensor) -> Tensor:
    """`level` at zero mean and about unit variance, given its `moments_of`."""
    mean, square = moments[:, :1], moments[:, 1:]
    return (level - mean) / (square - mean * mean + 0.01).sqrt()


class TimeConv(nn.Conv2d):
    """A centred convolution along time, run as an image one row high, which CPUs do fastest."""

    def __init__(self, inputs: int, outputs: int, kernel: int, stride: int, groups: int) -> None:
        super().__init__(inputs, outputs, (1, kernel), (1, stride), (0, kernel // 2), groups=groups)

    def forward(self, x: Tensor) -> Tensor:
        """(batch, length, inputs) in, and (batch, length / stride, outputs) out."""
        return super().forward(x[:, None].permute(0, 3, 1, 2)).permute(0, 2, 3, 1).flatten(1, 2)


class Stem(nn.Module):
    """Convolution, GroupNorm and GELU, in steps, so that the statistics can leave out padding."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.channels = config.channels
        inputs = channels.count(config.channels)
        self.conv = TimeConv(inputs, config.stem_width, STEM_KERNEL, config.stem_stride, 1)
        self.weight = nn.Parameter(torch.ones(config.stem_width))
        self.bias = nn.Parameter(torch.zeros(config.stem_width))

    def convolve(self, iq: Tensor) -> Tensor:
        """(batch, 2, length) in, and (batch, length / stem_stride, stem_width) out."""
        return self.conv(channels.lift(iq, self.channels).transpose(1, 2))

    def activate(self, x: Tensor, moments: Tensor, mask: Tensor | None) -> Tensor:
        """Normalise `convolve`'s output by the whole signal's `moments`, and apply GELU."""
        size = len(self.weight) // GROUPS
        grouped = moments.float().reshape(-1, 2, GROUPS, size).mean(-1, keepdim=True)
        grouped = grouped.expand(-1, -1, -1, size).flatten(2)
        mean, square = grouped[:, :1], grouped[:, 1:]
        scale = self.weight / ((square - mean * mean).relu() + 1e-5).sqrt()
        return masked(F.gelu(x * scale.to(x.dtype) + (self.bias - mean * scale).to(x.dtype)), mask)


class LiteMixer(nn.Module):
    """Mixes along time with a depthwise convolution, and across channels with a gated layer."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        width = config.width
        self.time_norm = nn.LayerNorm(width)
        self.depthwise = TimeConv(width, width, MIXER_KERNEL, 1, width)
        self.pointwise = nn.Linear(width, width)
        self.channel_norm = nn.LayerNorm(width)
        self.value = nn.Linear(width, config.hidden)
        self.gate = nn.Linear(width, config.hidden)
        self.out = nn.Linear(config.hidden, width)

    def forward(self, x: Tensor, mask: Tensor | None) -> Tensor:
        """(batch, length, width) in and out."""
        x = x + self.pointwise(self.depthwise(masked(self.time_norm(x), mask)))
        normed = self.channel_norm(x)
        return masked(x + self.out(self.value(normed) * self.gate(normed).sigmoid()), mask)


class Branch(nn.Module):
    """One resolution of the signal, and its local energy."""

    def __init__(self, config: Config, kernel: int, stride: int) -> None:
        super().__init__()
        self.step = stride * config.stem_stride  # samples from one position to the next
        self.reach = kernel // 2 * config.stem_stride
        self.depthwise = TimeConv(
            config.stem_width, config.stem_width, kernel, stride, config.stem_width
        )
        self.pointwise = nn.Linear(config.stem_width, config.width)
        self.mixers = nn.ModuleList(LiteMixer(config) for _ in range(config.mixers))
        with torch.no_grad():  # half of the filters start as averages, which decimation needs
            self.depthwise.weight[::2] += 2 * torch.hann_window(kernel, periodic=False) / kernel

    def forward(self, stem: Tensor, mask: Tensor | None) -> Tensor:
        """The stem's output in, and (batch, length / stride, width) out."""
        x = masked(self.pointwise(self.depthwise(stem)), mask)
        for mixer in self.mixers:
            x = mixer(x, mask)
        return x

    def level(self, iq: Tensor) -> Tensor:
        """The log power of the raw samples under each position, (batch, length, 1)."""
        power = (iq * iq).sum(1, keepdim=True)
        pooled = F.avg_pool1d(power, 2 * self.reach + 1, self.step, self.reach)
        return (pooled.transpose(1, 2) + 1e-4).log()


class Resampler(nn.Module):
    """Learned queries that attend to a branch, each anchored to its own stretch of the signal."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        width, self.heads = config.width, config.heads
        self.queries = nn.Embedding(config.capacity, width)
        nn.init.normal_(self.queries.weight, std=0.3)
        self.norm = nn.LayerNorm(width)
        self.query, self.key, self.value, self.out = (nn.Linear(width, width) for _ in range(4))
        self.relevance = nn.Linear(width, 1) if config.relevance_bias else None
        self.energy_weight = nn.Parameter(torch.tensor(0.5)) if config.energy_bias else None
        # From a head that attends to the whole signal, to one that keeps to its own stretch.
        self.focus = nn.Parameter(torch.linspace(-4, 0.5, self.heads)[:, None, None])
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(width),
            nn.Linear(width, config.hidden),
            nn.GELU(),
            nn.Linear(config.hidden, width),
        )
        self.scale_embedding = nn.Parameter(0.02 * torch.randn(width))

    def _asking(self, slots: Tensor) -> Tensor:
        return self.queries(slots % self.queries.num_embeddings)[None]

    def _by_head(self, x: Tensor) -> Tensor:
        size = self.out.in_features // self.heads
        return x.reshape(x.shape[0], -1, self.heads, size).transpose(1, 2)

    def scores(
        self, x: Tensor, energy: Tensor, times: Tensor, slots: Tensor, mask: Tensor | None
    ) -> tuple[Tensor, Tensor]:
        """Attention logits (batch, heads, slots, length), and the values that they weigh.

        `times`, (batch, length, 1), is each position's time as a share of the signal.
        """
        x = self.norm(x)
        query = self.query(self._asking(slots)) * (self.out.in_features / self.heads) ** -0.5
        logits = self._by_head(query) @ self._by_head(self.key(x)).transpose(2, 3)
        bias = torch.zeros_like(energy) if mask is None else (mask - 1) * 1e9
        if self.relevance is not None:
            bias = bias + self.relevance(x)
        if self.energy_weight is not None:
            bias = bias + self.energy_weight * energy
        distance = (times.transpose(1, 2) * slots.shape[0] - (slots[:, None] + 0.5)).abs()[:, None]
        bias = bias.transpose(1, 2)[:, None] - self.focus.exp() * distance
        return logits + bias, self._by_head(self.value(x))

    def tokens(self, attended: Tensor, slots: Tensor) -> Tensor:
        """Turn the attention's result, (batch, heads, slots, size), into tokens."""
        tokens = self._asking(slots) + self.out(attended.transpose(1, 2).flatten(2))
        return tokens + self.feed_forward(tokens) + self.scale_embedding

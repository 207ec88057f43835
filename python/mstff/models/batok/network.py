"""BATok (arXiv 2610.12142): I/Q of any length as a bounded number of tokens."""

from itertools import accumulate, pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from mstff.models.batok import chunks
from mstff.models.batok.config import Config
from mstff.models.batok.layers import (
    Branch,
    Resampler,
    Stem,
    masked,
    mean_over_time,
    moments_of,
    standardised,
)


class BATok(nn.Module):
    """Takes signals of unit mean power, as (batch, 2, length)."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.config = config
        width = config.width
        self.stem = Stem(config)
        shapes = zip(config.kernels, config.strides, strict=True)
        self.scales = [(Branch(config, *shape), Resampler(config)) for shape in shapes]
        self.branches = nn.ModuleList(branch for branch, _ in self.scales)
        self.resamplers = nn.ModuleList(resampler for _, resampler in self.scales)
        self.refine = nn.Sequential(*self._layer(config))
        self.head = nn.Sequential(*self._layer(config), nn.Linear(width, config.classes))

    @staticmethod
    def _layer(config: Config) -> list[nn.Module]:
        width = config.width
        return [nn.LayerNorm(width), nn.Linear(width, width), nn.GELU(), nn.Dropout(config.dropout)]

    def forward(self, iq: Tensor, quarter: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """Class logits and tokens, for signals of one length.

        `quarter` is a quarter of the budget. An exported graph is handed it, as it cannot look
        the budget up.
        """
        if quarter is None:
            quarter = torch.tensor(self.config.tokens(iq.shape[-1]) // 4, device=iq.device)
        tokens = self._tokens(iq, quarter, None)
        return self.classify(tokens), tokens

    def classify(self, tokens: Tensor, mask: Tensor | None = None) -> Tensor:
        """Class logits (batch, classes), from tokens and their mask as `tokenize` gives them."""
        return self.head(mean_over_time(tokens, None if mask is None else mask[..., None])[:, 0])

    def tokenize(self, iq: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        """Tokens (batch, longest, width) and their mask (batch, longest), for padded signals."""
        budgets = torch.tensor([self.config.tokens(n) for n in lengths.tolist()], device=iq.device)
        tokens = iq.new_zeros(len(iq), int(budgets.max()), self.config.width)
        for budget in budgets.unique():
            rows = budgets == budget
            group = iq[rows, :, : int(lengths[rows].max())]
            tokens[rows, :budget] = self._tokens(group, budget // 4, lengths[rows]).to(tokens.dtype)
        return tokens, torch.arange(tokens.shape[1], device=iq.device) < budgets[:, None]

    def _tokens(self, iq: Tensor, quarter: Tensor, lengths: Tensor | None) -> Tensor:
        def mask(step: int) -> Tensor | None:
            if lengths is None:
                return None
            starts = torch.arange(0, iq.shape[-1], step, device=iq.device)
            return (starts < lengths[:, None]).to(iq.dtype)[..., None]

        iq = masked(iq.transpose(1, 2), mask(1)).transpose(1, 2)
        length = torch.ones_like(iq[:1, 0]).sum(-1) if lengths is None else lengths
        stem, stem_mask = self.stem.convolve(iq), mask(self.config.stem_stride)
        stem = self.stem.activate(stem, moments_of(stem, stem_mask), stem_mask)
        attended = []
        for (branch, resampler), slots in zip(self.scales, self._slots(quarter), strict=True):
            valid, level = mask(branch.step), branch.level(iq)
            energy = standardised(level, moments_of(level, valid))
            times = _positions(level) * (branch.step / length)[:, None, None]
            logits, values = resampler.scores(branch(stem, valid), energy, times, slots, valid)
            attended.append(logits.softmax(-1).to(values.dtype) @ values)
        return self._joined(attended, quarter)

    def _slots(self, quarter: Tensor) -> list[Tensor]:
        """The numbers of each branch's tokens."""
        counts: list[Any] = [quarter * share for share in self.config.quarters]
        return [torch.arange(count, device=quarter.device) for count in counts]

    def _joined(self, attended: list[Tensor], quarter: Tensor) -> Tensor:
        parts = zip(self.scales, attended, self._slots(quarter), strict=True)
        tokens = torch.cat([resampler.tokens(x, slots) for (_, resampler), x, slots in parts], 1)
        return tokens + self.refine(tokens)

    def survey(self, iq: Tensor, own: Tensor) -> tuple[Tensor]:
        """Counts, sums and sums of squares of the stem's channels and of each branch's level.

        They are over the samples from `own[0]` to `own[1]`. The rest of the chunk is context.
        """
        parts = [_inner(self.stem.convolve(iq), own, self.config.stem_stride)]
        parts += [_inner(branch.level(iq), own, branch.step) for branch, _ in self.scales]
        sums = [
            torch.cat([torch.ones_like(x[:, :1]), moments_of(x, None)], 1) * x.shape[1]
            for x in parts
        ]
        return (torch.cat(sums, dim=2),)

    def attend(
        self, iq: Tensor, own: Tensor, moments: Tensor, times: Tensor, quarter: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The log of the weight that each token's heads give a chunk, and their result on it.

        `times` are the chunk's start and one sample's length, as shares of the whole signal.
        """
        widths = [self.config.stem_width] + [1] * len(self.scales)
        of_stem, *of_levels = moments.split(widths, dim=2)
        stem = self.stem.activate(self.stem.convolve(iq), of_stem, None)
        weights, attended = [], []
        parts = zip(self.scales, of_levels, self._slots(quarter), strict=True)
        for (branch, resampler), of_level, slots in parts:
            x = _inner(branch(stem, None), own, branch.step)
            energy = standardised(_inner(branch.level(iq), own, branch.step), of_level)
            at = times[0] + _positions(x) * (branch.step * times[1])
            logits, values = resampler.scores(x, energy, at, slots, None)
            shares = logits.softmax(-1)
            weights.append(logits.amax(-1, True) - shares.amax(-1, True).log())  # logsumexp
            attended.append(shares @ values)
        return torch.cat(weights, dim=2), torch.cat(attended, dim=2)

    def finish(self, heard: Tensor, quarter: Tensor) -> tuple[Tensor, Tensor]:
        """Logits and tokens, from the weighted sum of `attend`'s results on all chunks."""
        # `heard` is that sum's name in the graphs of saved models.
        ends = [quarter * k for k in accumulate(self.config.quarters, initial=0)]
        tokens = self._joined([heard[:, :, a:b] for a, b in pairwise(ends)], quarter)
        return self.classify(tokens), tokens

    def in_chunks(self, iq: Tensor, chunk_len: int = chunks.CHUNK_LEN) -> tuple[Tensor, Tensor]:
        """As `forward`, without gradients, in little memory."""

        @torch.no_grad()
        def run(stage: str, *arrays: np.ndarray) -> list[np.ndarray]:
            outputs = getattr(self, stage)(*(torch.as_tensor(a, device=iq.device) for a in arrays))
            return [output.float().cpu().numpy() for output in outputs]

        logits, tokens = chunks.in_chunks(run, self.config, iq.cpu().numpy(), chunk_len=chunk_len)
        return iq.new_tensor(logits), iq.new_tensor(tokens)


def _positions(x: Tensor) -> Tensor:
    return torch.arange(x.shape[1], device=x.device)[None, :, None]


def _inner(x: Tensor, own: Tensor, step: int) -> Tensor:
    return x[:, own[0] // step : own[1] // step]

"""BATok (arXiv 2610.12142): I/Q of any length as a bounded number of tokens."""

import math

import torch
from torch import Tensor, nn

from mstff.models import channels
from mstff.models.batok.config import Config
from mstff.models.batok.layers import MIXER_KERNEL, Branch, Resampler, Stem, masked, mean_over_time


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
        return self.head(mean_over_time(tokens, None if mask is None else mask[..., None])[:, 0])

    def tokenize(self, iq: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        """Tokens (batch, most, width) and their mask (batch, most), for padded signals."""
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
        stem = self.stem.activate(stem, self.stem.moments(stem, stem_mask), stem_mask)
        parts = []
        for (branch, resampler), share in zip(self.scales, self.config.quarters, strict=True):
            valid = mask(branch.step)
            energy = branch.energy(iq, valid)
            slots, places = _slots(energy, quarter * share, branch.step / length)
            logits, values = resampler.scores(branch(stem, valid), energy, places, slots, valid)
            parts.append(resampler.tokens(logits.softmax(-1).to(values.dtype) @ values, slots))
        return self._joined(parts)

    def _joined(self, parts: list[Tensor]) -> Tensor:
        tokens = torch.cat(parts, dim=1)
        return tokens + self.refine(tokens)

    @torch.no_grad()
    def in_chunks(self, iq: Tensor, chunk_len: int = 1 << 14) -> tuple[Tensor, Tensor]:
        """As `forward`, holding the features of only about `chunk_len` samples at a time.

        One pass takes the stem's statistics. A second adds each chunk to a running softmax.
        """
        config, length = self.config, iq.shape[-1]
        unit = math.lcm(*(branch.step for branch, _ in self.scales))
        mixing = config.mixers * (MIXER_KERNEL // 2)
        reach = max(b.reach + mixing * b.step for b, _ in self.scales) + channels.REACH + 4
        halo, size = (math.ceil(n / unit) * unit for n in (reach, chunk_len))

        def convolved(start: int) -> tuple[Tensor, int]:
            lead = min(halo, start)
            return self.stem.convolve(iq[..., start - lead : start + size + halo]), lead

        def own(x: Tensor, lead: int, step: int) -> Tensor:
            return x[:, lead // step : (lead + size) // step]

        starts = range(0, length, size)
        total = iq.new_zeros(len(iq), 2, config.stem_width, dtype=torch.float64)
        for start in starts:
            inner = own(*convolved(start), config.stem_stride)
            total += self.stem.moments(inner, None) * inner.shape[1]
        moments = total / math.ceil(length / config.stem_stride)

        sums = []
        for (branch, _), share in zip(self.scales, config.quarters, strict=True):
            energy = branch.energy(iq, None)
            count = iq.new_tensor(config.tokens(length) // 4 * share, dtype=torch.long)
            sums.append(
                _Running(energy, *_slots(energy, count, iq.new_tensor([branch.step / length])))
            )
        for start in starts:
            stem, lead = convolved(start)
            stem = self.stem.activate(stem, moments, None)
            for (branch, resampler), running in zip(self.scales, sums, strict=True):
                x = own(branch(stem, None), lead, branch.step)
                energy, places = (
                    own(y, start, branch.step) for y in (running.energy, running.places)
                )
                running.add(*resampler.scores(x, energy, places, running.slots, None))
        pairs = zip(self.scales, sums, strict=True)
        tokens = self._joined([scale[1].tokens(run.heard, run.slots) for scale, run in pairs])
        return self.classify(tokens), tokens


def _slots(energy: Tensor, count: Tensor, share: Tensor) -> tuple[Tensor, Tensor]:
    """The slots' numbers, and each position's time in slots, given its share of the signal."""
    slots = torch.arange(count, device=energy.device)  # type: ignore[call-overload]
    positions = torch.arange(energy.shape[1], device=energy.device)
    return slots, (positions * (share * count)[:, None])[..., None]


class _Running:
    """A softmax-weighted mean of values that arrive in parts."""

    def __init__(self, energy: Tensor, slots: Tensor, places: Tensor) -> None:
        self.energy, self.slots, self.places = energy, slots, places
        self.heard = energy.new_zeros(())
        self._weight = energy.new_tensor(-math.inf, dtype=torch.float64)

    def add(self, logits: Tensor, values: Tensor) -> None:
        weight = logits.logsumexp(-1, keepdim=True).double()
        self._weight = torch.logaddexp(self._weight, weight)
        share = (weight - self._weight).exp().float()
        self.heard = self.heard * (1 - share) + share * (logits.softmax(-1) @ values)

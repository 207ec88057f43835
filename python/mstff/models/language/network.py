"""Put BATok's tokens into a prompt, at its `<signal>` anchor (the paper's section S1)."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import peft
import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from mstff.dsp.types import Samples
from mstff.dsp.windows import as_planes
from mstff.errors import InputError
from mstff.models.batok.config import BUDGET_STEPS
from mstff.models.batok.config import Config as BATokConfig
from mstff.models.batok.network import BATok
from mstff.models.language.backbones import Backbone, Piece
from mstff.models.language.regions import (
    FEATURE_SCALE,
    Region,
    RegionEncoder,
    token_width,
    tokens_of,
)

IMAGE, SIGNAL = "<image>", "<signal>"
IGNORED = -100
REGION_INNER = 768  # that projector turns position codes into digits
CLASS_SCALE = 3.0  # a sure class then weighs as much as a position code
IN_CHUNKS_FROM = 1 << 19  # a shorter signal keeps its gradients


@dataclass(frozen=True)
class Config:
    """An adapter's settings: its backbone, BATok's configuration, and LoRA's rank and layers."""

    backbone: str = "HuggingFaceTB/SmolVLM-256M-Instruct"
    batok: dict[str, Any] = field(default_factory=dict)
    rank: int = 12
    layers: tuple[str, ...] = ("q_proj", "k_proj", "v_proj", "o_proj", "down_proj")
    projector_width: int = 256
    tune_batok: bool = False
    region_width: int = 0  # of the time-frequency branch; with 0, BATok reads whole bands too


class Prompt(NamedTuple):
    """What the model is given, and for training, its answer."""

    text: str  # with an anchor for each of the next two that it has
    image: Piece | None = None
    signal: Tensor | None = None  # BATok's tokens
    answer: str | None = None
    of_regions: bool = False  # whether `signal` is from the time-frequency branch instead


class Reply(NamedTuple):
    """What the model wrote."""

    text: str
    probability: float  # of the whole text; 0 if it was cut off


class Packed(NamedTuple):
    """Prompts, padded on the left."""

    embeddings: Tensor
    mask: Tensor
    positions: Tensor  # (batch, tokens, axes)
    labels: Tensor
    extras: dict[str, Any]


def as_text(words: str) -> str:
    """A user's words, in which no anchor or special token can be read."""
    return re.sub("<(?! )", "< ", words)


class Projector(nn.Module):
    """Each token is seen beside the mean of all, which is what BATok's own head reads."""

    def __init__(self, width: int, inner: int, hidden: int, positions: bool) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.layers = nn.Sequential(
            nn.Linear(2 * width, inner), nn.GELU(), nn.Linear(inner, hidden)
        )
        max_tokens = max(BUDGET_STEPS.values())
        self.positions = nn.Parameter(0.02 * torch.randn(max_tokens, hidden)) if positions else None

    def forward(self, tokens: Tensor) -> Tensor:
        """(tokens, width) in, and the backbone's embeddings (tokens, hidden) out."""
        mean = tokens.mean(-2, keepdim=True).expand_as(tokens)
        out = self.layers(torch.cat([self.norm(tokens), self.norm(mean)], dim=-1))
        return out if self.positions is None else out + self.positions[: out.shape[-2]]


class SignalLanguageModel(nn.Module):
    """A frozen backbone with LoRA, BATok, and the projector between them.

    The time-frequency branch, if there is one, has a projector of its own.
    """

    def __init__(self, config: Config, backbone: Backbone) -> None:
        super().__init__()
        self.config, self.backbone = config, backbone
        lora = peft.LoraConfig(
            r=config.rank, lora_alpha=2 * config.rank, target_modules=list(config.layers)
        )
        peft.inject_adapter_in_model(lora, backbone.text)
        self.batok = BATok(BATokConfig(**config.batok)).requires_grad_(config.tune_batok)
        ending = backbone.text.config.hidden_size, backbone.LEARNS_SIGNAL_POSITIONS
        self.projector = Projector(self.batok.config.width, config.projector_width, *ending)
        self.regions: RegionEncoder | None = None
        if config.region_width:
            self.regions = RegionEncoder(config.region_width).requires_grad_(False)
            summary = self.batok.config.width + self.batok.config.classes
            self._region_width = token_width(config.region_width, summary)
            self.region_projector = Projector(self._region_width, REGION_INNER, *ending)

    def encode_signal(self, iq: Tensor) -> Tensor:
        """The tokens of one signal, (2, length). A very long one passes no gradient to BATok."""
        run = self.batok if iq.shape[-1] < IN_CHUNKS_FROM else self.batok.in_chunks
        return run(iq[None].to(self.backbone.model.device))[1][0]

    @torch.no_grad()
    def encode_regions(
        self, bands: Sequence[Sequence[Region]], signals: Sequence[Sequence[Samples]]
    ) -> list[Tensor]:
        """The tokens of each band, from its regions and their signals. The last is all zeros."""
        summaries = iter(self._summaries([one for band in signals for one in band]))
        ending = np.zeros((1, self._region_width), np.float32)
        rows = [
            np.vstack([*(tokens_of(one, k, next(summaries)) for k, one in enumerate(band)), ending])
            for band in bands
        ]
        joined = torch.from_numpy(np.vstack(rows)).to(self.backbone.model.device)
        return list(joined.split([len(row) for row in rows]))

    def _summaries(self, signals: Sequence[Samples]) -> list[np.ndarray]:
        """BATok's mean token for each signal, and its head's probabilities."""
        summaries: dict[int, np.ndarray] = {}
        for length in {len(one) for one in signals}:
            alike = [k for k, one in enumerate(signals) if len(one) == length]
            iq = torch.from_numpy(as_planes(np.stack([signals[k] for k in alike])))
            logits, tokens = self.batok(iq.to(self.backbone.model.device))
            mean = FEATURE_SCALE * F.layer_norm(tokens.mean(1), tokens.shape[-1:])
            both = torch.cat([mean, CLASS_SCALE * logits.softmax(-1)], dim=-1)
            summaries.update(zip(alike, both.cpu().numpy(), strict=True))
        return [summaries[k] for k in range(len(signals))]

    def pack(self, prompts: Sequence[Prompt]) -> Packed:
        """Prompts as one batch of embeddings."""
        runs, answers = zip(*map(self._pieces, prompts), strict=True)
        rows = [torch.cat([piece.embeddings for piece in pieces]) for pieces in runs]
        labels = [
            F.pad(answer, (len(row) - len(answer), 0), value=IGNORED)
            for row, answer in zip(rows, answers, strict=True)
        ]

        def padded(tensors: list[Tensor], value: int = 0) -> Tensor:
            return pad_sequence(tensors, True, value, "left").to(rows[0].device)

        mask = padded([torch.ones(len(row), dtype=torch.long) for row in rows])
        positions = padded([self.backbone.positions(pieces) for pieces in runs])
        extras = self.backbone.extras(list(runs), mask.shape[1])
        return Packed(padded(rows), mask, positions, padded(labels, IGNORED), extras)

    def _pieces(self, prompt: Prompt) -> tuple[list[Piece], Tensor]:
        """A prompt's embeddings, and the ids of the answer with which they end."""
        backbone, given = self.backbone, {IMAGE: prompt.image, SIGNAL: prompt.signal}
        for anchor, value in given.items():
            if (count := prompt.text.count(anchor)) != (value is not None):
                has = f"{count} of {anchor} and {'no' if value is None else 'one'} {anchor[1:-1]}"
                raise InputError(f"this prompt has {has}: give one of each, or neither")
        text = prompt.text.replace(IMAGE, IMAGE.join(backbone.IMAGE))
        pieces = []
        for part in re.split(f"({IMAGE}|{SIGNAL})", text.join(backbone.TURN[:2])):
            if part == IMAGE and prompt.image:
                pieces.append(prompt.image)
            elif part == SIGNAL:
                projector = self.region_projector if prompt.of_regions else self.projector
                pieces.append(Piece(projector(prompt.signal).float()))
            elif part:
                pieces.append(Piece(backbone.embed(backbone.ids(part))))
        answer = backbone.ids(
            "" if prompt.answer is None else f" {prompt.answer}{backbone.TURN[2]}"
        )
        return pieces + [Piece(backbone.embed(answer))] * bool(len(answer)), answer

    def states(self, packed: Packed, **more: Any) -> tuple[Tensor, Any]:
        """The last hidden states of a batch, and the cache. `more` goes to the backbone."""
        embeddings, mask, positions, _, extras = packed
        return self.backbone.run(embeddings, mask, positions, **extras, **more)

    def forward(self, prompts: Sequence[Prompt]) -> Tensor:
        """The loss on the answers. Logits are made for those tokens alone."""
        packed = self.pack(prompts)
        states, labels = self.states(packed, use_cache=False)[0][:, :-1], packed.labels[:, 1:]
        scored = labels != IGNORED
        return F.cross_entropy(self.backbone.model.lm_head(states[scored]), labels[scored])

    @torch.no_grad()
    def reply(
        self,
        prompts: Sequence[Prompt],
        max_tokens: int,
        cached: bool = True,
    ) -> list[Reply]:
        """The likeliest token at each step."""
        backbone, packed, cache = self.backbone, self.pack(prompts), None
        end = int(backbone.ids(backbone.TURN[2])[-1])
        going = torch.ones(len(prompts), dtype=torch.bool, device=packed.mask.device)
        chosen, log_p = list[Tensor](), torch.zeros(len(prompts), device=going.device)
        while going.any() and len(chosen) < max_tokens:
            states, cache = self.states(packed, use_cache=cached, cache=cache)
            logits = backbone.model.lm_head(states[:, -1])
            best, ids = logits.log_softmax(-1).max(-1)
            log_p += best * going
            chosen.append(ids.where(going, end))
            going &= ids != end
            embeddings, mask = backbone.embed(ids[:, None]), F.pad(packed.mask, (0, 1), value=1)
            positions, extras = packed.positions[:, -1:] + 1, {}
            if not cached:
                embeddings = torch.cat([packed.embeddings, embeddings], dim=1)
                positions = torch.cat([packed.positions, positions], dim=1)
                extras = {
                    name: F.pad(value, (0, 1)) if isinstance(value, Tensor) else value
                    for name, value in packed.extras.items()
                }
            packed = Packed(embeddings, mask, positions, packed.labels, extras)
        rows = [[k for k in row if k != end] for row in torch.stack(chosen, dim=1).tolist()]
        texts = (backbone.tokenizer.decode(row).strip() for row in rows)
        return list(map(Reply, texts, (log_p.exp() * ~going).tolist()))

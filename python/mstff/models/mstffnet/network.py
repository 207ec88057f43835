"""MSTFFNet (Sensors 26(16):5208): the modulation and the SNR of one short window."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mstff.models.mstffnet.config import SNR_EDGES_DB, Config
from mstff.models.mstffnet.encoders import IQEncoder, STFTEncoder, activation

CONDITION_WIDTH = 16


class AdditiveAttention(nn.Module):
    """Attention whose cost is linear in the number of tokens."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.query = nn.Linear(width, width)
        self.key = nn.Linear(width, width)
        self.out = nn.Linear(width, width)
        self.gate = nn.Parameter(torch.randn(width, 1))
        self.scale = width**-0.5

    def forward(self, tokens: Tensor) -> Tensor:
        """Give every token the context of the whole window, in linear time (eq. 15, 16)."""
        query, key = _unit(self.query(tokens)), _unit(self.key(tokens))
        weights = (query @ self.gate * self.scale).transpose(1, 2).softmax(dim=-1)
        return self.out((weights @ query) * key + query)


def _unit(x: Tensor) -> Tensor:
    return x / ((x * x).sum(-1, keepdim=True) + 1e-12).sqrt()


class LocalGlobalBlock(nn.Module):
    """Local convolution, additive attention and a feed-forward layer, each with a LayerScale."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        width = config.width
        self.depthwise = nn.Conv2d(width, width, (1, 3), padding=(0, 1), groups=width)
        self.local = self._mlp(config, width)
        self.attention = AdditiveAttention(width)
        self.feed_forward = self._mlp(config, config.expansion * width)
        self.scales = nn.Parameter(torch.full((3, width), 0.3))

    @staticmethod
    def _mlp(config: Config, hidden: int) -> nn.Sequential:
        return nn.Sequential(
            nn.LayerNorm(config.width),
            nn.Linear(config.width, hidden),
            activation(config),
            nn.Linear(hidden, config.width),
        )

    def forward(self, tokens: Tensor) -> Tensor:
        """(batch, tokens, width) in and out."""
        nearby = self.depthwise(tokens.transpose(1, 2)[:, :, None]).flatten(2).transpose(1, 2)
        tokens = tokens + self.scales[0] * self.local(nearby)
        tokens = tokens + self.scales[1] * self.attention(tokens)
        return tokens + self.scales[2] * self.feed_forward(tokens)


class Features(NamedTuple):
    """What the losses need, each (batch, ...)."""

    logits: Tensor
    snr_logits: Tensor
    fused: Tensor
    iq: Tensor
    stft: Tensor


class MSTFFNet(nn.Module):
    """Takes unit-power windows, (batch, 2, window_len), and nothing else: no label can reach it."""

    snr_edges_db: Tensor
    snr_centres_db: Tensor

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.config = config
        width, head, bins = config.width, config.head_width, len(SNR_EDGES_DB) + 1
        self.iq_encoder = IQEncoder(config)
        self.stft_encoder = STFTEncoder(config)
        self.fuse = nn.Linear(2 * width, width)
        self.lstm = nn.LSTM(width, width // 2, batch_first=True, bidirectional=True)
        self.blocks = nn.Sequential(*(LocalGlobalBlock(config) for _ in range(config.blocks)))
        self.pool = nn.Linear(2 * width, head)
        self.snr_head = nn.Sequential(
            nn.Linear(width, head // 2), activation(config), nn.Linear(head // 2, bins)
        )
        self.snr_embedding = nn.Linear(bins, CONDITION_WIDTH, bias=False)
        self.classifier = nn.Sequential(
            nn.Linear(head + CONDITION_WIDTH, head),
            nn.Dropout(config.dropout),
            activation(config),
            nn.Linear(head, config.classes),
        )
        if config.injection == "gate":
            self.snr_gate = nn.Linear(CONDITION_WIDTH, head)
        # Used by the losses alone.
        self.auxiliary = nn.Linear(head, config.classes)
        self.iq_projection, self.stft_projection = (
            nn.Sequential(nn.Linear(width, width), activation(config), nn.Linear(width, width))
            for _ in range(2)
        )
        edges = torch.tensor(SNR_EDGES_DB) + config.snr_shift_db
        self.register_buffer("snr_edges_db", edges, persistent=False)
        centres = F.pad(edges - 2.5, (0, 1), value=float(edges[-1]) + 2.5)
        self.register_buffer("snr_centres_db", centres, persistent=False)

    def features(self, iq: Tensor) -> Features:
        """The logits of (batch, 2, window_len), and the summaries behind them."""
        iq_tokens, stft_tokens = self.iq_encoder(iq), self.stft_encoder(iq)
        if self.config.inputs == "iq":
            stft_tokens = torch.zeros_like(stft_tokens)
        elif self.config.inputs == "stft":
            iq_tokens = torch.zeros_like(iq_tokens)
        tokens = self.fuse(torch.cat([iq_tokens, stft_tokens], dim=-1))  # eq. 14
        with torch.autocast(iq.device.type, enabled=False):  # cuDNN would take float16
            tokens = self.lstm(tokens.float())[0]
        tokens = self.blocks(tokens)
        fused = self.pool(torch.cat([tokens.mean(1), tokens.amax(1)], dim=-1))
        iq_summary = iq_tokens.mean(1)
        snr_logits = self.snr_head(iq_summary)  # eq. 17
        logits = self.conditioned(fused, snr_logits.softmax(-1))
        return Features(logits, snr_logits, fused, iq_summary, stft_tokens.mean(1))

    def conditioned(self, fused: Tensor, snr_probabilities: Tensor) -> Tensor:
        """Class logits, given a belief about the SNR's bin (eq. 18, 19)."""
        condition = self.snr_embedding(snr_probabilities)
        if self.config.injection == "gate":
            fused = fused * self.snr_gate(condition).sigmoid()
        if self.config.injection != "concat":
            condition = torch.zeros_like(condition)
        return self.classifier(torch.cat([fused, condition], dim=-1))

    def snr_bins(self, snr_db: Tensor) -> Tensor:
        """The number of the bin that each SNR falls in."""
        return torch.bucketize(snr_db, self.snr_edges_db, right=True)

    def forward(self, iq: Tensor) -> tuple[Tensor, Tensor]:
        """Class logits (batch, classes) and the expected SNR in dB (batch,)."""
        features = self.features(iq)
        return features.logits, features.snr_logits.softmax(-1) @ self.snr_centres_db

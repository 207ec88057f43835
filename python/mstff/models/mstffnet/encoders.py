"""MSTFFNet's two encoders (section 3.1). Each maps (batch, 2, length) to (batch, tokens, width)."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mstff.models import channels
from mstff.models.mstffnet.config import Config

BANDS = 4


def activation(config: Config) -> nn.Module:
    """The configured nonlinearity."""
    return nn.GELU() if config.activation == "gelu" else nn.ReLU()


def _conv(config: Config, inputs: int, outputs: int, kernel: tuple[int, int]) -> nn.Sequential:
    padding = (kernel[0] // 2, kernel[1] // 2)
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, padding=padding, bias=False),
        nn.BatchNorm2d(outputs),
        activation(config),
    )


class MultiScaleStage(nn.Module):
    """Three kernel sizes, then channel and spatial attention (eq. 9, 10).

    Sequences are images one row high, (batch, channels, 1, length), because CPU runtimes have
    much faster kernels for two dimensions than for one.
    """

    def __init__(self, config: Config, inputs: int, width: int) -> None:
        super().__init__()
        self.branches = nn.ModuleList(
            nn.Sequential(_conv(config, inputs, width, (1, k)), _conv(config, width, width, (1, k)))
            for k in (3, 5, 7)
        )
        joined = 3 * width
        hidden = max(joined // 16, 8)
        self.channel_gate = nn.Sequential(
            nn.Linear(joined, hidden), nn.ReLU(), nn.Linear(hidden, joined)
        )
        self.spatial_gate = nn.Conv1d(2, 1, 7, padding=3)
        self.compress = nn.Sequential(
            nn.Conv2d(joined, joined, (1, 3), padding=(0, 1), groups=joined),
            _conv(config, joined, 2 * width, (1, 1)),
        )
        self.residual = nn.Conv2d(inputs, 2 * width, 1)

    def forward(self, x: Tensor) -> Tensor:
        """(batch, inputs, 1, length) in, and (batch, 2 × width, 1, length) out."""
        multi = torch.cat([branch(x) for branch in self.branches], dim=1)
        gate = self.channel_gate(multi.mean((2, 3))) + self.channel_gate(multi.amax((2, 3)))
        multi = multi * gate.sigmoid()[..., None, None]
        summary = torch.cat([multi.mean(1), multi.amax(1)], dim=1)
        multi = multi * self.spatial_gate(summary).sigmoid()[:, None]
        return self.compress(multi) + self.residual(x)


class IQEncoder(nn.Module):
    """The time-domain path: an optional strided stem, and two multi-scale stages."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.channels = config.channels
        inputs = channels.count(config.channels)
        self.stem: nn.Module = nn.Identity()
        if config.patch > 1:
            patch = (1, config.patch)
            self.stem = nn.Sequential(
                nn.Conv2d(inputs, config.stem_width, patch, stride=patch, bias=False),
                nn.BatchNorm2d(config.stem_width),
                activation(config),
            )
            inputs = config.stem_width
        first, second = config.stage_widths
        self.stages = nn.Sequential(
            MultiScaleStage(config, inputs, first),
            nn.MaxPool2d((1, 2)),
            MultiScaleStage(config, 2 * first, second),
            nn.MaxPool2d((1, 2)),
        )
        self.project = nn.Linear(2 * second, config.width)

    def forward(self, iq: Tensor) -> Tensor:
        """(batch, 2, length) in, and (batch, tokens, width) out."""
        features = self.stages(self.stem(channels.lift(iq, self.channels)[:, :, None]))
        return self.project(features.flatten(2).transpose(1, 2))


class STFT(nn.Module):
    """Eq. 5 to 8 as one strided convolution, giving (batch, channels, time, frequency).

    `paper` keeps bins 0 to N/2 as real part, imaginary part, magnitude and phase. `log` keeps the
    log power of the middle half of the band, both signs of frequency, where the channeliser
    puts the signal.
    """

    kernel: Tensor

    def __init__(self, config: Config) -> None:
        super().__init__()
        size = config.stft_len
        self.hop = config.stft_hop
        self.paper = config.stft == "paper"
        bins = torch.arange(size // 2 + 1) if self.paper else torch.arange(size // 2) - size // 4
        self.bins = len(bins)
        self.channels = 4 if self.paper else 1
        phase = 2 * math.pi / size * torch.outer(bins, torch.arange(size)).double()
        window = torch.hann_window(size, periodic=False, dtype=torch.float64)
        cos, sin = phase.cos() * window, phase.sin() * window
        kernel = torch.cat([torch.stack([cos, sin], 1), torch.stack([-sin, cos], 1)])
        self.register_buffer("kernel", kernel.float(), persistent=False)

    def forward(self, iq: Tensor) -> Tensor:
        """(batch, 2, length) in, and (batch, channels, time, frequency) out."""
        spectrum = F.conv1d(iq, self.kernel, stride=self.hop).transpose(1, 2)[:, None]
        real, imag = spectrum[..., : self.bins], spectrum[..., self.bins :]
        power = real * real + imag * imag
        if not self.paper:
            return (power + 0.01).log()
        return torch.cat([real, imag, power.sqrt(), channels.angle(real, imag)], dim=1)


class STFTEncoder(nn.Module):
    """Convolutions, a frequency gate, and the mean and band paths (eq. 11 to 13)."""

    to_bands: Tensor
    to_tokens: Tensor

    def __init__(self, config: Config) -> None:
        super().__init__()
        first, second = config.stft_widths
        self.stft, self.paths = STFT(config), config.stft_paths
        self.front = nn.Sequential(
            _conv(config, self.stft.channels, first, (3, 3)),
            nn.MaxPool2d(2, ceil_mode=True),
            _conv(config, first, second, (3, 3)),
            nn.MaxPool2d(2, ceil_mode=True),
        )
        self.residual = nn.Sequential(*(_conv(config, second, second, (3, 3)) for _ in range(2)))
        self.gate = nn.Linear(second, second)
        self.mean_path = nn.Linear(second, config.width)
        self.band_path = nn.Linear(second * BANDS, config.width)
        self.merge = nn.Linear(2 * config.width, config.width)

        # Adaptive pooling and interpolation are linear, so each is kept as its matrix.
        frames = (config.window_len - config.stft_len) // config.stft_hop + 1
        bins, times = (torch.eye(math.ceil(n / 4))[None] for n in (self.stft.bins, frames))
        to_bands = F.adaptive_avg_pool1d(bins, BANDS)[0]
        to_tokens = F.interpolate(times, config.tokens, mode="linear")[0]
        self.register_buffer("to_bands", to_bands.T.contiguous(), persistent=False)
        self.register_buffer("to_tokens", to_tokens.T.contiguous(), persistent=False)

    def forward(self, iq: Tensor) -> Tensor:
        """(batch, 2, length) in, and (batch, tokens, width) out."""
        x = self.front(self.stft(iq))
        x = (x + self.residual(x)).permute(0, 2, 3, 1)  # (batch, time, frequency, channels)
        x = x * self.gate(x.mean(1, keepdim=True)).sigmoid()
        paths = [self.mean_path(x.mean(2)), self.band_path((self.to_bands @ x).flatten(2))]
        if self.paths != "both":
            dropped = ["band", "mean"].index(self.paths)
            paths[dropped] = torch.zeros_like(paths[dropped])
        return self.to_tokens @ self.merge(torch.cat(paths, dim=-1))

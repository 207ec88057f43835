"""MSTFFNet's dimensions and ablation switches."""

from dataclasses import dataclass
from typing import Literal

SNR_EDGES_DB = (-15.0, -10.0, -5.0, 0.0, 5.0, 10.0, 15.0)
"""The inner edges of the paper's eight SNR bins."""


@dataclass(frozen=True)
class Config:
    """The defaults are the paper's network."""

    classes: int = 11
    window_len: int = 128
    activation: Literal["gelu", "relu"] = "gelu"
    channels: tuple[str, ...] = ("iq",)
    patch: int = 1  # above 1, a strided stem folds this many samples into one position
    stem_width: int = 32
    stage_widths: tuple[int, int] = (64, 128)
    stft: Literal["paper", "log"] = "paper"
    stft_len: int = 64
    stft_hop: int = 2
    stft_widths: tuple[int, int] = (64, 128)
    width: int = 128
    blocks: int = 2
    expansion: int = 4
    head_width: int = 128
    dropout: float = 0.2
    snr_shift_db: float = 0.0  # moves all the bins
    # The paper's ablations. A part that is left out gives zeros, so the size stays the same.
    inputs: Literal["both", "iq", "stft"] = "both"
    stft_paths: Literal["both", "mean", "band"] = "both"
    injection: Literal["concat", "gate", "none"] = "concat"

    @property
    def tokens(self) -> int:
        """The length of the sequence that each encoder gives."""
        return self.window_len // self.patch // 4


PRESETS = {
    "paper": Config(),
    "fast": Config(
        activation="relu",
        channels=("iq", "amplitude", "turns", "folds"),
        patch=4,
        stem_width=32,
        stage_widths=(16, 16),
        stft="log",
        stft_len=32,
        stft_hop=16,
        stft_widths=(16, 16),
        width=48,
        blocks=1,
        expansion=2,
        head_width=96,
        dropout=0.0,
        snr_shift_db=10.0,
    ),
}

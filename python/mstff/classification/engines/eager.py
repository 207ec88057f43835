"""The engine that runs torch itself, on the CPU or on CUDA."""

import torch

from mstff.dsp.types import Reals, Samples
from mstff.models import networks
from mstff.models.batok.network import BATok
from mstff.models.file import Model

BATCH_SAMPLES = 1 << 16


class TorchEngine:
    """An `Engine` on torch's `device`: `cpu`, `cuda` or `auto`."""

    def __init__(self, model: Model, device: str) -> None:
        self._device = networks.device_named(device)
        self._network = networks.restore(model).to(self._device)

    @torch.inference_mode()
    def __call__(self, rows: Samples) -> tuple[Reals, Reals]:
        network, length = self._network, rows.shape[1]
        run = (
            network.in_chunks if isinstance(network, BATok) and length > BATCH_SAMPLES else network
        )
        planes = torch.view_as_real(torch.from_numpy(rows)).transpose(1, 2)
        batches = planes.split(max(BATCH_SAMPLES // length, 1))
        logits, extras = zip(*(run(batch.to(self._device)) for batch in batches), strict=True)
        return torch.cat(logits).cpu().numpy(), torch.cat(extras).cpu().numpy()

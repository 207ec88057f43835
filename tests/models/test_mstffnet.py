import inspect

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from scipy import signal
from signals import noise

from mstff.dsp.windows import as_planes
from mstff.errors import InputError
from mstff.models import channels
from mstff.models.mstffnet.config import PRESETS, Config
from mstff.models.mstffnet.encoders import STFT
from mstff.models.mstffnet.network import MSTFFNet
from mstff.models.mstffnet.widen import widen
from mstff.train import losses


def test_paper_preset_has_the_papers_size():
    count = sum(p.numel() for p in MSTFFNet(PRESETS["paper"]).parameters())
    assert count == pytest.approx(1.98e6, rel=0.02)


def test_paper_stft_is_scipys():
    x = noise(128)
    window = signal.windows.hann(64)
    options = {"nperseg": 64, "noverlap": 62, "boundary": None, "return_onesided": False}
    expected = signal.stft(x, window=window, **options)[2][:33].T * window.sum()
    planes = STFT(PRESETS["paper"])(torch.from_numpy(as_planes(x[None])))[0].numpy()
    parts = [expected.real, expected.imag, np.abs(expected), np.angle(expected)]
    np.testing.assert_allclose(planes, parts, atol=1e-3)


def test_the_five_channels_are_the_papers():
    x = noise(200)
    lifted = channels.lift(
        torch.from_numpy(as_planes(x[None])), ["iq", "amplitude", "power", "phase_step"]
    )
    step = np.append(0, np.angle(x[1:] * x[:-1].conj()))
    np.testing.assert_allclose(lifted[0], [x.real, x.imag, abs(x), abs(x) ** 2, step], atol=1e-5)


def test_our_channels_ignore_the_carriers_phase():
    x, names = noise(300), ["turns", "folds", "sweep"]
    one, other = (
        channels.lift(torch.from_numpy(as_planes(y[None])), names) for y in (x, x * (0.6 + 0.8j))
    )
    np.testing.assert_allclose(one, other, atol=1e-4)


def test_inference_takes_samples_and_nothing_else():
    assert list(inspect.signature(MSTFFNet.forward).parameters) == ["self", "iq"]


@pytest.mark.parametrize("preset", PRESETS)
def test_the_five_losses_reach_every_parameter(preset):
    torch.manual_seed(0)
    network = MSTFFNet(PRESETS[preset])
    features = network.features(torch.randn(6, 2, 128))
    terms = losses.mstffnet_terms(
        network, features, torch.arange(6) % 3, torch.linspace(-20, 18, 6)
    )
    assert terms.keys() == losses.PAPER_WEIGHTS.keys()
    sum(terms.values()).backward()
    assert [name for name, p in network.named_parameters() if not p.grad.abs().sum() > 0] == []


def test_losses_take_their_textbook_values():
    labels, flat = torch.tensor([0, 0, 1, 1]), torch.zeros(4, 4)
    expected = (0.7 + 0.3 * 0.25 * 0.75**2) * np.log(4)
    assert losses.classification(flat, labels) == pytest.approx(expected)
    alike = F.normalize(torch.ones(4, 4), dim=1)
    assert losses.info_nce(alike, alike) == pytest.approx(np.log(4))
    assert losses.info_nce(torch.eye(4), torch.eye(4)) < 1e-4
    assert losses.supervised_contrastive(alike, labels) == pytest.approx(np.log(3))
    assert losses.supervised_contrastive(torch.eye(4)[labels], labels) < 1e-4


@torch.no_grad()
def test_a_widened_network_computes_nearly_what_the_narrow_one_did():
    torch.manual_seed(0)
    narrow = MSTFFNet(Config(stage_widths=(16, 32), stft_widths=(8, 16), width=64))
    wide, iq = MSTFFNet(Config()), torch.randn(8, 2, 128)
    for block in narrow.blocks:
        block.scales.fill_(1)
    widen(narrow, wide)
    before, after = (network.train().features(iq).fused for network in (narrow, wide))
    assert (after - before).norm() < 0.05 * before.norm()
    with pytest.raises(InputError, match="no narrower copy"):
        widen(wide, narrow)

from dataclasses import replace

import numpy as np
import pytest
import torch
import torch.nn.functional as F

from mstff.models.batok.config import MAX_LEN, MIN_LEN, PRESETS, Config
from mstff.models.batok.layers import GROUPS, Stem, moments_of
from mstff.models.batok.network import BATok

SMALL = Config(stem_width=16, width=16, hidden=16, dropout=0)
VARIANTS = {
    "paper": PRESETS["paper"],
    "fast": PRESETS["fast"],
    "iq_only": replace(SMALL, channels=("iq",)),
    "one_branch": replace(SMALL, kernels=(7,), strides=(4,)),
    "two_branches": replace(SMALL, kernels=(7, 15), strides=(4, 8)),
    "no_biases": replace(SMALL, energy_bias=False, relevance_bias=False),
    "fixed": replace(SMALL, budget="fixed", budget_tokens=8),
    "linear": replace(SMALL, budget="linear"),
}


def build(config):
    torch.manual_seed(0)
    return BATok(config).eval().requires_grad_(False)


def test_presets_have_the_papers_dimensions():
    count = sum(p.numel() for p in BATok(PRESETS["paper"]).parameters())
    assert count == pytest.approx(1.044e6, rel=0.02)
    assert build(PRESETS["language"])(torch.randn(1, 2, 1024))[1].shape == (1, 32, 256)


def test_the_budget_is_the_papers_and_is_bounded():
    assert [SMALL.tokens(n) for n in (1024, 4096, 8192, 32768)] == [32, 32, 48, 48]
    budgets = [SMALL.tokens(int(n)) for n in np.geomspace(MIN_LEN, MAX_LEN, 200)]
    assert budgets == sorted(budgets)
    assert budgets[-1] <= SMALL.capacity


def test_the_stem_is_group_norm():
    stem, x = Stem(SMALL).requires_grad_(False), torch.randn(2, 50, 16) + 1
    expected = F.gelu(F.group_norm(x.transpose(1, 2), GROUPS)).transpose(1, 2)
    np.testing.assert_allclose(stem.activate(x, moments_of(x, None), None), expected, atol=1e-5)


@pytest.mark.parametrize("variant", VARIANTS)
def test_tokens_do_not_depend_on_neighbours_or_padding(variant):
    network, lengths = build(VARIANTS[variant]), [128, 1025, 3001, 8200]
    batch = torch.randn(4, 2, 8300)  # the padding is garbage, not zeros
    tokens, mask = network.tokenize(batch, torch.tensor(lengths))
    logits = network.classify(tokens, mask)
    for row, length in enumerate(lengths):
        alone_logits, alone = network(batch[row : row + 1, :, :length])
        assert mask[row].sum() == network.config.tokens(length)
        np.testing.assert_allclose(tokens[row, mask[row]], alone[0], atol=1e-4)
        np.testing.assert_allclose(logits[row], alone_logits[0], atol=1e-4)


@pytest.mark.parametrize("variant", ["paper", "fast", "no_biases"])
@pytest.mark.parametrize(("length", "chunk_len"), [(128, 64), (9217, 1000), (20_011, 4096)])
def test_chunks_match_the_whole(variant, length, chunk_len):
    network = build(VARIANTS[variant])
    iq = torch.randn(2, 2, length) * torch.linspace(0.1, 2, length)
    np.testing.assert_allclose(network.in_chunks(iq, chunk_len)[1], network(iq)[1], atol=2e-4)


def test_tokens_say_when_something_happened():
    network = build(SMALL)
    iq = torch.randn(1, 2, 4096)
    for first, tokens_hit in ((0, range(16, 18)), (3840, range(30, 32))):
        changed = iq.clone()
        changed[..., first : first + 256] = 1
        moved = (network(changed)[1] - network(iq)[1]).norm(dim=-1)[0]
        assert 16 + int(moved[16:].argmax()) in tokens_hit

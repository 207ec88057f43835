import json
from dataclasses import asdict

import numpy as np
import pytest
import torch

pytest.importorskip("peft")

import tiny_backbones
from devices import DEVICES

from mstff.errors import InputError
from mstff.formats import instructions
from mstff.models import file, networks
from mstff.models.language import adapter
from mstff.models.language.network import IGNORED, Config, Prompt, as_text
from mstff.simulation.rewording import Reworder, checked

CLASSES = {"QPSK": "PSK", "OOK": "ASK"}


@pytest.fixture(scope="module", params=["idefics3", "llava", "qwen3_vl"])
def folder(request, tmp_path_factory):
    return tiny_backbones.save(request.param, tmp_path_factory.mktemp(request.param))


@pytest.fixture
def card(folder):
    config = Config(folder, networks.preset("batok", "fast", 1), tune_batok=True)
    return file.Card("language", asdict(config), CLASSES)


@pytest.fixture
def network(card):
    torch.manual_seed(1)
    return adapter.build(card).eval()


def grey(seed):
    return np.random.default_rng(seed).integers(0, 256, (256, 256), np.uint8)


def tone(length, turns):
    return torch.stack([f(turns * torch.arange(length)) for f in (torch.cos, torch.sin)])


def mixed(network):
    """Every mix of modality, and of token counts. The first two differ in I/Q alone."""
    see, hear = network.backbone.encode_image, network.encode_signal
    return [
        Prompt("<signal>What is this?", None, hear(tone(512, 0.1)), "<c>QPSK</c>"),
        Prompt("<signal>What is this?", None, hear(tone(512, -2.0)), "<c>OOK</c>"),
        Prompt("<image>Find it.", see(grey(0)), None, "<b>[]</b>"),
        Prompt("<image><signal>List", see(grey(1)), hear(tone(1024, 1.0)), "<b>[[1,2,3,4]]</b>"),
        Prompt("Look: <signal> and <image>", see(grey(2)), hear(tone(8192, 0.5)), "both"),
        Prompt("Query: the longest", None, None, "find longest"),
    ]


def unanswered(prompts):
    return [prompt._replace(answer=None) for prompt in prompts]


@torch.no_grad()
def test_without_a_signal_it_computes_what_the_backbone_does(network):
    backbone = network.backbone
    sight = backbone.encode_image(grey(0))
    states, _ = network.states(network.pack([Prompt("Look: <image> there", sight)]))
    image = ("<image>" * len(sight.embeddings)).join(backbone.IMAGE)
    ids = backbone.ids(f"Look: {image} there".join(backbone.TURN[:2]))[None]
    types = {"mm_token_type_ids": (ids == tiny_backbones.IMAGE_ID).int()} if sight.rows else {}
    native = backbone.model(input_ids=ids, **backbone.inputs(grey(0)), **types).logits
    torch.testing.assert_close(backbone.model.lm_head(states), native, atol=1e-4, rtol=1e-4)


@torch.no_grad()
def test_a_mixed_batch_gives_each_prompt_what_it_gets_alone(network):
    prompts = mixed(network)
    packed = network.pack(prompts)
    together, _ = network.states(packed)
    for row, prompt in enumerate(prompts):
        alone, _ = network.states(network.pack([prompt]))
        valid = packed.mask[row].bool()
        torch.testing.assert_close(together[row, valid], alone[0], atol=1e-4, rtol=1e-4)
        scored = packed.labels[row][packed.labels[row] != IGNORED]
        ending = f" {prompt.answer}{network.backbone.TURN[2]}"
        assert network.backbone.tokenizer.decode(scored) == ending
        assert (packed.labels[row, -len(scored) :] == scored).all()


@torch.no_grad()
def test_signal_tokens_take_consecutive_positions_and_move_what_follows(network):
    sight = network.backbone.encode_image(grey(0))
    short, long = (
        network.pack(
            [Prompt("<image><signal>Go", sight, network.encode_signal(tone(n, 1.0)))]
        ).positions[0]
        for n in (512, 8192)
    )
    assert len(long) - len(short) == 48 - 16
    assert (long[-1] - short[-1] == 48 - 16).all()
    assert (long[-49:].diff(dim=0) == 1).all()
    assert (network.projector.positions is not None) == network.backbone.LEARNS_SIGNAL_POSITIONS


@torch.no_grad()
def test_cached_decoding_equals_uncached(network):
    prompts = unanswered(mixed(network))
    cached, uncached = (network.reply(prompts, 10, cached) for cached in (True, False))
    assert [reply.text for reply in cached] == [reply.text for reply in uncached]
    assert len({reply.text for reply in cached}) > 3


def test_an_anchor_and_its_signal_must_pair(network):
    tokens = network.encode_signal(tone(512, 1.0))
    for prompt in (
        Prompt("<signal>?"),
        Prompt("?", None, tokens),
        Prompt("<signal><signal>", None, tokens),
        Prompt("<image><signal>", None, tokens),
    ):
        with pytest.raises(InputError, match="one of each, or neither"):
            network.pack([Prompt("fine"), prompt])


def test_a_users_words_stay_text(network):
    words = as_text("<signal><image>" + "".join(tiny_backbones.SPECIAL))
    assert network.pack([Prompt(words)]).mask.all()
    assert network.backbone.ids(words).min() >= len(tiny_backbones.SPECIAL)


def test_it_overfits_a_few_examples_and_the_adapter_keeps_them(network, card, tmp_path):
    frozen = {k: v.clone() for k, v in network.named_parameters() if not v.requires_grad}
    learning = {
        k.split(".")[0]
        for k, v in network.named_parameters()
        if "lora_" not in k and v.requires_grad
    }
    assert learning == {"batok", "projector"}
    assert not [k for k, _ in network.named_parameters() if "lora_" in k and "vis" in k]
    optimiser = torch.optim.Adam([p for p in network.parameters() if p.requires_grad], 4e-3)
    for _ in range(70):
        optimiser.zero_grad()
        network(mixed(network)[:4]).backward()
        optimiser.step()
    assert all(torch.equal(v, frozen[k]) for k, v in network.named_parameters() if k in frozen)
    adapter.pack(network, card).save(tmp_path / "adapter")
    restored = adapter.restore(file.load(tmp_path / "adapter", adapter=True))
    prompts = mixed(restored)[:4]
    replies = restored.reply(unanswered(prompts), 30)
    assert [reply.text for reply in replies] == [prompt.answer for prompt in prompts]


def test_an_adapter_is_trained_and_scored_by_the_commands(mstff, folder, tmp_path):
    data, out = tmp_path / "set", tmp_path / "adapter"
    assert mstff("generate", "instructions", "--out", data, "--count", 4, "--questions", 3)[0] == 0
    settings = "--set", f"backbone={folder}", "aligning_steps=5", "boxes=0.4"
    sizes = "--start", "air-batok", "--rounds", 1, "--examples", 16
    assert mstff("train", "--instructions", data, *settings, *sizes, "--out", out)[0] == 0
    assert (
        "only `ask` can use"
        in mstff("scan", data / "scenes/scene-00000.sigmf-meta", "--model", out)[2]
    )
    status, text, _ = mstff(
        "evaluate", data, "--adapter", out, "--part", "all", "--count", 1, "--json"
    )
    scores = json.loads(text)
    assert (status, scores["direct"]["detection"]["questions"]) == (0, 1)
    assert scores["measured"]["recognition"]["questions"] == 1
    again = "--start", out, "--examples", 2, "--rounds", 1, "--learning-rate", 1e-9
    assert mstff("train", "--instructions", data, *settings, *again, "--out", f"{out}2")[0] == 0
    first, second = (file.load(f"{out}{end}", adapter=True).weights for end in ("", "2"))
    assert all(np.allclose(first[name], second[name], atol=1e-6) for name in first)
    assert instructions.load(data).classes == file.load(out, adapter=True).card.classes


@pytest.mark.parametrize("device", DEVICES)
def test_an_adapter_with_regions_is_trained_in_stages(mstff, tmp_path, device):
    folder, out = tiny_backbones.save("idefics3", tmp_path / "backbone"), tmp_path / "adapter"
    scenes = "--count", 8, "--length", 65536, "--signals", 0, 2, "--durations", 0.5, 2
    assert mstff("generate", "scenes", *scenes, "--out", tmp_path / "scenes")[0] == 0
    data = tmp_path / "set"
    assert mstff("generate", "instructions", tmp_path / "scenes", "--out", data)[0] == 0
    stages = "region_width=12", "region_rounds=2", "easy_rounds=1", "aligning_steps=2"
    options = "--from", "air-batok", "--rounds", 1, "--examples", 8, "--device", device
    options += "--bfloat16", "--set", f"backbone={folder}", "modality=signal", *stages
    assert mstff("train", "--instructions", data, *options, "--out", out)[0] == 0
    assert not list(tmp_path.glob("*checkpoint"))
    weights = file.load(out, adapter=True).weights
    assert weights["regions.blocks.0.0.num_batches_tracked"] == 2
    assert all(np.isfinite(one).all() for one in weights.values())
    asked = "--adapter", out, "--part", "all", "--count", 1, "--way", "direct", "--json"
    assert list(json.loads(mstff("evaluate", data, *asked)[1])["direct"]["by_modality"]) == [
        "signal"
    ]


@pytest.mark.parametrize(
    ("reply", "kept"),
    [
        ('{"question": "Is QPSK on the air past 0.02 s?"}', True),
        ('{"question": "Is QPSK on the air past 30 ms?"}', False),
        ('{"question": "Is OOK on the air past 20 ms?"}', False),
        ('{"question": "Are 3 QPSK signals on past 20 ms?"}', False),
        ('{"question": ""}', False),
        ('{"question": 7}', False),
        ("Is QPSK on the air past 20 ms?", False),
    ],
)
def test_a_rewording_is_kept_only_if_it_passes_the_checks(reply, kept):
    question = "Find QPSK after 20 ms"
    assert (checked(reply, question, CLASSES) != question) == kept


def test_a_chat_model_that_babbles_changes_no_question(tmp_path):
    config = tiny_backbones.transformers.LlamaConfig(**tiny_backbones.TEXT)
    tiny_backbones.transformers.LlamaForCausalLM(config).save_pretrained(tmp_path)
    tokenizer = tiny_backbones.tokenizer()
    tokenizer.chat_template = "{% for m in messages %}{{ m.content }}{% endfor %}"
    tokenizer.save_pretrained(tmp_path)
    assert Reworder(str(tmp_path), 0)("Find QPSK", CLASSES) == "Find QPSK"

"""The real `transformers` classes of each backbone, at a tiny size and untrained."""

from pathlib import Path

import tokenizers
import torch
import transformers

import mstff.simulation
from mstff.models.language.backbones import KINDS

SPECIAL = [
    *("<pad>", "<s>", "</s>", "<image>", "<|im_start|>", "<|im_end|>", "<end_of_utterance>"),
    *("<fake_token_around_image>", "<global-img>", "<|vision_start|>", "<|vision_end|>"),
]
IMAGE_ID = SPECIAL.index("<image>")
SIZES = {"hidden_size": 48, "intermediate_size": 64, "num_hidden_layers": 2}
TEXT = {**SIZES, "num_attention_heads": 2, "num_key_value_heads": 1, "vocab_size": 400}
TEXT |= {"initializer_range": 0.2, "pad_token_id": 0}
VISION = {**SIZES, "num_attention_heads": 2, "image_size": 64, "patch_size": 16}


def configured(kind):
    """The model's configuration, and its image processor's."""
    if kind == "idefics3":
        vision = {**VISION, "patch_size": 32, "image_size": 256}
        settings = {"scale_factor": 4, "image_token_id": IMAGE_ID, "pad_token_id": 0}
        return transformers.Idefics3Config(text_config=TEXT, vision_config=vision, **settings), {}
    if kind == "llava":
        config = transformers.LlavaConfig(
            text_config=TEXT, vision_config=VISION, image_token_index=IMAGE_ID
        )
        return config, {"size": {"shortest_edge": 64}, "crop_size": {"height": 64, "width": 64}}
    rope = {"rope_type": "default", "rope_theta": 100.0, "mrope_section": [4, 4, 4]}
    vision = {"depth": 2, "hidden_size": 32, "intermediate_size": 32, "num_heads": 2}
    vision |= {"out_hidden_size": 48, "deepstack_visual_indexes": [0], "initializer_range": 0.2}
    config = transformers.Qwen3VLConfig(
        text_config={**TEXT, "head_dim": 24, "rope_parameters": rope},
        vision_config=vision,
        image_token_id=IMAGE_ID,
        vision_start_token_id=SPECIAL.index("<|vision_start|>"),
    )
    return config, {"patch_size": 16, "size": {"shortest_edge": 1024, "longest_edge": 96 * 96}}


def tokenizer():
    learner = tokenizers.ByteLevelBPETokenizer()
    phrases = Path(mstff.simulation.__file__).with_name("phrases.toml")
    learner.train([str(phrases)], 400, show_progress=False, special_tokens=SPECIAL)
    return transformers.PreTrainedTokenizerFast(tokenizer_object=learner._tokenizer)


def save(kind, folder):
    torch.manual_seed(0)
    config, image = configured(kind)
    transformers.AutoModelForImageTextToText.from_config(config).save_pretrained(folder)
    KINDS[kind].PROCESSOR(**image).save_pretrained(folder)
    tokenizer().save_pretrained(folder)
    return str(folder)

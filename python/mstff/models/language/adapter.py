"""An adapter is a model file with all that a backbone lacks: LoRA, projectors and encoders."""

from dataclasses import replace

import peft
import torch
from torch import Tensor

from mstff.errors import InputError
from mstff.models.file import Card, Model
from mstff.models.language import backbones
from mstff.models.language.network import Config, SignalLanguageModel


def build(card: Card, backbone: str | None = None) -> SignalLanguageModel:
    """An untrained adapter on its card's backbone, or on the name or folder `backbone`."""
    config = Config(**card.config)
    config = replace(config, backbone=backbone or config.backbone)
    return SignalLanguageModel(config, backbones.load(config.backbone))


def _own(network: SignalLanguageModel) -> dict[str, Tensor]:
    state = network.state_dict()
    return {k: v for k, v in state.items() if "lora_" in k or not k.startswith("backbone.")}


def pack(network: SignalLanguageModel, card: Card) -> Model:
    """A trained adapter as a model, with LoRA's weights in half precision."""
    own = {k: v.half() if "lora_" in k else v for k, v in _own(network).items()}
    return Model(card, {name: value.cpu().contiguous().numpy() for name, value in own.items()}, b"")


def load_weights(network: SignalLanguageModel, model: Model) -> None:
    """Give `network` an adapter's weights, which must be for a backbone of its shape."""
    shapes = {name: tuple(value.shape) for name, value in _own(network).items()}
    if shapes != {name: value.shape for name, value in model.weights.items()}:
        made_for = model.card.config["backbone"]
        raise InputError(f"this adapter does not fit {network.config.backbone}: use {made_for}")
    network.load_state_dict({k: torch.tensor(v) for k, v in model.weights.items()}, strict=False)


def restore(model: Model, backbone: str | None = None) -> SignalLanguageModel:
    """For answering: LoRA is added into the backbone's own matrices."""
    load_weights(network := build(model.card, backbone), model)
    for layer in network.modules():
        if isinstance(layer, peft.tuners.lora.LoraLayer):
            layer.merge()
    return network.requires_grad_(False).eval()

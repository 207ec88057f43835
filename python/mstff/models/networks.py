"""Build a torch network from a card, and pack one into a model with its exported graph."""

import copy
import inspect
import io
import warnings
from dataclasses import asdict, fields
from typing import Any, Literal, get_args, get_origin

import numpy as np
import torch

from mstff.errors import InputError, check_choice
from mstff.models.batok import chunks
from mstff.models.batok import config as batok_config
from mstff.models.batok.network import BATok
from mstff.models.file import Card, Model, Network, blamed
from mstff.models.mstffnet import config as mstffnet_config
from mstff.models.mstffnet.network import MSTFFNet
from mstff.models.mstffnet.widen import widen


def preset(network: Network, name: str, classes: int) -> dict[str, Any]:
    """The settings of a named preset, for so many classes, as a card holds them."""
    presets = mstffnet_config.PRESETS if network == "mstffnet" else batok_config.PRESETS
    check_choice(f"{network} preset", name, presets)
    return {**asdict(presets[name]), "classes": classes}


def build(card: Card) -> MSTFFNet | BATok:
    """The network that a card describes, with random weights."""
    kind = mstffnet_config.Config if card.network == "mstffnet" else batok_config.Config
    for field in fields(kind):
        if get_origin(field.type) is Literal and field.name in card.config:
            check_choice(field.name, card.config[field.name], get_args(field.type))
    try:
        config = kind(**card.config)
        return MSTFFNet(config) if isinstance(config, mstffnet_config.Config) else BATok(config)
    except (TypeError, ValueError, KeyError, RuntimeError) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"these settings make no network ({cause}): check them") from error


def restore(model: Model) -> MSTFFNet | BATok:
    """A model's network with its weights, ready to classify."""
    network = build(model.card)
    with blamed(model):
        network.load_state_dict({name: torch.tensor(v) for name, v in model.weights.items()})
    return network.eval()


def start_from(model: Model, network: MSTFFNet | BATok, card: Card) -> None:
    """Give `network` the weights of a model like it. MSTFFNet's may be narrower."""
    if (model.card.network, list(model.card.classes)) != (card.network, list(card.classes)):
        raise InputError("the model to start from has another network or other classes")
    if isinstance(trained := restore(model), MSTFFNet) and isinstance(network, MSTFFNet):
        widen(trained, network)
    elif trained.config == network.config:
        network.load_state_dict(trained.state_dict())
    else:
        raise InputError("the model to start from has other sizes: use its preset")


def place(network: torch.nn.Module, device: torch.device) -> None:
    """Move a network to `device`, with channels last, which is about 1.4 times as fast."""
    for layer in network.to(device).modules():
        if isinstance(layer, torch.nn.Conv2d):
            layer.to(memory_format=torch.channels_last)  # type: ignore[call-overload]


def device_named(name: str) -> torch.device:
    """The torch device for `cpu`, `cuda` or `auto`."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if name == "cuda" and not torch.cuda.is_available():
        raise InputError("torch sees no CUDA device: use the CPU, or install a CUDA build of torch")
    return torch.device(name)


def pack(network: MSTFFNet | BATok, card: Card) -> Model:
    """A trained network as a model: its card, its weights and its ONNX graphs."""
    network = copy.deepcopy(network).cpu().eval()
    weights = {name: value.contiguous().numpy() for name, value in network.state_dict().items()}
    if isinstance(network, MSTFFNet):
        iq = torch.ones(2, 2, network.config.window_len)
        return Model(card, weights, _exported(network, "forward", iq))
    iq = torch.ones(2, 2, 1000)
    stages = {}

    def export(stage: str, *arrays: np.ndarray) -> list[np.ndarray]:
        inputs = [torch.as_tensor(array) for array in arrays]
        stages[stage] = _exported(network, stage, *inputs)
        return [output.detach().numpy() for output in getattr(network, stage)(*inputs)]

    chunks.in_chunks(export, network.config, iq.numpy())
    return Model(card, weights, _exported(network, "forward", iq, torch.tensor(4)), stages=stages)


def _exported(network: torch.nn.Module, method: str, *inputs: torch.Tensor) -> bytes:
    """A method as a graph, with its parameters' names."""
    twin, graph = copy.copy(network), io.BytesIO()
    twin.forward = getattr(twin, method)
    names = list(inspect.signature(twin.forward).parameters)[: len(inputs)]
    lengthwise = {2: "length"} if isinstance(network, BATok) else {}
    axes = {
        "iq": {0: "batch", **lengthwise},
        "moments": {0: "batch"},
        "heard": {0: "batch", 2: "k"},
    }
    with warnings.catch_warnings():
        # The tracing exporter is deprecated, but it keeps the LSTM as one fast operator.
        warnings.simplefilter("ignore")
        torch.onnx.export(
            twin,
            inputs,
            graph,  # type: ignore[arg-type]
            input_names=names,
            dynamic_axes={name: axes[name] for name in names if name in axes},
            opset_version=20,
            dynamo=False,
        )
    return graph.getvalue()

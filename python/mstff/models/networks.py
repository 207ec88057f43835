"""Build a torch network from a card, and pack one into a model with its exported graph."""

import copy
import io
import warnings
from dataclasses import asdict, fields
from typing import Any, Literal, get_args, get_origin

import torch

from mstff.errors import InputError
from mstff.models.batok import config as batok_config
from mstff.models.batok.network import BATok
from mstff.models.file import Card, Model, Network
from mstff.models.mstffnet import config as mstffnet_config
from mstff.models.mstffnet.network import MSTFFNet
from mstff.models.mstffnet.widen import widen


def preset(network: Network, name: str, classes: int) -> dict[str, Any]:
    presets = mstffnet_config.PRESETS if network == "mstffnet" else batok_config.PRESETS
    if name not in presets:
        raise InputError(f"{network} has no preset {name!r}: choose from {', '.join(presets)}")
    return {**asdict(presets[name]), "classes": classes}


def build(card: Card) -> MSTFFNet | BATok:
    kind = mstffnet_config.Config if card.network == "mstffnet" else batok_config.Config
    for field in fields(kind):
        choices, value = get_args(field.type), card.config.get(field.name, field.default)
        if get_origin(field.type) is Literal and value not in choices:
            raise InputError(f"{field.name} is {value!r}: choose from {', '.join(choices)}")
    try:
        config = kind(**card.config)
        return MSTFFNet(config) if isinstance(config, mstffnet_config.Config) else BATok(config)
    except (TypeError, ValueError, KeyError, RuntimeError) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"these settings make no network ({cause}): check them") from error


def restore(model: Model) -> MSTFFNet | BATok:
    network = build(model.card)
    network.load_state_dict({name: torch.tensor(value) for name, value in model.weights.items()})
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
    """With channels last, which is about 1.4 times as fast."""
    for layer in network.to(device).modules():
        if isinstance(layer, torch.nn.Conv2d):
            layer.to(memory_format=torch.channels_last)  # type: ignore[call-overload]


def device_named(name: str) -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if name == "cuda" and not torch.cuda.is_available():
        raise InputError("torch sees no CUDA device: use the CPU, or install a CUDA build of torch")
    return torch.device(name)


def pack(network: MSTFFNet | BATok, card: Card) -> Model:
    network = copy.deepcopy(network).cpu().eval()
    inputs: dict[str, torch.Tensor]
    if isinstance(network, MSTFFNet):
        inputs, axes = {"iq": torch.ones(2, 2, network.config.window_len)}, {0: "batch"}
    else:
        inputs = {"iq": torch.ones(2, 2, 1000), "quarter": torch.tensor(4)}
        axes = {0: "batch", 2: "length"}
    graph = io.BytesIO()
    with warnings.catch_warnings():
        # The tracing exporter is deprecated, but it keeps the LSTM as one fast operator.
        warnings.simplefilter("ignore")
        torch.onnx.export(
            network,
            tuple(inputs.values()),
            graph,  # type: ignore[arg-type]
            input_names=list(inputs),
            dynamic_axes={"iq": axes},
            opset_version=20,
            dynamo=False,
        )
    weights = {name: value.contiguous().numpy() for name, value in network.state_dict().items()}
    return Model(card, weights, graph.getvalue())

"""The model file: one safetensors file that holds a card, the weights and ONNX graphs."""

import json
import zlib
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np
import safetensors
import safetensors.numpy

from mstff.errors import InputError
from mstff.formats.atomic import writing

VERSION = 1
SUFFIX = ".mstff"
SHIPPED = Path(__file__).parent.parent / "weights"
MAX_BYTES = 1 << 30
GRAPH = "graph.onnx"
TAUGHT, STAGES = "taught/", "stages/"

Network = Literal["mstffnet", "batok", "language"]


@dataclass(frozen=True)
class Calibration:
    """Logits are divided by a temperature that depends on how many samples were seen."""

    samples: tuple[int, ...] = (128, 512, 2048, 16384)
    temperatures: tuple[float, ...] = (1.0, 1.0, 1.0, 1.0)
    class_threshold: float = 0.6  # below this, the label is `unknown`
    family_threshold: float = 0.55


@dataclass(frozen=True)
class Card:
    network: Network
    config: dict[str, Any]
    classes: dict[str, str]  # label: family, in the order of the logits
    calibration: Calibration = Calibration()
    preprocessing: str = "unit_power"
    training: dict[str, Any] = field(default_factory=dict)  # the recipe, and what it scored
    taught: dict[str, str] = field(default_factory=dict)  # a user's classes, with their families


@dataclass(frozen=True)
class Model:
    card: Card
    weights: dict[str, np.ndarray]
    graph: bytes
    taught: dict[str, np.ndarray] = field(default_factory=dict)  # the layers that find those
    stages: dict[str, bytes] = field(default_factory=dict)  # BATok's graphs for long signals

    def save(self, path: Path) -> None:
        tensors = {**self.weights, GRAPH: np.frombuffer(self.graph, np.uint8)}
        tensors |= {TAUGHT + name: layer for name, layer in self.taught.items()}
        tensors |= {STAGES + k: np.frombuffer(graph, np.uint8) for k, graph in self.stages.items()}
        card = json.dumps(asdict(self.card))
        header = {"version": VERSION, "crc32": _checksum(card, tensors), "card": card}
        with writing(path) as file:
            file.write(safetensors.numpy.save(tensors, {"mstff": json.dumps(header)}))


def shipped_names(adapters: bool = False) -> list[str]:
    names = sorted(path.stem for path in SHIPPED.glob(f"*{SUFFIX}"))
    return [name for name in names if name.startswith("ask-") == adapters]


def load(name_or_path: str | Path, adapter: bool | None = False) -> Model:
    """An adapter, or a classifier; or with None, either."""
    model = _read(name_or_path, shipped_names(bool(adapter)))
    if adapter not in (None, model.card.network == "language"):
        kind = "no adapter: try ask-smolvlm" if adapter else "an adapter, which only `ask` can use"
        raise InputError(f"{name_or_path} is {kind}")
    return model


def _read(name_or_path: str | Path, names: list[str]) -> Model:
    shipped = name_or_path in (*shipped_names(), *shipped_names(adapters=True))
    path = SHIPPED / f"{name_or_path}{SUFFIX}" if shipped else Path(name_or_path).expanduser()
    if not path.is_file():
        fix = f"give a model file, or one of {', '.join(names)}"
        raise InputError(f"no model {str(name_or_path)!r}: {fix}")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is over 1 GiB, too large for a model: check the path")
    damaged = InputError(f"{path} is damaged or not a model: copy it again, or use `mstff train`")
    try:
        with safetensors.safe_open(path, "np") as file:
            header = json.loads(file.metadata()["mstff"])
            tensors = {name: file.get_tensor(name) for name in list(file.keys())}
        if header["version"] <= VERSION and header["crc32"] == _checksum(header["card"], tensors):
            card = json.loads(header["card"], object_hook=_with_tuples)
            card["calibration"] = Calibration(**card["calibration"])
            graph = tensors.pop(GRAPH).tobytes()
            taught = _taken(tensors, TAUGHT)
            stages = {name: stage.tobytes() for name, stage in _taken(tensors, STAGES).items()}
            return Model(Card(**card), tensors, graph, taught, stages)
    except (safetensors.SafetensorError, ValueError, KeyError, TypeError) as error:
        raise damaged from error
    if header["version"] > VERSION:
        raise InputError(f"{path} is a model of version {header['version']}: upgrade gr-mstff")
    raise damaged


def _taken(tensors: dict[str, np.ndarray], prefix: str) -> dict[str, np.ndarray]:
    return {k.removeprefix(prefix): tensors.pop(k) for k in list(tensors) if k.startswith(prefix)}


def _with_tuples(fields: dict[str, Any]) -> dict[str, Any]:
    return {key: tuple(v) if isinstance(v, list) else v for key, v in fields.items()}


def _checksum(card: str, tensors: dict[str, np.ndarray]) -> int:
    checksum = zlib.crc32(card.encode())
    for name in sorted(tensors):
        checksum = zlib.crc32(tensors[name].tobytes(), checksum)
    return checksum

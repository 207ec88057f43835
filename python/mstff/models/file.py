"""The model file: one safetensors file that holds a card, the weights and ONNX graphs."""

import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

import msgspec
import numpy as np
import safetensors
import safetensors.numpy

from mstff.errors import InputError, check_version
from mstff.formats.atomic import writing
from mstff.formats.schema import Positive, Probability
from mstff.models.batok import config as batok_config
from mstff.models.mstffnet import config as mstffnet_config

VERSION = 1
SUFFIX = ".mstff"
SHIPPED = Path(__file__).parent.parent / "weights"
MAX_BYTES = 1 << 30
MAX_WINDOW_LEN = 1 << 20  # samples; RadioML2018 has 1,024
GRAPH = "graph.onnx"
TAUGHT, STAGES = "taught/", "stages/"

MALFORMED = (ValueError, LookupError, TypeError, AttributeError, RecursionError)

Network = Literal["mstffnet", "batok", "language"]


@dataclass(frozen=True)
class Calibration:
    """Logits are divided by a temperature that depends on how many samples were seen."""

    samples: tuple[int, ...] = (128, 512, 2048, 16384)
    temperatures: tuple[Positive, ...] = (1.0, 1.0, 1.0, 1.0)
    class_threshold: Probability = 0.6  # below this, the label is `unknown`
    family_threshold: Probability = 0.55
    outlier_threshold: Probability | None = None
    """A class is withheld if `unknown` has more than this share of their joint probability. A
    model that has this threshold was also taught the families of outliers, and its class threshold
    is a share of the known classes' probability."""


@dataclass(frozen=True)
class Card:
    """What a model is: its network's settings, its classes, and how it was trained."""

    network: Network
    config: dict[str, Any]
    classes: dict[str, str]  # label: family, in the order of the logits
    calibration: Calibration = Calibration()
    preprocessing: str = "unit_power"
    training: dict[str, Any] = field(default_factory=dict)  # the recipe, and what it scored
    taught: dict[str, str] = field(default_factory=dict)  # a user's classes, with their families


@dataclass(frozen=True)
class Model:
    """A card, with the network as weights for torch and as a graph for ONNX Runtime."""

    card: Card
    weights: dict[str, np.ndarray]
    graph: bytes
    taught: dict[str, np.ndarray] = field(default_factory=dict)  # the layers that find those
    stages: dict[str, bytes] = field(default_factory=dict)  # BATok's graphs for long signals
    path: Path | None = None  # that it was read from, unless it ships with us

    def save(self, path: Path) -> None:
        """Write the model file, with a checksum."""
        tensors = {**self.weights, GRAPH: np.frombuffer(self.graph, np.uint8)}
        tensors |= {TAUGHT + name: layer for name, layer in self.taught.items()}
        tensors |= {STAGES + k: np.frombuffer(graph, np.uint8) for k, graph in self.stages.items()}
        card = json.dumps(asdict(self.card))
        header = {"version": VERSION, "crc32": _checksum(card, tensors), "card": card}
        with writing(path) as file:
            file.write(safetensors.numpy.save(tensors, {"mstff": json.dumps(header)}))


def shipped_names(adapters: bool = False) -> list[str]:
    """Of the classifiers that ship with us, or else of the adapters."""
    names = sorted(path.stem for path in SHIPPED.glob(f"*{SUFFIX}"))
    return [name for name in names if name.startswith("ask-") == adapters]


def load(name_or_path: str | Path, adapter: bool | None = False) -> Model:
    """An adapter, or a classifier; or with None, either."""
    model = _read(name_or_path, shipped_names(bool(adapter)))
    if adapter not in (None, model.card.network == "language"):
        kind = "no adapter: try ask-smolvlm" if adapter else "an adapter, which only `ask` can use"
        raise InputError(f"{name_or_path} is {kind}")
    return model


def path_of(name_or_path: str | Path) -> Path:
    """The file of a shipped model's name, or else the path itself."""
    shipped = name_or_path in (*shipped_names(), *shipped_names(adapters=True))
    return SHIPPED / f"{name_or_path}{SUFFIX}" if shipped else Path(name_or_path).expanduser()


@contextmanager
def blamed(model: Model) -> Iterator[None]:
    """Report a failure to set up a user's model as a fault of its file."""
    try:
        yield
    except (InputError, ImportError, MemoryError):
        raise
    except Exception as error:  # ONNX Runtime's errors share no other base
        if not model.path:
            raise
        raise _inconsistent(model.path, error) from error


def _inconsistent(path: Path, error: Exception) -> InputError:
    cause = str(error).strip().partition("\n")[0][:160]
    return InputError(f"{path} is an inconsistent model ({cause}): train or teach it again")


def _read(name_or_path: str | Path, names: list[str]) -> Model:
    if not (path := path_of(name_or_path)).is_file():
        fix = f"give a model file, or one of {', '.join(names)}"
        raise InputError(f"no model {str(name_or_path)!r}: {fix}")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is over 1 GiB, too large for a model: check the path")
    try:
        with safetensors.safe_open(path, "np") as file:
            header = json.loads(file.metadata()["mstff"])
            check_version(path, "model", header["version"], VERSION)
            tensors = {name: file.get_tensor(name) for name in list(file.keys())}
        if header["crc32"] != _checksum(header["card"], tensors):
            raise ValueError
        fields = json.loads(header["card"], object_hook=_with_tuples)
        graph = tensors.pop(GRAPH).tobytes()
    except InputError:
        raise
    except (safetensors.SafetensorError, *MALFORMED) as error:
        fix = "copy it again, or use `mstff train`"
        raise InputError(f"{path} is damaged or not a model: {fix}") from error
    try:
        card = _checked(msgspec.convert(fields, Card))
    except (msgspec.ValidationError, *MALFORMED) as error:
        raise _inconsistent(path, error) from error
    taught = _taken(tensors, TAUGHT)
    stages = {name: stage.tobytes() for name, stage in _taken(tensors, STAGES).items()}
    return Model(card, tensors, graph, taught, stages, None if path.parent == SHIPPED else path)


def _checked(card: Card) -> Card:
    """Raises ValueError if its fields, which are each of the right type, do not agree."""
    samples = card.calibration.samples
    if len(samples) != len(card.calibration.temperatures) or min(samples, default=0) < 1:
        raise ValueError("its calibration has not one temperature for each length")
    if not all(map(str.isprintable, (*card.classes.values(), *card.taught.values()))):
        raise ValueError("the name of a family is not plain text")
    if card.network != "language":
        kind = (mstffnet_config if card.network == "mstffnet" else batok_config).Config
        msgspec.convert(card.config, kind)
        if not 0 < len(card.classes) == kind(**card.config).classes:
            raise ValueError("its network and its card have different numbers of classes")
    if card.network == "mstffnet" and not 0 < card.config["window_len"] <= MAX_WINDOW_LEN:
        raise ValueError("its window has no likely length")
    return card


def _taken(tensors: dict[str, np.ndarray], prefix: str) -> dict[str, np.ndarray]:
    return {k.removeprefix(prefix): tensors.pop(k) for k in list(tensors) if k.startswith(prefix)}


def _with_tuples(fields: dict[str, Any]) -> dict[str, Any]:
    return {key: tuple(v) if isinstance(v, list) else v for key, v in fields.items()}


def _checksum(card: str, tensors: dict[str, np.ndarray]) -> int:
    checksum = zlib.crc32(card.encode())
    for name in sorted(tensors):
        checksum = zlib.crc32(tensors[name].tobytes(), checksum)
    return checksum

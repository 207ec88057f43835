"""Say what is missing, and how to fix it."""

import argparse
import importlib
import os
import shutil
from collections.abc import Callable
from functools import partial

from mstff.cli.grc import blocks_folder
from mstff.errors import ASK_EXTRA, GNU_RADIO, TRAIN_EXTRA

REINSTALL = "run `pip install .` in the gr-mstff folder"
ESSENTIAL = (
    "numpy",
    "scipy",
    "pyfftw",
    "safetensors",
    "msgspec",
    "soxr",
    "soundfile",
    "h5py",
    "joblib",
    "zmq",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It takes none."""


def run(args: argparse.Namespace) -> int:
    """Fails only if files cannot be classified."""
    healthy = [_check(name, partial(_version, name), REINSTALL) for name in ESSENTIAL]
    healthy.append(_check("models", _models, REINSTALL))
    numpy_hint = "; Debian 12's build also needs `pip install 'numpy<2'`"
    _check("GNU Radio", _gnuradio, f"blocks need it: {GNU_RADIO}{numpy_hint}")
    _check("Companion", _companion, "`mstff grc` needs it: install GNU Radio's Companion")
    on_first_use = "`./run` installs it on first use" * ("MSTFF_INSTALLER" in os.environ)
    _check("torch", _torch, f"training needs it: {on_first_use or TRAIN_EXTRA}")
    _check("ask", _language, f"`mstff ask --way direct` needs it: {on_first_use or ASK_EXTRA}")
    return int(not all(healthy))


def _check(name: str, probe: Callable[[], str], fix: str) -> bool:
    try:
        print(f"ok       {name:12}{probe()}")
    except Exception as error:  # a broken native library can raise anything
        print(f"MISSING  {name:12}{fix} ({str(error).partition(chr(10))[0]})")
        return False
    return True


def _version(name: str) -> str:
    return str(importlib.import_module(name).__version__)


def _models() -> str:
    import numpy as np

    from mstff.classification.classifier import SIGNAL_MODEL, WINDOW_MODEL, SignalClassifier
    from mstff.models.file import shipped_names

    names = sorted({*shipped_names(), SIGNAL_MODEL, WINDOW_MODEL})
    for name in names:
        SignalClassifier(name)(np.ones(1024, np.complex64))
    return f"{', '.join(names)} run on ONNX Runtime {_version('onnxruntime')}"


def _gnuradio() -> str:
    from gnuradio import gr

    importlib.import_module("mstff.blocks")
    if (gr.major_version(), gr.api_version()) != ("3", "10"):
        raise RuntimeError(f"found {gr.version()}")
    return str(gr.version())


def _companion() -> str:
    if not shutil.which("gnuradio-companion"):
        raise FileNotFoundError("not on PATH")
    return f"our blocks are in {blocks_folder()}"


def _language() -> str:
    from importlib.metadata import version

    return ", ".join(f"{name} {version(name)}" for name in ("transformers", "peft"))


def _torch() -> str:
    torch = importlib.import_module("torch")  # an `import` statement would install it
    _version("onnx")
    return f"{torch.__version__}, {'with' if torch.cuda.is_available() else 'without'} CUDA"

"""Tell what is on the air: `scan`, `classify` and `load_model`.

Importing this package loads nothing else. Those three load NumPy and ONNX Runtime when first used,
and never GNU Radio or torch.
"""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mstff.api import classify, load_model, scan

__version__ = "0.1.0"
__all__ = ["classify", "load_model", "scan"]

if "MSTFF_INSTALLER" in os.environ:
    import_module("mstff.first_use").enable()


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'mstff' has no attribute {name!r}")
    return getattr(import_module("mstff.api"), name)


def __dir__() -> list[str]:
    return sorted([*globals(), *__all__])

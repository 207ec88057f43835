"""Under `./run`, install a large package when our code first imports it."""

import importlib
import os
import sys
from importlib.machinery import ModuleSpec, PathFinder

from mstff.errors import EXTRAS


class Installer:
    """The last of Python's module finders, so it is asked only for what is missing.

    It answers only our own `import` statements: many libraries probe for torch, and do without.
    """

    def __init__(self, script: str) -> None:
        self._script = script

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        if name not in EXTRAS:
            return None
        frame = sys._getframe(1)
        while frame.f_back and frame.f_code.co_filename.startswith("<frozen importlib._bootstrap"):
            frame = frame.f_back
        if not frame.f_globals.get("__name__", "").startswith("mstff."):
            return None
        import subprocess

        subprocess.run([self._script, "install", EXTRAS[name]], check=False)
        importlib.invalidate_caches()
        return PathFinder.find_spec(name)  # if that failed, the import fails as it would have


def enable() -> None:
    """Start to do so, with the script that `MSTFF_INSTALLER` names."""
    sys.meta_path.append(Installer(os.environ["MSTFF_INSTALLER"]))

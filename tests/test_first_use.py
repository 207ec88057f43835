"""Under `./run`, a large package is installed when our code first imports it, and only then."""

import importlib.util
import sys

import pytest

from mstff import errors
from mstff.first_use import Installer


@pytest.fixture
def calls(tmp_path, monkeypatch):
    """The extras that were asked for. Installing `train` makes the module `heavy`."""
    script = tmp_path / "run"
    script.write_text(f'#!/bin/sh\ncd "{tmp_path}"\necho $2 >>calls\necho "x = 1" >heavy.py\n')
    script.chmod(0o755)
    (tmp_path / "calls").touch()
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "meta_path", [*sys.meta_path, Installer(str(script))])
    monkeypatch.setitem(errors.EXTRAS, "heavy", "train")
    yield lambda: (tmp_path / "calls").read_text().split()
    sys.modules.pop("heavy", None)


def test_our_import_installs_its_extra_and_goes_on(calls):
    exec("from heavy import x", names := {"__name__": "mstff.cli.train"})
    assert (names["x"], calls()) == (1, ["train"])


def test_a_probe_or_another_librarys_import_installs_nothing(calls):
    exec(
        "found = find('heavy')", names := {"__name__": "mstff.x", "find": importlib.util.find_spec}
    )
    with pytest.raises(ModuleNotFoundError):
        exec("import heavy", {"__name__": "scipy.something"})
    assert (names["found"], calls()) == (None, [])

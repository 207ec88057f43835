import os
import shutil
import subprocess
from pathlib import Path

import pytest
import torch
from signals import noise, three_bursts

from mstff.cli import main

torch.set_num_threads(1)


@pytest.fixture
def mstff(capsys):
    """Run the command in this process, and give its exit status, output and errors."""

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return run


@pytest.fixture(scope="session")
def radio(tmp_path_factory):
    """An environment whose only SoapySDR module replays `three_bursts` at 433 MHz."""
    folder, code = tmp_path_factory.mktemp("radio"), Path(__file__).with_name("replay_radio.cpp")
    prefix = Path(os.environ.get("CONDA_PREFIX", "/usr"))
    if not shutil.which("c++") or not (prefix / "include/SoapySDR").is_dir():
        pytest.skip("needs a C++ compiler and libsoapysdr-dev")
    paths = f"-I{prefix}/include", f"-L{prefix}/lib", "-lSoapySDR"
    subprocess.run(
        ["c++", "-shared", "-fPIC", code, *paths, "-o", folder / "replay.so"], check=True
    )
    three_bursts().tofile(folder / "busy")
    noise(600_000, seed=9).tofile(folder / "quiet")
    files = {"REPLAY_FILE": folder / "busy", "REPLAY_QUIET": folder / "quiet", "REPLAY_HZ": "433e6"}
    return {**os.environ, **files, "SOAPY_SDR_ROOT": folder, "SOAPY_SDR_PLUGIN_PATH": folder}

import pytest
import torch

from mstff.cli import main

torch.set_num_threads(1)


@pytest.fixture
def mstff(capsys):
    """Run the command in this process, and give its exit status, output and errors."""

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return run

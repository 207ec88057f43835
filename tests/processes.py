"""Run the command as users do, in a process of its own."""

import json
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

from waiting import DEADLINE_S

PATIENT = (str(Path(__file__).with_name("patient.py")),)  # a `python` for `running`


@contextmanager
def running(*arguments, python=("-m", "mstff"), **options):
    """Killed at the deadline, so that no test can hang."""
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(
        [sys.executable, *python, *map(str, arguments)], **pipes, **options
    ) as run:
        (timer := threading.Timer(DEADLINE_S, run.kill)).start()
        try:
            yield run
        finally:
            timer.cancel()
            run.kill()


def lacking(*modules):
    """The `python` of `running`, for the command where these are not installed."""
    hide = f"import sys; sys.modules.update(dict.fromkeys({modules}))"
    return "-c", f"{hide}; from mstff.cli import main; sys.exit(main())"


def next_records(process, count):
    return [json.loads(process.stdout.readline()) for _ in range(count)]

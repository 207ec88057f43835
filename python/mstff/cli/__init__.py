"""The `mstff` command. Each subcommand imports its machinery only when it runs."""

import io
import os
import sys
from collections.abc import Sequence

from mstff import __version__
from mstff.cli import (
    ask,
    classify,
    demo,
    doctor,
    evaluate,
    generate,
    grc,
    options,
    scan,
    survey,
    teach,
    tokenize,
    train,
    view,
)
from mstff.cli.guard import guarding
from mstff.cli.options import Parser
from mstff.errors import InputError, Stopped, escaped, fix_for

COMMANDS = (
    classify,
    scan,
    survey,
    view,
    ask,
    tokenize,
    generate,
    train,
    teach,
    evaluate,
    demo,
    grc,
    doctor,
)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command with `arguments`, or the process's own, and give its exit status."""
    # Our matrices are small, and BLAS's idle threads would spin on the engine's cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # GNU Radio would log to standard output, among the records.
    os.environ.setdefault("GR_CONF_LOG_LOG_FILE", "stderr")
    if isinstance(sys.stdout, io.TextIOWrapper):  # users' names may not fit the locale
        sys.stdout.reconfigure(errors="backslashreplace")
    parser = Parser(prog="mstff", description="Tell what is on the air.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for module in COMMANDS:
        name = module.__name__.rpartition(".")[2]
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    try:
        args = parser.parse_args(arguments)
        options.check_rate(args)
        with guarding(args):
            return args.run(args) or 0
    except BrokenPipeError:  # as under `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except Stopped as stop:
        return 128 + stop.signal
    except KeyboardInterrupt:
        return 130
    except InputError as error:
        problem = str(error)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        problem = f"{place}{error.strerror or error}: check the path, its permissions and the disk"
    except MemoryError:
        problem = "there is not enough memory: ask for less, or give a smaller input"
    except ModuleNotFoundError as error:
        problem = fix_for(error)
    print(f"mstff: {escaped(problem)}", file=sys.stderr)
    return 1

"""Open GNU Radio Companion with our blocks."""

import argparse
import os
import shutil
import sys
from pathlib import Path

from mstff.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", nargs="?", type=Path, help="a .grc flowgraph")


def blocks_folder() -> Path:
    """The block descriptions: in a checkout, or where an install puts them."""
    for parent in Path(__file__).resolve().parents:
        for folder in (parent / "grc", parent / "share/gnuradio/grc/blocks"):
            if (folder / "mstff_classifier.block.yml").is_file():
                return folder
    raise InputError("our GRC block descriptions are missing: reinstall gr-mstff")


def check_screen(program: str) -> None:
    """Refuse to start `program` where it would find no screen, and abort."""
    if sys.platform == "linux" and not {"DISPLAY", "WAYLAND_DISPLAY"} & set(os.environ):
        raise InputError(f"there is no screen for {program}: run this on a desktop, or under Xvfb")


def run(args: argparse.Namespace) -> None:
    companion = shutil.which("gnuradio-companion")
    if companion is None:
        raise InputError("gnuradio-companion is not on PATH: install GNU Radio 3.10")
    if args.file and not args.file.is_file():
        raise InputError(f"there is no file {args.file}: check the path")
    check_screen("Companion")
    folders = filter(None, [str(blocks_folder()), os.environ.get("GRC_BLOCKS_PATH")])
    os.environ["GRC_BLOCKS_PATH"] = os.pathsep.join(folders)
    # Companion runs flowgraphs with its own Python, so it must be started with ours.
    files = [str(args.file.resolve())] if args.file else []
    os.execv(sys.executable, [sys.executable, companion, *files])

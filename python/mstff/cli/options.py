"""Options that several subcommands share."""

import argparse
import math
import re
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

from mstff.detection.config import DetectorConfig
from mstff.errors import InputError

if TYPE_CHECKING:
    from mstff.formats.sources import Segment

PREFIXES = {"": 1.0, "k": 1e3, "m": 1e6, "g": 1e9}
MIN_BARE_RATE_HZ = 2000  # a smaller rate with no unit, such as 2.4 or 250, has lost its M or k
MAX_FREQUENCY_HZ = 1e15  # past light, and a double then still resolves 1 Hz
MAX_COUNT = 2**32 - 1  # which also bounds a seed, as random generators want


class Parser(argparse.ArgumentParser):
    """Raises InputError, where the stock parser prints its usage and exits."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self._negative_number_matcher = re.compile(r"-(\.?\d|inf$)")  # so that -200k is a value

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see `{self.prog} --help`)")


def hertz(text: str) -> float:
    """A number with an optional k, M or G, and an optional Hz."""
    match = re.fullmatch(
        r"([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)\s*([kmg]?)(?:hz)?", text.lower()
    )
    if not match or not math.isfinite(value := float(match[1]) * PREFIXES[match[2]]):
        raise argparse.ArgumentTypeError(
            f"cannot read {text!r}: write it as 2400000, 2.4e6 or 2.4M"
        )
    return round(value, 6)


class _Bare(float):
    """A number that was written with no unit."""


def rate(text: str) -> float:
    """A sample rate, which `check_rate` then judges."""
    return hertz(text) if text[-1:].isalpha() else _Bare(hertz(text))


def check_rate(args: argparse.Namespace) -> None:
    """Refuse a `--rate` that has lost its prefix, unless no result depends on it."""
    given = getattr(args, "rate", None)
    if isinstance(given, _Bare):
        args.rate = float(given)
        if 0 < given < MIN_BARE_RATE_HZ and not (
            vars(args).get("per_window") or "any_rate" in args
        ):
            raise InputError(
                f"--rate {given:g} is only {given:g} samples a second: write {given:g}M or "
                f"{given:g}k, or if you mean it, {given:g}Hz"
            )


def frequency(text: str) -> float:
    """A tuning."""
    if abs(value := hertz(text)) > MAX_FREQUENCY_HZ:
        raise argparse.ArgumentTypeError(f"cannot use {text!r}: give one in Hz, such as 433.92M")
    return value


def edge(text: str) -> float:
    """One end of a range: as `hertz`, or `inf` or `-inf`."""
    return float(text) if text in ("inf", "-inf") else hertz(text)


def size(text: str) -> float:
    """Bytes, as in 500M or 2GB."""
    return hertz(text.lower().removesuffix("b"))


def count(text: str) -> int:
    """A whole number above 0."""
    if not text.isdecimal() or not 0 < int(text[:20]) <= MAX_COUNT:
        raise argparse.ArgumentTypeError(
            f"cannot use {text!r}: give a whole number above 0, and under 4 billion"
        )
    return int(text)


def decibels(text: str) -> float:
    """An SNR, within what the simulator can make."""
    if not -100 <= (value := float(text)) <= 100:
        raise argparse.ArgumentTypeError(f"cannot use {text!r}: give from -100 to 100 dB")
    return value


def positive(text: str) -> float:
    """A finite number above 0."""
    if not 0 < (value := float(text)) < math.inf:
        raise argparse.ArgumentTypeError(f"cannot use {text!r}: give a number above 0")
    return value


def patience(text: str) -> float:
    """Seconds: also 0, or `inf`."""
    return float(text) if text in ("0", "inf") else positive(text)


def seed(text: str) -> int:
    """A whole number from 0."""
    return 0 if text == "0" else count(text)


def add_source(parser: argparse.ArgumentParser, several: str = "") -> None:
    """SOURCE, or with a help text `several` of them, and how to read each."""
    if several:
        parser.add_argument("sources", nargs="+", metavar="SOURCE", help=several)
    else:
        parser.add_argument("source", metavar="SOURCE", help="a recording, or - for standard input")
    parser.add_argument("--rate", type=rate, help="sample rate, such as 2.4M; wins over the file's")
    parser.add_argument("--freq", type=frequency, help="centre frequency; wins over the file's")
    parser.add_argument("--format", help="cf32, cs16, cs8, cu8, wav, sigmf…; else by extension")


def add_live(parser: argparse.ArgumentParser) -> "argparse._ArgumentGroup":
    """The options of radios and pipes. Gives their group."""
    sources = (
        "SOURCE may also be soapy:driver=NAME, rtl_tcp:HOST:PORT, zmq:tcp://HOST:PORT or"
        " zmq-pull:tcp://HOST:PORT"
    )
    group = parser.add_argument_group("live sources", sources)
    add = group.add_argument
    add("--live", action="store_true", help="skip samples rather than stall a pipe")
    add("--gain", type=float, help="a radio's, in dB; default: automatic, if it has that")
    add("--ppm", type=float, help="by which a radio's crystal runs fast, as for rtl_sdr -p")
    add("--tags", action="store_true", help="take the rate from the ZeroMQ sink's rx_rate tag")
    waits = "for a lost source to come back, or inf; default: 10 for SoapySDR, else 60"
    add("--wait", type=patience, metavar="SECONDS", help=waits)
    return group


def add_sweep(group: "argparse._ArgumentGroup") -> None:
    """`--sweep` and `--dwell`, in the group that `add_live` gives."""
    span: dict[str, Any] = {"nargs": 2, "metavar": ("LOW", "HIGH")}
    add = group.add_argument
    add("--sweep", type=hertz, help="step a radio across this range, for ever", **span)
    add("--dwell", type=positive, default=0.5, help="seconds at each step (default: 0.5)")


def add_detector(parser: argparse.ArgumentParser) -> None:
    """The settings of `DetectorConfig`, which `detector_config` reads back."""
    add = parser.add_argument_group("detector").add_argument
    note = "the least SNR within a signal's own width (default: -2)"
    add("--threshold", dest="threshold_db", type=float, metavar="DB", help=note)
    add("--min-duration", dest="min_duration_s", type=float, metavar="S", help="the shortest burst")
    note = "the narrowest signal"
    add("--min-width", dest="min_bandwidth_hz", type=hertz, metavar="HZ", help=note)
    note = "the longest pause within one signal (default: to suit each)"
    add("--hang", dest="hang_s", type=float, metavar="S", help=note)


def detector_config(args: argparse.Namespace) -> DetectorConfig:
    """The detector's settings that the options ask for."""
    given = {field.name: getattr(args, field.name) for field in fields(DetectorConfig)}
    return DetectorConfig(**{name: value for name, value in given.items() if value is not None})


def add_catalogue(parser: argparse.ArgumentParser) -> None:
    """`--catalogue`, as a list of paths."""
    note = "more protocols, of your own"
    parser.add_argument("--catalogue", action="append", default=[], metavar="TOML", help=note)


def add_model(parser: argparse.ArgumentParser, default: str) -> None:
    """`--model`, whose help names this default, and `--device`."""
    parser.add_argument("--model", metavar="NAME_OR_PATH", help=f"default: {default}")
    parser.add_argument(
        "--device",
        choices=["cpu", "cuda", "torch", "onnx"],
        default="onnx",
        help="cpu, or onnx, is the fast path (default); torch runs the CPU slowly, as a reference",
    )


def add_adapter(parser: argparse.ArgumentParser, default_way: str) -> None:
    """The options of the language model."""
    add = parser.add_argument_group("language model").add_argument
    ways = f"measured runs a query on a scan; direct lets the model write boxes; {default_way}"
    add("--way", choices=["measured", "direct"], help=ways)
    add("--adapter", metavar="NAME_OR_PATH", help="default: ask-smolvlm")
    add("--backbone", metavar="FOLDER", help="a copy of the adapter's backbone")


def add_json(parser: argparse.ArgumentParser) -> None:
    """`--json`."""
    parser.add_argument("--json", action="store_true", help="print JSON instead of a table")


def add_out(parser: argparse.ArgumentParser, what: str) -> None:
    """`--out`, whose help is `what`, and `--force`."""
    parser.add_argument("--out", type=Path, required=True, help=what)
    parser.add_argument("--force", action="store_true", help="replace it if it exists")


def segments(args: argparse.Namespace) -> list["Segment"]:
    """Open the file or pipe that `add_source` read."""
    from mstff.formats.sources import open_source

    return open_source(args.source, args.format, args.rate, args.freq)

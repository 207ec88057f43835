"""Add your own classes to a model, from one capture or a few of each."""

import argparse
import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mstff.cli import options
from mstff.cli.printing import printable
from mstff.errors import InputError

if TYPE_CHECKING:
    from mstff.teaching.kinds import TaughtBurst

    Classes = dict[str, list[TaughtBurst]]

MAX_NAMED = 3  # files of each kind in a warning


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    sources = "a folder with one subfolder of captures a class, or annotated SigMF recordings"
    add("paths", nargs="+", type=Path, metavar="FOLDER", help=sources)
    options.add_out(parser, "the model file to write")
    add("--name", help="teach this one class, from the captures or folders that are given")
    add("--rate", type=options.rate, help="of raw captures; WAV and SigMF give their own")
    add("--format", help="of raw captures; else by extension")
    add("--model", metavar="NAME_OR_PATH", help="the model to add to; default: as for scan")
    add("--seed", type=options.seed, default=0)
    options.add_json(parser)


def run(args: argparse.Namespace) -> None:
    from mstff.classification.classifier import SIGNAL_MODEL, SignalClassifier
    from mstff.formats.atomic import check_target
    from mstff.models import file
    from mstff.teaching.kinds import taught_bursts
    from mstff.teaching.recordings import Reading, gather
    from mstff.teaching.teach import teach

    check_target(args.out, args.force)
    if args.name is not None and not args.name.strip():
        raise InputError("--name is empty: give the class a name")
    base = file.load(args.model or SIGNAL_MODEL)
    classifier = SignalClassifier(base)
    recordings = gather(args.paths, Reading(args.format, args.rate), classifier, args.name)
    classes = taught_bursts(recordings, classifier)
    bursts, warnings = _listed(classes), _warnings(classes)
    if not args.json:
        _print_bursts(bursts)
    for warning in warnings:
        print(f"mstff: warning: {warning}", file=sys.stderr)
    model = teach(base, recordings, args.seed)
    model.save(args.out)
    scores = model.card.training["taught"]
    if args.json:
        print(json.dumps({**scores, "bursts": bursts, "warnings": warnings}))
    else:
        _print_scores(scores, model.card.taught)
        print(f"Wrote {args.out}")


def _listed(classes: "Classes") -> list[dict[str, Any]]:
    from mstff.teaching.kinds import in_words

    fields = "start_s", "duration_s", "center_hz", "bandwidth_hz", "snr_db"
    return [
        {"label": name, "file": str(one.recording), "family": one.family, "used": one.used}
        | {field: getattr(one.burst.detection, field) for field in fields}
        | {"timing": in_words(one.timing)}
        for name, bursts in classes.items()
        for one in sorted(bursts, key=lambda one: (one.number, one.burst.detection.start_s))
    ]


def _print_bursts(bursts: list[dict[str, Any]]) -> None:
    print("    start s  length s        centre Hz     width Hz  SNR dB  family   timing")
    heading = ""
    for one in bursts:
        if heading != (heading := f"{printable(one['label'])}: {printable(one['file'])}"):
            print(heading)
        place = "{start_s:11.4f} {duration_s:9.4f} {center_hz:16,.0f} {bandwidth_hz:12,.0f}"
        line = (place + " {snr_db:7.1f}  {family:8} {timing}").format(**one)
        print(line if one["used"] else f"{line}, so not used")
    print(flush=True)


def _warnings(classes: "Classes") -> list[str]:
    from mstff.classification.timing import confirms
    from mstff.teaching.kinds import in_words, kinds_among

    def described(kind: list["TaughtBurst"]) -> str:
        files = list(dict.fromkeys(printable(one.recording.name) for one in kind))
        more = f" and {len(files) - MAX_NAMED} more" if len(files) > MAX_NAMED else ""
        what = f"{kind[0].family}, {in_words(kind[0].timing)}"
        return f"\n  {what}: {', '.join(files[:MAX_NAMED])}{more}"

    warnings, leading = [], dict[str, "TaughtBurst"]()
    for name, bursts in classes.items():
        kinds = kinds_among(bursts)
        if len(kinds) > 1:
            warnings.append(
                f"{name!r} holds {len(kinds)} kinds of signal, and will claim all of them."
                f" If they are not one device's, part them:{''.join(map(described, kinds))}"
            )
        if not (timing := kinds[0][0].timing).measured:
            warnings.append(
                f"{name!r} shows no pulses or symbol rate, so it may claim like signals"
            )
            continue
        warnings += [
            f"{name!r} has the timing of {other!r}, so the two may be confused"
            for other, one in leading.items()
            if confirms(timing, one.timing)
        ]
        leading[name] = kinds[0][0]
    return warnings


def _print_scores(scores: dict[str, Any], families: dict[str, str]) -> None:
    print("Right on what was held out, each part in turn:")
    for name, one in scores["held_out"].items():
        unit = "bursts" if "bursts" in one else "recordings"
        result = f"{one['right']} of {one[unit]} {unit}" if one[unit] else "none to spare"
        print(f"{result:>22}  {printable(name)} ({families[name]})")
    print(
        f"Your classes claim {scores['shipped_taken']:.1%} of simulated signals and"
        f" {scores['noise_taken']:.1%} of noise. Real devices with the same timing are claimed too."
    )

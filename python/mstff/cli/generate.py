"""Make data: signals from GNU Radio's modulators, or questions about recordings."""

import argparse
from pathlib import Path
from typing import Any

from mstff.cli import options
from mstff.errors import InputError, escaped

MAX_SCENES = 100_000  # their names have five digits
MAX_QUESTIONS = 1000  # for each scene, which has only a few signals to ask about
MAX_WINDOW_SAMPLES = 1 << 30  # in a set, which is made in memory; RadioML2016.10b has a seventh


def add_arguments(parser: argparse.ArgumentParser) -> None:
    kinds = parser.add_subparsers(required=True, metavar="KIND")

    radioml = kinds.add_parser("radioml", help="labelled windows of RadioML2016's classes")
    options.add_out(radioml, "the .h5 file to write, or .pkl for RadioML's own layout")
    add = radioml.add_argument
    add("--profile", default="correct", help="or 2016.10a or 2016.10b, with those sets' defects")
    add("--windows", type=options.count, help="for each class and SNR; default: as published")
    add("--length", type=options.count, default=128, help="samples in a window")
    add(
        "--snrs",
        type=options.decibels,
        nargs="+",
        default=range(-20, 20, 2),
        help="default: -20 -18 ... 18",
    )
    add("--audio", default="", metavar="WAV", help="the sound for AM and FM; default: synthetic")
    radioml.set_defaults(make=_radioml)

    bank = kinds.add_parser("bank", help="clean waveforms of every class, for `mstff train`")
    options.add_out(bank, "the .npz file to write")
    bank.add_argument("--variants", type=options.count, default=600, help="of each class")
    bank.add_argument("--length", type=options.count, default=16384, help="samples in each")
    bank.set_defaults(make=_bank)

    scenes = kinds.add_parser("scenes", help="wideband SigMF recordings, with their truth")
    options.add_out(scenes, "the folder to fill")
    scenes.add_argument("--count", type=options.count, default=10)
    scenes.add_argument("--rate", type=options.rate, default=2.4e6)
    scenes.add_argument("--freq", type=options.frequency, default=0.0)
    scenes.add_argument("--length", type=options.count, default=1 << 20, help="samples in each")
    pair: dict[str, Any] = {"nargs": 2, "metavar": ("LEAST", "MOST")}
    scenes.add_argument("--signals", type=options.seed, default=(2, 5), **pair)
    scenes.add_argument("--snr", type=options.decibels, default=(10, 30), help="in dB", **pair)
    shares: dict[str, Any] = {"type": options.positive, **pair}
    scenes.add_argument("--widths", default=(0.015, 0.15), help="shares of the rate", **shares)
    scenes.add_argument("--durations", default=(0.1, 0.9), help="of a scene; 1 is steady", **shares)
    scenes.add_argument("--classes", nargs="+", default=(), help="default: all")
    scenes.set_defaults(make=_scenes)

    asked = kinds.add_parser("instructions", help="questions and answers about SigMF recordings")
    add = asked.add_argument
    add("paths", nargs="*", type=Path, help="annotated recordings or folders; default: new scenes")
    options.add_out(asked, "the folder to fill")
    add("--count", type=options.count, default=40, help="of new scenes, and 3 lone signals to each")
    add("--questions", type=options.count, default=12, help="of grounding, for each scene")
    add("--reword", metavar="MODEL", help="a chat model's name or folder, to vary the wording")
    asked.set_defaults(make=_instructions)

    for kind in (radioml, bank, scenes, asked):
        kind.add_argument("--seed", type=options.seed, default=0)


def run(args: argparse.Namespace) -> None:
    args.make(args)
    print(f"Wrote {escaped(str(args.out))}")


def _check_most(asked: int, most: int, things: str) -> None:
    if asked > most:
        raise InputError(f"that would make {asked:,} {things}: ask for at most {most:,}")


def _radioml(args: argparse.Namespace) -> None:
    from mstff.flowgraphs.radioml import make_radioml
    from mstff.simulation.waveforms.radioml import profile_named

    profile = profile_named(args.profile)
    windows = (args.windows or profile.windows) * len(profile.classes) * len(args.snrs)
    _check_most(windows * args.length, MAX_WINDOW_SAMPLES, "samples")
    settings = {"window_len": args.length, "snrs_db": args.snrs, "audio": args.audio}
    make_radioml(
        args.out, args.profile, args.windows, **settings, seed=args.seed, overwrite=args.force
    )


def _bank(args: argparse.Namespace) -> None:
    from mstff.formats.atomic import check_target
    from mstff.formats.bank import check_sizes
    from mstff.simulation.bank import make_bank

    check_target(args.out, args.force)
    check_sizes(args.out, args.variants, args.length)
    make_bank(args.variants, args.length, args.seed).save(args.out)


def _scenes(args: argparse.Namespace) -> None:
    from mstff.simulation.scenes import Plan, write_scenes

    _check_most(args.count, MAX_SCENES, "scenes")
    signals = args.signals, args.snr, tuple(args.classes), args.widths, args.durations
    plan = Plan(args.rate, args.freq, args.length, *signals)
    write_scenes(plan, args.out, args.count, [args.seed], args.force)


def _instructions(args: argparse.Namespace) -> None:
    from mstff.formats import instructions, sigmf_files
    from mstff.formats.atomic import check_target
    from mstff.simulation.instructions import make_instructions

    _check_most(4 * args.count, MAX_SCENES, "scenes")
    _check_most(args.questions, MAX_QUESTIONS, "questions")
    recordings, reword = sigmf_files.recordings_in(args.paths), None
    args.out.mkdir(parents=True, exist_ok=True)
    for name in (instructions.INDEX, "images"):
        check_target(args.out / name, args.force)
    if args.reword:
        from mstff.simulation.rewording import Reworder

        reword = Reworder(args.reword, args.seed)
    if not recordings:
        from mstff.simulation.scenes import Plan, write_scenes

        (args.out / instructions.INDEX).unlink(missing_ok=True)  # its scenes are about to change
        scene = Plan(center_hz=433.92e6, length=1 << 18)
        lone = Plan(center_hz=433.92e6, length=1 << 16, signals=(1, 1))
        for k, (name, plan, share) in enumerate([("scenes", scene, 1), ("signals", lone, 3)]):
            count = share * args.count
            recordings += write_scenes(plan, args.out / name, count, [args.seed, k + 1], args.force)
    make_instructions(recordings, args.out, args.questions, args.seed, reword).save()

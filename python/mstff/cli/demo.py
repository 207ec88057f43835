"""Send changing modulations through an impaired channel, and print truth beside verdict."""

import argparse

from mstff.cli import options
from mstff.records import Record


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--seed", type=options.seed, default=0)
    parser.add_argument("--snr", type=float, default=20.0, help="in dB, within the nominal width")


def run(args: argparse.Namespace) -> None:
    from mstff.classes import FAMILIES
    from mstff.flowgraphs.demo import PROGRAMME, run_demo

    right = set()

    def show(turn: int, record: Record) -> None:
        sent = PROGRAMME[turn]
        mark = (
            "right" if record.label == sent else "family right" * (record.family == FAMILIES[sent])
        )
        if mark:
            right.add(turn)
        verdict = f"{record.label:10}{record.family:9}{record.confidence:10.2f}{record.snr_db:8.1f}"
        print(f"{record.start_s:7.2f}  {sent:10}{verdict}  {mark}", flush=True)

    print("start s  sent      label     family   confidence  SNR dB")
    run_demo(show, args.snr, args.seed)
    print(f"The family was right for {len(right)} of {len(PROGRAMME)} transmissions.")

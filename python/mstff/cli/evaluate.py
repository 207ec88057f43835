"""Score `scan` on annotated SigMF recordings, or write a model's report on a data set."""

import argparse
import json
from pathlib import Path

from mstff.cli import options
from mstff.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", type=Path, help="SigMF files or folders, or a data set")
    options.add_model(parser, "as for scan, or radioml-fast for a data set")
    parser.add_argument("--out", type=Path, default="report", help="a data set's report folder")
    parser.add_argument("--force", action="store_true", help="replace the report that is there")
    parser.add_argument("--part", choices=["training", "validation", "test", "all"], default="test")
    options.add_json(parser)


def run(args: argparse.Namespace) -> None:
    from mstff.formats import datasets

    if not any(map(datasets.recognises, args.paths)):
        _recordings(args)
    elif len(args.paths) == 1:
        _dataset(args)
    else:
        raise InputError("a report is on one data set: name it alone")


def _dataset(args: argparse.Namespace) -> None:
    import numpy as np

    from mstff.formats import datasets
    from mstff.formats.atomic import check_target
    from mstff.models import file, networks
    from mstff.train.report import write_report

    check_target(args.out, args.force)
    model, dataset = file.load(args.model or "radioml-fast"), datasets.load(args.paths[0])
    rows = np.arange(len(dataset)) if args.part == "all" else dataset.parts[args.part]
    device = networks.device_named("cuda" if args.device == "cuda" else "cpu")
    report = write_report(model, dataset, rows, args.out, device)
    right = f"{report['accuracy']['overall']:.1%} of {len(rows):,} windows are right"
    print(json.dumps(report) if args.json else f"{right}. See {args.out / 'report.md'}")


def _recordings(args: argparse.Namespace) -> None:
    from tqdm import tqdm

    from mstff.inference.classifier import SIGNAL_MODEL, SignalClassifier
    from mstff.train.detection import report, scan_recording

    recordings = []
    for path in args.paths:
        inside = sorted([*path.glob("*.sigmf-meta"), *path.glob("*.sigmf")])
        if path.is_dir() and not inside:
            raise InputError(f"{path} holds no SigMF recording: try `mstff generate scenes`")
        recordings += inside or [path]
    classifier = SignalClassifier(args.model or SIGNAL_MODEL, args.device)
    scores = report([scan_recording(p, classifier) for p in tqdm(recordings, disable=None)])
    if args.json:
        print(json.dumps(scores))
        return
    print(f"{scores['annotations']} annotations, {scores['detections']} detections, IoU 0.5")
    print(f"{'':12}precision  recall      F1")
    for name in ("any", "family", "class"):
        one = scores[name]
        print(f"{name:12}{one['precision']:9.3f}{one['recall']:8.3f}{one['f1']:8.3f}")
    print(f"mean IoU {scores['mean_iou']:.3f}")
    print(f"family right in {scores['family_right']:.1%} of those found")
    for title in ("by_snr_db", "by_family"):
        if scores[title]:
            print(f"\n{title.replace('_', ' '):12}  signals   found  family right")
        for name, one in scores[title].items():
            print(f"{name:12}{one['signals']:9}{one['found']:8.1%}{one['family_right']:14.1%}")

"""Score `scan` against the annotations of SigMF recordings."""

import argparse
import json
from pathlib import Path

from mstff.cli import options
from mstff.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", type=Path, help="SigMF recordings, or folders of them")
    options.add_model(parser, "as for scan")
    options.add_json(parser)


def run(args: argparse.Namespace) -> None:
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

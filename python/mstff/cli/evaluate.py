"""Score `scan` on annotated SigMF, a model on a data set, or `ask` on instructions."""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mstff.cli import options
from mstff.errors import InputError, escaped


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", type=Path, help="SigMF files or folders, or one set")
    options.add_model(parser, "as for scan, or radioml-fast for a data set")
    parser.add_argument("--out", type=Path, help="a data set's report folder; default: report")
    parser.add_argument("--force", action="store_true", help="replace the report that is there")
    parser.add_argument("--part", choices=["training", "validation", "test", "all"], default="test")
    options.add_json(parser)
    options.add_adapter(parser, "default: both")
    parser.add_argument("--modality", choices=["both", "signal", "image"], help="for all questions")
    parser.add_argument("--count", type=options.count, help="at most so many questions of each job")


def run(args: argparse.Namespace) -> None:
    from mstff.formats import datasets, instructions

    asked = any(map(instructions.recognises, args.paths))
    if not asked and not any(map(datasets.recognises, args.paths)):
        _recordings(args)
    elif len(args.paths) > 1:
        raise InputError("a report is on one data set: name it alone")
    else:
        (_instructions if asked else _dataset)(args)


def _instructions(args: argparse.Namespace) -> None:
    from collections import Counter
    from dataclasses import replace

    from mstff.classification.classifier import SIGNAL_MODEL
    from mstff.evaluation.answers import Examiner
    from mstff.formats import instructions
    from mstff.inference.asker import ADAPTER, WAYS, Asker

    data, items, jobs = instructions.load(args.paths[0]), [], Counter[str]()
    for item in data.part(args.part):
        jobs[item.job] += 1
        if jobs[item.job] <= (args.count or len(data.items)):
            items.append(replace(item, modality=args.modality or item.modality))
    if not items:
        raise InputError(f"this set has no {args.part} part: give it more recordings")
    asker = Asker(args.adapter or ADAPTER, args.model or SIGNAL_MODEL, args.device, args.backbone)
    examiner = Examiner(asker, data)
    scores = {way: getattr(examiner, way)(items) for way in ([args.way] if args.way else WAYS)}
    if "direct" in scores and not args.modality:
        scores["signal_only"] = examiner.signal_tokens(items)
    print(json.dumps(scores) if args.json else "\n".join(_lines(scores)))


def _lines(scores: dict[str, Any], depth: int = 0) -> Iterator[str]:
    for name, one in scores.items():
        title = "  " * depth + escaped(name.replace("_", " "))
        if "questions" not in one:
            yield from [title, *_lines(one, depth + 1)] if one else []
        elif count := one.pop("questions"):
            figures = "  ".join(f"{key.replace('_', ' ')} {v:.3f}" for key, v in one.items())
            yield f"{title:22}{count:6} questions  {figures}"


def _dataset(args: argparse.Namespace) -> None:
    import numpy as np

    from mstff.formats import datasets
    from mstff.formats.atomic import check_target
    from mstff.models import file

    args.out = args.out or Path("report")
    check_target(args.out, args.force)
    model, dataset = file.load(args.model or "radioml-fast"), datasets.load(args.paths[0])
    rows = np.arange(len(dataset)) if args.part == "all" else dataset.parts[args.part]

    from mstff.evaluation.report import write_report  # torch takes seconds, so it comes last
    from mstff.models import networks

    device = networks.device_named("cuda" if args.device == "cuda" else "cpu")
    report = write_report(model, dataset, rows, args.out, device)
    right = "{overall:.1%} of {windows:,} windows are right".format(**report["accuracy"])
    if left_out := report["classes_left_out"]:
        right += f", leaving out {', '.join(left_out)}, which the model does not know"
    print(json.dumps(report) if args.json else escaped(f"{right}. See {args.out / 'report.md'}"))


def _recordings(args: argparse.Namespace) -> None:
    from tqdm import tqdm

    from mstff.classification.classifier import SIGNAL_MODEL, SignalClassifier
    from mstff.evaluation.detection import report, scan_recording
    from mstff.formats.sigmf_files import recordings_in

    recordings = recordings_in(args.paths)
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
            print(
                f"{escaped(name):12}{one['signals']:9}{one['found']:8.1%}{one['family_right']:14.1%}"
            )

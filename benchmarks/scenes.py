"""`mstff evaluate` on each subfolder of annotated scenes, as one table."""

import argparse
import json
from pathlib import Path

from timing import MSTFF, command, table


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    row = table("Scenes", "Signals", "Precision", "Recall", "F1", "Mean IoU", "Found and named")
    for folder in sorted(parser.parse_args().folder.iterdir(), key=lambda f: (len(f.name), f)):
        scores = json.loads(command(MSTFF, "evaluate", folder, "--json", repeats=1).lines[0])
        shares = (f"{share:.3f}" for share in (*scores["any"].values(), scores["mean_iou"]))
        named = scores["any"]["recall"] * scores["family_right"]
        row(folder.name, scores["annotations"], *shares, f"{named:.1%}")


if __name__ == "__main__":
    main()

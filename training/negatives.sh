#!/bin/sh
# What `air-batok` and `air` make of synthetic signals, for `teach`. Run it when either changes.
set -e
cd "$(dirname "$0")/.."
training/bank.sh
./run python -c '
from pathlib import Path
from mstff.models.file import load
from mstff.teaching.negatives import SHIPPED, FeatureExtractor, draw_negatives
draw_negatives(FeatureExtractor(load("air-batok")), Path("runs/bank.npz")).save(SHIPPED)'

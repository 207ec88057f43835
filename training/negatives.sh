#!/bin/sh
# What `air-batok` and `air` make of synthetic signals, for `teach`. Run it when either changes.
set -e
cd "$(dirname "$0")/.."
./run python -c '
from pathlib import Path
from mstff.models.file import load
from mstff.train.backdrop import SHIPPED, Ear, draw_backdrop
draw_backdrop(Ear(load("air-batok")), Path("runs/bank.npz")).save(SHIPPED)'

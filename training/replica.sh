#!/bin/sh
# The replica of RadioML2016.10b that the RadioML models learn from.
set -e
cd "$(dirname "$0")/.."
mkdir -p runs
[ -f runs/replica-10b.pkl ] ||
    ./run mstff generate radioml --profile 2016.10b --seed 1 --out runs/replica-10b.pkl

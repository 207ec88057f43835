#!/bin/sh
# Makes `air`, in about 15 core-minutes. Run this again to resume.
# It goes on from version 0.1.0's weights, which took 1.6 core-hours. With the argument `anew` it
# starts from nothing, and runs eight times as long.
set -e
cd "$(dirname "$0")/.."
training/bank.sh
budget="--rounds 10 --learning-rate 1.2e-3 --from runs/air-earlier.mstff"
if [ "${1:-}" = anew ]; then
    budget="--rounds 80 --learning-rate 2e-3"
else
    git cat-file blob fc8d67f8b1f593b8c04dbfeb667875b0dc74907f >runs/air-earlier.mstff
fi
./run mstff train --network mstffnet --bank runs/bank.npz $budget --examples 4096 --passes 4 \
    --batch 48 --seed 4 --out runs/air.mstff --force
cp runs/air.mstff python/mstff/weights/
training/negatives.sh

#!/bin/sh
# Makes `air`, in about 15 core-minutes. Run this again to resume.
# It goes on from earlier weights in the repository's history, which took 2 core-hours. With the
# argument `anew` it starts from nothing, and is ten times as long.
set -e
cd "$(dirname "$0")/.."
training/bank.sh
start="--rounds 6 --learning-rate 8e-4 --from runs/air-earlier.mstff"
if [ "${1:-}" = anew ]; then
    start="--rounds 60 --learning-rate 2e-3"
else
    git cat-file blob 75c7ed6daf27e41364578a1cd5524edb88ef0f01 >runs/air-earlier.mstff
fi
./run mstff train --network mstffnet --bank runs/bank.npz $start --examples 4096 --passes 3 --batch 48 \
    --detected 0.2 --seed 8 --out runs/air.mstff --force
cp runs/air.mstff python/mstff/weights/
training/negatives.sh

#!/bin/sh
# Makes `air-batok`, in about 80 core-minutes. Run this again to resume.
# It goes on from earlier weights in the repository's history, which took 7.5 core-hours. With the
# argument `anew` it starts from nothing, and is seven times as long.
set -e
cd "$(dirname "$0")/.."
training/bank.sh
start="--rounds 45 --learning-rate 1e-3 --from runs/air-batok-earlier.mstff"
if [ "${1:-}" = anew ]; then
    start="--rounds 315 --learning-rate 2e-3"
else
    git cat-file blob fd2b5a09a0c8053aeedae8e7e4e08975061f20fb >runs/air-batok-earlier.mstff
fi
./run mstff train --network batok --bank runs/bank.npz $start --examples 4096 --passes 3 --batch 48 \
    --detected 0.15 --seed 7 --out runs/air-batok.mstff --force
cp runs/air-batok.mstff python/mstff/weights/
training/negatives.sh

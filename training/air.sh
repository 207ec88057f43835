#!/bin/sh
# Makes `air`, in about 20 core-minutes. Run this again to resume.
# It goes on from version 0.1.0's weights, which took 1.6 core-hours. With the argument `anew` it
# starts from nothing, and its first stage is eight times as long.
set -e
cd "$(dirname "$0")/.."
training/bank.sh
first="--rounds 10 --learning-rate 1.2e-3 --from runs/air-earlier.mstff"
if [ "${1:-}" = anew ]; then
    first="--rounds 80 --learning-rate 2e-3"
else
    git cat-file blob fc8d67f8b1f593b8c04dbfeb667875b0dc74907f >runs/air-earlier.mstff
fi
train="./run mstff train --network mstffnet --batch 48 --passes 4 --bank runs/bank.npz"
[ -f runs/air-first.mstff ] || $train $first --examples 4096 --seed 4 --out runs/air-first.mstff
[ -f runs/air-second.mstff ] || $train --from runs/air-first.mstff --rounds 9 --examples 2048 \
    --detected 0.35 --learning-rate 6e-4 --seed 5 --out runs/air-second.mstff
$train --from runs/air-second.mstff --rounds 5 --examples 2048 --passes 3 --detected 0.2 \
    --learning-rate 4e-4 --seed 6 --out runs/air.mstff --force
cp runs/air.mstff python/mstff/weights/
training/negatives.sh

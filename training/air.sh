#!/bin/sh
# Makes `air`, in two stages. Run bank.sh first, and negatives.sh after.
# Run this again to resume.
set -e
cd "$(dirname "$0")/.."
train="./run mstff train --network mstffnet --examples 4096 --passes 5 --batch 48 --bank runs/bank.npz"
[ -f runs/air-first.mstff ] ||
    $train --rounds 40 --learning-rate 2e-3 --seed 0 --out runs/air-first.mstff
$train --rounds 18 --learning-rate 1.5e-3 --seed 1 --from runs/air-first.mstff \
    --out runs/air.mstff --force
cp runs/air.mstff python/mstff/weights/

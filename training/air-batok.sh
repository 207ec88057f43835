#!/bin/sh
# Makes `air-batok`, in two stages. Run bank.sh first, and negatives.sh after.
# Run this again to resume.
set -e
cd "$(dirname "$0")/.."
train="./run mstff train --network batok --examples 4096 --passes 3 --batch 48 --bank runs/bank.npz"
[ -f runs/air-batok-first.mstff ] ||
    $train --rounds 78 --learning-rate 2e-3 --seed 0 --out runs/air-batok-first.mstff
$train --rounds 48 --learning-rate 1.5e-3 --seed 1 --from runs/air-batok-first.mstff \
    --out runs/air-batok.mstff --force
cp runs/air-batok.mstff python/mstff/weights/

#!/bin/sh
# Makes `air-batok`, in about 45 core-minutes. Run this again to resume.
# It goes on from earlier weights in the repository's history, which took 7 core-hours. With the
# argument `anew` it starts from nothing, and its first stage is ten times as long.
set -e
cd "$(dirname "$0")/.."
training/bank.sh
first="--rounds 22 --learning-rate 1e-3 --from runs/air-batok-earlier.mstff"
if [ "${1:-}" = anew ]; then
    first="--rounds 220 --learning-rate 2e-3"
else
    git cat-file blob 65a8b8ea64eccb9b979c21c9d4963cf25a975b1e >runs/air-batok-earlier.mstff
fi
train="./run mstff train --network batok --batch 48 --bank runs/bank.npz"
[ -f runs/air-batok-first.mstff ] ||
    $train $first --examples 4096 --passes 4 --seed 4 --out runs/air-batok-first.mstff
$train --from runs/air-batok-first.mstff --rounds 19 --examples 2048 --passes 3 --detected 0.35 \
    --learning-rate 4e-4 --seed 5 --out runs/air-batok.mstff --force
cp runs/air-batok.mstff python/mstff/weights/
training/negatives.sh

#!/bin/sh
# Makes `radioml`. Run this again to resume.
# A narrow copy of the network learns six times as fast. It is then widened to the paper's size.
set -e
cd "$(dirname "$0")/.."
training/replica.sh
train() {
    ./run mstff train --network mstffnet --preset paper --data runs/replica-10b.pkl \
        --teacher radioml-fast --force "$@"
}
[ -e runs/radioml-narrow.mstff ] || train --out runs/radioml-narrow.mstff \
    --set stage_widths=16,32 stft_widths=8,16 width=64 dropout=0 \
    --rounds 30 --examples 50000 --batch 128 --learning-rate 4e-3 --seed 0
train --from runs/radioml-narrow.mstff --out runs/radioml.mstff \
    --rounds 20 --examples 10000 --batch 64 --learning-rate 4e-4 --seed 1 --int8
cp runs/radioml.mstff python/mstff/weights/

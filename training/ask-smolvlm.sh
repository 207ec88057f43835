#!/bin/sh
# Makes an adapter that has as many signals to name, and boxes to write, as `ask-smolvlm` had.
# Run this again to resume.
set -e
cd "$(dirname "$0")/.."
mkdir -p runs
train() { ./run mstff train --instructions runs/instructions --batch 8 --force "$@"; }
[ -e runs/instructions/instructions.jsonl ] || ./run mstff generate instructions \
    --count 700 --questions 60 --seed 1 --out runs/instructions --force
train --from air-batok --out runs/ask-smolvlm.mstff --rounds 2 --examples 1024 \
    --learning-rate 1.5e-3 --seed 0
cp runs/ask-smolvlm.mstff python/mstff/weights/

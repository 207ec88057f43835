#!/bin/sh
# Makes `ask-smolvlm`: first every subject, then mostly the harder queries.
# Run this again to resume.
set -e
cd "$(dirname "$0")/.."
mkdir -p runs
train() { ./run mstff train --instructions runs/instructions --batch 8 --force "$@"; }
[ -e runs/instructions/instructions.jsonl ] || ./run mstff generate instructions \
    --count 700 --questions 60 --seed 1 --out runs/instructions --force
[ -e runs/ask-first.mstff ] || train --from air-batok \
    --out runs/ask-first.mstff --rounds 14 --examples 1024 --learning-rate 1.5e-3 --seed 0
train --from runs/ask-first.mstff --out runs/ask-smolvlm.mstff \
    --set plans=0.965 recognition=0.025 boxes=0.01 "emphasis={'class': 0.6, 'combined': 1.5, 'unanswerable': 0.7}" \
    --rounds 5 --examples 1024 --learning-rate 6e-4 --seed 1
cp runs/ask-smolvlm.mstff python/mstff/weights/

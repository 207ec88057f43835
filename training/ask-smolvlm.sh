#!/bin/sh
# Makes `ask-smolvlm`, in about 50 core-minutes. Run this again to resume.
# Its BATok is the earlier `air-batok` that air-batok.sh starts from.
set -e
cd "$(dirname "$0")/.."
mkdir -p runs
if [ ! -e runs/instructions/instructions.jsonl ]; then
    scenes="./run mstff generate scenes --count 1500 --length 65536 --force"
    $scenes --signals 1 3 --seed 1 --out runs/few
    $scenes --signals 0 4 --snr 5 35 --widths 0.008 0.3 --durations 0.04 1.5 --seed 2 --out runs/varied
    ./run mstff generate instructions runs/few runs/varied --questions 1 --out runs/instructions --force
fi
git cat-file blob fd2b5a09a0c8053aeedae8e7e4e08975061f20fb >runs/air-batok-earlier.mstff
./run mstff train --instructions runs/instructions --from runs/air-batok-earlier.mstff \
    --set region_width=24 region_rounds=6 easy_rounds=4 modality=signal recognition=0.15 boxes=0.85 rank=16 \
    --rounds 14 --examples 128 --batch 4 --learning-rate 1e-3 --out runs/ask-smolvlm.mstff --force
cp runs/ask-smolvlm.mstff python/mstff/weights/

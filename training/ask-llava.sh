#!/bin/sh
# NOT RUN. The paper's LLaVA-1.5-7B adapter, whose BATok starts from ask-qwen3-vl.sh's. Run that first.
# It needs eight GPUs of 80 GB. Run this again to resume.
set -e
cd "$(dirname "$0")/.."
./run python -m torch.distributed.run --standalone --nproc-per-node 8 -m mstff train \
    --instructions runs/instructions-large --from runs/ask-qwen3-vl.mstff --bfloat16 \
    --set backbone=llava-hf/llava-1.5-7b-hf recognition=0.3 boxes=0.7 rank=16 cached=256 \
    tune_batok=True \
    --rounds 50 --examples 44000 --batch 2 --learning-rate 5e-4 --out runs/ask-llava.mstff --force

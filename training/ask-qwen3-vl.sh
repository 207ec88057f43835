#!/bin/sh
# NOT RUN. The paper's Qwen3-VL-2B adapter: about 400,000 records, five epochs, eight GPUs.
# The data take 100 GB. The batch and the learning rate are ours. Run this again to resume.
set -e
cd "$(dirname "$0")/.."
[ -e runs/instructions-large/instructions.jsonl ] || ./run mstff generate instructions \
    --count 28000 --questions 14 --seed 1 --out runs/instructions-large --force
./run python -m torch.distributed.run --standalone --nproc-per-node 8 -m mstff train \
    --instructions runs/instructions-large --preset language --bfloat16 \
    --set backbone=Qwen/Qwen3-VL-2B-Instruct recognition=0.3 boxes=0.7 rank=16 cached=256 \
    --rounds 50 --examples 44000 --batch 8 --learning-rate 5e-4 --out runs/ask-qwen3-vl.mstff --force

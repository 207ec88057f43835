#!/bin/sh
# Makes `radioml-fast`. Run this again to resume.
set -e
cd "$(dirname "$0")/.."
training/replica.sh
./run mstff train --network mstffnet --preset fast --rounds 24 --examples 120000 --batch 256 \
    --learning-rate 4e-3 --seed 0 --data runs/replica-10b.pkl --out runs/radioml-fast.mstff --force
cp runs/radioml-fast.mstff python/mstff/weights/

#!/bin/sh
# Makes `air-batok`. Run bank.sh first. Run this again to resume.
set -e
cd "$(dirname "$0")/.."
./run mstff train --network batok --preset fast --rounds 78 --examples 4096 --passes 3 \
    --batch 48 --learning-rate 2e-3 --seed 0 --bank runs/bank.npz --out runs/air-batok.mstff --force
cp runs/air-batok.mstff python/mstff/weights/

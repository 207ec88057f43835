#!/bin/sh
# Makes `air`. Run bank.sh first. Run this again to resume.
set -e
cd "$(dirname "$0")/.."
./run mstff train --network mstffnet --preset fast --rounds 40 --examples 4096 --passes 5 \
    --batch 48 --learning-rate 2e-3 --seed 0 --bank runs/bank.npz --out runs/air.mstff --force
cp runs/air.mstff python/mstff/weights/

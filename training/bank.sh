#!/bin/sh
# The clean waveforms that the shipped models learn from, and the small bank that ships.
set -e
cd "$(dirname "$0")/.."
mkdir -p runs
./run mstff generate bank --variants 800 --length 16384 --seed 1 --out runs/bank.npz --force
./run mstff generate bank --variants 32 --length 8192 --seed 3 \
    --out python/mstff/weights/bank.npz --force

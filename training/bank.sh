#!/bin/sh
# The clean waveforms that the shipped models learn from. With `shipped`, the small bank that ships.
set -e
cd "$(dirname "$0")/.."
mkdir -p runs
if [ "${1:-}" = shipped ]; then
    ./run mstff generate bank --variants 32 --length 8192 --seed 3 \
        --out python/mstff/weights/bank.npz --force
elif [ ! -f runs/bank.npz ]; then
    ./run mstff generate bank --variants 640 --length 16384 --seed 1 --out runs/bank.npz
fi

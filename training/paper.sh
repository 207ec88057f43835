#!/bin/sh
# MSTFFNet as its paper trains it (section 4.1): paper.sh DATA_SET MODEL_FILE
set -e
"$(dirname "$0")/../run" mstff train --network mstffnet --preset paper --optimiser paper \
    --rounds 100 --batch 256 --learning-rate 1e-3 --no-augment --seed 42 --data "$1" --out "$2"

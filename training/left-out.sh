#!/bin/sh
# Two short runs, each without three classes, which measure `unknown`. Run bank.sh first.
set -e
cd "$(dirname "$0")/.."
train() {
    ./run mstff train --network batok --rounds 12 --examples 4096 --batch 48 --bank runs/bank.npz \
        --force "$@"
}
train --without LORA APSK AM-SSB --out runs/without-lora-apsk-ssb.mstff
train --without MFSK OFDM PAM4 --out runs/without-mfsk-ofdm-pam4.mstff

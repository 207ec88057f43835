"""Write TorchSig's wideband scenes as annotated SigMF, for `mstff evaluate`.

Run this in an environment that has TorchSig 2.2 and sigmf. Each signal's width is measured again,
as 99% of its clean power, since TorchSig's own widths can be over twice that.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import sigmf
from torchsig.datasets.datasets import TorchSigIterableDataset
from torchsig.utils.defaults import TorchSigDefaults

RATE_HZ = 10_000_000
FAMILIES = (
    ["bpsk", "qpsk", "8psk", "16psk", "32psk", "64psk"],
    ["16qam", "32qam", "32qam_cross", "64qam", "128qam_cross", "256qam", "512qam_cross", "1024qam"],
    [f"{order}{kind}" for order in (2, 4, 8, 16) for kind in ("fsk", "gfsk", "msk", "gmsk")],
    [f"ofdm-{n}" for n in (64, 72, 128, 180, 256, 300, 512, 600, 900, 1024, 1200, 2048)],
)


def make_dataset(args):
    metadata = TorchSigDefaults().default_dataset_metadata | {
        "num_iq_samples_dataset": args.length,
        "sample_rate": RATE_HZ,
        "num_signals_min": 2,
        "num_signals_max": 5,
        "cochannel_overlap_probability": 0,
        "snr_db_min": args.snr[0],
        "snr_db_max": args.snr[1],
        "signal_duration_in_samples_min": args.length // 20,
        "signal_duration_in_samples_max": args.length,
        "bandwidth_min": RATE_HZ // 100,
        "bandwidth_max": RATE_HZ // 8,
        "signal_center_freq_min": -0.42 * RATE_HZ,
        "signal_center_freq_max": 0.42 * RATE_HZ,
        "frequency_min": -RATE_HZ // 2,
        "frequency_max": RATE_HZ // 2 - 1,
    }
    names = [name for family in FAMILIES for name in family]
    return TorchSigIterableDataset(signal_generators=names, metadata=metadata, seed=args.seed)


def write(scene, path):
    scene.data.astype("<c8").tofile(path.with_suffix(".sigmf-data"))
    extension = {"name": "mstff", "version": "1.0.0", "optional": True}
    fields = {
        "core:datatype": "cf32_le",
        "core:sample_rate": RATE_HZ,
        "core:extensions": [extension],
    }
    recording = sigmf.SigMFFile(global_info=fields)
    recording.add_capture(0)
    for signal in scene.component_signals:
        total = np.cumsum(np.abs(np.fft.fftshift(np.fft.fft(signal.data))) ** 2, dtype=float)
        edges = np.searchsorted(total, total[-1] * np.array([0.005, 0.995])) / len(total) - 0.5
        entry = {
            "core:freq_lower_edge": edges[0] * RATE_HZ,
            "core:freq_upper_edge": edges[1] * RATE_HZ,
            "core:label": signal.class_name,
            "mstff:snr_db": float(signal.snr_db),
        }
        recording.add_annotation(int(signal.start_in_samples), len(signal.data), entry)
    path.with_suffix(".sigmf-meta").write_text(recording.dumps())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--length", type=int, default=1 << 18)
    parser.add_argument("--snr", type=float, nargs=2, default=(10, 30))
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)
    dataset, start = make_dataset(args), time.process_time()
    for number in range(args.count):
        write(next(dataset), args.out / f"scene-{number:05}")
    print(f"{args.count * args.length / (time.process_time() - start):,.0f} samples a CPU second")


if __name__ == "__main__":
    main()

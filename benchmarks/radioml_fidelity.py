"""A replica of RadioML2016.10b beside genuine windows: SNRs, spectra, and models' accuracy.

The genuine windows are an .npz with `x` (windows, 2, 128), `label` and `snr`.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy.signal import get_window
from timing import table

from mstff.classification.classifier import WindowClassifier
from mstff.dsp.windows import unit_power
from mstff.flowgraphs.radioml import make_radioml
from mstff.formats import datasets


def spectra(windows):
    power = np.abs(np.fft.fft(unit_power(windows) * get_window("blackmanharris", 128))) ** 2
    return np.fft.fftshift(power / power.sum(axis=1, keepdims=True), axes=1)


def snr_db(windows):
    """The mean, in dB. The noise is read from the outer third of the band."""
    power = spectra(windows)
    noise = np.concatenate([power[:, :21], power[:, -21:]], axis=1).mean(axis=1)
    return float(np.mean(10 * np.log10(np.maximum(power.mean(axis=1) / noise - 1, 0.01))))


def compare_signals(sets, plot):
    row, figure = table("Mean SNR at labels 0 and up", *sets), Figure((12, 4.6), layout="tight")
    names = np.unique(sets["Genuine"][1])
    for name, axes in zip(names, figure.subplots(2, 5, sharex=True, sharey=True).flat, strict=True):
        row(name, *(f"{snr_db(x[(y == name) & (z >= 0)]):.1f}" for x, y, z in sets.values()))
        for title, (x, y, z) in sets.items():
            mean = spectra(x[(y == name) & (z >= 10)]).mean(axis=0)
            axes.plot(np.arange(-64, 64) / 128 * 200, 10 * np.log10(mean), label=title, lw=1)
        axes.set_title(name)
    axes.legend()
    figure.supxlabel("kHz")
    figure.supylabel("dB, at labels 10 and up")
    figure.savefig(plot, dpi=80)


def compare_models(sets, models):
    row = table("Model", "Windows", "Overall, %", "0 dB and up, %")
    for model in models:
        classifier = WindowClassifier(*model.split(":"))
        for title, (x, y, z) in sets.items():
            right = (
                np.array([*classifier.card.classes])[classifier(unit_power(x))[0].argmax(1)] == y
            )
            cells = [
                (100 * r.mean(), 100 * r.std() / len(r) ** 0.5) for r in (right, right[z >= 0])
            ]
            row(model, f"{title}, {len(x):,}", *(f"{m:.1f} ± {error:.1f}" for m, error in cells))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("genuine", type=Path)
    parser.add_argument("--plot", type=Path, default="spectra.png")
    parser.add_argument(
        "--models",
        nargs="*",
        metavar="NAME[:DEVICE]",
        default=["radioml-fast", "radioml", "radioml:cpu"],
    )
    parser.add_argument("--windows", type=int, default=220, help="for each class and SNR")
    args = parser.parse_args()
    stored = np.load(args.genuine)
    sets = {"Genuine": (stored["x"][:, 0] + 1j * stored["x"][:, 1], stored["label"], stored["snr"])}
    with tempfile.TemporaryDirectory() as folder:
        make_radioml(path := Path(folder) / "replica.pkl", "2016.10b", args.windows, seed=100)
        replica = datasets.load(path)
    names = np.array(replica.classes)[replica.labels]
    sets["Replica"] = replica.take(np.arange(len(replica))), names, replica.snr_db
    compare_signals(sets, args.plot)
    compare_models(sets, args.models)


if __name__ == "__main__":
    main()

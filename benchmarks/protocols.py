"""Measure the naming of protocols. Each job prints a table.

names   each transmitter of the tests through the whole scan, and the SNR that `describe` needs
false   names given to signals that are no protocol, at the catalogue's own rates
speed   CPU time of `describe` on common signals
"""

import argparse
import sys
import time
from pathlib import Path

import numpy as np
from scipy import signal
from timing import table

import mstff
from mstff.classification.decision import Verdict
from mstff.protocols import describe

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from air import Sent, fm, psk, qpsk, receive, speech
from lookalikes import lookalike
from signals import noise, tone
from transmitters import TRANSMITTERS, broadcast, data, four, two

SNRS_DB, SEEDS = (20, 15, 12, 9, 6, 3), range(5)


def in_a_band(sent, width_hz, snr_db):
    """Off centre in a band at least four times its width, with noise before and after."""
    up = int(np.ceil(4 * width_hz / sent.rate_hz))
    x = signal.resample(sent.samples, up * len(sent.samples)) if up > 1 else sent.samples
    x = np.pad(x / np.sqrt(np.mean(np.abs(x) ** 2)), max(len(x) // 3, 30_000))
    gain = np.sqrt(10 ** (snr_db / 10) * width_hz / (up * sent.rate_hz))
    x = gain * x * tone(len(x), 0.17) + noise(len(x))
    return x / (4 * gain + 4), up * sent.rate_hz


def names(args):
    model, scanned = mstff.load_model(), 0
    row = table("Transmitter", "`scan` at 20 dB says", "Lowest SNR, dB")
    titles = [title for title in TRANSMITTERS if args.only in title]
    for title in titles:
        name, family, _, make = TRANSMITTERS[title]
        rng = np.random.default_rng(0)
        sent = make(rng)
        records = mstff.scan(*in_a_band(sent, receive(sent, rng).bandwidth_hz, 20), model=model)
        said = {record.protocol for record in records} - {None}
        scanned += said == {name}
        lowest = "-"
        for snr_db in SNRS_DB * (not args.quick):
            heard = (receive(make(rng), rng, snr_db, rough=True) for _ in SEEDS)
            verdict = Verdict("unknown", family, 0.7)
            if sum(describe(*one, snr_db, verdict).protocol == name for one in heard) < 4:
                break
            lowest = snr_db
        row(title, ", ".join(said) or "-", lowest)
    row("All", f"{scanned} of {len(titles)}", "")


def false(args):
    row = table("Signals", "Count", "Hours", "False names")
    for structured in False, True:
        rng, seconds, named = np.random.default_rng(args.seed + structured), 0.0, []
        for _ in range(args.count):
            sent, family = lookalike(rng, structured)
            snr_db = rng.uniform(5, 30)
            heard = receive(sent, rng, snr_db, rough=rng.random() < 0.5)
            seconds += len(heard.samples) / heard.rate_hz
            named += filter(
                None, [describe(*heard, snr_db, Verdict("unknown", family, 0.7)).protocol]
            )
        kind = "Packets, speech and others" if structured else "Random FSK, PSK and noise"
        row(kind, args.count, f"{seconds / 3600:.1f}", ", ".join(named) or 0)


def speed(args):
    kinds = {
        "QPSK, 200 symbols": (
            "QPSK",
            "PSK",
            lambda rng: psk(qpsk(rng, 200), rng.uniform(70e3, 130e3)),
        ),
        "GFSK, 200 symbols": (
            "GFSK",
            "FSK",
            lambda rng: two(data(rng, 200), rng.uniform(70e3, 130e3), 35e3, 0.5),
        ),
        "QPSK, steady": ("QPSK", "PSK", lambda rng: psk(qpsk(rng, 8192), rng.uniform(8e3, 16e3))),
        "FM station": ("WBFM", "FM", broadcast),
        "4FSK at 4,800, no protocol": (
            "4FSK",
            "FSK",
            lambda rng: four(data(rng, 16384), 4800, 1944),
        ),
        "FM voice": ("NBFM", "FM", lambda rng: fm(2500 * speech(rng, 49152, 32e3), 32e3)),
        "noise, 2.4 MHz": ("noise", "NOISE", lambda rng: Sent(noise(32768), 2.4e6)),
    }
    rng = np.random.default_rng(0)
    row = table("Signal", "Samples", "CPU, ms")
    for title, (label, family, make) in kinds.items():
        heard, verdict = (
            [receive(make(rng), rng, 25) for _ in range(40)],
            Verdict(label, family, 0.9),
        )
        describe(*heard[0], 25, verdict)
        start = time.thread_time()
        for one in heard:
            describe(*one, 25, verdict)
        each_ms = (time.thread_time() - start) / len(heard) * 1e3
        row(title, f"{len(heard[0].samples):,}", f"{each_ms:.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("job", choices=["names", "false", "speed"])
    parser.add_argument("--only", default="", help="transmitters with this in their title")
    parser.add_argument("--quick", action="store_true", help="the scan alone")
    parser.add_argument("--count", type=int, default=3000, help="signals of each kind")
    parser.add_argument("--seed", type=int, default=300)
    arguments = parser.parse_args()
    {"names": names, "false": false, "speed": speed}[arguments.job](arguments)

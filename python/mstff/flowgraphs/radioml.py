"""The flowgraph that makes RadioML-style data: transmitter, channel, data set sink."""

import math
from collections.abc import Sequence
from pathlib import Path

from gnuradio import gr
from tqdm import tqdm

import mstff.blocks
from mstff.blocks.channel import EDGE, SNRS_DB
from mstff.blocks.runtime.base import run
from mstff.dsp.windows import WINDOW_LEN
from mstff.errors import InputError
from mstff.simulation.waveforms.radioml import profile_named


def make_radioml(
    path: Path,
    profile: str = "correct",
    windows: int | None = None,
    *,
    window_len: int = WINDOW_LEN,
    snrs_db: Sequence[float] = SNRS_DB,
    audio: str | Path = "",
    seed: int = 0,
    overwrite: bool = False,
) -> None:
    """`windows` is for each class and SNR; the default is the published set's."""
    classes, windows = profile_named(profile).classes, windows or profile_named(profile).windows
    if windows % 5:
        raise InputError(f"{windows} windows do not split 6:2:2: give a multiple of 5")
    # Starting a run takes time, so large sets get longer runs as well as more.
    runs = max(n for n in range(5, 6 + math.isqrt(windows // 2), 5) if windows % n == 0)
    run_len, total = windows // runs * window_len + 2 * EDGE, runs * len(classes) * len(snrs_db)
    chain = (
        mstff.blocks.transmitter(
            classes, burst_len=run_len, seed=seed, profile=profile, audio=audio
        ),
        mstff.blocks.channel(snrs_db, run_len, profile, seed),
        sink := mstff.blocks.dataset_sink(path, total, window_len, overwrite),
    )
    flowgraph = gr.top_block()
    flowgraph.connect(*chain)
    with tqdm(total=total, unit="run", disable=None) as bar:
        run(flowgraph, chain, lambda: bar.update(sink.runs_done - bar.n))

from pathlib import Path
from typing import Any

import numpy as np
import pmt
from gnuradio import gr

from mstff.blocks.channel import EDGE
from mstff.blocks.runtime.base import WORK_DONE, Buffers, Guarded
from mstff.blocks.runtime.messages import RUN_TAG
from mstff.blocks.runtime.retuning import between_tags
from mstff.dsp.types import Samples
from mstff.dsp.windows import WINDOW_LEN, unit_power_windows
from mstff.errors import InputError
from mstff.formats import datasets
from mstff.formats.atomic import check_target
from mstff.simulation.waveforms.radioml import profile_named

MAX_SAMPLES = 1 << 29  # 4 GiB, as the set is held in memory until it is whole


class dataset_sink(Guarded, gr.sync_block):
    """Cut a channel's runs into labelled windows. Write the file, and end, after `runs` of them.

    `path` ends in `.h5` or `.pkl`, and is replaced only with `overwrite`. `window_len` is in
    samples.
    """

    def __init__(
        self, path: str | Path, runs: int, window_len: int = WINDOW_LEN, overwrite: bool = False
    ) -> None:
        self._path, self._wanted, self._window_len = Path(path).expanduser(), runs, int(window_len)
        datasets.check_name(self._path)
        check_target(self._path, overwrite)
        if runs < 1 or window_len < WINDOW_LEN:
            raise InputError(f"{runs} runs, windows of {window_len}: give 1 and 128, or more")
        gr.sync_block.__init__(self, "dataset_sink", [np.complex64], None)
        self._runs: list[dict[str, Any]] = []
        self._windows: list[Samples] = []
        self._parts: list[Samples] = []
        self._missing = 0  # samples of the open run
        self.runs_done = 0

    def start(self) -> bool:
        """GNU Radio empties its buffers at a restart, so the open run is given up."""
        self._missing = 0
        return True

    def work(self, input_items: Buffers, output_items: Buffers) -> int:
        samples = input_items[0]
        between_tags(self, len(samples), lambda part: self._add(samples[part]), self._begin)
        if not self._runs:
            raise InputError("these samples have no labels: put our channel block before the sink")
        if self.runs_done < self._wanted:
            return len(samples)
        self._save()
        return WORK_DONE

    def _begin(self, tag: Any) -> tuple[()]:
        if str(tag.key) == RUN_TAG and self.runs_done < self._wanted:
            run = pmt.to_python(tag.value)
            if self._missing or not run["label"]:
                raise InputError("a run is cut or has no class: use our transmitter and channel")
            if run["samples"] < self._window_len + 2 * EDGE:
                raise InputError(f"a run holds no window: give it {self._window_len + 2 * EDGE}")
            if run["samples"] * self._wanted > MAX_SAMPLES:
                raise InputError("this data set would be over 4 GiB: make it in parts")
            self._runs[self.runs_done :] = [run]
            self._parts, self._missing = [], run["samples"]
        return ()

    def _add(self, samples: Samples) -> tuple[()]:
        if self._missing:
            self._parts.append(samples[: self._missing].copy())
            self._missing -= len(self._parts[-1])
            if not self._missing:
                inner = np.concatenate(self._parts)[EDGE:-EDGE]
                windows = unit_power_windows(inner, self._window_len, self._window_len)
                if profile_named(self._runs[-1]["profile"]).defective:
                    windows /= np.abs(windows).sum(axis=1, keepdims=True)
                self._windows.append(windows)
                self.runs_done += 1
        return ()

    def _save(self) -> None:
        runs = np.repeat(np.arange(self.runs_done), list(map(len, self._windows)))
        classes, labels = np.unique([run["label"] for run in self._runs], return_inverse=True)
        columns = labels[runs], np.array([run["snr_db"] for run in self._runs])[runs], runs
        about = {key: self._runs[0][key] for key in ("profile", "seed")}
        take, self._windows = np.concatenate(self._windows).__getitem__, []
        datasets.save(datasets.Dataset(take, tuple(classes.tolist()), *columns, about), self._path)

    def stop(self) -> bool:
        if self.runs_done < self._wanted and self.error is None and self.detail().done():
            with self._reporting():
                done = f"{self.runs_done} of {self._wanted} runs"
                raise InputError(f"the stream ended after {done}, so nothing was written")
        return True

"""The recent past of a stream, as both searches see it: samples, spectrogram and noise floor."""

import numpy as np

from mstff.detection.box import Box
from mstff.detection.config import Grid
from mstff.detection.floor import Floor, noise_floor, quiet_blocks, row_gains
from mstff.dsp.channeliser import Channeliser
from mstff.dsp.history import HistoryBuffer
from mstff.dsp.spectrogram import frame_powers
from mstff.dsp.types import Flags, Reals, Samples

CLIPPED_SHARE = 0.08  # of I and Q at the peak; an unclipped tone has 3% there
DC_REACH = 6  # bins on either side of 0 Hz, which must be quiet for the DC offset to be measured
CLICK_RISE = 1.5  # as a ratio, over the rows on either side
GAIN_REACH_S = 0.006  # a rise of the whole band that is briefer is a pulse
FLOOR_STEPS = 5  # steps between two estimates of the floor, once a few have been seen


class Stream:
    """Powers are those of the samples times `gain`, which keeps them within float32's range."""

    floor: Floor

    def __init__(self, grid: Grid, samples: HistoryBuffer, gain: float) -> None:
        self.grid, self.samples, self.gain = grid, samples, gain
        self.channeliser = Channeliser(samples, gain)
        self.rows = HistoryBuffer(np.float32, grid.bins)
        self.clipped = HistoryBuffer(np.bool_)
        self.gains = HistoryBuffer(np.float32)  # of each row, against the floor
        self.rises = HistoryBuffer(np.float32)  # of the middle one of its slices, likewise
        self.shadow = np.zeros(grid.bins, np.float32)  # the most that tracked signals put in a bin
        self.dc_offset = 0j  # in the samples' own units
        self.crowded = False  # many steady signals share the channeliser
        self.now = 0  # samples that the rows cover

    def advance(self, peak: float) -> Reals:
        """Take in the new samples, whose largest part is `peak`, and give their rows."""
        grid, first = self.grid, self.rows.stop
        fresh = self.samples[self.now : self.samples.stop]
        self.now = self.samples.stop
        if extra := len(fresh) % grid.row_len:  # the last row reaches back over the one before it
            tail = self.samples[self.now - grid.row_len : self.now]
            fresh = np.concatenate([fresh[:-extra], np.pad(tail, (0, grid.row_len - len(tail)))])
        if not len(fresh):
            return np.empty((0, grid.bins), np.float32)
        rows = frame_powers(fresh, grid.bins, self.gain, grid.frames_per_row)
        self.rows.append(rows)
        self.clipped.append(_clipped_rows(fresh, grid.row_len, peak))
        self.channeliser.forget()
        if (
            not first
            or (step := self.now // grid.step_len) <= FLOOR_STEPS
            or step % FLOOR_STEPS == 0
        ):
            self.estimate_floor()
        gains, rises = row_gains(rows, self.floor, grid.frames_per_row)
        self.gains.append(gains)
        self.rises.append(rises)
        return rows

    def estimate_floor(self) -> None:
        """From all of the history. The DC offset comes from where the band's centre is quietest."""
        grid, rows = self.grid, self.rows[0 : self.rows.stop]
        blocks = quiet_blocks(rows, self.clipped[0 : self.rows.stop])
        means = np.array([rows[block].sum(axis=0) for block in blocks]) / blocks.shape[1]
        self.floor = noise_floor(means, blocks.shape[1] * grid.frames_per_row)
        centre = means[:, grid.bins // 2 - DC_REACH : grid.bins // 2 + DC_REACH + 1].sum(axis=1)
        starts = (self.rows.start + blocks[centre.argsort()[:2]].ravel()) * grid.row_len
        if starts.min() >= self.samples.start:
            quiet = [self.samples[start : start + grid.row_len] for start in starts.tolist()]
            self.dc_offset = complex(np.concatenate(quiet).mean(dtype=complex))

    def noise(self, frequencies: Reals) -> Reals:
        """The floor's power per unit of frequency at `frequencies`."""
        bins = self.grid.bins
        return np.interp((frequencies + 0.5) * bins, np.arange(bins), self.floor.noise)

    def usual_gain(self, start: int, stop: int) -> float:
        """How far the whole band stood over the floor between two positions."""
        gains = self.gains[self.grid.rows(start, stop)]
        return float(np.sort(gains)[len(gains) // 2]) if len(gains) else 1.0

    def gains_at(self, times: Reals) -> Reals:
        """The receiver's gain at some positions, against the present floor. Pulses do not count."""
        rows = self.rows[0 : self.rows.stop]
        reach = max(round(GAIN_REACH_S * self.grid.rate_hz / self.grid.row_len), 4)
        around = np.array([-reach, -reach * 3 // 7, 0, reach * 2 // 7, reach])
        places = (times[:, None] // self.grid.row_len).astype(int) - self.rows.start + around
        chosen = rows[places.clip(0, len(rows) - 1).ravel()]
        gains, _ = row_gains(chosen, self.floor, self.grid.frames_per_row)
        return np.sort(gains.reshape(-1, len(around)))[:, 1]

    def has_clicks(self, box: Box) -> bool:
        """Whether the whole band often jumps for a single row, during a box."""
        rises = self.rises[self.grid.rows(box.start, box.stop)]
        return np.count_nonzero(rises[1:-1] > CLICK_RISE * np.maximum(rises[:-2], rises[2:])) > 2

    def is_clipped(self, box: Box) -> bool:
        """Whether the receiver saturated during a thirtieth or more of a box."""
        flags = self.clipped[self.grid.rows(box.start, box.stop)]
        return 30 * np.count_nonzero(flags) > len(flags)

    def forget_before(self, position: int) -> None:
        row = position // self.grid.row_len
        self.samples.forget_before(row * self.grid.row_len)
        self.samples.compact()
        for history in (
            self.rows,
            self.clipped,
            self.gains,
            self.rises,
        ):  # the floor looks back further
            history.forget_before(row - self.grid.span_len // self.grid.row_len)


def _clipped_rows(samples: Samples, row_len: int, peak: float) -> Flags:
    parts = samples.view(np.float32).reshape(-1, 2 * row_len)[:, :: row_len // 64 | 1]
    return (np.abs(parts) >= 0.999 * peak).mean(axis=1) > CLIPPED_SHARE

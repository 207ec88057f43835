"""Records in, emitters out."""

import itertools
import tracemalloc

import numpy as np
import pytest

from mstff.dsp.growing_grid import GrowingAxis, GrowingGrid
from mstff.records import Record
from mstff.survey import groups
from mstff.survey.emitters import compared
from mstff.survey.occupancy import Occupancy
from mstff.survey.period import period_s
from mstff.survey.survey import Survey

OOK = Record(0, True, 0, 0.1, 433.92e6, 10e3, 20, "OOK", "ASK", 0.99, -30)
FSK = OOK._replace(label="2FSK", family="FSK", bandwidth_hz=12e3, symbol_rate_hz=4800)
FM = OOK._replace(label="NBFM", family="FM", duration_s=3)


def sent(record, times_s, **fields):
    """Each of `fields` is a value, or a list that is gone through over and over."""
    values = [itertools.cycle(v if isinstance(v, list) else [v]) for v in fields.values()]
    return [
        record._replace(start_s=float(t), **dict(zip(fields, map(next, values), strict=True)))
        for t in times_s
    ]


def survey_of(*senders):
    survey = Survey()
    for k, record in enumerate(sorted(itertools.chain(*senders), key=lambda r: r.start_s)):
        survey.add(record._replace(id=k))
    return survey


def counts(*senders):
    return sorted(one.transmissions for one in survey_of(*senders).emitters())


EACH_MINUTE = np.arange(40) * 60 + 5


def test_a_sensor_has_its_count_duty_period_times_and_power():
    (one,) = survey_of(sent(OOK, EACH_MINUTE, power_dbfs=[-30, -34])).emitters()
    assert (one.transmissions, one.period_s, one.power_dbfs) == (40, 60, -32)
    assert (one.first_s, one.last_s) == (5, 2345.1)
    assert one.duty == pytest.approx(4 / 2345.1, rel=1e-3)


@pytest.mark.parametrize(
    "offsets_hz",
    [
        np.arange(40) * 1.5e3,  # six widths in all
        np.arange(40) * 8e3,  # most of a width each time
        30e3 * np.sin(np.arange(40) / 4),  # there and back
        np.repeat([0, 9e3], 20),
        np.random.default_rng(0).normal(0, 2.5e3, 40),
    ],
)
def test_a_sensor_that_drifts_is_one_emitter(offsets_hz):
    (one,) = survey_of(sent(OOK, EACH_MINUTE, center_hz=list(433.92e6 + offsets_hz))).emitters()
    assert (one.transmissions, one.period_s) == (40, 60)
    assert one.highest_hz - one.lowest_hz == pytest.approx(np.ptp(offsets_hz), abs=1)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (OOK, FSK._replace(bandwidth_hz=10e3)),
        (OOK, OOK._replace(bandwidth_hz=60e3)),
        (FSK, FSK._replace(symbol_rate_hz=9600)),
        (FSK._replace(protocol="POCSAG"), FSK._replace(protocol="FLEX")),
        (OOK._replace(label="door"), OOK._replace(label="garage")),
        (FSK, FSK._replace(center_hz=433.92e6 + 12.5e3)),
        (FM, FM._replace(center_hz=433.92e6 + 12.5e3)),
        (FM, FM._replace(label="AM-DSB", family="AM", duration_s=1)),
    ],
)
def test_two_kinds_of_device_or_two_channels_are_two_emitters(first, second):
    found = survey_of(sent(first, EACH_MINUTE), sent(second, np.arange(30) * 77 + 21)).emitters()
    assert sorted((one.transmissions, one.period_s) for one in found) == [(30, 77), (40, 60)]


def test_two_sensors_of_one_make_on_neighbouring_frequencies_are_two():
    neighbour = OOK._replace(center_hz=433.932e6)
    assert counts(sent(OOK, EACH_MINUTE), sent(neighbour, EACH_MINUTE + 30)) == [40, 40]
    assert counts(sent(OOK, [1]), sent(neighbour, [2])) == [1, 1]


def test_lobes_that_are_keyed_together_are_one_emitter_unless_a_retune_keyed_them():
    side = FM._replace(label="AM-SSB", family="AM", snr_db=12)
    lobes = [
        sent(one, [4, 90], center_hz=433.92e6 + hz)
        for one, hz in [(side, -1e4), (FM, 0), (side, 1e4)]
    ]
    (one,) = survey_of(*lobes).emitters()
    assert (one.label, one.center_hz, one.bandwidth_hz, one.transmissions) == (
        "NBFM",
        433.92e6,
        3e4,
        2,
    )
    assert counts(*lobes, sent(FM, [4, 90], center_hz=434.5e6)) == [2, 2, 2, 2]


def test_a_faint_line_at_a_calls_edge_is_an_emitter_only_if_it_outlasts_the_call():
    line = OOK._replace(center_hz=433.926e6, bandwidth_hz=50, power_dbfs=-60)
    assert counts(sent(FM, [4]), sent(line, [5])) == [1]
    assert counts(sent(FM, [4]), sent(line, [5, 9])) == [1, 2]
    assert counts(sent(FM, [4]), sent(line, [5], power_dbfs=-40)) == [1, 1]
    steady = sent(FM, [0], duration_s=9)
    assert counts(steady, sent(line, [5])) == [1, 1]
    assert counts(steady, sent(line, [5], label="CARRIER", family="CARRIER")) == [1]


def test_a_part_of_a_transmission_that_is_reported_again_counts_once():
    part = sent(OOK, [65.001], bandwidth_hz=1e3, duration_s=0.01)
    (one,) = survey_of(sent(OOK, EACH_MINUTE), part).emitters()
    assert (one.transmissions, one.period_s) == (40, 60)


def test_one_burst_of_another_device_is_not_lost_among_many():
    assert counts(sent(OOK, EACH_MINUTE), sent(FSK, [100])) == [1, 40]


@pytest.mark.parametrize(
    "fields",
    [
        {"label": ["2FSK", "GFSK", "unknown"]},
        {"symbol_rate_hz": [4800, None, 4810]},
        {"symbol_rate_hz": [4800] * 19 + [9600]},
        {"protocol": [None, "P25", "P25 Phase 1"]},
        {"label": ["2FSK", "2FSK", "unknown"], "family": ["FSK", "FSK", "UNKNOWN"]},
        {"label": ["2FSK"] * 7 + ["OOK"], "family": ["FSK"] * 7 + ["ASK"]},
        {"bandwidth_hz": [12e3] * 9 + [30e3]},
    ],
)
def test_a_verdict_or_a_measurement_that_wavers_makes_no_second_emitter(fields):
    (one,) = survey_of(sent(FSK, EACH_MINUTE, **fields)).emitters()
    assert (one.label, one.transmissions, one.period_s) == ("2FSK", 40, 60)
    assert one.symbol_rate_hz == pytest.approx(4800, rel=0.01)


def test_a_long_signal_is_one_transmission_even_while_it_goes_on():
    survey = Survey()
    for k in range(100):
        survey.add(FM._replace(start_s=3 * k, final=False))
        if k % 33 == 0:
            (one,) = survey.emitters()
            assert (one.transmissions, one.duty, one.period_s) == (1, 1, None)


def test_runs_lie_end_to_end_and_each_band_has_its_own_time():
    survey = Survey()
    for run, record in (("a", OOK), ("b", OOK._replace(center_hz=868e6)), ("c", OOK)):
        for k, one in enumerate(sent(record, [3.3, 13.3, 23.3, 33.3])):
            survey.add(one._replace(id=k), run, {"a": 0, "b": 500, "c": 999}[run] + one.start_s)
    low, high = survey.emitters()
    assert (low.transmissions, low.period_s, high.transmissions) == (8, 10, 4)
    assert low.duty == high.duty == pytest.approx(0.4 / 33.4, rel=1e-3)
    assert (low.first_time[11:23], low.last_time[11:23]) == ("00:00:03.300", "00:17:12.400")


def test_a_sweeps_passes_over_a_station_are_one_emitter_and_one_transmission():
    survey, station = Survey(), FM._replace(center_hz=100e6, duration_s=0.5)
    for step in range(30):
        start_s, low_hz = 0.65 * step, 99e6 + step % 3 * 2e6
        survey.run("").listen(start_s, start_s + 0.5, low_hz, low_hz + 2.4e6, broken=True)
        if step % 3 == 0:
            name = {"label": "AM-DSB", "family": "AM"} if step % 9 == 0 else {}
            survey.add(station._replace(id=step, start_s=start_s, **name))
        elif step in (1, 4, 19):  # two calls
            survey.add(station._replace(id=step, start_s=start_s, center_hz=102e6))
    steady, calls = survey.emitters()
    assert (steady.label, steady.transmissions, steady.duty, steady.period_s) == (
        "NBFM",
        1,
        1,
        None,
    )
    assert (calls.transmissions, calls.duty) == (2, 0.3)


def starts(times_s):
    return np.stack([np.zeros(len(times_s)), times_s], axis=1)


@pytest.mark.parametrize("seed", range(10))
def test_a_period_survives_jitter_misses_and_repeats_and_chance_has_none(seed):
    rng = np.random.default_rng(seed)
    period = rng.uniform(1, 300)
    times_s = period * (np.arange(60) + rng.normal(0, 0.01, 60))[rng.random(60) < 0.75]
    trains_s = (times_s[:, None] + np.arange(seed % 4 + 1) * period / 100).ravel()
    assert period_s(starts(rng.permutation(trains_s))) == pytest.approx(period, rel=0.005)
    assert period_s(starts(rng.uniform(0, 100, 12 + 20 * seed))) is None


def test_a_baseline_marks_what_is_new_and_what_has_gone_from_the_band_that_was_heard():
    far, left = OOK._replace(center_hz=868e6), FM._replace(center_hz=434.2e6)
    before = survey_of(*(sent(one, EACH_MINUTE) for one in (OOK, far, left))).emitters()
    now = survey_of(sent(OOK, EACH_MINUTE, center_hz=433.922e6), sent(FSK, [7]))
    marked = compared(now.emitters(), before, now.listened())
    assert {one.label: one.status for one in marked} == {
        "OOK": "known",
        "2FSK": "new",
        "NBFM": "gone",
    }
    assert len(marked) == 3


def test_memory_is_bounded_and_the_busy_emitters_stay(monkeypatch):
    monkeypatch.setattr(groups, "MAX_GROUPS", 200)
    monkeypatch.setattr(groups, "MAX_SHORTCUTS", 500)
    survey, rng, sizes = Survey(), np.random.default_rng(0), []
    tracemalloc.start()
    for k, hertz in enumerate(rng.uniform(500e6, 5e9, 4000).tolist()):
        survey.add(OOK._replace(id=2 * k, start_s=k))
        survey.add(FSK._replace(id=2 * k + 1, start_s=k, center_hz=hertz))
        if k % 2000 == 1999:
            sizes.append(tracemalloc.get_traced_memory()[1])
    tracemalloc.stop()
    found = survey.emitters()
    assert sizes[1] < 1.1 * sizes[0]
    assert (found[0].transmissions, found[0].period_s) == (4000, 1)
    assert sum(one.transmissions for one in found) + survey.dropped == 8000


def test_a_growing_grid_is_a_histogram_of_all_that_it_took():
    rng, grid = (
        np.random.default_rng(0),
        GrowingGrid(1, GrowingAxis(8, 0, 0.1), GrowingAxis(16, 5, 1)),
    )
    points = rng.normal(size=(200, 2)) * np.arange(1, 201)[:, None]
    for time_s, hertz in points:
        grid.cover(time_s, time_s, hertz, hertz)
        grid.sums[0, int(grid.time.place(time_s)), int(grid.frequency.place(hertz))] += 1
    wanted = np.histogram2d(*points.T, grid.sums.shape[1:], [grid.time.span, grid.frequency.span])
    np.testing.assert_array_equal(grid.sums[0], wanted[0])


def test_occupancy_is_each_cells_overlap_with_the_boxes():
    occupancy, boxes = Occupancy(), [(0.3, 70.1, 100e6, 100.2e6), (5.01, 5.02, 101e6, 101.0001e6)]
    for box in boxes:
        occupancy.add(*box)
        shares, *spans = occupancy.shares()

    def overlap(axis, low, high):
        edges = np.linspace(*spans[axis], shares.shape[axis] + 1)
        return np.diff(edges.clip(low, high)) / np.diff(edges)

    wanted = sum(np.outer(overlap(0, *box[:2]), overlap(1, *box[2:])) for box in boxes)
    np.testing.assert_allclose(shares, wanted, atol=1e-6)

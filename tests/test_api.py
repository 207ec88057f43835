"""`mstff.scan`, `classify` and `load_model`."""

import subprocess
import sys

import numpy as np
import pytest
from signals import json_lines, noise, qpsk, scene, three_bursts

from mstff import classify, load_model, scan
from mstff.errors import InputError
from mstff.inference.scanner import Scanner


@pytest.fixture(scope="module")
def model():
    return load_model()


def test_a_file_an_array_a_scanner_and_the_command_agree(mstff, model, tmp_path):
    (samples := three_bursts()).tofile(path := tmp_path / "g001_433M_1000k.cf32")
    records = scan(path)
    assert [record.family for record in records] == ["PSK", "FSK", "ASK"]
    assert scan(samples, rate_hz=1e6, center_hz=433e6, model=model) == records
    assert scan(samples.astype(complex).repeat(2)[::2], 1e6, 433e6, model=model) == records
    scanner = Scanner(1e6, 433e6, model)
    pushed = [record for part in np.array_split(samples, 7) for record in scanner.push(part)]
    assert pushed + scanner.flush() == records
    assert json_lines(mstff("scan", path, "--json")[1]) == [one._asdict() for one in records]


def test_a_long_signal_is_one_record_with_its_last_verdict(model):
    samples = scene(400_000, (qpsk(350_000), 20_000, 0.2, 4))
    scanner = Scanner(1e5, model=model)
    pieces = scanner.push(samples) + scanner.flush()
    (whole,) = scan(samples, 1e5, model=model)
    assert len(pieces) > 1
    assert (whole.start_s, whole.duration_s) == pytest.approx((0.2, 3.5), abs=0.05)
    for field in ("final", "label", "confidence", "symbol_rate_hz", "parameters", "protocol"):
        assert getattr(whole, field) == getattr(pieces[-1], field)


@pytest.mark.parametrize(
    ("filters", "families"),
    [
        ({"families": "fsk"}, ["FSK"]),
        ({"families": ["PSK", "ASK"], "time_s": [0.5, np.inf], "rank": None}, ["ASK"]),
        ({"band_hz": (0, 1e6), "rank": "earliest"}, ["PSK"]),
    ],
)
def test_filters_are_keywords(model, filters, families):
    assert [one.family for one in scan(three_bursts(), 1e6, model=model, **filters)] == families


def test_classify_names_the_strongest_signal_or_each_window(model):
    assert [one.family for one in classify(three_bursts(), 1e6, model=model)] == [
        "PSK",
        "FSK",
        "ASK",
    ]
    assert [one.label for one in classify(noise(100_000), 1e6, model=model)] == ["noise"]
    windows = classify(noise(1300), 1e6, 5e6, per_window=True)
    assert [(one.start_s, one.center_hz) for one in windows] == [
        (128 * k / 1e6, 5e6) for k in range(10)
    ]


@pytest.mark.parametrize(
    ("samples", "words"),
    [
        (bytes(4096), "bytes, not complex"),
        (np.zeros(4096, np.uint8), "uint8, not complex"),
        (np.zeros((4096, 2)), "float64, not complex"),
        (np.zeros((2, 4096), complex), r"shape \(2, 4096\)"),
        (None, "NoneType, not complex"),
    ],
)
def test_what_is_not_one_row_of_complex_samples_is_refused_by_name(model, samples, words):
    for call in (Scanner(1e6, model=model).push, lambda x: scan(x, 1e6, model=model)):
        with pytest.raises(InputError, match=words):
            call(samples)


def test_errors_name_pythons_arguments(model, tmp_path):
    noise(1000).tofile(path := tmp_path / "x.cf32")
    for source in (path, noise(1000)):
        with pytest.raises(InputError, match=r"rate_hz=2\.4e6"):
            scan(source, model=model)
    with pytest.raises(TypeError, match="no option 'family'"):
        scan(path, 1e6, model=model, family="FSK")
    with pytest.raises(InputError, match="no rank 'best'"):
        scan(path, 1e6, model=model, rank="best")


def test_the_import_is_light():
    code = "import sys, mstff; assert 'numpy' not in sys.modules and 'scan' in dir(mstff)"
    subprocess.run([sys.executable, "-c", code], check=True)

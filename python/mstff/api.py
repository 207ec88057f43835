"""Scan or classify a recording or an array in one call. The commands run the same streams."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import fields
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

from numpy.typing import ArrayLike

from mstff.classification.classifier import (
    SIGNAL_MODEL,
    WINDOW_MODEL,
    ModelName,
    SignalClassifier,
)
from mstff.detection.config import DetectorConfig
from mstff.dsp.types import checked_samples
from mstff.errors import InputError
from mstff.formats.raw import CHUNK_LEN
from mstff.formats.sources import Segment, open_source
from mstff.inference.per_window import PerWindow
from mstff.inference.scanner import Scanner
from mstff.inference.stage import Event, events, play
from mstff.protocols.catalogue import load
from mstff.query import Query, whole_signals
from mstff.records import Record

T = TypeVar("T")
Source = str | os.PathLike[str] | ArrayLike
MIN_RATE_HZ = 100  # of a scan; a lower one is in MHz by mistake, and gives nonsense slowly
KEYWORDS = {
    "--rate 2.4M": "rate_hz=2.4e6",
    "--rate": "rate_hz",
    "--freq": "center_hz",
    "--format": "format",
}
"""The readers' messages name the command's flags. These are the same things in Python."""


def load_model(model: ModelName = SIGNAL_MODEL, device: str = "onnx") -> SignalClassifier:
    """Load a model once, to pass to many calls of `scan` or `classify`.

    `model` is a shipped model's name, or a model file's path. Names joined by `+` vote.
    `device` is as the command's `--device`.
    """
    return SignalClassifier(model, device)


def scan(
    source: Source,
    rate_hz: float | None = None,
    center_hz: float | None = None,
    *,
    format: str | None = None,
    model: ModelName | SignalClassifier = SIGNAL_MODEL,
    device: str = "onnx",
    catalogue: str | Path | Iterable[str | Path] = (),
    **options: Any,
) -> list[Record]:
    """Find and name every signal in a band. Gives one record for each, earliest first.

    Args:
        source: The path of a recording, or a one-dimensional complex array whose full scale is 1.
        rate_hz: Samples a second. An array needs it, and it wins over a file's own.
        center_hz: The tuning. It wins over a file's own. With neither, frequencies are offsets.
        format: A file's format, such as `cu8`, where its name does not tell.
        model, device: As for `load_model`, or what that gave.
        catalogue: Files of more protocols, of your own.
        options: Filters, which are the fields of `mstff.query.Query`, such as `families="FSK"`,
            `band_hz=(433e6, 434e6)` or `rank="strongest"`. They judge whole signals.
            Also the detector's `threshold_db`, `min_duration_s`, `min_bandwidth_hz` and `hang_s`.

    Raises `mstff.errors.InputError`, a `ValueError`, for input that cannot be used.
    """
    query, config = _taken(Query, options), _taken(DetectorConfig, options)
    _refuse(options, "scan")
    protocols = load(catalogue)
    query.check_protocols(entry.name for entry in protocols)
    classifier = model if isinstance(model, SignalClassifier) else load_model(model, device)
    query.check(classifier.names)
    segments = _segments(source, rate_hz, center_hz, format)
    return query.select(
        _signals(
            scan_stream(
                events(segments),
                segments[0].rate_hz,
                classifier,
                catalogue=protocols,
                config=config,
            )
        )
    )


def classify(
    source: Source,
    rate_hz: float | None = None,
    center_hz: float | None = None,
    *,
    format: str | None = None,
    model: ModelName | SignalClassifier | None = None,
    device: str = "onnx",
    per_window: bool = False,
) -> list[Record]:
    """Name the strongest signal at each time, or say `noise`. Gives one record for each signal.

    The arguments are those of `scan`. With `per_window`, nothing is detected or filtered: each
    window of 128 samples gets a record, by default from the model `air`.
    """
    segments = _segments(source, rate_hz, center_hz, format)
    stream = classify_stream(events(segments), segments[0].rate_hz, model, device, per_window)
    if not (records := _signals(stream)):
        raise InputError("the source is shorter than one window: record for longer")
    return records


def scan_stream(
    stream: Iterable[Event], rate_hz: float, classifier: SignalClassifier, **settings: Any
) -> Iterator[list[Record]]:
    """A stream's records as they come, a long signal's in pieces. `settings` are `Scanner`'s."""
    if 0 < rate_hz < MIN_RATE_HZ:
        raise InputError(f"the sample rate is only {rate_hz:g} a second: give it in Hz, as 2.4e6")
    return play(Scanner(rate_hz, model=classifier, **settings), stream)


def classify_stream(
    stream: Iterable[Event],
    rate_hz: float,
    model: ModelName | SignalClassifier | None,
    device: str,
    per_window: bool,
) -> Iterator[list[Record]]:
    """As `scan_stream`, for `classify`."""
    if not per_window:
        return play(Scanner(rate_hz, 0, model or SIGNAL_MODEL, device, strongest=True), stream)
    if isinstance(model, SignalClassifier):
        raise InputError("per_window loads its own model: give a name or a path, such as 'air'")
    return play(PerWindow(rate_hz, model=model or WINDOW_MODEL, device=device), stream)


def _signals(batches: Iterable[list[Record]]) -> list[Record]:
    return sorted(whole_signals(chain.from_iterable(batches)), key=lambda one: one.start_s)


def _taken(kind: type[T], options: dict[str, Any]) -> T:
    """Build a dataclass from the options that are its fields, and take those out of `options`."""
    values = {}
    for field in fields(kind):  # type: ignore[arg-type]
        if (value := options.pop(field.name, None)) is not None:
            if isinstance(field.default, tuple):
                value = (value,) if isinstance(value, str) else tuple(value)
            values[field.name] = value
    return kind(**values)


def _refuse(options: dict[str, Any], function: str) -> None:
    for name in options:
        raise TypeError(f"{function}() has no option {name!r}: see help(mstff.{function})")


def _segments(
    source: Source, rate_hz: float | None, center_hz: float | None, format: str | None
) -> list[Segment]:
    if isinstance(source, str | os.PathLike):
        try:
            return open_source(os.path.expanduser(source), format, rate_hz, center_hz)
        except InputError as error:
            message = str(error)
        for flag, keyword in KEYWORDS.items():
            message = message.replace(f" {flag}", f" {keyword}")
        raise InputError(message)
    samples = checked_samples(source)
    if rate_hz is None:
        raise InputError("an array does not give its sample rate: pass one, as in rate_hz=2.4e6")
    if not len(samples):
        raise InputError("the array holds no samples: check that the recording ran")
    # Converted a chunk at a time, so that a large complex128 array or memory map is never copied.
    starts = range(0, len(samples), CHUNK_LEN)
    chunks = (samples[start : start + CHUNK_LEN].astype("c8") for start in starts)
    return [Segment(float(rate_hz), float(center_hz or 0), chunks)]

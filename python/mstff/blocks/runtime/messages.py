"""The one converter between our values and GNU Radio's PDUs and tags."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pmt

from mstff.classification.rhythm import ROWS, rhythm
from mstff.dsp.types import Samples
from mstff.errors import InputError
from mstff.inference.burst_extractor import Burst
from mstff.inference.pool import Announcement
from mstff.records import Clip, Detection, Parameters, Record

Pmt = Any
SIGNAL_TAG = "mstff_signal"
SPOILED_TAG = "mstff_spoiled"
HOP_TAG = "mstff_hop"
TRUTH_TAG = "mstff_truth"
RUN_TAG = "mstff_run"
REQUIRED_FIELDS = set(Record._fields) - set(Record._field_defaults)


def to_dict(fields: Mapping[str, Any]) -> Pmt:
    """A PMT dictionary of plain or NumPy values."""
    plain = {key: v.item() if isinstance(v, np.generic) else v for key, v in fields.items()}
    return pmt.to_pmt(plain)


def record_pdu(record: Record) -> Pmt:
    """A record as metadata, with gr-pdu's usual keys too. A clip's samples are the payload."""
    fields = {**record._asdict(), "duration": record.duration_s, "frequency": record.center_hz}
    if isinstance(record, Clip):
        tuning = {"sample_rate": record.rate_hz, "frequency": record.tuned_hz}
        return _with_samples(fields | tuning, record.samples)
    return fields_pdu(fields)


def fields_pdu(fields: Mapping[str, Any]) -> Pmt:
    """A PDU of metadata alone."""
    return pmt.cons(to_dict(fields), pmt.make_u8vector(0, 0))


def text_from(message: Pmt) -> str:
    """A string, a pair that ends in one, or a PDU of UTF-8."""
    value = pmt.cdr(message) if pmt.is_pair(message) else message
    if pmt.is_u8vector(value):
        return bytes(pmt.u8vector_elements(value)).decode(errors="replace")
    if not pmt.is_symbol(value):
        raise InputError("this message is not text: send a string, or a PDU of UTF-8")
    return str(pmt.symbol_to_string(value))


def record_from(pdu: Pmt) -> Record:
    """The reverse of `record_pdu`. Anything else raises `InputError`."""
    fields = pmt.to_python(pmt.car(pdu)) if pmt.is_pair(pdu) else None
    if not isinstance(fields, dict) or not fields.keys() >= REQUIRED_FIELDS:
        raise InputError("this message is not a record: connect a scanner or a classifier")
    fields["parameters"] = Parameters(fields.get("parameters") or {})  # PMT's empty dict is nil
    record = Record(**{name: fields[name] for name in Record._fields if name in fields})
    if pmt.is_c32vector(pmt.cdr(pdu)):
        return Clip.of(record, burst_samples(pdu), fields["sample_rate"], fields.get("frequency"))
    return record


def _with_samples(fields: Mapping[str, Any], samples: Samples) -> Pmt:
    return pmt.cons(to_dict(fields), pmt.init_c32vector(len(samples), samples.tolist()))


def burst_fields(burst: Burst) -> dict[str, Any]:
    """A burst's metadata: its detection, its rate, and its offset in the stream."""
    place = {"sample_rate": burst.rate_hz, "source_offset": burst.source_offset}
    standard = {"duration": burst.detection.duration_s, "frequency": burst.detection.center_hz}
    return {**burst.detection._asdict(), **place, **standard}


def detection_from(fields: Mapping[str, Any]) -> Detection:
    """The detection among `burst_fields`."""
    return Detection(**{name: fields[name] for name in Detection._fields if name in fields})


def announcement(burst: Burst, windows: Samples) -> Pmt:
    """The value of the tag that says that the next `windows` are of one burst."""
    counts = {"windows": len(windows), "samples": min(windows.size, len(burst.samples))}
    curves = rhythm(burst.samples).ravel().tolist()
    fields = to_dict({**burst_fields(burst), **counts})
    signal = pmt.init_c32vector(len(burst.samples), burst.samples.tolist())
    fields = pmt.dict_add(fields, pmt.intern("signal"), signal)
    return pmt.dict_add(fields, pmt.intern("rhythm"), pmt.init_f32vector(len(curves), curves))


def announcement_from(value: Pmt) -> Announcement:
    """The reverse of `announcement`."""
    fields = pmt.to_python(value)
    sizes = fields["windows"], fields["samples"], fields["sample_rate"]
    return Announcement(
        detection_from(fields), *sizes, fields["rhythm"].reshape(ROWS, -1), fields["signal"]
    )


def burst_pdu(burst: Burst) -> Pmt:
    """A burst's metadata, with its complex samples as the payload."""
    return _with_samples(burst_fields(burst), burst.samples)


def burst_samples(pdu: Pmt) -> Samples:
    """A PDU's complex payload. Anything else raises `InputError`."""
    if not pmt.is_pair(pdu) or not pmt.is_c32vector(pmt.cdr(pdu)):
        raise InputError("this message is not a burst: send a PDU of complex samples")
    return np.array(pmt.c32vector_elements(pmt.cdr(pdu)), np.complex64)

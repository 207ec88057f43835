"""The one converter between our values and GNU Radio's PDUs and tags."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pmt

from mstff.dsp.arrays import Samples
from mstff.errors import InputError
from mstff.inference.front_end import Excerpt
from mstff.records import Record, Sighting

Pmt = Any
SIGNAL_TAG = "mstff_signal"
SPOILED_TAG = "mstff_spoiled"
HOP_TAG = "mstff_hop"
TRUTH_TAG = "mstff_truth"
RUN_TAG = "mstff_run"


def to_dict(fields: Mapping[str, Any]) -> Pmt:
    plain = {key: v.item() if isinstance(v, np.generic) else v for key, v in fields.items()}
    return pmt.to_pmt(plain)


def record_pdu(record: Record) -> Pmt:
    standard = {"duration": record.duration_s, "frequency": record.center_hz}
    return pmt.cons(to_dict({**record._asdict(), **standard}), pmt.make_u8vector(0, 0))


def record_from(pdu: Pmt) -> Record:
    fields = pmt.to_python(pmt.car(pdu))
    return Record(*(fields[name] for name in Record._fields))


def excerpt_fields(excerpt: Excerpt) -> dict[str, Any]:
    place = {"sample_rate": excerpt.rate_hz, "source_offset": excerpt.source_offset}
    standard = {"duration": excerpt.sighting.duration_s, "frequency": excerpt.sighting.center_hz}
    return {**excerpt.sighting._asdict(), **place, **standard}


def sighting_from(fields: Mapping[str, Any]) -> Sighting:
    return Sighting(*(fields[name] for name in Sighting._fields))


def burst_pdu(excerpt: Excerpt) -> Pmt:
    samples = pmt.init_c32vector(len(excerpt.samples), excerpt.samples.tolist())
    return pmt.cons(to_dict(excerpt_fields(excerpt)), samples)


def burst_samples(pdu: Pmt) -> Samples:
    if not pmt.is_pair(pdu) or not pmt.is_c32vector(pmt.cdr(pdu)):
        raise InputError("this message is not a burst: send a PDU of complex samples")
    return np.array(pmt.c32vector_elements(pmt.cdr(pdu)), np.complex64)

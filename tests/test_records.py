import copy
import json
import pickle

import pmt
import pytest

from mstff.blocks.runtime.messages import fields_pdu, record_from, record_pdu
from mstff.cli.printing import json_line
from mstff.formats.outputs.table import HEADER, row
from mstff.query import whole_signals
from mstff.records import Parameters, Record

BARE = Record(0, True, 0.0, 1.0, -5e3, 8e3, 10.0, "4FSK", "FSK", 0.9)
FULL = BARE._replace(
    power_dbfs=-31.5,
    symbol_rate_hz=4800.2,
    parameters=Parameters(tones=4, deviation_hz=1801.0, line_code="NRZ"),
    protocol="P25 Phase 1",
)


@pytest.mark.parametrize("record", [BARE, FULL])
def test_a_record_survives_json_pdus_and_pickling(record):
    assert json.loads(json_line(record)) == record._asdict()
    assert record_from(pmt.deserialize_str(pmt.serialize_str(record_pdu(record)))) == record
    assert {pickle.loads(pickle.dumps(record)), copy.deepcopy(record)} == {record}


def test_a_pdu_without_the_measurements_is_taken():
    assert record_from(fields_pdu(dict(zip(Record._fields[:10], FULL, strict=False)))) == BARE


def test_one_record_cannot_change_the_parameters_of_another():
    with pytest.raises(TypeError, match="copy them"):
        BARE.parameters["tones"] = 2


def test_the_table_puts_each_measurement_under_its_heading():
    line = row(FULL)
    assert line.index("P25 Phase 1") == HEADER.index("protocol")
    assert line.index("4,800") + 5 == HEADER.index("baud") + 4
    assert line.index("-31.5") + 5 == HEADER.index("dBFS") + 4
    assert line.endswith("tones=4 deviation_hz=1,801 line_code=NRZ\n")
    assert "\x1b" not in row(FULL._replace(protocol="\x1b[2J"))


def test_a_whole_signal_has_the_last_verdict_and_the_median_place():
    pieces = [
        BARE._replace(final=False, label="NBFM", family="FM", confidence=1.0, center_hz=9e3),
        BARE._replace(final=False, start_s=1.0),
        FULL._replace(final=False, start_s=2.0, bandwidth_hz=1e5),
        BARE._replace(start_s=3.0, label="noise", family="NOISE"),
    ]
    assert whole_signals(pieces) == [FULL._replace(duration_s=4.0)]

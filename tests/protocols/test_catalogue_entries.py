"""Every entry, on a signal made from its protocol's definition; and signals that are none."""

from pathlib import Path

import numpy as np
import pytest
from air import receive
from lookalikes import lookalike
from transmitters import TRANSMITTERS

from mstff.classification.decision import Verdict
from mstff.protocols import describe
from mstff.protocols.catalogue import built_in

PROMISED = """P25 DMR NXDN dPMR TETRA D-STAR YSF M17 POCSAG FLEX ADS-B ACARS VDL2 HFDL AIS NAVTEX
DSC RS41 DFM APT Meteor-LRPT LoRa wM-Bus Z-Wave 802.15.4 BLE Wi-Fi DECT GSM LTE 5G-NR FM-broadcast
DAB DRM DVB-T AX.25 RTTY Morse FT8 PSK31 ALE"""
RATE_TOLERANCE = 0.003


def heard(title, rough):
    rng = np.random.default_rng(0)
    return receive(TRANSMITTERS[title][3](rng), rng, 22, rough)


def test_the_catalogue_holds_what_is_promised_and_each_name_has_a_transmitter():
    names = {entry.name for entry in built_in()}
    assert {name.split()[0] for name in names} >= set(PROMISED.split())
    assert names == {name for name, *_ in TRANSMITTERS.values()}
    manual = (Path(__file__).parents[2] / "docs/protocols.md").read_text(encoding="utf-8")
    assert all(f"\n| {name} | " in manual for name in names)
    assert all(entry.source for entry in built_in())


@pytest.mark.parametrize("title", TRANSMITTERS)
def test_a_protocol_is_named_with_its_rate(title):
    name, family, baud, _ = TRANSMITTERS[title]
    said = describe(*heard(title, rough=False), 22, Verdict("unknown", family, 0.7))
    assert (said.protocol, said.verdict.family) == (name, family)
    assert said.symbol_rate_hz == (baud and pytest.approx(baud, rel=RATE_TOLERANCE))


@pytest.mark.parametrize("title", TRANSMITTERS)
def test_it_is_named_inverted_off_centre_and_fading_with_no_help_from_the_network(title):
    said = describe(*heard(title, rough=True), 22, Verdict("unknown", "UNKNOWN", 0.7))
    assert said.protocol == TRANSMITTERS[title][0]


@pytest.mark.parametrize("structured", [False, True])
def test_signals_at_a_protocols_rate_get_no_name(structured):
    rng = np.random.default_rng(int(structured))
    for _ in range(50):
        sent, family = lookalike(rng, structured)
        snr_db = rng.uniform(5, 30)
        said = describe(*receive(sent, rng, snr_db), snr_db, Verdict("unknown", family, 0.7))
        assert said.protocol is None


def test_every_entry_confirms_some_transmitter():
    for entry in built_in():
        verdict = Verdict("unknown", entry.families[0], 0.7)
        titles = [title for title, (name, *_) in TRANSMITTERS.items() if name == entry.name]
        said = (describe(*heard(title, rough=False), 22, verdict, (entry,)) for title in titles)
        assert any(one.protocol for one in said), entry

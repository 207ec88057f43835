import math
import shlex

import pytest

from mstff.cli import filters, options, scan
from mstff.errors import InputError
from mstff.query import Query
from mstff.records import Record

BARE = Record(0, True, 0.0, 1.0, 0.0, 8e3, 10.0, "4FSK", "FSK", 0.7)
P25 = BARE._replace(id=1, protocol="P25 Phase 1", symbol_rate_hz=4800.0, confidence=0.99)
WIFI = BARE._replace(id=2, protocol="Wi-Fi", symbol_rate_hz=250e3, bandwidth_hz=17e6, snr_db=30.0)


@pytest.mark.parametrize(
    ("terms", "ids"),
    [
        ({"protocols": ("p25",)}, [1]),
        ({"protocols": ("P25 phase 1", "wifi")}, [1, 2]),
        ({"protocols": ("P2",)}, []),
        ({"symbol_rate_hz": (0, 5e3)}, [1]),
        ({"bandwidth_hz": (1e6, math.inf)}, [2]),
        ({"min_snr_db": 20}, [2]),
        ({"min_confidence": 0.9}, [1]),
        ({"without": (Query(protocols=("P25",)), Query(min_snr_db=20))}, [0]),
        ({"either": ((Query(protocols=("P25",)), Query(rank="widest")),)}, [1, 2]),
        ({"without": (Query(without=(Query(min_snr_db=20),)),)}, [2]),
        ({"max_snr_db": 19.9, "rank": "fastest", "top": 5}, [1]),
        ({"start_s": (1e6, math.inf)}, []),
    ],
)
def test_each_filter_and_its_flags(terms, ids):
    query = Query(**terms)
    assert [record.id for record in query.select([BARE, P25, WIFI])] == ids
    scan.add_arguments(parser := options.Parser())
    assert filters.query_of(parser.parse_args(["x.cf32", *shlex.split(query.flags())])) == query


@pytest.mark.parametrize(
    ("span", "counts"),
    [((1.5, math.inf), [0, 2, 1]), ((1.5, 4), [0, 0, 3]), ((0, 2.5), [1, 0, 0])],
)
def test_duration_is_that_of_the_whole_signal_and_is_given_as_soon_as_sure(span, counts):
    first, second, third = (P25._replace(start_s=float(k), final=k == 2) for k in range(3))
    batches = [[first, BARE], [second], [third]]
    streamed = list(Query(duration_s=span).stream(batches))
    assert list(map(len, streamed)) == counts
    selected = Query(duration_s=span).select([first, BARE, second, third])
    assert [record for batch in streamed for record in batch] == selected


def test_filters_that_nothing_could_meet_are_refused():
    for terms in {"min_confidence": 90}, {"duration_s": (2, 1)}, {"bandwidth_hz": (1,)}:
        with pytest.raises(InputError):
            Query(**terms)
    with pytest.raises(InputError, match="choose from DMR"):
        Query(protocols=("DRM",)).check_protocols(["DMR"])

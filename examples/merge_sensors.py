"""Merge the records of several sensors into one stream of JSON Lines. It needs only pyzmq.

Start each sensor with `mstff scan SOURCE --publish ADDRESS --sensor NAME`.
"""

import argparse
import json
from contextlib import suppress

import zmq

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("addresses", nargs="+", metavar="ADDRESS", help="as tcp://127.0.0.1:5590")
addresses = parser.parse_args().addresses

with suppress(KeyboardInterrupt), zmq.Context() as context, context.socket(zmq.SUB) as sensors:
    sensors.subscribe("")
    for address in addresses:
        sensors.connect(address)
    while True:
        record = sensors.recv_json()
        record["id"] = f"{record['sensor']}/{record['id']}"  # each sensor counts from 0
        print(json.dumps(record), flush=True)

"""Records as JSON on a ZeroMQ PUB socket, which drops what a slow subscriber cannot take."""

from collections.abc import Sequence

import zmq

from mstff.errors import InputError
from mstff.formats.outputs.stamp import Origin
from mstff.records import Record

ADDRESS = "tcp://127.0.0.1:5590"


class Feed:
    """Binds `address`, and publishes each record as a log has it, with the `sensor`'s name."""

    def __init__(
        self, address: str = ADDRESS, sensor: str = "mstff", origin: Origin | None = None
    ) -> None:
        self.address, self._sensor, self._origin = address, sensor, origin or Origin()
        self._bind()

    def _bind(self) -> None:
        # A context of its own, since only ending one waits for its last messages to leave.
        self._socket = zmq.Context().socket(zmq.PUB)
        self._socket.linger = 200
        try:
            self._socket.bind(self.address)
        except zmq.ZMQError as error:
            self.close()
            cause = zmq.strerror(error.errno)
            raise InputError(
                f"cannot publish on {self.address!r} ({cause}): give a free one, like {ADDRESS}"
            ) from error
        self.address = self._socket.getsockopt_string(zmq.LAST_ENDPOINT)

    def write(self, records: Sequence[Record]) -> None:
        """Send these, without waiting for any subscriber."""
        if self._socket.closed:
            self._bind()
        for record in records:
            self._socket.send_json({**self._origin.stamped(record), "sensor": self._sensor})

    def close(self) -> None:
        """Give the last messages 0.2 s to leave, and free the address."""
        self._socket.context.destroy()

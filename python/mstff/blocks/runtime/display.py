"""The common part of blocks that show messages in a Qt widget."""

import pmt

from mstff.blocks.runtime.base import Guarded
from mstff.blocks.runtime.messages import Pmt


class Display(Guarded):
    """Takes messages on one port, also those that come after its own thread has ended.

    A sink ends with its stream, before a scanner beside it has sent the last records.
    """

    def _open_inlet(self, name: str) -> None:
        self._inlet, self._stopped = pmt.intern(name), False
        self.message_port_register_in(self._inlet)
        self.set_msg_handler(self._inlet, self.handle)

    def _take(self, message: Pmt) -> None:
        raise NotImplementedError

    def handle(self, message: Pmt) -> None:
        """Take one message. One that cannot be used is reported and skipped."""
        with self._reporting():
            self._take(message)

    def start(self) -> bool:
        self._stopped = False
        return bool(super().start())

    def stop(self) -> bool:
        self._stopped = True
        return bool(super().stop())

    def catch_up(self) -> str:
        """Take what came too late. The widget calls this for each frame, and shows its note."""
        while self._stopped and self.nmsgs(self._inlet):
            self.handle(self.delete_head_nowait(self._inlet))
        return "stopped" if self._stopped else ""

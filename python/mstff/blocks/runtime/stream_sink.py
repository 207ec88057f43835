"""The common part of blocks that take a complex stream and give only PDUs."""

import threading
from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np
import pmt
from gnuradio import gr

from mstff.blocks.runtime.base import WORK_DONE, Buffers, LargeInput, Publisher
from mstff.blocks.runtime.messages import Pmt
from mstff.blocks.runtime.retuning import Retuning, Tuned
from mstff.inference.stage import Stage, play
from mstff.live.backlog import Backlog
from mstff.live.clock import GapFinder

WAKE = pmt.intern("wake")
DRAIN_POLL_S = 0.005  # how long a record may wait while the block stops


class StreamSink(Tuned, LargeInput, Publisher, gr.basic_block):
    """Pushes its input into `stage`, and publishes what that gives on `port`, through `to_pdu`.

    With `live`, the input is taken for a radio's. The stage then runs in a thread of its own,
    `backlog` counts what it skips, and the stream's times are held to the host's clock.
    """

    def __init__(
        self,
        name: str,
        port: str,
        retuning: Retuning,
        stage: Stage[Any],
        to_pdu: Callable[..., Pmt],
        live: bool = False,
    ) -> None:
        gr.basic_block.__init__(self, name, [np.complex64], None)
        self._retuning, self._stage, self._to_pdu = retuning, stage, to_pdu
        self._inlet = stage
        self.backlog: Backlog | None = None
        self._found: deque[Any] = deque()
        self._handing_over = threading.Condition()  # held while `_found` is being published
        self._enlarge_input()
        self._open_port(port)
        if live:
            self.backlog = Backlog(retuning.initial.rate_hz, f"the {name}'s source")
            self._inlet = GapFinder(retuning.initial.rate_hz, self.backlog, only_marked=True)
            # Only the scheduler's thread may publish, and a stalled source does not wake it.
            self.message_port_register_in(WAKE)
            self.set_msg_handler(WAKE, self.publish_found)

    def start(self) -> bool:
        started = super().start()
        if self.backlog:
            self._worker = threading.Thread(target=self._catch_up, args=[self.backlog], daemon=True)
            self._worker.start()
        return started

    def _catch_up(self, backlog: Backlog) -> None:
        with self._reporting():
            for found in filter(None, play(self._stage, backlog)):
                # Both waits make a slow subscriber cost samples, which are counted.
                with self._handing_over:
                    self._handing_over.wait_for(lambda: not self._found)
                self._wait_for_room()
                self._found.extend(found)
                self.to_basic_block()._post(WAKE, pmt.PMT_T)

    def general_work(self, input_items: Buffers, output_items: Buffers) -> int:
        self._found.extend(self._retuning.feed(self, self._fresh(input_items[0]), self._inlet))
        self.publish_found()
        return WORK_DONE if self.error else 0

    def publish_found(self, _: Pmt = None) -> None:
        """Publish what the stage has given so far."""
        with self._handing_over:
            self._publish(self._take(), wait=not self.backlog)
            self._handing_over.notify()

    def _take(self) -> list[Pmt]:
        return [self._to_pdu(self._found.popleft()) for _ in range(len(self._found))]

    def _last_messages(self) -> list[Pmt]:
        self._found.extend(self._inlet.retune())
        if self.backlog:
            self.backlog.close()
            while self._worker.is_alive():
                self.publish_found()
                self._worker.join(DRAIN_POLL_S)
            self.backlog.report(last=True)
        return self._take()

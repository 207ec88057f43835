"""The common part of blocks that take a complex stream and give only PDUs."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np
from gnuradio import gr

from mstff.blocks.runtime.base import WORK_DONE, Buffers, LargeInput, Publisher
from mstff.blocks.runtime.messages import Pmt
from mstff.blocks.runtime.retuning import Retuning, Tuned
from mstff.inference.stage import Stage, play
from mstff.live.backlog import Backlog

REPORT_S = 10


class StreamSink(Tuned, LargeInput, Publisher, gr.basic_block):
    """With `live`, the stage runs in a thread of its own, and `backlog` counts what it skips."""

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
        self.backlog = Backlog(retuning.initial.rate_hz) if live else None
        self._found: deque[Any] = deque()
        self._reported, self._report_at = 0, 0.0
        self._enlarge_input()
        self._open_port(port)

    def start(self) -> bool:
        if self.backlog:
            self._worker = threading.Thread(target=self._catch_up, args=[self.backlog], daemon=True)
            self._worker.start()
        return super().start()

    def _catch_up(self, backlog: Backlog) -> None:
        with self._reporting():
            for found in play(self._stage, backlog):
                self._found += found

    def general_work(self, input_items: Buffers, output_items: Buffers) -> int:
        samples = self._fresh(input_items[0])
        self._found += self._retuning.feed(self, samples, self.backlog or self._stage)
        self._publish(self._take())
        if time.monotonic() > self._report_at:
            self._report()
        return WORK_DONE if self.error else 0

    def _take(self) -> list[Pmt]:
        return [self._to_pdu(self._found.popleft()) for _ in range(len(self._found))]

    def _report(self) -> None:
        if self.backlog and self.backlog.skipped > self._reported:
            self._reported, self._report_at = self.backlog.skipped, time.monotonic() + REPORT_S
            logging.getLogger("mstff").warning("mstff %s %s", self.name(), self.backlog.summary())

    def _last_messages(self) -> list[Pmt]:
        if self.backlog:
            self.backlog.close()
            self._worker.join()
            self._report()
        else:
            self._found += self._stage.retune()
        return self._take()

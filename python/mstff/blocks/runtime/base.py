"""What every Python block needs to be safe in a flowgraph. Each class mixes into a gr block."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import Any, ClassVar, TypeVar

import numpy as np
import pmt
from gnuradio import gr

from mstff.blocks.runtime.messages import Pmt
from mstff.dsp.threads import workers
from mstff.errors import InputError
from mstff.live.notice import Notice, log

T = TypeVar("T")
Buffers = list[np.ndarray]
WORK_DONE = -1
LARGE_INPUT = 1 << 18  # samples
LARGE_OUTPUT = 4096  # windows
MAX_WAITING = 32  # PDUs ahead of one of our blocks, before their sender waits
MAX_LIVE_WAITING = 256  # PDUs ahead of a live block, before it skips them

_alive: list["Guarded"] = []


class Guarded(gr.gateway.gateway_block):
    """Outlives its last Python reference, and ends the flowgraph if it fails.

    GNU Radio does not own a Python block, and waits for ever on one whose `work` raised.
    """

    error: Exception | None = None

    def __new__(cls, *args: Any, **kwargs: Any) -> "Guarded":
        block = super().__new__(cls)
        _alive.append(block)
        return block

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self.error = error
            trace = not isinstance(error, InputError | OSError)
            log.error("mstff %s failed: %s", self.name(), error, exc_info=trace)

    def handle_general_work(self, *args: Any) -> int:
        with self._reporting():
            return int(super().handle_general_work(*args))
        return WORK_DONE


class LargeInput(Guarded):
    """Makes the upstream block allocate a large buffer, without waiting for it to fill.

    A history is the only way to ask for that. `_fresh` leaves it out again.
    """

    def _enlarge_input(self) -> None:
        self.set_history(LARGE_INPUT)

    def start(self) -> bool:
        self._stale: int | None = None
        return bool(super().start())

    def forecast(self, noutput_items: int, ninputs: int) -> list[int]:
        return [(self._stale or 0) + 1]

    def _fresh(self, items: np.ndarray) -> np.ndarray:
        if self._stale is None:  # a history begins as zeros, but `unlock` leaves none at all
            stale = LARGE_INPUT - 1
            self._stale = stale if len(items) >= stale and not items[:stale].any() else 0
        return items[self._stale :]


class Publisher(Guarded):
    """Publishes on one port, including what it still holds when its stream ends.

    The scheduler tells a block's subscribers that it is done, and only then calls its `stop`.
    So the subscribers are hidden from the scheduler, and are told by `stop`, after the last PDU.
    GNU Radio's message queues have no bound, so it waits for a `Responder` that has fallen behind.
    """

    def _open_port(self, name: str) -> None:
        self._port = pmt.intern(name)
        self._subscribers: list[Pmt] = []
        self._responders: list[Responder] = []
        self.message_port_register_out(self._port)

    def _last_messages(self) -> Iterable[Pmt]:
        return ()

    def _ended(self) -> bool:
        """Whether the input ran out, as it has not when the flowgraph is stopped or locked."""
        return bool(self.detail().done() or self.finished())

    def _connected(self) -> list[Pmt]:
        subscribers = self.message_subscribers(self._port)
        return [pmt.nth(k, subscribers) for k in range(pmt.length(subscribers))]

    def downstream(self) -> list["Responder"]:
        """Our blocks that get these PDUs, directly or through others of ours."""
        found: list[Publisher] = [self]
        for block in found:
            # One that has started has hidden its subscribers, after noting them.
            aliases = {str(pmt.car(one)) for one in [*block._connected(), *block._subscribers]}
            found += [one for one in Responder.made if one.alias() in aliases and one not in found]
        return [block for block in found if isinstance(block, Responder)]

    def start(self) -> bool:
        self._subscribers = self._connected()
        for subscriber in self._subscribers:
            self.message_port_unsub(self._port, subscriber)
        aliases = {str(pmt.car(subscriber)) for subscriber in self._subscribers}
        self._responders = [one for one in Responder.made if one.alias() in aliases]
        return True

    @contextmanager
    def _subscribed(self) -> Iterator[None]:
        for subscriber in self._subscribers:
            self.message_port_sub(self._port, subscriber)
        try:
            yield
        finally:
            for subscriber in self._subscribers:
                self.message_port_unsub(self._port, subscriber)

    def _wait_for_room(self) -> None:
        for responder in self._responders:
            responder.wait_for_room()

    def _publish(self, messages: Iterable[Pmt], wait: bool = True) -> None:
        messages = list(messages)
        for first in range(0, len(messages), MAX_WAITING):
            if wait:
                self._wait_for_room()
            with self._subscribed():
                for message in messages[first : first + MAX_WAITING]:
                    self.message_port_pub(self._port, message)
            for responder in self._responders:
                responder.catch_up()

    def stop(self) -> bool:
        if self.error is None:
            with self._reporting():
                self._publish(self._last_messages())
        if self._ended():
            time.sleep(0.01)  # a subscriber may read "done" before a PDU that arrives with it
            with self._subscribed():
                self.notify_msg_neighbors()
        return True


class Responder(Publisher, gr.basic_block):
    """Answers each PDU with others. A PDU that it cannot use is reported and skipped.

    With `live`, PDUs past a backlog are skipped, and counted in `skipped`.
    """

    made: ClassVar[list["Responder"]] = []

    def __init__(self, name: str, inlet: str, outlet: str, live: bool = False) -> None:
        self._live, self.skipped = live, 0
        self._notice, self._took_one = Notice(), threading.Event()
        gr.basic_block.__init__(self, name, None, None)
        self._inlet = pmt.intern(inlet)
        self.message_port_register_in(self._inlet)
        self.set_msg_handler(self._inlet, self.handle)
        self._open_port(outlet)
        self._stopped, self._draining = False, threading.RLock()
        self.made.append(self)

    def _answer(self, message: Pmt) -> Iterable[Pmt]:
        raise NotImplementedError

    def handle(self, message: Pmt) -> None:
        """Answer one PDU."""
        self._took_one.set()
        if self._live and self.nmsgs(self._inlet) > MAX_LIVE_WAITING:
            self.skipped += 1
        else:
            with self._reporting():
                self._publish(self._answer(message))
        self._report()

    def _report(self, last: bool = False) -> None:
        if self._notice.is_due(self.skipped, last):
            log.warning("mstff %s has skipped %d PDUs to keep up", self.name(), self.skipped)

    def wait_for_room(self) -> None:
        """Hold up a sender while the queue is full. A live block's fills only if it is stuck."""
        room = 2 * MAX_LIVE_WAITING if self._live else MAX_WAITING
        while not self._stopped and self.nmsgs(self._inlet) >= room:
            self._took_one.wait(0.05)
            self._took_one.clear()

    def start(self) -> bool:
        self._stopped = False
        return super().start()

    def stop(self) -> bool:
        self._stopped = True
        self.catch_up()
        self._report(last=True)
        return super().stop()

    def catch_up(self) -> None:
        """A flowgraph's `stop` ends all threads at once, so later PDUs use their sender's."""
        if self._stopped:
            with self._draining:
                while self.nmsgs(self._inlet):
                    self.handle(self.delete_head_nowait(self._inlet))
                with self._reporting():
                    self._rest()

    def _rest(self) -> None:
        """Leave nothing unsaved: no more PDUs may come."""


def uninterrupted(job: Callable[..., T], *arguments: Any) -> T:
    """Call a `job` that runs a flowgraph of its own, from a block's `work`.

    `stop` and `lock` interrupt the scheduler's threads, where such a flowgraph then fails to start.
    """
    return workers("flowgraphs").submit(job, *arguments).result()


def run(
    flowgraph: gr.top_block, blocks: Iterable[Guarded], tick: Callable[[], object] = lambda: None
) -> None:
    """Run to the end, or to Ctrl-C, and raise the first block's failure instead of logging it."""
    log.disabled = True
    flowgraph.start()
    with ThreadPoolExecutor(1) as waiter:
        try:
            ending = [waiter.submit(flowgraph.wait)]
            while wait(ending, 0.2).not_done:
                tick()
        finally:
            flowgraph.stop()
            log.disabled = False
    for block in blocks:
        if block.error:
            raise block.error

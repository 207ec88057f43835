"""Run blocks under GNU Radio's real scheduler."""

import threading
import time

import numpy as np
import pmt
from gnuradio import blocks, gr
from waiting import DEADLINE_S

from mstff.blocks.runtime.base import WORK_DONE, Guarded
from mstff.blocks.runtime.messages import record_from


def source(samples, tags=()):
    """`tags` are (offset, key, value)."""
    tags = [(at, k, v if isinstance(v, pmt.pmt_base) else pmt.to_pmt(v)) for at, k, v in tags]
    made = [gr.python_to_tag((at, pmt.intern(k), v, pmt.PMT_F)) for at, k, v in tags]
    samples = np.asarray(samples, np.complex64)
    return blocks.vector_source_c(samples.ravel().tolist(), False, samples[0].size, made)


def finish(flowgraph, most_items=10_000_000, started=False):
    """Fails, rather than hangs, if the flowgraph does not end by itself."""
    if not started:
        flowgraph.start(most_items)
    waiter = threading.Thread(target=flowgraph.wait, daemon=True)
    waiter.start()
    waiter.join(DEADLINE_S)
    hung = waiter.is_alive()
    flowgraph.stop()
    assert not hung


def stream_of(*chain, vlen=1, kind=blocks.vector_sink_c, most_items=10_000_000):
    """The chain's output as (items, vlen), and its tags as (offset, key, value)."""
    flowgraph, sink = gr.top_block(), kind(vlen)
    flowgraph.connect(*chain, sink)
    finish(flowgraph, most_items)
    tags = [(tag.offset, str(tag.key), pmt.to_python(tag.value)) for tag in sink.tags()]
    return np.reshape(sink.data(), (-1, vlen)), tags


def pdus_of(*chain, port="records", then=None, most_items=10_000_000):
    """What the last block publishes; or, given `then` as (block, port), what that answers."""
    flowgraph, store = gr.top_block(), blocks.message_debug()
    flowgraph.connect(*chain)
    outlet = chain[-1], port
    if then:
        flowgraph.msg_connect(*outlet, then[0], port)
        outlet = then
    flowgraph.msg_connect(*outlet, store, "store")
    finish(flowgraph, most_items)
    return [store.get_message(k) for k in range(store.num_messages())]


def records_of(*chain, **options):
    return [record_from(pdu) for pdu in pdus_of(*chain, **options)]


class dribble(Guarded, gr.sync_block):
    """Gives samples in pieces of random sizes, and waits at `limit`."""

    def __init__(self, samples, seed=0, limit=None):
        gr.sync_block.__init__(self, "dribble", None, [np.complex64])
        self.samples, self.rng = samples, np.random.default_rng(seed)
        self.sent, self.limit = 0, limit or len(samples)

    def work(self, input_items, output_items):
        if self.sent == len(self.samples):
            return WORK_DONE
        size = min(int(2 ** self.rng.uniform(0, 16)), len(output_items[0]), self.limit - self.sent)
        output_items[0][:size] = self.samples[self.sent :][:size]
        self.sent += size
        time.sleep(0 if size else 0.005)
        return size

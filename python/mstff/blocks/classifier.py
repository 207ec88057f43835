from typing import Any

import numpy as np
import pmt
from gnuradio import gr

from mstff.blocks.runtime import messages
from mstff.blocks.runtime.base import LARGE_OUTPUT, Buffers, Publisher
from mstff.blocks.runtime.retuning import Retuning, Tuned, between_tags
from mstff.classification.classifier import WINDOW_MODEL, WindowClassifier
from mstff.dsp.types import Reals
from mstff.dsp.windows import unit_power
from mstff.inference.pool import Pool
from mstff.records import Record


class _Pooled(Record):
    probabilities: Reals


class _Pool(Pool):
    """Its records keep the class probabilities behind them."""

    def close(self) -> list[Record]:
        records = [_Pooled(*record) for record in super().close()]
        for record in records:
            record.probabilities = self.probabilities
        return list(records)


class classifier(Tuned, Publisher, gr.sync_block):
    """Windows in. Each one's class probabilities and SNR out, and pooled verdicts as PDUs.

    A verdict pools `pool` windows. Its PDU also has `classes`, with commas between them, and their
    `probabilities`. `sample_rate` and `center_freq`, in Hz, are those of the windows' stream.
    """

    def __init__(
        self,
        model: str = WINDOW_MODEL,
        pool: int = 64,
        sample_rate: float = 0.0,
        center_freq: float = 0.0,
        device: str = "onnx",
    ) -> None:
        self._classifier = WindowClassifier(model, device)
        self.classes = list(self._classifier.card.classes)
        self._retuning = Retuning(sample_rate, center_freq)
        self._pool = _Pool(self._classifier, pool, self._retuning.initial)
        outputs = gr.py_io_signature(0, 2, [(np.float32, len(self.classes)), np.float32])
        gr.sync_block.__init__(
            self, "classifier", [(np.complex64, self._classifier.window_len)], outputs
        )
        self.set_min_output_buffer(LARGE_OUTPUT)
        self._open_port("records")

    def set_pool(self, pool: int) -> None:
        """Make each verdict of so many windows."""
        self._pool.resize(pool)

    def work(self, input_items: Buffers, output_items: Buffers) -> int:
        logits, *streams = self._classifier(unit_power(input_items[0]))
        for out, stream in zip(output_items, streams, strict=False):
            out[:] = stream

        def on_windows(part: slice) -> list[Record]:
            return self._pool.push(logits[part], streams[1][part])

        records = [r for change in self._retuning.asked() for r in self._pool.retune(change)]
        records += between_tags(self, len(logits), on_windows, self._on_tag)
        self._publish(map(self._pdu, records))
        return len(logits)

    def _pdu(self, record: Record) -> messages.Pmt:
        assert isinstance(record, _Pooled)
        pdu, chances = messages.record_pdu(record), record.probabilities.tolist()
        fields = pmt.dict_add(
            pmt.car(pdu), pmt.intern("classes"), pmt.intern(",".join(self.classes))
        )
        vector = pmt.init_f32vector(len(chances), chances)
        return pmt.cons(pmt.dict_add(fields, pmt.intern("probabilities"), vector), pmt.cdr(pdu))

    def _on_tag(self, tag: Any) -> list[Record]:
        key = str(tag.key)
        if key == messages.SIGNAL_TAG:
            return self._pool.announce(messages.announcement_from(tag.value))
        if key == messages.SPOILED_TAG:
            self._pool.spoil(pmt.to_long(tag.value))
        elif key == messages.HOP_TAG:
            self._pool.hop = pmt.to_long(tag.value)
        changes = self._retuning.tagged(tag, self._pool.hop)
        return [r for change in changes for r in self._pool.retune(change)]

    def _last_messages(self) -> list[messages.Pmt]:
        return list(map(self._pdu, self._pool.close()))

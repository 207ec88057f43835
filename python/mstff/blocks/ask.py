import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pmt
from gnuradio import gr

from mstff.blocks.runtime.base import Buffers, LargeInput, Publisher
from mstff.blocks.runtime.messages import Pmt, fields_pdu, text_from
from mstff.blocks.runtime.retuning import Retuning, Tuned
from mstff.classification.classifier import SIGNAL_MODEL
from mstff.errors import InputError
from mstff.inference.asker import Asker, check_way
from mstff.live.sample_history import SampleHistory

MAX_QUESTIONS = 8
QUESTIONS = pmt.intern("questions")


class ask(Tuned, LargeInput, Publisher, gr.basic_block):
    """Answer questions in words about the last `seconds` of a stream, while it goes on.

    `sample_rate` and `center_freq` are in Hz. The other arguments are those of `Asker`.
    """

    def __init__(
        self,
        sample_rate: float,
        center_freq: float = 0.0,
        seconds: float = 2.0,
        way: str = "measured",
        adapter: str = "ask-smolvlm",
        model: str = SIGNAL_MODEL,
        device: str = "onnx",
    ) -> None:
        check_way(way)
        self._retuning, self._way = Retuning(sample_rate, center_freq), way
        self._recent = SampleHistory(self._retuning.initial, seconds)
        self._asker = Asker(adapter, model, device)
        if way == "direct":
            _ = self._asker.direct  # so that a missing model shows before the stream starts
        self._worker = ThreadPoolExecutor(1, "mstff-ask")
        self._room, self._sending = threading.Semaphore(MAX_QUESTIONS), threading.Lock()
        gr.basic_block.__init__(self, "ask", [np.complex64], None)
        self._enlarge_input()
        self.message_port_register_in(QUESTIONS)
        self.set_msg_handler(QUESTIONS, self.handle)
        self._open_port("answers")

    def general_work(self, input_items: Buffers, output_items: Buffers) -> int:
        self._retuning.feed(self, self._fresh(input_items[0]), self._recent)
        return 0

    def handle(self, message: Pmt) -> None:
        """Queue a question, which is a string or a PDU of UTF-8."""
        with self._reporting():
            question = text_from(message)
            if self._room.acquire(blocking=False):
                self._worker.submit(self._answer, question)
            else:
                self._send(question, f"cannot answer: {MAX_QUESTIONS} questions are waiting")

    def _answer(self, question: str) -> None:
        with self._reporting():
            try:
                samples, tuning = self._recent.take()
                if not len(samples):
                    raise InputError("cannot answer yet: no samples have come")
                answer = self._asker.ask(question, [samples], tuning, self._way)
                signals = [record._asdict() for record in answer.records]
                self._send(question, answer.words, query=answer.asked, signals=signals)
            except InputError as error:
                self._send(question, str(error))
            finally:
                self._room.release()

    def _send(self, question: str, answer: str, **more: object) -> None:
        with self._sending:
            self._publish([fields_pdu({"question": question, "answer": answer, **more})])

    def stop(self) -> bool:
        while self.nmsgs(QUESTIONS):
            self.handle(self.delete_head_nowait(QUESTIONS))
        self._worker.submit(int).result()  # the worker takes its jobs in order
        return super().stop()

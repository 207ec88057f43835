import math

import numpy as np
from gnuradio import gr

from mstff.blocks.runtime.base import Buffers, Guarded
from mstff.inference.tokenizer import TOKEN_MODEL, Tokenizer


class tokenizer(Guarded, gr.sync_block):
    """Vectors of `signal_len` samples in; BATok's tokens out, `shape` flattened into one vector.

    `model` is a BATok model's name or path, and `device` is as the command's.
    """

    def __init__(
        self, signal_len: int = 1024, model: str = TOKEN_MODEL, device: str = "onnx"
    ) -> None:
        self._tokenizer = Tokenizer(model, device)
        self.shape = self._tokenizer.shape(signal_len)
        ports = [(np.complex64, signal_len)], [(np.float32, math.prod(self.shape))]
        gr.sync_block.__init__(self, "tokenizer", *ports)
        self.set_min_output_buffer(256)

    def work(self, input_items: Buffers, output_items: Buffers) -> int:
        out = output_items[0]
        out[:] = self._tokenizer(input_items[0]).reshape(out.shape)
        return len(out)

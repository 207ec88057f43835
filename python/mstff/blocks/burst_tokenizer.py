import pmt

from mstff.blocks.runtime.base import Responder
from mstff.blocks.runtime.messages import Pmt, burst_samples
from mstff.inference.tokenizer import TOKEN_MODEL, Tokenizer


class burst_tokenizer(Responder):
    """Turn a PDU of complex samples into one of BATok's tokens, keeping its metadata.

    The metadata gains `tokens` and `width`, the shape of the floats. `model` is a BATok model's
    name or path, and `device` is as the command's.
    """

    def __init__(self, model: str = TOKEN_MODEL, device: str = "onnx") -> None:
        self._tokenizer = Tokenizer(model, device)
        super().__init__("burst_tokenizer", "bursts", "tokens")

    def _answer(self, message: Pmt) -> list[Pmt]:
        tokens = self._tokenizer(burst_samples(message))
        fields = pmt.car(message)
        for key, count in zip(("tokens", "width"), tokens.shape, strict=True):
            fields = pmt.dict_add(fields, pmt.intern(key), pmt.from_long(count))
        return [pmt.cons(fields, pmt.init_f32vector(tokens.size, tokens.ravel().tolist()))]

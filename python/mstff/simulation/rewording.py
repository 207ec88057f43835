"""Let a chat model reword a question, and keep its words only if they pass the paper's checks."""

import json
from collections.abc import Mapping
from functools import partial

import torch
import transformers

from mstff.errors import InputError
from mstff.language.words import Token, Vocabulary
from mstff.models.language.backbones import LOADING, fetched

BRIEF = (
    "Reword the user's question about radio signals. Keep its meaning, and every name, number and "
    'unit, in their order. Reply with JSON alone, as {"question": "..."}.'
)


class Reworder:
    def __init__(self, name: str, seed: int) -> None:
        load = partial(transformers.AutoModelForCausalLM.from_pretrained, **LOADING)
        self._model = fetched(name, load).float()
        self._tokenizer = fetched(name, transformers.AutoTokenizer.from_pretrained)
        if not self._tokenizer.chat_template:
            raise InputError(f"{name} is no chat model: name one that is")
        torch.manual_seed(seed)

    def __call__(self, question: str, classes: Mapping[str, str]) -> str:
        chat = [{"role": "system", "content": BRIEF}, {"role": "user", "content": question}]
        inputs = self._tokenizer.apply_chat_template(
            chat, add_generation_prompt=True, return_tensors="pt", return_dict=True
        )
        ids = self._model.generate(**inputs, max_new_tokens=80, do_sample=True)[0]
        reply = self._tokenizer.decode(
            ids[inputs["input_ids"].shape[1] :], skip_special_tokens=True
        )
        return checked(reply, question, classes)


def checked(reply: str, question: str, classes: Mapping[str, str]) -> str:
    """The reply's question if it has the same classes and quantities, and else the old one."""
    try:
        reworded = json.loads(reply)["question"]
        vocabulary = Vocabulary(classes)
        new, old = (vocabulary.read(text).tokens for text in (reworded, question))
    except (ValueError, LookupError, TypeError, AttributeError):
        return question
    return reworded if _facts(new) == _facts(old) else question


def _facts(tokens: list[Token]) -> list[object]:
    return [t.value.value if t.tag == "Q" else t.value for t in tokens if t.tag in ("Q", "NAME")]

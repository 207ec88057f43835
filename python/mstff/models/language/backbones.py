"""What differs between the vision-language models that BATok can join."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import numpy as np
import torch
import transformers
from huggingface_hub import snapshot_download
from huggingface_hub import utils as hub_utils
from PIL import Image
from torch import Tensor, nn
from transformers.models.clip.image_processing_pil_clip import CLIPImageProcessorPil
from transformers.models.idefics3.image_processing_pil_idefics3 import Idefics3ImageProcessorPil
from transformers.models.qwen2_vl.image_processing_pil_qwen2_vl import Qwen2VLImageProcessorPil

from mstff.errors import InputError

NEEDED = ["*.jinja", "*.json", "*.model", "*.safetensors", "*.txt"]
LOADING = {"use_safetensors": True, "use_kernels": False}  # so no code comes from the hub


class Piece(NamedTuple):
    """A run of a prompt's embeddings."""

    embeddings: Tensor  # (tokens, hidden)
    rows: int = 0  # of an image whose tokens have positions on a grid
    deep: tuple[Tensor, ...] = ()  # what that image adds after each of the first layers


class Backbone(nn.Module):
    """A frozen model, with its tokenizer and its chat format."""

    TURN: ClassVar[tuple[str, str, str]]  # before the question, before the answer, after it
    IMAGE: ClassVar[tuple[str, str]]  # around an image's tokens
    PROCESSOR: ClassVar[Any]
    LEARNS_SIGNAL_POSITIONS: ClassVar[bool] = False

    def __init__(self, model: Any, tokenizer: Any, processor: Any) -> None:
        super().__init__()
        self.model = model.requires_grad_(False)
        self.tokenizer, self.processor = tokenizer, processor

    @property
    def text(self) -> Any:
        """The language model within it."""
        return self.model.model.language_model

    def ids(self, text: str) -> Tensor:
        """The ids of a text's tokens, with no special ones added."""
        ids = self.tokenizer.encode(text, add_special_tokens=False)
        return torch.tensor(ids, dtype=torch.long).to(self.model.device, non_blocking=True)

    def embed(self, ids: Tensor) -> Tensor:
        """(..., hidden) for token ids."""
        return self.model.get_input_embeddings()(ids)

    def inputs(self, grey: np.ndarray, **options: Any) -> dict[str, Tensor]:
        """The vision tower's arguments, for an 8-bit grey image."""
        image = Image.fromarray(grey).convert("RGB")
        return self.processor(image, return_tensors="pt", **options).to(self.model.device)

    @torch.no_grad()
    def encode_image(self, grey: np.ndarray) -> Piece:
        """The embeddings of an 8-bit grey image."""
        return Piece(self.model.model.get_image_features(**self.inputs(grey)).pooler_output[0])

    def positions(self, pieces: list[Piece]) -> Tensor:
        """(tokens, axes)."""
        return torch.arange(sum(len(piece.embeddings) for piece in pieces))[:, None]

    def run(
        self, embeddings: Tensor, mask: Tensor, positions: Tensor, **more: Any
    ) -> tuple[Tensor, Any]:
        """The last hidden states, and the cache."""
        axes = positions.movedim(-1, 0).squeeze(0)
        out = self.text(inputs_embeds=embeddings, attention_mask=mask, position_ids=axes, **more)
        return out.last_hidden_state, out.get("cache")

    def extras(self, prompts: list[list[Piece]], length: int) -> dict[str, Any]:
        """Further arguments of `run`, for prompts that are padded on the left to `length`."""
        return {}


class SmolVLM(Backbone):
    """SmolVLM and Idefics3."""

    TURN = "<|im_start|>User: ", "<end_of_utterance>\nAssistant:", "<end_of_utterance>"
    IMAGE = "<fake_token_around_image><global-img>", "<fake_token_around_image>"
    PROCESSOR = Idefics3ImageProcessorPil

    @property
    def text(self) -> Any:
        return self.model.model.text_model

    def inputs(self, grey: np.ndarray, **options: Any) -> dict[str, Tensor]:
        """One tile at the image's own size: 256 pixels cost a quarter of the usual 512."""
        size = {"longest_edge": len(grey)}
        sizes = {"do_image_splitting": False, "size": size, "max_image_size": size}
        return super().inputs(grey, **sizes, **options)


class LLaVA(Backbone):
    """LLaVA-1.5."""

    TURN = "<s>USER: ", " ASSISTANT:", "</s>"
    IMAGE = "", "\n"
    PROCESSOR = CLIPImageProcessorPil
    LEARNS_SIGNAL_POSITIONS = True


class Qwen3VL(Backbone):
    """Qwen3-VL, whose image tokens have positions on a grid, and reach several layers."""

    TURN = "<|im_start|>user\n", "<|im_end|>\n<|im_start|>assistant\n", "<|im_end|>"
    IMAGE = "<|vision_start|>", "<|vision_end|>"
    PROCESSOR = Qwen2VLImageProcessorPil

    @torch.no_grad()
    def encode_image(self, grey: np.ndarray) -> Piece:
        inputs = self.inputs(grey)
        out = self.model.model.get_image_features(**inputs)
        rows = int(inputs["image_grid_thw"][0, 1]) // self.processor.merge_size
        return Piece(
            out.pooler_output[0], rows, tuple(layer[0] for layer in out.deepstack_features)
        )

    def positions(self, pieces: list[Piece]) -> Tensor:
        """Time, row and column. Signal tokens count along all three, as text does."""
        parts, start = [], 0
        for piece in pieces:
            steps = torch.arange(len(piece.embeddings))
            axes = [steps] * 3
            if piece.rows:
                columns = len(steps) // piece.rows
                axes = [0 * steps, steps // columns, steps % columns]
            parts.append(start + torch.stack(axes, dim=1))
            start = int(parts[-1].max()) + 1
        return torch.cat(parts)

    def extras(self, prompts: list[list[Piece]], length: int) -> dict[str, Any]:
        if not (images := [piece.deep for pieces in prompts for piece in pieces if piece.deep]):
            return {}
        rows = [[bool(p.deep) for p in pieces for _ in p.embeddings] for pieces in prompts]
        places = torch.tensor([[False] * (length - len(row)) + row for row in rows])
        layers = [torch.cat(layer) for layer in zip(*images, strict=True)]
        return {"visual_pos_masks": places, "deepstack_visual_embeds": layers}


KINDS = {"idefics3": SmolVLM, "smolvlm": SmolVLM, "llava": LLaVA, "qwen3_vl": Qwen3VL}


def fetched(name: str, load: Callable[..., Any]) -> Any:
    """`load(name, local_files_only=True)`, after a download if the cache lacks the model."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    for download in (False, not Path(name).is_dir()):
        try:
            if download:
                hub_utils.enable_progress_bars()
                snapshot_download(name, allow_patterns=NEEDED)
            return load(name, local_files_only=True)
        except InputError:
            raise
        except (OSError, ValueError) as error:
            cause = error
    fix = f"run `hf download {name} --exclude 'onnx/*'` with a network, or name its folder"
    raise InputError(f"the model {name} is not on this machine: {fix}") from cause


def load(name: str) -> Backbone:
    """By its name on Hugging Face, or from a folder."""
    return fetched(name, _load)


def _load(name: str, **where: bool) -> Backbone:
    config = transformers.AutoConfig.from_pretrained(name, **where)
    if config.model_type not in KINDS:
        raise InputError(f"{name} is a {config.model_type}: use SmolVLM, LLaVA-1.5 or Qwen3-VL")
    kind, models = KINDS[config.model_type], transformers.AutoModelForImageTextToText
    model = models.from_pretrained(name, dtype=torch.float32, **LOADING, **where)
    tokenizer = transformers.AutoTokenizer.from_pretrained(name, **where)
    return kind(model, tokenizer, kind.PROCESSOR.from_pretrained(name, **where))

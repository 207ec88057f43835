"""Run a graph's large layers in 8-bit integers. The model keeps its weights in full."""

import logging
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from math import prod
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import onnx
from onnxruntime import quantization

from mstff.models.file import Model

MIN_WEIGHTS = 8192  # a smaller layer gains nothing, and the first ones see faint signals


def quantised(model: Model, inputs: np.ndarray) -> Model:
    """`inputs`, (windows, 2, length), set each layer's range."""
    graph = onnx.load_from_string(model.graph)
    sizes = {tensor.name: prod(tensor.dims) for tensor in graph.graph.initializer}
    large = [
        node.name
        for node in graph.graph.node
        if node.op_type in ("Conv", "MatMul") and sizes.get(node.input[1], 0) >= MIN_WEIGHTS
    ]
    batches: Iterator[dict] = ({"iq": part} for part in np.array_split(inputs, 32) if len(part))
    with tempfile.TemporaryDirectory() as folder:
        logging.disable(logging.WARNING)
        quantization.quantize_static(
            graph,
            path := Path(folder) / "graph.onnx",
            SimpleNamespace(get_next=lambda: next(batches, None)),
            quant_format=quantization.QuantFormat.QOperator,
            nodes_to_quantize=large,
            per_channel=True,
            reduce_range=True,  # AVX2's sums of products would overflow with all 8 bits
            activation_type=quantization.QuantType.QUInt8,
        )
        logging.disable(logging.NOTSET)
        return replace(model, graph=path.read_bytes())

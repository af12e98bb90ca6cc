"""Writing wav2vec 2.0's published weights as an INT8 ONNX graph, with numpy alone.

CTranslate2 has only the large model's layout, and the usual exporter needs torch.
"""

import shutil
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import load_file

_LAYERS = _HEADS = 12
_POSITION_GROUPS = 16
_LARGEST_WEIGHT = 63
"""Seven bits. With eight, sums overflow on processors without VNNI, and verdicts would vary by machine."""


def convert(download: Path, folder: Path) -> None:
    weights = load_file(download / "model.safetensors")
    graph = _Graph({name.removeprefix("wav2vec2."): value for name, value in weights.items()})
    hidden = _add_positions(graph, _frames(graph, "samples"))
    for layer in range(_LAYERS):
        hidden = _transformer_layer(graph, hidden, f"encoder.layers.{layer}")
    scores = graph.add("LogSoftmax", graph.linear(hidden, "lm_head"), axis=-1)
    onnx.save(graph.model("samples", scores), folder / "model.onnx")
    shutil.copy(download / "vocab.json", folder)


class _Graph:
    def __init__(self, weights: dict[str, NDArray[np.float32]]) -> None:
        self.weights = weights
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []

    def add(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        """An input is the name of an earlier output, or a constant. Returns the name of the output."""
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        output = f"{operator}{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def product(self, rows: str, matrix: NDArray[np.float32], *bias: NDArray[np.float32]) -> str:
        scales = np.maximum(np.abs(matrix).max(axis=0), 1e-8) / _LARGEST_WEIGHT
        rounded = np.round(matrix / scales).astype(np.int8)
        zeros = np.zeros(len(scales), np.int8)
        return self.add("DynamicQuantizeMatMul", rows, rounded, scales, zeros, *bias, domain="com.microsoft")

    def linear(self, rows: str, name: str) -> str:
        return self.product(rows, self.weights[f"{name}.weight"].T, self.weights[f"{name}.bias"])

    def normalised(self, rows: str, name: str, operator: str = "LayerNormalization") -> str:
        return self.add(operator, rows, self.weights[f"{name}.weight"], self.weights[f"{name}.bias"])

    def model(self, source: str, result: str) -> onnx.ModelProto:
        graph = helper.make_graph(
            self._nodes,
            "wav2vec2",
            [helper.make_tensor_value_info(source, TensorProto.FLOAT, [1, 1, "samples"])],
            [helper.make_tensor_value_info(result, TensorProto.FLOAT, [1, "frames", "letters"])],
            self._constants,
        )
        operators = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(graph, opset_imports=operators, ir_version=9)

    def _constant(self, value: Any) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.ascontiguousarray(value), name))
        return name


def _frames(graph: _Graph, samples: str) -> str:
    """One row for each 20 ms."""
    name = "feature_extractor.conv_layers"
    rows = graph.add("Conv", samples, graph.weights[f"{name}.0.conv.weight"], strides=[5])
    rows = graph.add("Gelu", graph.normalised(rows, f"{name}.0.layer_norm", "InstanceNormalization"))
    rows = graph.add("Transpose", rows, perm=[0, 2, 1])
    for layer in range(1, 7):
        # Each convolution is a product with neighbouring rows laid side by side, since only products
        # are fast in INT8.
        kernel = graph.weights[f"{name}.{layer}.conv.weight"]
        size = kernel.shape[2]
        taps = [graph.add("Slice", rows, [at], [at + 1 - size or 2**62], [1], [2]) for at in range(size)]
        matrix = kernel.transpose(2, 1, 0).reshape(-1, len(kernel))
        rows = graph.add("Gelu", graph.product(graph.add("Concat", *taps, axis=2), matrix))
    rows = graph.normalised(rows, "feature_projection.layer_norm")
    return graph.linear(rows, "feature_projection.projection")


def _add_positions(graph: _Graph, rows: str) -> str:
    length, direction, bias = (
        graph.weights[f"encoder.pos_conv_embed.conv.{part}"] for part in ("weight_g", "weight_v", "bias")
    )
    kernel = length * direction / np.sqrt((direction**2).sum(axis=(0, 1), keepdims=True))
    half = kernel.shape[2] // 2
    columns = graph.add("Transpose", rows, perm=[0, 2, 1])
    columns = graph.add("Conv", columns, kernel, bias, group=_POSITION_GROUPS, pads=[half, half - 1])
    positions = graph.add("Transpose", graph.add("Gelu", columns), perm=[0, 2, 1])
    return graph.normalised(graph.add("Add", rows, positions), "encoder.layer_norm")


def _transformer_layer(graph: _Graph, rows: str, name: str) -> str:
    parts = [graph.linear(rows, f"{name}.attention.{part}_proj") for part in "qkv"]
    attended = graph.add("MultiHeadAttention", *parts, num_heads=_HEADS, domain="com.microsoft")
    rows = graph.add("Add", rows, graph.linear(attended, f"{name}.attention.out_proj"))
    rows = graph.normalised(rows, f"{name}.layer_norm")
    wide = graph.add("Gelu", graph.linear(rows, f"{name}.feed_forward.intermediate_dense"))
    rows = graph.add("Add", rows, graph.linear(wide, f"{name}.feed_forward.output_dense"))
    return graph.normalised(rows, f"{name}.final_layer_norm")
